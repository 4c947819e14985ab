"""Times the workloads."""

import contextlib
import statistics
import time
from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from alakgo._bench.workloads import BENCHMARKS, Workload
from alakgo._report import Report
from alakgo._results.tables import table
from mcts.support.errors import check_choice
from training.support.jobs import job_count, ordered_map, processor
from training.support.progress import log


class Timing(Struct, omit_defaults=True):
    name: str
    rate: float
    unit: str
    stdev: float
    warm_up_seconds: float
    mean_moves: float | None = None
    moves_per_second: float | None = None
    black_wins: float | None = None

    def cells(self) -> list[str]:
        forms = "{:,.0f} moves/s", "{:.1f} moves each", "first player wins {:.1%}"
        figures = zip(forms, (self.moves_per_second, self.mean_moves, self.black_wins), strict=True)
        notes = ", ".join(form.format(each) for form, each in figures if each is not None)
        return [self.name, f"{self.rate:,.1f} +- {self.stdev:,.1f}", self.unit, notes]


class Timings(Struct, tag_field="kind", tag="bench"):
    processor: str
    jobs: int
    repeats: int
    results: list[Timing]

    def __str__(self) -> str:
        rows = table(
            ["benchmark", "mean +- deviation", "unit", ""], map(Timing.cells, self.results), 4
        )
        return f"{self.processor}; threads: {self.jobs}; repeats: {self.repeats}\n{rows}"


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


def _measure(name: str, workloads: list[Workload], repeats: int, seconds: float) -> Timing:
    benchmark, began = BENCHMARKS[name], time.perf_counter()
    _repeat(workloads, 0)  # compiles
    _repeat(workloads, seconds / 2)
    warm_up = time.perf_counter() - began
    rates, counts = zip(*(_repeat(workloads, seconds) for _ in range(repeats)), strict=True)
    total: Counter[str] = sum(counts, Counter())
    timing = Timing(name, statistics.fmean(rates), benchmark.unit, statistics.stdev(rates), warm_up)
    if total["moves"]:
        timing.mean_moves = total["moves"] / total["units"]
        timing.moves_per_second = timing.rate * timing.mean_moves
    if benchmark.unit == "playouts/s":
        timing.black_wins = total["wins"] / total["units"]
    return timing


def bench(
    names: Sequence[str], repeats: int, seconds: float, jobs: int, seed: int, liberties: str
) -> Report:
    chosen = [check_choice("benchmark", name, BENCHMARKS) for name in names or BENCHMARKS]
    seeds = [seed ^ thread for thread in range(job_count(jobs))]
    check_choice("kind of liberties", liberties, ("pseudo", "exact"))
    results = []
    for name in chosen:
        log.info(f"Timing {name}.")
        board = {"liberties": liberties} if name.startswith("go") else {}
        workloads = [BENCHMARKS[name].build(each, **board) for each in seeds]
        results.append(_measure(name, workloads, repeats, seconds))
    return Report(Timings(processor(), len(seeds), repeats, results))
