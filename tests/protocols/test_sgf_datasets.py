"""SGF into datasets and out of them, and `analyze` over a record."""

import shutil
import zipfile

import pandas as pd
import pytest
from sgfmill import sgf, sgf_moves

import alakgo
from go.board.layout import BLACK, WHITE
from go.game import Go, colours
from go.gtp.connection import Connection

RECORDS = {
    "a.sgf": "(;SZ[5]KM[0.5]RE[B+3.5]PB[=1+1]BR[3d]WR[5d];B[cc];W[bb];B[];W[];B[dd])",
    "b.SGF": "(;SZ[7]RE[W+R]BR[2k]WR[1d]HA[2];W[dd];W[aa];AB[ab]AE[dd];B[ba];PL[B])",
    "sub/c.sgf": "(;SZ[5]KM[7]PW[a \\] b \\\\];B[aa];W[ab])",
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "records" / "sub").mkdir(parents=True)
    for name, text in RECORDS.items():
        (tmp_path / "records" / name).write_text(text)
    return tmp_path / "records"


def test_an_import_has_the_format_of_a_generated_dataset(folder, tmp_path, go_data):
    dataset = alakgo.import_sgf(folder, tmp_path / "d")
    rows, games = pd.read_parquet(dataset.path), dataset.games_table()
    assert list(rows.columns) == list(go_data.to_pandas().columns)
    assert rows.move.tolist() == ["C3", "B4", "pass", "pass", "D2", "D4", "A7", "B7", "A5", "A4"]
    assert rows.player.tolist() == [0, 1, 0, 1, 0, 1, 1, 0, 0, 1]
    assert rows.kills.tolist() == [0] * 7 + [1, 0, 0]
    assert rows.outcome.fillna(9).tolist() == [1, -1, 1, -1, 1, 1, 1, -1, 9, 9]
    assert games.komi.fillna(99).tolist() == [0.5, 99, 7]
    assert games.ending.tolist() == ["finished", "resignation", "unknown"]


@pytest.mark.parametrize(
    ("filters", "files"),
    [
        ({"size": 5}, "ac"),
        ({"min_rank": "1d"}, "a"),
        ({"max_rank": "1d"}, "b"),
        ({"result": "known"}, "ab"),
        ({"result": "white"}, "b"),
    ],
)
def test_filters(folder, tmp_path, filters, files):
    dataset = alakgo.import_sgf(folder, tmp_path / "d", **filters)
    assert "".join(source[-5] for source in dataset.games_table().source) == files
    assert dataset.manifest["filtered"] == 3 - len(files)


def test_an_import_that_finds_nothing_keeps_the_old_dataset(folder, tmp_path):
    alakgo.import_sgf(folder, tmp_path / "d")
    with pytest.raises(alakgo.InputError, match="filters leave out every game"):
        alakgo.import_sgf(folder, tmp_path / "d", size=13, overwrite=True)
    assert alakgo.info(tmp_path / "d")["games"] == 3


@pytest.mark.slow
def test_train_and_evaluate_take_the_boards_that_fit(folder, tmp_path, go_data):
    imported = alakgo.import_sgf(folder, tmp_path / "d")
    model = alakgo.train("prior", [go_data, imported], tmp_path / "m", epochs=1, layers=[4])
    assert model.card["training_rows"] + model.metrics["rows"] == len(go_data) + len(imported)
    other = alakgo.train("kills", go_data, tmp_path / "k", backend="sklearn", epochs=1, layers=[4])
    assert alakgo.evaluate(other, imported)["rows"] == 5  # on 5x5, and no pass


def test_export_and_import_are_inverse(folder, tmp_path):
    first = alakgo.import_sgf(folder, tmp_path / "first")
    alakgo.export(first, tmp_path / "all.sgf")
    second = alakgo.import_sgf(tmp_path / "all.sgf", tmp_path / "second")
    pd.testing.assert_frame_equal(first.to_pandas(), second.to_pandas())
    pd.testing.assert_frame_equal(
        *(each.games_table().drop(columns="source") for each in (first, second))
    )


@pytest.mark.parametrize(
    "rules", [{}, {"handicap": 4, "komi": -2}, {"handicap": 3, "free_handicap": True}]
)
def test_sgfmill_and_gnu_go_read_our_games_back(gnugo, tmp_path, rules):
    game = Go(7, **rules)
    dataset = alakgo.generate("go", 4, tmp_path / "d", player="mcts:sims=10", **game.rules)
    alakgo.export(dataset, tmp_path / "games.zip", comments=True)
    zipfile.ZipFile(tmp_path / "games.zip").extractall(tmp_path)
    engine = Connection([gnugo, "--mode", "gtp"], timeout=60)
    try:
        for row in dataset.games_table().itertuples():
            path = tmp_path / f"game-{row.game:06d}.sgf"
            stones = colours(game.position(",".join(map(game.move_text, row.steps))))
            record = sgf.Sgf_game.from_bytes(path.read_bytes())
            board, moves = sgf_moves.get_setup_and_moves(record)
            for colour, point in moves:
                if point:
                    board.play(*point, colour)
            assert [
                [None, "b", "w"].index(board.get(6 - move // 7, move % 7)) for move in range(49)
            ] == stones.tolist()
            assert (record.get_komi(), record.get_winner()) == (
                game.komi,
                {1: "b", -1: "w", 0: None}[row.result],
            )
            assert "visits" in record.get_main_sequence()[1].get("C")
            assert engine.ask(f"loadsgf {path}")[0]
            for name, colour in (("black", BLACK), ("white", WHITE)):
                assert engine.ask(f"list_stones {name}")[1].split() == [
                    game.move_text(move) for move in (stones == colour).nonzero()[0]
                ]
    finally:
        engine.close()


# Black has two eyes after move 11, and then fills one of them.
BLUNDER = """(;SZ[5]KM[0.5];B[ba];W[ca];B[bb];W[cb];B[bc];W[cc];B[bd];W[cd];B[be];W[ce];B[ac]
;W[dc];B[aa];W[];B[ab];W[];B[ee])"""


def test_analysis_stops_at_a_move_of_a_record(tmp_path):
    (tmp_path / "game.sgf").write_text(BLUNDER)
    (position,) = alakgo.analyze("go", tmp_path / "game.sgf", move=3, player="mcts:sims=50")[
        "positions"
    ]
    assert position["to_move"] == "white"
    assert position["board"].count("X") == 2 + 1  # and one in the count of captures
    with pytest.raises(alakgo.InputError, match="from 0 to 17"):
        alakgo.analyze("go", tmp_path / "game.sgf", move=18)


def test_a_review_finds_the_losing_move():
    review = alakgo.analyze("tictactoe", "5,1,9,2,3,7,6", all_moves=True, player="mcts:sims=20000")
    assert [review["mistakes"][0][key] for key in ("number", "played")] == [4, "2"]
    rates = [each["win_rate_after"] for each in review["positions"]]
    assert rates[1] < 0.6 < 0.9 < rates[3] <= rates[-1] == 1


def test_the_annotated_record_is_the_same_game_with_comments(tmp_path):
    (tmp_path / "game.sgf").write_text(BLUNDER)
    review = alakgo.analyze(
        "go", tmp_path / "game.sgf", output=tmp_path / "notes.sgf", player="mcts:sims=200"
    )
    before, after = (
        {**alakgo.info(tmp_path / name)["games"][0], "file": ""}
        for name in ("game.sgf", "notes.sgf")
    )
    assert before == after
    nodes = sgf.Sgf_game.from_bytes((tmp_path / "notes.sgf").read_bytes()).get_main_sequence()[1:]
    assert all("Win rate of black" in node.get("C") for node in nodes)
    assert "largest mistakes" in nodes[review["mistakes"][0]["number"] - 1].get("C")


def test_another_spelling_of_the_same_files_is_the_same_import(cli, folder, tmp_path):
    (tmp_path / "link").symlink_to(folder)
    assert cli("import", "records", "-o", "d").status == 0
    written = (tmp_path / "d" / "_manifest.json").stat().st_mtime_ns
    for spelling in (folder, "link", "records/sub/..", "./records/"):
        assert cli("import", spelling, "-o", "d").status == 0
    assert (tmp_path / "d" / "_manifest.json").stat().st_mtime_ns == written
    shutil.copytree(folder, tmp_path / "copy")
    assert "other settings" in cli("import", "copy", "-o", "d").err
    assert "encoding" in cli("import", "records", "-o", "d", "--encoding", "gbk").err


@pytest.mark.parametrize(
    ("rules", "name"),
    [
        ({}, "Chinese"),
        ({"suicide": True}, "Tromp-Taylor"),
        ({"suicide": True, "repetition": "situational"}, "NZ"),
        ({"scoring": "captures"}, "Captures"),
        ({"scoring": "territory"}, "Japanese"),
    ],
)
def test_a_record_names_its_rules(tmp_path, rules, name):
    alakgo.export(alakgo.generate("go", 1, tmp_path / "d", size=5, **rules), tmp_path / "a.sgf")
    assert f"RU[{name}]" in (tmp_path / "a.sgf").read_text()
    alakgo.export(alakgo.import_sgf(tmp_path / "a.sgf", tmp_path / "e"), tmp_path / "b.sgf")
    assert "RU[" not in (tmp_path / "b.sgf").read_text()  # an import does not keep them
