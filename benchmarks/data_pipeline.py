"""Times `batches`, `generate` and `label` on one core, each beside what it is built on.

    python benchmarks/data_pipeline.py FOLDER [batches] [memory] [generate] [label]

The datasets that it needs are made in FOLDER, and found there the next time. Times are CPU times.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import alakgo
from alakgo._games import make_game
from training.models.stored_model import StoredModel
from training.models.tasks import Prior
from training.selfplay.actor import Actor, Style
from training.selfplay.settings import make_settings

ROUNDS = 3
ONE_PASS = """
import re, sys, time
import alakgo
data = alakgo.load(sys.argv[1])
began = time.perf_counter()
batches = data.batches("prior", model="go9-selfplay", split="train")
rows, first = len(next(batches)["inputs"]), time.perf_counter() - began
rows += sum(len(batch["inputs"]) for batch in batches)
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
print(f"{rows:,} rows: the first batch in {first:.1f} s, and at most {peak:,.0f} MB")
"""


def rate(work: Callable[[], int]) -> float:
    began = time.process_time()
    return work() / (time.process_time() - began)


def compare(name: str, ours: Callable[[], int], theirs: Callable[[], int]) -> None:
    ours(), theirs()  # they compile
    rounds = [(rate(ours), rate(theirs)) for _ in range(ROUNDS)]
    one, other = map(statistics.median, zip(*rounds, strict=True))
    ratio = statistics.median(a / b for a, b in rounds)
    print(f"{name}: {one:,.0f} against {other:,.0f} rows a second; {ratio:.2f}", flush=True)


def random_games(folder: Path, games: int, size: int = 9) -> alakgo.Dataset:
    return alakgo.generate("go", games, folder / f"random-{size}-{games}", size=size)


def batches(folder: Path) -> None:
    small = random_games(folder, 3000)
    labelled = alakgo.label(small, folder / "labelled", player="policy:model=go9-selfplay")
    played = alakgo.generate("go", 100, folder / "played", size=19, player="policy:temperature=1")
    for name, data, model in [
        ("9x9, random games", small, "go9-selfplay"),
        ("9x9, labelled", labelled, "go9-selfplay"),
        ("19x19, random games", random_games(folder, 200, 19), "go-selfplay"),
        ("19x19, a network's games", played, "go-selfplay"),
    ]:

        def one_pass(data: alakgo.Dataset = data, model: str = model) -> int:
            return sum(len(batch["inputs"]) for batch in data.batches("prior", model=model))

        one_pass()
        found = statistics.median(rate(one_pass) for _ in range(ROUNDS))
        print(f"batches, {name}: {found:,.0f} rows a second", flush=True)


def memory(folder: Path) -> None:
    for games in (10_500, 105_000):
        path = random_games(folder, games).path
        subprocess.run([sys.executable, "-c", ONE_PASS, str(path)], check=True)


def generate(folder: Path) -> None:
    game = make_game("go")
    model = StoredModel(alakgo.load("go9-selfplay"), game, Prior)
    style = Style.of_run(game, make_settings(game, True, {"sims": 16}))._replace(hurries=False)

    def actors() -> int:
        played = Actor(model.task, style, model.network(), 0).play_out(range(30))
        return sum(int(each.visits.any(axis=1).sum()) for each in played)

    for options in ("", ",gumbel=on,temperature=1"):

        def command(player: str = f"az:model=go9-selfplay,sims=16{options}") -> int:
            with tempfile.TemporaryDirectory() as new:
                data = alakgo.generate("go", 30, new, player=player, jobs=1)
                return int(data.to_pandas()["value"].notna().sum())

        compare(f"generate with az:sims=16{options}, and self-play's actors", command, actors)


def label(folder: Path) -> None:
    data = random_games(folder, 150)
    planes = data.to_numpy("prior", model="go-selfplay").x_train
    network = StoredModel(alakgo.load("go-selfplay"), make_game("go"), Prior).network()

    def command() -> int:
        with tempfile.TemporaryDirectory() as new:
            return len(alakgo.label(data, new, jobs=1))

    compare("label with go-selfplay, and its runtime", command, lambda: len(network(planes)))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (batches, memory, generate, label)}
    for name in sys.argv[2:] or parts:
        parts[name](Path(sys.argv[1]))
