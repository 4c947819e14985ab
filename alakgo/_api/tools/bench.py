"""`bench`."""

import contextlib
import statistics
import time
from collections import Counter
from typing import Any

from alakgo._arguments import check_seed
from alakgo._bench.workloads import BENCHMARKS, Workload
from alakgo._report import Report
from mcts.support.errors import check_choice, check_number, check_whole
from training.support.jobs import job_count, ordered_map, processor
from training.support.progress import log


def _repeat(workloads: list[Workload], seconds: float) -> tuple[float, Counter[str]]:
    """Run each workload on a thread of its own; return their joint rate and counts."""

    def run(workload: Workload) -> tuple[float, Counter[str]]:
        counts: Counter[str] = Counter()
        began = time.perf_counter()
        while not counts or time.perf_counter() - began < seconds:
            counts.update(workload())
        return counts["units"] / (time.perf_counter() - began), counts

    with contextlib.closing(ordered_map(run, workloads, len(workloads))) as results:
        rates, counts = zip(*results, strict=True)
    return sum(rates), sum(counts, Counter())


def _measure(name: str, workloads: list[Workload], repeats: int, seconds: float) -> dict[str, Any]:
    benchmark, began = BENCHMARKS[name], time.perf_counter()
    _repeat(workloads, 0)  # compiles
    _repeat(workloads, seconds / 2)
    warm_up = time.perf_counter() - began
    rates, counts = zip(*(_repeat(workloads, seconds) for _ in range(repeats)), strict=True)
    total: Counter[str] = sum(counts, Counter())
    result = {
        "name": name,
        "rate": statistics.fmean(rates),
        "unit": benchmark.unit,
        "stdev": statistics.stdev(rates),
        "warm_up_seconds": warm_up,
    }
    if total["moves"]:
        result["mean_moves"] = total["moves"] / total["units"]
        result["moves_per_second"] = statistics.fmean(rates) * total["moves"] / total["units"]
    if benchmark.unit == "playouts/s":
        result["black_wins"] = total["wins"] / total["units"]
    return result


def bench(
    *names: str,
    repeats: int = 5,
    seconds: float = 1.0,
    jobs: int = 1,
    seed: int = 0,
    liberties: str = "pseudo",
) -> Report:
    """Time each benchmark (by default, all): a warm-up, then `repeats` runs of `seconds` each."""
    chosen = [check_choice("benchmark", name, BENCHMARKS) for name in names or BENCHMARKS]
    check_whole("`repeats`", repeats, 2, 1000)
    check_number("`seconds`", seconds, 0.001, 3600)
    seeds = [check_seed(seed) ^ thread for thread in range(job_count(jobs))]
    check_choice("kind of liberties", liberties, ("pseudo", "exact"))
    results = []
    for name in chosen:
        log.info(f"Timing {name}.")
        board = {"liberties": liberties} if name.startswith("go") else {}
        workloads = [BENCHMARKS[name].build(each, **board) for each in seeds]
        results.append(_measure(name, workloads, repeats, seconds))
    return Report(kind="bench", processor=processor(), jobs=jobs, repeats=repeats, results=results)
