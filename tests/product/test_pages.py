"""Reports, opened from a file in a real browser."""

import shlex
from pathlib import Path

import pytest

import alakgo

NAMES = "<script>", "</script><script>alert(1)</script><img src=x onerror=alert(2)>"


def opened(page, file):
    page.context.set_offline(True)
    page.goto(file.resolve().as_uri())
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    return page.inner_text("body")


def test_names_stay_text_and_games_can_be_stepped_through(page, tmp_path):
    players = [alakgo.player("random", name=name) for name in NAMES]
    tournament = alakgo.arena("go", *players, "greedy", games=2, size=5)
    alakgo.report(tournament, tmp_path / "page.html")
    opened(page, tmp_path / "page.html")
    assert page.locator("tbody").nth(1).locator("td").all_inner_texts()[:2] == list(NAMES)
    page.get_by_label("Game", exact=True).select_option(index=3)
    game = tournament.game(3)
    page.get_by_label("Game", exact=True).focus()
    page.keyboard.press("ArrowRight")  # which steps, and does not choose another game
    assert page.inner_text(".alakgo-counter") == f"1 / {len(game.moves)}"
    assert page.inner_text(".alakgo-played") == f"black played {game.moves[0]}"
    assert (
        min(page.get_by_label("Forward").bounding_box()[key] for key in ("width", "height")) >= 44
    )
    page.get_by_label("To the end").click()
    diagram = repr(game.position()).partition("captured")[0]
    stones = [page.locator(f".alakgo-{mark}").count() for mark in "xo"]
    assert stones == [diagram.count(mark) for mark in "XO"]
    kills = [game.position(ply).kills(game.position().moves[ply]) for ply in range(len(game.moves))]
    page.get_by_label("To the start").click()
    for _ in range(ply := 1 + kills.index(max(kills))):
        page.keyboard.press("ArrowRight")
    assert page.locator(".alakgo-killed").count() == sum(kills[ply - 2 : ply]) > 0
    assert f"{game.moves[ply - 1]} captures {max(kills)}." in page.inner_text(".alakgo-kills")
    assert page.faults == []


@pytest.mark.slow
def test_a_run_leaves_its_page(page, cli, tmp_path):
    words = "selfplay", "tictactoe", "-o", "run", "--minutes", 0.03, "--layers", 16
    assert cli(*words, "--opponent", "random:name=<script>").status == 0
    text = opened(page, tmp_path / "run" / "report.html")
    assert "vs <script>" in text
    assert "<script>: after" in page.locator("section").first.inner_text()
    assert "alakgo selfplay tictactoe -o run --minutes 0.03 --layers 16" in text
    assert page.inner_text("#viewer pre") == repr(alakgo.position("tictactoe"))
    assert page.faults == []

    (tmp_path / "run" / "report.html").unlink()
    assert cli("report", "run").status == 0
    assert opened(page, tmp_path / "run" / "report.html") == text


def test_a_page_replaces_no_file_unasked(alak_data, tmp_path):
    (file := tmp_path / "mine.html").write_text("mine")
    for output, words in ((file, "`overwrite`"), (None, "as `output`")):
        with pytest.raises(alakgo.InputError, match=words):
            alakgo.report(alak_data.path, output)
    assert file.read_text() == "mine"


def made_again(page, cli, monkeypatch, stored):
    """Run the commands on a stored result's page in an empty folder, and return the page's text."""
    alakgo.report(stored, "page.html")
    text, outcomes = opened(page, Path("page.html")), []
    commands = page.inner_text("pre.commands").splitlines()
    Path("again").mkdir()
    monkeypatch.chdir("again")
    for command in commands:
        outcomes.append(cli(*shlex.split(command)[1:], "--json"))
        assert outcomes[-1].status == 0, outcomes[-1].err
    return text, outcomes[-1].json


def test_a_models_page_concludes_and_its_commands_make_it_again(page, cli, monkeypatch):
    data = alakgo.generate("alak", 40, "data", player="greedy", seed=3, openings=2, pieces=4)
    model = alakgo.train("kills", data, "model", backend="sklearn", epochs=1)
    text, again = made_again(page, cli, monkeypatch, model)
    assert f"names the kills of {model.metrics['accuracy']:.1%}" in text
    assert "“never in training”: those" in text
    assert again["data"] == model.card["data"] and again["accuracy"] == model.metrics["accuracy"]


def test_a_tournaments_page_has_its_budget_and_its_command(page, cli, monkeypatch):
    players = alakgo.player("mcts", c=2, name="bold"), "greedy"
    played = alakgo.arena("alak", *players, against="random", games=2, sims=9, seed=4, output="t")
    text, again = made_again(page, cli, monkeypatch, played)
    assert "9 simulations for bold" in text and "has the highest rating" in text
    assert again["ratings"] == played.ratings
