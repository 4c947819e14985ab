"""The wheel, `doctor` and shell completion."""

import email
import importlib.metadata
import io
import json
import os
import platform
import subprocess
import sys
import zipfile

import pytest
from conftest import ROOT

import alakgo
from alakgo._games import GAMES
from training.models.libraries.keras_files import for_any_keras
from training.models.model import Model
from training.models.model_files import ModelFiles


@pytest.mark.slow
def test_the_wheel_holds_all_that_the_main_job_and_the_notebooks_need(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(site := tmp_path / "site")
    (work := tmp_path / "work").mkdir()

    script = """
import alakgo, json
from alakgo._cli.main import run
alakgo.widget("alak")
small = "-b 8 --pieces 3 -n 40 --search-games 4 --match-games 2 --sims 10 --epochs 1"
assert run(f"pipeline alak -o out {small}".split()) == 0
copied, models = alakgo.notebooks(copy_only=True)["copied"], alakgo.doctor()["models"]
print(json.dumps([alakgo.__file__, copied, models]))
"""
    environment = {**os.environ, "PYTHONPATH": str(site)}
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd=work, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    imported, copied, models = json.loads(done.stdout.splitlines()[-1])
    assert imported.startswith(str(site))
    assert "createViewer" in (work / "out" / "report.html").read_text()
    assert copied == sorted(path.name for path in (ROOT / "notebooks").glob("*.ipynb"))
    assert models == sorted(path.parent.name for path in ROOT.glob("models/*/card.json"))


@pytest.mark.slow
def test_doctor_finds_what_is_there_and_names_what_is_wrong(cli, gnugo, tmp_path, monkeypatch):
    found = cli("doctor", "--json").json
    assert (found["problems"], found["version"]) == ([], alakgo.__version__)
    promised = """numpy numba pandas pyarrow scikit-learn tensorflow keras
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


@pytest.fixture
def without_keras(monkeypatch):
    """Spares loading TensorFlow."""
    monkeypatch.setattr("alakgo._tools.doctor.gpus", list)
    monkeypatch.setattr("training.models.libraries.keras_files.keras_model", len)


def test_doctor_holds_python_and_the_packages_to_the_metadata(monkeypatch, without_keras):
    lines = ["Requires-Python: <3.2", "Provides-Extra: ray", "Provides-Extra: lint"]
    wanted = "numpy>=2", "numba<0.1", "not-there<2,>=1", "elsewhere; sys_platform == 'none'"
    wanted += "nor.this>=1; extra == 'ray'", "scipy>=99; extra == 'ray'", "ruff; extra == 'lint'"
    metadata = email.message_from_string("\n".join(lines + [f"Requires-Dist: {w}" for w in wanted]))
    real = importlib.metadata.metadata
    monkeypatch.setattr(
        importlib.metadata, "metadata", lambda name: metadata if name == "alakgo" else real(name)
    )
    found = alakgo.doctor()
    versions = {name: importlib.metadata.version(name) for name in ("numpy", "numba", "scipy")}
    assert found["packages"] == {**versions, "not-there": None, "nor.this": None}
    assert [problem.partition(";")[0] for problem in found["problems"]] == [
        f"Python is {platform.python_version()}, and alakgo needs <3.2",
        f"numba is {versions['numba']}, and alakgo needs <0.1",
        "not-there is missing",
        f"scipy is {versions['scipy']}, and alakgo needs >=99",
    ]


def test_doctor_names_each_shipped_model_that_keras_cannot_load(monkeypatch, without_keras):
    monkeypatch.setattr("training.models.libraries.keras_files.keras_model", float)
    named = [problem.split()[6] for problem in alakgo.doctor()["problems"] if "Keras" in problem]
    assert named == sorted(path.parent.name for path in ROOT.glob("models/*/model.keras"))


def test_a_keras_file_loses_its_unset_arguments_and_keeps_its_weights():
    old = (ROOT / "tests" / "stored" / "v1" / "prior" / "model.keras").read_bytes()
    before, after = (zipfile.ZipFile(io.BytesIO(each)).read for each in (old, for_any_keras(old)))
    assert after("model.weights.h5") == before("model.weights.h5")
    for recent in (b'"optional"', b'"quantization_config"', b'"input_axes"', b'"output_axes"'):
        assert (recent in before("config.json"), recent in after("config.json")) == (True, False)


def test_the_shipped_keras_files_have_no_unset_arguments():
    contents = [path.read_bytes() for path in ROOT.glob("models/*/model.keras")]
    configs = [zipfile.ZipFile(io.BytesIO(each)).read("config.json") for each in contents]
    assert configs and not [each for each in configs if b'"optional"' in each]


def test_a_shipped_model_has_the_fingerprint_that_stored_jobs_know_it_by():
    prior = ModelFiles(Model(ROOT / "models" / "alak-prior"))
    assert prior.fingerprint == "753142deebe93d23 8a8edeb4eb413661"


def test_wildcards_are_expanded_without_a_shell(cli, tmp_path):
    for name in ("b.sgf", "[a].sgf", "a.sgf", "notes.txt"):
        (tmp_path / name).write_text("(;SZ[5];B[cc])")
    for word, names in (
        ("*.sgf", "[a] a b"),
        ("[a].sgf", "[a]"),
        ("[a]*", "[a]"),
        ("?.sgf", "a b"),
    ):
        assert cli("info", word).out == cli("info", *(f"{n}.sgf" for n in names.split())).out != ""
    assert cli("import", "?.sgf", "-o", "data", "--json").json["games"] == 2
    assert "'*.zip'" in cli("info", "*.zip").err
