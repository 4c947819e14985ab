"""Small forms of the six commands that store things, and what must hold of what they leave."""

import shlex

import alakgo
from training.arena.storage import TOURNAMENT
from training.data.dataset import DATASET
from training.models.model import MODEL
from training.selfplay.run import RUN

JOBS = {
    "generate": "generate alak -n 350 --player greedy --opponent random",
    "import": "import records.sgf",
    "train": "train kills data --backend sklearn --epochs 2",
    "selfplay": "selfplay tictactoe --minutes 0.06 --layers 16 --exam-games 0 --parallel-games 8",
    "arena": "arena go -b 5 random greedy mcts:sims=20 -n 8",
    "pipeline": "pipeline tictactoe -n 20 --search-games 10 --match-games 2 --sims 10 --epochs 1",
}


def words_of(job, output="out"):
    return [*shlex.split(JOBS[job]), "-o", str(output)]


def make_inputs(folder):
    alakgo.generate("alak", 100, folder / "data")
    alakgo.export(alakgo.generate("go", 600, folder / "go", size=19), folder / "records.sgf")


def whole_things(folder):
    """Those in `folder` that open. Each is read to its last byte; the rest must say why not."""
    found = {}
    labels = (kind.label_name for kind in (DATASET, MODEL, RUN, TOURNAMENT))
    for place in {
        path.parent for name in (*labels, "pipeline.json") for path in folder.rglob(name)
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
