"""Which games `analyze` reviews, and which files it may write."""

import zipfile
from pathlib import Path

import pytest

import alakgo

QUICK = "--player", "mcts:sims=10"


def game(name):
    return f"(;GM[1]SZ[9]KM[7.5]PB[{name}];B[aa];W[ee];B[ia])\n"


def names_in(path):
    return [each["black_player"] for each in alakgo.info(path)["games"]]


@pytest.mark.parametrize("order", [("new", "old"), ("old", "new")])
def test_no_review_replaces_another_record(cli, order):
    for folder in order:
        Path(folder).mkdir()
        Path(folder, "1.sgf").write_text(game(folder))
    found = cli("analyze", "go", *order, *QUICK, "-o", "old", "--overwrite", "--json").json
    assert [each["file"] for each in found["reviews"]] == ["old/1.sgf"]
    assert "would replace the record" in found["problems"][0]["reason"]
    assert names_in("old/1.sgf") == ["old"]


def test_no_review_replaces_a_record_that_cannot_be_read(cli):
    for folder, text in (("new", game("new")), ("old", "(;SZ[9];B[a")):
        Path(folder).mkdir()
        Path(folder, "1.sgf").write_text(text)
    assert cli("analyze", "go", "new", "old", *QUICK, "-o", "old", "--overwrite").status == 2
    assert Path("old/1.sgf").read_text() == "(;SZ[9];B[a"


def test_every_game_of_an_archive_is_reviewed_into_a_folder(cli):
    with zipfile.ZipFile("club.zip", "w") as archive:
        archive.writestr("week 1/a.sgf", game("a"))
        archive.writestr("../two.sgf", game("b") + game("c"))
    outcome = cli("analyze", "go", "club.zip", *QUICK, "-o", "reviews", "--json")
    assert len(outcome.json["reviews"]) == 3 and "3 of 3" in outcome.err
    written = {path.as_posix(): names_in(path) for path in Path().rglob("*.sgf")}
    assert written == {
        "reviews/club/week 1/a.sgf": ["a"],
        "reviews/club/two/game-1.sgf": ["b"],
        "reviews/club/two/game-2.sgf": ["c"],
    }
    assert len(list(Path("reviews").rglob("*.html"))) == 3


@pytest.mark.parametrize("output", ["all.sgf", "copy.sgf", "all.zip"])
def test_a_collection_is_reviewed_into_one_file(cli, output):
    source = "all.zip" if output == "all.zip" else "all.sgf"
    Path("all.sgf").write_text(game("a") + game("b"))
    with zipfile.ZipFile("all.zip", "w") as archive:
        archive.write("all.sgf")
    overwrite = ["--overwrite"] * (output == source)
    assert cli("analyze", "go", source, *QUICK, "-o", output, *overwrite).status == 0
    assert names_in(output) == ["a", "b"]
    text = (
        zipfile.Path(output, "all.sgf").read_text()
        if ".zip" in output
        else Path(output).read_text()
    )
    assert text.count("Win rate of black") == 6


def test_every_game_of_a_collection_is_a_position(cli):
    Path("all.sgf").write_text(game("a") + game("b"))
    found = cli("analyze", "go", "all.sgf", *QUICK, "--json").json["positions"]
    assert [each["position"] for each in found] == ["all.sgf#1", "all.sgf#2"]


def test_a_folder_of_records_is_no_move(cli):
    Path("f6").mkdir()
    assert cli("analyze", "go", "f6", *QUICK, "--json").json["kind"] == "analysis"
    Path("f6/a.sgf").write_text(game("a"))
    (found,) = cli("analyze", "go", "f6", *QUICK, "--json").json["reviews"]
    assert found["file"] == "f6/a.sgf"
