"""Archives, files that are not read, and what is past a limit."""
# ruff: noqa: F811 (the fixture is imported)

import gzip
import tracemalloc

import pytest
from sgf_samples import GAME, packed, read  # noqa: F401

import alakgo
from go.sgf import parsing
from mcts.support.errors import InputError


@pytest.mark.parametrize("kind", ["zip", "", "gz", "bz2", "xz"])
def test_archives_are_read_in_place(read, tmp_path, kind):
    good = GAME.format(name="a").encode()
    members = {
        "a/1.SGF": good,
        "../2.sgf": good,
        "._1.sgf": b"\0",
        "notes.txt": b"",
        "bad.sgf": b"",
        "in.zip": b"",
        "t.gib": b"",
    }
    report = read(packed(kind, members), "games.bin")
    assert [game["file"].partition("games.bin/")[2] for game in report["games"]] == [
        "a/1.SGF",
        "../2.sgf",
    ]
    assert report["skipped"] == 3
    assert [path.name for path in tmp_path.iterdir()] == ["games.bin"]


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: b"(;C[" + b" " * parsing.LARGEST_GAME + b"])", "16 MiB"),
        (lambda: b"(;B[]" * 10_001 + b")" * 10_001, "10,001 deep"),
        (lambda: gzip.compress(bytes(200 * 2**20), 1), "no SGF game"),
        (
            lambda: packed("zip", {f"{index}.sgf": bytes(15 * 2**20) for index in range(8)}),
            "unpacks to over",
        ),
        (lambda: packed("gz", {"huge.txt": bytes(150 * 2**20)}), "unpacks to over"),
        (lambda: b"(;C" + b"[]" * 500_000 + b")", "nodes and values"),
        (lambda: b"(;" + b";B[]" * 20_001 + b")", "20,000 moves"),
    ],
)
def test_what_is_past_a_limit_is_refused_in_bounded_memory(read, tmp_path, make, reason):
    read(GAME)  # so that compiling is not measured
    (tmp_path / "large").write_bytes(make())
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=reason):
            alakgo.info(tmp_path / "large")
        assert tracemalloc.get_traced_memory()[1] < 5 * parsing.LARGEST_GAME
    finally:
        tracemalloc.stop()


def test_nesting_up_to_the_limit_is_read(read):
    assert read("(;B[]" * 10_000 + ")" * 10_000)["games"][0]["moves"] == 10_000


def test_files_that_are_not_read_are_named(cli, tmp_path):
    (tmp_path / "games").mkdir()
    for name in ("a.sgf", "b.GIB", "c.ngf", "d.7z", "e.txt", ".DS_Store"):
        (tmp_path / "games" / name).write_text("(;SZ[5];B[aa])" if name == "a.sgf" else "\\HS")
    for words in (("info",), ("import", "-o", "data")):
        outcome = cli(*words, "games", "--json")
        assert [each["file"][6:] for each in outcome.json["problems"]] == ["b.GIB", "c.ngf", "d.7z"]
        assert all(word in outcome.err for word in ("Tygem", "c.ngf", "d.7z", "e.txt"))
        assert "DS_Store" not in outcome.err
    assert "Tygem" in cli("info", "games/b.GIB").err
