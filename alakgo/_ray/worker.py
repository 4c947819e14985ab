"""What runs in a cluster's worker processes."""

import os
import pickle
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from alakgo import __version__
from mcts.support.errors import InputError

_unpacked: dict[str, Callable[[Any], Any]] = {}  # the last work, whose players stay warm


class Parcel(NamedTuple):
    """The work that all the tasks of one `map` share. A worker fetches it once."""

    version: str
    name: str
    contents: Any  # a reference into Ray's store
    variables: dict[str, str]  # to set in the worker's environment


def run(parcel: Parcel, batch: bytes) -> tuple[list[Any], float] | InputError:
    """Return the tasks' results and their seconds; or an error, whose text Ray would bury."""
    import ray

    if parcel.version != __version__:
        return InputError(
            f"a worker has alakgo {__version__}, not {parcel.version}; install one version on all"
        )
    try:
        if parcel.name not in _unpacked:
            _unpacked.clear()
            os.environ.update(parcel.variables)
            _unpacked[parcel.name] = pickle.loads(ray.get(parcel.contents))
        began = time.perf_counter()
        results = list(map(_unpacked[parcel.name], pickle.loads(batch)))
    except InputError as error:
        return error
    return results, time.perf_counter() - began
