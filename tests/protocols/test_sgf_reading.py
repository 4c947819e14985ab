"""The moves and stones of records, however oddly they are written."""
# ruff: noqa: F811 (the fixture is imported)

import json

import pytest
from sgf_samples import GAME, final_colours, read  # noqa: F401

import alakgo
from go.game import colours
from go.sgf import final_position, sources
from go.sgf.replay import state_of
from mcts.support.errors import InputError


def test_the_reference_cases(shared):
    folder = shared / "go" / "cases"
    for name, case in json.loads((folder / "expected.json").read_text()).items():
        if name.endswith(".sgf"):
            games = alakgo.info(folder / name)["games"]
            found = {
                "games": len(games),
                "all_sizes": [game["size"][0] for game in games],
                **games[0],
            }
            found["all_moves"] = [game["moves"] for game in games]
            assert {key: found[key] for key in case["expected"]} == case["expected"], name


def test_the_reference_records(shared):
    folder = shared / "go" / "records"
    found = {
        game["file"].removeprefix(f"{folder}/"): [
            game["size"],
            game["moves"],
            len(game["black"]),
            len(game["white"]),
        ]
        for game in alakgo.info(folder)["games"]
    }
    facts = json.loads((folder / "facts.json").read_text())
    assert found == {
        name: [each[key] for key in ("size", "moves", "black", "white")]
        for name, each in facts.items()
    }


@pytest.mark.slow
def test_the_fast_board_replays_the_reference_records_alike(shared):
    for found in sources.read_games([shared / "go" / "records"]):
        assert colours(state_of(found.record)).tolist() == final_colours(found.record)


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        (";B[];W[tt];B[aa]", {"moves": 3, "black": ["A9"], "to_play": "W"}),
        (";B[aa];B[bb]", {"black": ["A9", "B8"], "to_play": "W"}),
        ("AB[bb:aa]PL[W]", {"black": ["A8", "A9", "B8", "B9"], "to_play": "W"}),
        (";B[aa];W[bb];AE[aa]AB[bb];W[aa]", {"black": ["B8"], "white": ["A9"]}),
        ("HA[2];W[ee]", {"black": ["C3", "G7"], "handicap": 2}),
        ("HA[2];B[aa];B[bb];W[ee]", {"black": ["A9", "B8"], "handicap": 2}),
        ("HA[2];B[aa];W[ee]", {"black": ["A9"], "handicap": 0}),
        ("HA[0];B[aa];B[bb];B[cc];W[ee];B[ff]", {"handicap": 3, "moves": 5}),
        (";B[aa];B[bb];W[ee];W[ff]", {"handicap": 0, "moves": 4}),
        (";B[aa];B[];W[ee]", {"handicap": 0}),
        (";B[aa][bb]AW[cc];W[ee]", {"moves": 1, "black": ["A9", "B8"], "handicap": 0}),
        (";B[aa]W[bb][cc]PL[W]", {"moves": 0, "white": ["B8", "C7"], "to_play": "W"}),
        (";B[ee];W[aa]B[bb]W[cc]", {"moves": 4}),
        ("KO[6.5];B[aa]", {"komi": 6.5}),
        (";B[aa]KO[]", {"komi": None}),
        ("AP[foxwq]RU[Chinese]RE[W+3.5]", {"result": "W+7"}),
        ("AP[foxwq]RU[Japanese]RE[W+3.5]", {"result": "W+3.5"}),
        ("RU[Chinese]RE[B+0.75]", {"result": "B+1.5"}),
        ("RU[Chinese]RE[B+1.5]", {"result": "B+1.5"}),
        ("AP[alakgo:1]RU[Chinese]RE[B+0.75]", {"result": "B+0.75"}),
        (";B[aa]LZ2[0.7 50]B2[cc];W[bb]", {"moves": 2, "black": ["A9"]}),
        ("HA[5]AB[aa][bb]", {"handicap": 2, "to_play": "W"}),
        ("AW[ba][ab];B[aa]", {"black": [], "moves": 1}),
        ("AB[ab][ba]AW[bb][ca];W[aa];B[ba]", {"black": ["A8", "B9"], "white": ["B8", "C9"]}),
    ],
)
def test_oddities_are_replayed_as_written_on_both_boards(read, tmp_path, nodes, expected):
    (game,) = read(f"(;SZ[9]{nodes})")["games"]
    assert {key: game[key] for key in expected} == expected
    record = sources.first_game(tmp_path / "game.sgf").record
    state = state_of(record)
    assert colours(state).tolist() == final_colours(record)
    assert "BW"[state.to_move] == game["to_play"]


@pytest.mark.parametrize(
    ("broken", "reason"),
    [
        ("(;SZ[9];B[aa];W[bb];B[bb])", "move 3: B8 already has a stone"),
        ("(;SZ[9];B[aa];W[kk])", "move 2: 'kk' is not a point"),
        ("(;SZ[9];B[aa];AW[ab][ba];W[ee])", "before move 2: set-up stones"),
        (r"(;SZ[9];B[aa]C[oops\];W[bb];B[cc])", "swallowed a move"),
        ("(;SZ[9];b[aa])", "lower case"),
        ("(;SZ[9];B[aa] 12 ;W[bb])", "not valid SGF"),
        ("(;SZ[0];B[aa])", "board size '0'"),
        ("(;GM[11]SZ[9])", "another game"),
        ("(;SZ[5]HA[3];W[aa])", "no standard points"),
    ],
)
def test_a_broken_game_is_named_and_the_rest_are_kept(read, tmp_path, broken, reason):
    good = GAME.format(name="a")
    described = read(good + broken + good)
    imported = alakgo.import_sgf(tmp_path / "game.sgf", tmp_path / "data").manifest
    assert len(described["games"]) == imported["games"] == 2
    for (problem,) in (described["problems"], imported["problems"]):
        assert "game.sgf', game 2: " in problem["reason"]
        assert reason in problem["reason"]


@pytest.mark.parametrize(("size", "black"), [("9:1", ["J1"]), ("9:4", ["J4"]), ("21", ["J21"])])
def test_other_shapes_are_described_but_not_used(read, tmp_path, size, black):
    (game,) = read(f"(;SZ[{size}];B[ia];W[aa])")["games"]
    assert (game["black"], game["playable"]) == (black, False)
    with pytest.raises(InputError, match="need a square one"):
        alakgo.import_sgf(tmp_path / "game.sgf", tmp_path / "data")


def test_a_large_chain_is_looked_at_once_and_not_for_each_stone(read, monkeypatch):
    steps, beside = [], final_position._Board._beside
    monkeypatch.setattr(
        final_position._Board, "_beside", lambda *given: steps.append(1) or beside(*given)
    )
    assert len(read("(;SZ[19]AB[aa:sr])")["games"][0]["black"]) == 19 * 18
    assert len(steps) <= 2 * 19
