"""Spreads tasks over jobs, and hands back their results in order."""

import contextlib
import os
import platform
import re
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from mcts.support import interrupts
from mcts.support.errors import check_whole

Task = TypeVar("Task")
Result = TypeVar("Result")
MAX_JOBS = 256


def job_count(jobs: int | None, threads: int = 1) -> int:
    """Return a checked number of jobs: by default, all that fit the cores at so many `threads`."""
    if jobs is not None:
        return check_whole("`jobs`", jobs, 1, MAX_JOBS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(min(cores or 1, MAX_JOBS) // threads, 1)


def processor() -> str:
    with contextlib.suppress(OSError):
        if found := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            return found[1]
    return platform.processor() or platform.machine()


def ordered_map(
    work: Callable[[Task], Result], tasks: Iterable[Task], jobs: int, ahead: int = 8
) -> Generator[Result, None, None]:
    """Yield `work(task)` for each task, with at most `ahead` results a job waiting in memory.

    Closing the generator stops the workers at their next slice, so use `contextlib.closing`.
    """
    if jobs == 1:
        yield from map(work, tasks)
        return
    stop = threading.Event()
    pool = ThreadPoolExecutor(jobs, initializer=interrupts.listen_to, initargs=(stop,))
    pending: deque[Future[Result]] = deque()
    try:
        for task in tasks:
            pending.append(pool.submit(work, task))
            if len(pending) >= ahead * jobs:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


class Jobs(Protocol):
    """Where tasks are done: on this machine's threads, or on a cluster."""

    count: int
    is_remote: bool

    def connect(self) -> None:
        """Get ready now, rather than on the first task's time."""

    def map(
        self, work: Callable[[Task], Result], tasks: Iterable[Task], ahead: int = 8
    ) -> Generator[Result, None, None]:
        """Yield each task's result in order, which must hold all that comes of the task.

        A job may get a copy of `work`, and a task may be done twice.
        """


@dataclass
class Threads:
    count: int = 1
    is_remote: bool = False

    def connect(self) -> None:
        pass

    def map(
        self, work: Callable[[Task], Result], tasks: Iterable[Task], ahead: int = 8
    ) -> Generator[Result, None, None]:
        return ordered_map(work, tasks, self.count, ahead)
