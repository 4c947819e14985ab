"""The wheel, `doctor` and shell completion."""

import importlib.metadata
import json
import os
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from conftest import ROOT

import alakgo
from alakgo._games import GAMES


@pytest.mark.slow
def test_the_wheel_holds_all_that_the_main_job_and_the_notebooks_need(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(site := tmp_path / "site")
    (work := tmp_path / "work").mkdir()

    def run(*words):
        environment = {**os.environ, "PYTHONPATH": str(site)}
        done = subprocess.run(
            [sys.executable, *words], cwd=work, env=environment, capture_output=True
        )
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode()

    assert str(site) in run("-c", "import alakgo; alakgo.widget('alak'); print(alakgo.__file__)")
    small = "-n 40 --search-games 4 --match-games 2 --sims 10 --epochs 1 --backend sklearn"
    run("-m", "alakgo", "pipeline", "alak", "-o", "out", *small.split())
    assert "createViewer" in (work / "out" / "report.html").read_text()
    copied = json.loads(run("-m", "alakgo", "notebooks", "--copy-only", "--json"))["copied"]
    assert copied == sorted(path.name for path in (ROOT / "notebooks").glob("*.ipynb"))
    models = json.loads(run("-m", "alakgo", "doctor", "--json"))["models"]
    assert models == sorted(path.parent.name for path in ROOT.glob("models/*/card.json"))


@pytest.mark.slow
def test_doctor_finds_what_is_there_and_names_what_is_wrong(cli, gnugo, tmp_path, monkeypatch):
    found = cli("doctor", "--json").json
    assert (found["problems"], found["version"]) == ([], alakgo.__version__)
    promised = """numpy numba pandas pyarrow scikit-learn tensorflow keras ai-edge-litert
        matplotlib jupyterlab anywidget ray open-spiel"""
    assert found["packages"].keys() > set(promised.split())
    assert found["engines"]["gnugo"] == str(gnugo)
    (tmp_path / "file").touch()
    monkeypatch.setenv("ALAKGO_CACHE", str(tmp_path / "file" / "cache"))
    assert "problem: the cache folder cannot be written" in cli("doctor").out


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("alakgo pi", ["pipeline"]),
        ("alakgo arena a", ["alak", "amazons"]),
        ("alakgo arena alak random gr", ["greedy"]),
        ("alakgo train k", ["kills"]),
        ("alakgo selfplay go --min", ["--minutes"]),
    ],
)
def test_the_shell_is_offered_completions(program, typed, offered):
    asking = {"_ALAKGO_COMPLETE": "complete_bash", "COMP_WORDS": typed}
    asking["COMP_CWORD"] = str(len(typed.split()) - 1)
    assert program(env=os.environ | asking).communicate()[0].decode().split() == offered


def test_help_lists_every_game(cli):
    assert ", ".join(GAMES) in " ".join(cli("arena", "--help").out.split())


def test_doctor_takes_its_packages_from_the_metadata(monkeypatch):
    lines = ["numpy>=2", "not-there<2,>=1", "nor.this>=1; extra == 'ray'", "ruff; extra == 'lint'"]
    monkeypatch.setattr(importlib.metadata, "requires", lambda name: lines)
    monkeypatch.setattr("alakgo._api.tools.doctor.gpus", list)  # spares loading TensorFlow
    found = alakgo.doctor()
    assert found["packages"] == {"numpy": np.__version__, "not-there": None, "nor.this": None}
    assert found["problems"] == ["not-there is missing; install alakgo again"]
