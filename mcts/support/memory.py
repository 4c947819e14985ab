"""How much memory there is, so that what cannot fit is refused before it starts."""

import contextlib
import functools
from pathlib import Path

from mcts.support.errors import InputError

_CONTAINER_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"


@functools.cache
def _machine_memory() -> int:
    import psutil

    return int(psutil.virtual_memory().total)


def physical_memory() -> int:
    """Return the bytes of the machine's memory, or of a container's share of it."""
    limits = [_machine_memory()]
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits)


def check_memory(needed: float, what: str, remedy: str) -> None:
    if needed > (most := physical_memory()):
        raise InputError(
            f"{what} would need {needed / 2**30:,.0f} GB, and the memory has {most / 2**30:,.0f}; "
            f"{remedy}"
        )
