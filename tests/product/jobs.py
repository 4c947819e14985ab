"""Small forms of the commands that store things, and what must hold of what they leave."""

import shlex
import shutil

import pytest

import alakgo
from training.arena.storage import TOURNAMENT
from training.data.manifest import DATASET
from training.models.model import MODEL
from training.selfplay.run import RUN

JOBS = {
    "generate": "generate alak -n 350 --player greedy --opponent random",
    "import": "import records.sgf",
    "label": "label data data data --player greedy",
    "train": "train kills data --backend sklearn --epochs 2",
    "selfplay": "selfplay tictactoe --minutes 0.06 --layers 16 --parallel-games 8"
    " --evaluation-games 0",
    "arena": "arena go -b 5 random greedy mcts:sims=20 -n 8",
    "pipeline": "pipeline tictactoe -n 20 --search-games 10 --match-games 2 --sims 10 --epochs 1",
}


# The same, smaller still, for tests that cross them with everything.
TINY = {
    **JOBS,
    "generate": "generate alak -n 101 --player greedy --opponent random",
    "label": "label data --player greedy",
    "train": "train kills data --backend sklearn --epochs 1 --layers 4",
    "selfplay": "selfplay tictactoe --minutes 0.01 --layers 8 --parallel-games 8"
    " --evaluation-games 0",
    "arena": "arena go -b 5 random greedy -n 3",
}
# With these, each is another job.
CHANGES = {job: ["--seed", "1"] for job in JOBS} | {"import": ["--size", "5"]}
HEAVY = "selfplay", "pipeline"
each_tiny_job = pytest.mark.parametrize(
    "job", [pytest.param(job, marks=[pytest.mark.slow] * (job in HEAVY)) for job in TINY]
)


def tiny(job, output="out"):
    return [*shlex.split(TINY[job]), "-o", str(output)]


_finished = {}


@pytest.fixture
def finished(cli, tmp_path, tmp_path_factory):
    """Gives a function that copies a tiny job's result to `out`, or elsewhere, with its inputs."""
    if not _finished:
        _finished["inputs"] = inputs = tmp_path_factory.mktemp("inputs")
        alakgo.generate("alak", 20, inputs / "data")
        alakgo.generate("go", 3, inputs / "go", size=5, export=inputs / "records.sgf")
    shutil.copytree(_finished["inputs"] / "data", tmp_path / "data")
    (tmp_path / "records.sgf").symlink_to(_finished["inputs"] / "records.sgf")

    def copy(job, name="out"):
        shutil.rmtree(tmp_path / name, ignore_errors=True)
        if job not in _finished:
            outcome = cli(*tiny(job, name))
            assert outcome.status == 0, outcome.err
            _finished[job] = shutil.move(tmp_path / name, tmp_path_factory.mktemp(job) / "out")
        return shutil.copytree(_finished[job], tmp_path / name)

    return copy


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    }


def words_of(job, output="out"):
    return [*shlex.split(JOBS[job]), "-o", str(output)]


def make_inputs(folder):
    alakgo.generate("alak", 100, folder / "data")
    alakgo.export(alakgo.generate("go", 120, folder / "go", size=19), folder / "records.sgf")


def whole_things(folder):
    """Those in `folder` that open. Each is read to its last byte; the rest must say why not."""
    found = {}
    manifests = (kind.manifest_name for kind in (DATASET, MODEL, RUN, TOURNAMENT))
    for place in {
        path.parent for name in (*manifests, "pipeline.json") for path in folder.rglob(name)
    }:
        try:
            alakgo.load(place)
        except alakgo.InputError as error:
            assert "is unfinished" in str(error) or "no checkpoint yet" in str(error)
        else:
            found[str(place.relative_to(folder))] = alakgo.info(place)
    return found


def essence(folder):
    """What a finished job must come to, however often it was stopped."""
    item = alakgo.load(folder)
    assert not list(folder.rglob(".writing-*"))
    assert "." in whole_things(folder)
    if isinstance(item, alakgo.Dataset):
        return item.manifest["shards"]
    if isinstance(item, alakgo.Model):
        return item.card["files"].keys(), item.metrics
    if isinstance(item, alakgo.Tournament):
        records = [path.read_bytes() for path in sorted((folder / "records").iterdir())]
        return item.games_table().to_json(), records
    assert (folder / "report.html").read_text().endswith("</html>")
    if isinstance(item, alakgo.Run):
        numbers = item.dataset.games_table()["game"].tolist()
        return item.summary()["minutes"] >= 0.06, numbers == list(range(len(numbers)))
    return item["stages"]["search"]["rows"], [match["games"] for match in item["matches"]]
