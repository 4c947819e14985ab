"""A stored game belongs to the player, and to the rules, that made it."""

import importlib
import os
import subprocess
import sys

import pytest

import alakgo
from alakgo._games import make_game
from alakgo._players.building import entrant
from alakgo._players.fingerprints import code_fingerprint

# Each reads PLACE in another way, and is the same player for as long as that stays the same.
PICKERS = {
    "constant": "def pick(p): return p.legal_moves()[PLACE]",
    "helper": "def at(): return PLACE\ndef pick(p): return p.legal_moves()[at()]",
    "default": "def pick(p, at=PLACE): return p.legal_moves()[at]",
    "table": "T = {'a': [PLACE], 'b': {'x', 'y'}}\ndef pick(p): return p.legal_moves()[T['a'][0]]",
    "array": "import numpy\nA = numpy.array([PLACE])\ndef pick(p): return p.legal_moves()[A[0]]",
    "comprehension": "def pick(p): return [p.legal_moves()[PLACE] for _ in 'a'][0]",
    "closure": "pick = (lambda at: lambda p: p.legal_moves()[at[0]])([PLACE])",
    "partial": "import functools\npick = functools.partial(lambda at, p: at, [PLACE])",
    "cached": "import functools\nat = functools.cache(lambda: PLACE)\ndef pick(p): return at()",
    "object": "import dataclasses\n@dataclasses.dataclass\nclass P:\n at: int\n"
    " def __call__(self, p): return p.legal_moves()[self.at]\npick = P(PLACE)",
    "method": "class P:\n at = PLACE\n def go(self, p): return self.at\npick = P().go",
    "random": "from random import choice\ndef pick(p): return choice(p.legal_moves()[PLACE:])",
    "recursive": "def pick(p, n=2): return pick(p, n - 1) if n else p.legal_moves()[PLACE]",
}


def picker(source, place):
    names = {"__name__": "mine", "PLACE": place, "UNUSED": object()}
    exec(source, names)
    return names["pick"]


@pytest.mark.parametrize("source", PICKERS.values(), ids=PICKERS)
def test_a_function_is_known_by_all_that_it_reads(source, monkeypatch):
    monkeypatch.setitem(sys.modules, "mine", type(sys)("mine"))
    first, again, other = (code_fingerprint(picker(source, place)) for place in (0, 0, 1))
    assert first == again != other


@pytest.mark.parametrize(
    "source",
    [
        "def pick(p): return open('move.txt').read()",
        "import os\ndef pick(p): return os.environ['MOVE']",
        "from pathlib import Path\ndef pick(p): return Path('move.txt').read_text()",
        "import numpy as np\ndef pick(p): return np.load('move.npy')[0]",
        "def pick(p):\n import json\n return json.loads('1')",
        "import alakgo\ndef pick(p): return alakgo.player('policy', 'run').move(p)",
        "import alakgo\nhelper = alakgo.player('greedy')\ndef pick(p): return helper.move(p)",
    ],
)
def test_a_function_that_may_read_a_file_is_never_taken_for_the_same(source):
    function = picker(source, 0)
    assert code_fingerprint(function) != code_fingerprint(function)


def test_another_process_knows_the_same_function(tmp_path):
    (tmp_path / "mine.py").write_text("\n".join(["PLACE = 0", *PICKERS.values(), PICKERS["table"]]))
    script = "import mine, alakgo._players.fingerprints as f; print(f.code_fingerprint(mine))"
    found = {
        subprocess.check_output(
            [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(found) == 1


def test_games_are_reused_only_while_a_module_that_the_player_reads_is_the_same(cli, tmp_path):
    def arena(place, games):
        (tmp_path / "knobs.py").write_text(f"PLACE = {place}")
        for name in ("knobs", "edited"):
            sys.modules.pop(name, None)
        importlib.invalidate_caches()
        return cli("arena", "alak", "edited:pick", "random", "-n", games, "-o", "t")

    (tmp_path / "edited.py").write_text(
        "import knobs\ndef pick(p): return p.legal_moves()[knobs.PLACE]"
    )
    assert arena(0, 2).status == arena(0, 4).status == 0
    for games in (4, 6):
        refused = arena(-1, games)
        assert refused.status == 2 and "--overwrite" in refused.err
    assert len(alakgo.load("t").games_table()) == 4


def test_an_engine_is_known_by_the_files_that_its_command_names(tmp_path):
    def identity(text):
        (tmp_path / "engine.cfg").write_text(text)
        return entrant(
            make_game("go"), f"gtp:{sys.executable} --config={tmp_path}/engine.cfg"
        ).identity

    assert identity("visits = 1") == identity("visits = 1") != identity("visits = 2")


GAME = """
import random
from plain_domineering import Domineering
CHANCE = {}
class Mine(Domineering):
    def after(self, position, move):
        if random.random() < CHANCE:
            move = random.choice(self.legal_moves(position))
        return super().after(position, move)
"""


@pytest.fixture
def own_game(tmp_path):
    def write(chance):
        (tmp_path / "dice.py").write_text(GAME.format(chance))
        sys.modules.pop("dice", None)
        importlib.invalidate_caches()
        return "dice:Mine"

    return write


@pytest.mark.parametrize("chance", [1, 0.02])
def test_a_game_that_draws_on_chance_is_refused(cli, own_game, tmp_path, chance):
    refused = cli("generate", own_game(chance), "-n", 2, "-o", "data")
    assert refused.status == 2 and "chance" in refused.err
    assert not (tmp_path / "data").exists()


@pytest.mark.slow
def test_check_fails_a_game_that_draws_on_chance(cli, own_game):
    failed = cli("check", own_game(0.02))
    assert failed.status == 2 and "chance" in failed.err


@pytest.mark.slow
def test_games_are_reused_only_under_the_same_rules(cli, own_game):
    words = "random", "random", "-o", "t", "-n"
    assert cli("arena", own_game(0), *words, 2).status == 0
    assert cli("arena", own_game(0), *words, 4).status == 0
    assert "--overwrite" in cli("arena", own_game(-1), *words, 6).err
