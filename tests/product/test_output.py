"""Tables, progress and CSV files, character by character."""

import io
import sys

import pytest

import alakgo
from alakgo._results.tables import table
from training.support import progress as meters
from training.support.progress import log, progress, quiet


def test_a_table_aligns_wide_characters():
    assert table(["player", "won"], [["本因坊", 7], ["Go", 1200]]).splitlines() == [
        "player   won",
        "本因坊     7",
        "Go      1200",
    ]


def test_a_table_leaves_users_text_as_it_is(monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "dumb")
    name = "  [bold]a[/] :smile: [/oops] " + "long name " * 50 + "end"
    assert table(["", "b"], [[name, "\x1b[2J"]]).splitlines()[1] == f"{name}   [2J"


@pytest.fixture
def work(monkeypatch):
    """Starts at 1,000 games, and adds 1,000 at once and after each wait on a false clock."""
    now = [0]
    monkeypatch.setattr("tqdm.std.time", lambda: now[0])

    def do(*seconds, total=5000, at_the_end=lambda: None):
        with progress("games", total, 1000) as advance:
            for wait in (0, *seconds):
                now[0] += wait
                advance(1000)
            at_the_end()

    return do


def test_without_a_terminal_progress_is_a_line_now_and_then(work, capsys):
    work(15, 15, 15, 15)
    work(30, total=None)
    work(5)
    with quiet():
        work(30)
    lines = "games: 4,000 of 5,000\ngames: 6,000 of 5,000\ngames: 3,000\n"
    assert capsys.readouterr() == ("", lines)


def test_on_a_terminal_a_message_gets_its_own_line_and_the_bar_is_wiped(work, monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := io.StringIO())
    terminal.isatty = lambda: True
    work(1, at_the_end=lambda: log.info("a message"))
    before, after = terminal.getvalue().split("\ra message\n")
    assert "3000/5000" in before and "3000/5000" in after
    assert before.split("\r")[-1].isspace() and after.split("\r")[-2].isspace()


def test_in_a_notebook_only_long_work_has_a_bar_and_none_is_left(work, monkeypatch):
    shown = []
    monkeypatch.setattr(meters, "in_notebook", lambda: True)
    for verb in ("display", "update"):
        monkeypatch.setattr(
            f"IPython.display.DisplayHandle.{verb}",
            lambda self, data, raw, verb=verb: shown.append((verb, data)),
        )
    work(0.5)
    assert shown == []
    with pytest.raises(ZeroDivisionError):
        work(2, at_the_end=lambda: 1 / 0)
    bar = '<progress value="3000" max="5000"></progress> games: 3,000'
    assert shown[0] == ("display", {"text/html": bar})
    assert shown[1:] and all(each == ("update", {"text/plain": ""}) for each in shown[1:])


def test_csv_quotes_moves_and_nothing_else_in_a_row(alak_data, tmp_path):
    alakgo.export(alak_data, tmp_path / "rows.csv")
    header, *lines, end = (tmp_path / "rows.csv").read_bytes().decode().split("\r\n")
    assert header.startswith('"game","ply","player","move","action","kills","outcome","cell_0",')
    rows = alak_data.to_pandas()
    row = next(row for row in rows.itertuples() if row.move == "05")
    facts = row.game, row.ply, row.player, '"05"', row.action, row.kills, row.outcome, *row.board
    assert (lines[row.Index], len(lines), end) == (",".join(map(str, facts)), len(rows), "")
