"""Reports, opened from a file in a real browser."""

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
    assert page.locator("tbody tr").first.locator("td").all_inner_texts()[:2] == list(NAMES)
    page.get_by_label("Game", exact=True).select_option(index=3)
    game = tournament.game(3)
    page.get_by_label("Forward").click()
    assert page.inner_text(".alakgo-counter") == f"1 / {len(game.moves)} {game.moves[0]}"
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
