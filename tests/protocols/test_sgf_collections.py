"""Files of many games: they are read as a stream, and a broken game costs only itself."""

import gzip
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import alakgo
from go.sgf import archives, parsing, sources

GAME = "(;GM[1]SZ[9]PB[{name}]C[a (remark];B[cc](;W[gg];B[cg])(;W[aa]C[or this]))\n"


def read(content, block=None):
    size = block or len(content)
    blocks = (content[at : at + size] for at in range(0, len(content), size))
    return [
        (each.game, each.record.players[0] if isinstance(each, sources.Found) else each.reason)
        for each in sources.games_in("many.sgf", blocks)
    ]


def test_a_game_cut_anywhere_costs_only_itself():
    first, cut, *rest = (GAME.format(name=name) for name in "abcd")
    for length in range(len("(;"), len(cut.strip())):
        found = read("".join([first, cut[:length], *rest]).encode())
        assert [found[0], *found[2:]] == [(1, "a"), (3, "c"), (4, "d")], cut[:length]
        assert "cut short" in found[1][1]


def test_a_variation_may_repeat_the_facts_of_the_root():
    nested = "(;GM[1]SZ[9]PB[a];B[cc](;GM[1]SZ[9];W[gg])(;FF[4];W[aa]))"
    assert read(f"{nested}{GAME.format(name='b')}".encode()) == [(1, "a"), (2, "b")]


@settings(max_examples=150)
@given(
    st.lists(st.integers(2, 2 * len(GAME)), min_size=1, max_size=8),
    st.integers(1, 40).map(lambda words: 4 * words),
)
def test_the_size_of_the_blocks_changes_nothing(lengths, block):
    content = "".join(GAME.format(name=n)[:length] for n, length in enumerate(lengths)).encode()
    assert read(content, block) == read(content)


@pytest.mark.parametrize("codec", ["utf-8", "utf-16", "utf-32", "shift_jis", "gbk"])
def test_no_character_is_cut_in_two(codec):
    games = (GAME.format(name=f"代表{n}").replace("GM[1]", f"CA[{codec}]") for n in range(400))
    content = "".join(games).encode(codec)
    for block in (5000, 5004, 5012):
        assert [name for _, name in read(content, block)] == [f"代表{n}" for n in range(400)]


def test_a_game_over_the_limit_costs_only_itself(monkeypatch):
    monkeypatch.setattr(parsing, "LARGEST_GAME", 5000)
    huge = "(;GM[1]SZ[9];B[aa]" + "(;W[bb]C[a variation, and no game])" * 1000 + ")"
    found = read((GAME.format(name="a") + huge + GAME.format(name="c")).encode(), 1000)
    assert [found[0], *found[2:]] == [(1, "a"), (3, "c")]
    assert "for one game" in found[1][1]


@pytest.mark.parametrize("pack", [bytes, lambda content: gzip.compress(content, 1)])
def test_a_collection_of_any_length_is_read_in_bounded_memory(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(archives, "_BLOCK_BYTES", 2**18)
    game = GAME.format(name="a").replace("a (remark", "long " * 4000).encode()
    (tmp_path / "many").write_bytes(pack(game * 1000))
    assert len(game) * 1000 > parsing.LARGEST_GAME
    read(game)  # so that compiling is not measured
    tracemalloc.start()
    try:
        counts = [each.record.move_count for each in sources.read_games([tmp_path / "many"])]
        assert tracemalloc.get_traced_memory()[1] < parsing.LARGEST_GAME / 3
    finally:
        tracemalloc.stop()
    assert counts == [3] * 1000


@pytest.mark.parametrize(
    ("name", "options", "games", "skipped"),
    [
        ("cut_game_in_collection", {}, 7, 1),
        ("beats_result", {"result": "white"}, 1, 0),
        ("ranks_in_words", {"min_rank": "20k"}, 3, 0),
    ],
)
def test_the_reference_faults(shared, tmp_path, name, options, games, skipped):
    data = alakgo.import_sgf(shared / "go" / "faults" / f"{name}.sgf", tmp_path / "data", **options)
    assert (data.manifest["games"], data.manifest["skipped"]) == (games, skipped)


def test_import_states_the_komi_of_the_records(cli, tmp_path):
    komis = "0.5", "6.5", "", "6.5"
    (tmp_path / "a.sgf").write_text("".join(f"(;SZ[9]KM[{komi}];B[aa])" for komi in komis))
    said = cli("import", "a.sgf", "-o", "data").out
    assert "6.5: 2 games, 0.5: 1 game, unknown: 1 game" in said
    assert "7.5" not in said
    assert alakgo.load("data").manifest["rules"]["komi"] == 6.5
