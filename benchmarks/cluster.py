"""Times Ray against local threads on the same cores: python benchmarks/cluster.py"""

import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import alakgo
from alakgo._ray.cluster import Cluster
from alakgo._shipped import shipped_folder
from training.support.jobs import job_count
from training.support.progress import quiet

ROUNDS = 2
WORKLOADS = {  # each takes a number of games
    "generate go, random": (partial(alakgo.generate, "go"), 200_000),
    "generate go, mcts:sims=500": (partial(alakgo.generate, "go", player="mcts:sims=500"), 150),
    "arena alak, mcts": (
        lambda games, **rest: alakgo.arena("alak", *["mcts:tuned=off"] * 2, games=games, **rest),
        1500,
    ),
}


def seconds_for(work, games: int, ray: str | None) -> float:
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        work(games=games, output=Path(folder), ray=ray)
        return time.perf_counter() - began


def cost_of_a_call(cluster: Cluster, calls: int = 1000) -> float:
    """The time from sending an empty task to having its result."""
    import ray

    nothing = ray.remote(lambda: None)
    ray.get(nothing.remote())
    began = time.perf_counter()
    for _ in range(calls):
        ray.get(nothing.remote())
    return (time.perf_counter() - began) / calls


def selfplay_rates() -> None:
    """One core trains the shipped network and one plays, on a thread or in a worker."""
    for ray in (None, "local"):
        with tempfile.TemporaryDirectory() as folder, quiet():
            start = shipped_folder("models") / "go9-selfplay"
            options = {
                "init": start,
                "runtime": "float32",
                "evaluation_games": 0,
                "jobs": 2,
                "ray": ray,
            }
            rows = alakgo.selfplay("go", folder, minutes=1.2, **options).to_pandas()[5:-1]
        rates = rows[["evaluations_per_second", "positions_per_second", "samples_per_second"]]
        print(f"selfplay go, ray={ray}: {rates.mean().round().to_dict()}")


def main() -> None:
    began, cluster = time.perf_counter(), Cluster(None, job_count(None), 1)
    cluster.connect()  # the workloads find this connection, and leave it open
    seconds_for(WORKLOADS["generate go, random"][0], 2000, "local")
    print(f"Starting Ray and its workers: {time.perf_counter() - began:.1f} s")
    print(f"An empty call, there and back: {1000 * cost_of_a_call(cluster):.2f} ms")
    for name, (work, games) in WORKLOADS.items():
        for ray in (None, "local"):
            seconds_for(work, games // 50, ray)
        rounds = [[seconds_for(work, games, ray) for ray in (None, "local")] for _ in range(ROUNDS)]
        ratios = [near / far for near, far in rounds]
        spread = ", ".join(f"{ratio:.2f}" for ratio in ratios)
        rate = games / statistics.mean(near for near, _ in rounds)
        print(
            f"{name}: {rate:,.1f} games/s on threads; Ray {statistics.mean(ratios):.2f} ({spread})"
        )
    cluster.close()
    selfplay_rates()


if __name__ == "__main__":
    main()
