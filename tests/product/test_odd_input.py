"""Whatever a manifest says, and whatever a function is given, comes a result or an InputError."""
# ruff: noqa: F811 (the fixture is imported)

import copy
import inspect
import io
import json
import os
import pickle
import random
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from jobs import finished, tiny  # noqa: F401

import alakgo
from alakgo._players.building import entrant
from go.game import Go

V1 = ROOT / "tests" / "stored" / "v1"
GONE = object()
WRONG = GONE, None, True, -1, 0, 10**30, 1.5, "", "x", "../x", [], [None], [1], {}, {"x": 1}


def places(value, path=()):
    """Yield the path to every key, and to the first item of every list."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 1)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


def changed(manifest, path, value):
    holder = manifest = copy.deepcopy(manifest)
    for key in path[:-1]:
        holder = holder[key]
    if value is GONE:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value
    return manifest


def use(folder):
    summary = alakgo.info(folder)
    item = alakgo.load(folder)
    assert repr(item) and repr(summary) and json.dumps(summary, allow_nan=False)
    if isinstance(item, alakgo.Dataset):
        alakgo.export(item, "rows.csv", overwrite=True)
        item.game(0)
    elif isinstance(item, alakgo.Tournament):
        item.game(0), item.cross_table()
    elif isinstance(item, alakgo.Model):
        player = {"kills": "g2g", "prior": "policy"}.get(summary["task"], "mcts:playout=patterns")
        entrant(Go(5), f"{player}{',' if ':' in player else ':'}model={folder}")


def tracebacks(folder, tries):
    """Give every key some wrong values, in a manifest that has no checksum to give that away."""
    (file,) = folder.glob("*.json")
    manifest, chance, found = json.loads(file.read_text()), random.Random(0), []
    manifest.pop("checksum", None)
    for path in places(manifest):
        for value in chance.sample(WRONG, tries):
            file.write_text(json.dumps(changed(manifest, path, value)))
            try:
                use(folder)
            except alakgo.InputError:
                pass
            except Exception as error:
                found.append(f"{path} = {value!r}: {error!r}")
    return found


@pytest.mark.slow
@pytest.mark.parametrize("name", [*(path.name for path in sorted(V1.iterdir())), "go9-selfplay"])
def test_one_wrong_key_in_a_manifest(name, cli):
    source = V1 / name if (V1 / name).exists() else ROOT / "models" / name
    assert tracebacks(shutil.copytree(source, Path("out")), int(os.environ.get("TRIES", 2))) == []


@pytest.mark.slow
def test_one_wrong_key_in_a_pipeline_s_manifest(finished):
    assert tracebacks(finished("pipeline"), int(os.environ.get("TRIES", 1))) == []


ODD = "no", None, "", "~nosuchuser/x", "loop", "a\0b", "x" * 5000, b"x", -1, 1.5, 10**400
ODD += float("nan"), [], [None], {"a": 1}, object(), np.arange(2)
CALLS = {
    "load": {"path": "data"},
    "info": {},
    "position": {"game": "alak"},
    "player": {"kind": "g2g"},
    "generate": {"game": "alak", "games": 1, "output": "out"},
    "import_sgf": {"sources": "records.sgf", "output": "out"},
    "export": {"data": "data", "output": "out.csv"},
    "report": {"path": "nothing", "output": "out.html"},
    "evaluate": {"model": "nothing", "data": "data"},
    # A last fault in these ends the call once all else has been looked at.
    "train": {"task": "kills", "data": "data", "output": "records.sgf", "backend": "sklearn"},
    "selfplay": {"game": "tictactoe", "output": "records.sgf", "evaluation_games": 0},
    "pipeline": {"game": "tictactoe", "output": "records.sgf"},
    "arena": {"game": "alak", "games": 1},
    "analyze": {"game": "alak", "player": "random"},
    "play": {"game": "alak", "second": "random"},
    "grade": {"game": "tictactoe", "player": "random"},
    "tune": {
        "game": "tictactoe",
        "player": "mcts",
        "vary": "c=1..2",
        "trials": 1,
        "games": 2,
        "sims": 5,
    },
    "solve": {"game": "tictactoe"},
}
MORE = {"info": ["data"], "arena": ["random", "random"], "analyze": ["45"]}


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=pytest.mark.slow)
        if name in ("selfplay", "pipeline", "train")
        else name
        for name in CALLS
    ],
)
def test_one_odd_argument(name, finished, tmp_path, monkeypatch):
    Path("loop").symlink_to("loop")
    function, usual, found = getattr(alakgo, name), CALLS[name], []
    parameters = inspect.signature(function).parameters
    names = [key for key in parameters if key not in ("ray", "options")]
    for key in names:
        kind, kept = parameters[key].kind, set(tmp_path.iterdir())
        for value in ODD[1:] if key == "output" else ODD:  # or "no" would begin a long job
            monkeypatch.setattr(sys, "stdin", io.StringIO())
            given, more = dict(usual), MORE.get(name, [])
            if kind is inspect.Parameter.VAR_POSITIONAL:
                more = [*more, value]
            else:
                given["suicide" if kind is inspect.Parameter.VAR_KEYWORD else key] = value
            first = [given.pop("game")] if more and "game" in given else []
            try:
                function(*first, *more, **given)
            except alakgo.InputError:
                pass
            except Exception as error:
                found.append(f"{key} = {value!r:.20}: {error!r:.100}")
            for path in set(tmp_path.iterdir()) - kept:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert found == []


def test_every_switch_of_every_function_refuses_text():
    tried = 0
    for function in filter(inspect.isfunction, (getattr(alakgo, name) for name in alakgo.__all__)):
        parameters = inspect.signature(function).parameters.values()
        places = (p for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD)
        needed = [1 if p.annotation is int else "x" for p in places if p.default is p.empty]
        for switch in (p.name for p in parameters if "bool" in str(p.annotation)):
            tried += 1
            with pytest.raises(alakgo.InputError, match=f"`{switch}` must be True or False"):
                function(*needed, **{switch: "no"})
        assert pickle.loads(pickle.dumps(function)) is function
    assert tried >= 20
    for game, rule in [("alak", "suicide"), ("go", "suicide"), ("go", "free_handicap")]:
        with pytest.raises(alakgo.InputError, match="must be True or False, not 'false'"):
            alakgo.position(game, **{rule: "false"})
    assert alakgo.position("alak", suicide=np.True_).game.rules["suicide"] is True


def test_a_game_that_a_file_names_is_imported_only_for_its_rules(finished, cli):
    manifest = alakgo.load("data").manifest | {"game": "named_in_a_file:X"}
    Path("data", "_manifest.json").write_text(json.dumps(manifest))
    Path("named_in_a_file.py").write_text("open('ran', 'w').close()\nraise SystemError")
    for words in ("info data", "export data -o rows.csv", "export data -o rows.npz"):
        assert (cli(*words.split()).status, Path("ran").exists()) == (0, False)
    assert "importing the module 'named_in_a_file'" in cli(*tiny("train")).err
    assert Path("ran").exists()


@pytest.mark.slow
def test_a_closed_standard_output(program):
    process = program("info", V1 / "dataset", stdout=None, preexec_fn=lambda: os.close(1))
    assert (process.communicate()[1], process.returncode) == (b"", 0)


def test_every_shipped_card_is_as_declared():
    folders = [card.parent for card in ROOT.glob("models/*/card.json")]
    assert len(alakgo.info(*folders)["items"]) == len(folders) > 1
