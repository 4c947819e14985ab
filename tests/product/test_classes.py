"""A tournament of a whole class, some of whose players are broken."""

import csv
import shutil
from pathlib import Path

import psutil
import pytest

import alakgo
from alakgo._players import isolation

FIRST = "def move(position):\n    return position.legal_moves()[0]\n"
FILES = {
    "=ada": FIRST,
    "random": "import alakgo\nplayer = alakgo.player('mcts')",
    "spoils": """
import os, alakgo, numpy
os.chdir("/")
numpy.exp = alakgo.arena = None
def _helper(): pass
def go(position):
    print("hello")
    return position.legal_moves()[-1]
""",
    "raises": "def move(position):\n    return 1 / 0\n",
    "illegal": "def move(position):\n    return 99\n",
    "hangs": "def move(position):\n    while True: pass\n",
    "typo": "def move(position:\n",
    "_notes": "raise SystemExit",
}
REASONS = {
    "raises": "ZeroDivisionError: division by zero (line 2 of raises.py)",
    "illegal": "gave 99 in the initial position",
    "hangs": "no reply in 1 s",
    "typo": "SyntaxError",
    "damaged": "is missing or damaged",
}


def write(files):
    Path("class").mkdir()
    for name, text in files.items():
        Path("class", f"{name}.py").write_text(text)


@pytest.mark.slow
def test_each_failure_costs_only_its_own_games(cli):
    write(FILES)
    for name in "whole", "damaged":
        shutil.copytree(alakgo.load("alak-prior").path, Path("class", name))
    Path("class/damaged/weights.npz").write_bytes(b"torn")
    Path("class/notes.txt").write_text("no player")
    words = "arena", "alak", "class", "-n", 2, "--sims", 20, "--max-plies", 8, "-o", "t", "-j", 1
    outcome = cli(*words, "--on-error", "forfeit", "--move-timeout", 1)
    assert outcome.status == 0 and not Path("/t").exists()
    found = alakgo.info("t")
    assert sorted(found["players"]) == sorted({*FILES, "whole", "damaged"} - {"_notes"})
    assert found["options"][found["players"].index("random")]["sims"] == "20"
    forfeits = {each["player"]: each for each in found["forfeits"]}
    assert forfeits.keys() == REASONS.keys()
    for name, reason in REASONS.items():
        assert forfeits[name]["games"] >= 8 and forfeits[name]["reason"] in outcome.out
        assert reason.removesuffix("initial position") in forfeits[name]["reason"]
    endings = alakgo.load("t").games_table().ending
    assert (endings == "forfeit: no reply in 1 s").sum() == isolation.MOST_HANGS
    assert cli("export", "t", "-o", "ratings.csv").status == 0
    assert cli("report", "t", "-o", "t.html").status == 0
    rows = list(csv.DictReader(Path("ratings.csv").read_text("utf-8-sig").splitlines()))
    elos, names = [float(row["elo"]) for row in rows], [row["player"] for row in rows]
    assert elos == sorted(elos, reverse=True)
    assert {*names[:4]} == {"'=ada", "random", "spoils", "whole"}
    for shown in outcome.out, Path("t.html").read_text():
        places = [shown.index(f"{n} {name.lstrip(chr(39))}") for n, name in enumerate(names, 1)]
        assert places == sorted(places)
    alive = (each for each in psutil.Process().children() if each.status() != psutil.STATUS_ZOMBIE)
    assert not [each for each in alive if "LokyProcess" in str(each.cmdline())]


@pytest.mark.slow
def test_a_stopped_tournament_goes_on_with_forfeits_and_a_crash_costs_one_game(cli):
    late = "def move(p):\n    if p.to_move: {}\n    return p.legal_moves()[0]"
    write({"late": late.format("raise ValueError")})
    words = "arena", "tictactoe", "class", "random", "-n", 4, "-o", "t", "-j", 1, "--json"
    assert "ValueError" in cli(*words).err
    stored = Path("t/games.jsonl").read_text()
    assert cli(*words, "--on-error", "forfeit").json["forfeits"][0]["games"] == 2
    assert stored and Path("t/games.jsonl").read_text().startswith(stored)
    Path("class/late.py").write_text(late.format("import os; os._exit(3)"))
    (forfeits,) = cli(*words, "--on-error", "forfeit", "--overwrite").json["forfeits"]
    assert (forfeits["games"], forfeits["reason"]) == (2, "its process crashed or was ended")


@pytest.mark.slow
def test_a_player_plays_the_same_in_a_process_of_its_own():
    player = alakgo.player("mcts", playout=lambda each: each.legal_moves().tolist(), sims=10)
    alone, apart = (
        alakgo.arena("tictactoe", player, "random", games=4, jobs=1, on_error=each).games_table()
        for each in ("stop", "forfeit")
    )
    assert alone.equals(apart)


def test_what_is_no_field_of_players_is_refused(cli):
    write({"two": "def a(position): pass\ndef b(position): pass"})
    Path("empty").mkdir()
    for named, words in [
        ("class", "has no player; define move"),
        ("empty", "holds no .py file"),
        (alakgo.load("alak-prior").path, "is a model, not a player"),
        ("FOLDER", "a name of your own"),
    ]:
        outcome = cli("arena", "alak", named, "random")
        assert (outcome.status, words in outcome.err) == (2, True), outcome.err
