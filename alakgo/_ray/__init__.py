"""Jobs on a Ray cluster. Nothing imports Ray until `ray` is given."""

import importlib.util
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from mcts.support.errors import InputError
from training.arena.referee import Entrant, jobs_for
from training.support.jobs import Jobs, Threads

LOCAL = "local"


def jobs_to_play(
    entrants: Sequence[Entrant], jobs: int | None, address: str | None
) -> AbstractContextManager[Jobs]:
    return jobs_on(address, jobs_for(entrants, jobs), max(each.threads for each in entrants))


@contextmanager
def jobs_on(address: str | None, count: int, threads: int = 1) -> Iterator[Jobs]:
    """Yield `count` jobs of so many `threads` on this machine, or all that a cluster can hold."""
    if address is None:
        yield Threads(count)
        return
    if importlib.util.find_spec("ray") is None:
        raise InputError(f"`ray` '{address}' needs Ray; install alakgo with its [ray] extra")
    from alakgo._ray.cluster import Cluster

    cluster = Cluster(None if address == LOCAL else address, max(count, 1), threads)
    try:
        yield cluster
    finally:
        cluster.close()
