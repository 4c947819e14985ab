"""The `Jobs` interface on Ray: tasks go out in batches, and Ray redoes those of a lost worker."""

import contextlib
import itertools
import logging
import socket
import time
import uuid
from collections import deque
from collections.abc import Callable, Generator, Iterable
from typing import Any

from alakgo import __version__
from alakgo._players.packing import pack
from alakgo._ray import offline, worker
from mcts.support import interrupts
from mcts.support.errors import InputError
from training.support.jobs import Result, Task
from training.support.progress import log

_BATCH_SECONDS, _LARGEST_BATCH = 0.25, 1000  # so that Ray's cost for each call hardly counts
_RETRIES = 10
_POLL_SECONDS, _CENSUS_SECONDS, _CONNECT_SECONDS = 0.1, 5.0, 5.0
_LOCAL_STORE_BYTES = 2**29


def _check_address(address: str) -> None:
    """Refuse an address at which nothing answers, where Ray would go on trying for minutes."""
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16):
        raise InputError(f"`ray` '{address}' is not an address; give HOST:PORT, auto or local")
    try:
        socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"nothing answers at `ray` '{address}' ({error}); give what 'ray start --head' printed"
        ) from None


class Cluster:
    """Jobs on Ray. It connects at first use, and leaves alone a connection of the user's."""

    is_remote = True

    def __init__(self, address: str | None, count: int, threads: int) -> None:
        """Prepare to use a cluster; with no address, one on this machine for `count` jobs."""
        if address not in (None, "auto"):
            _check_address(address)
        self._address, self.count, self._threads = address, count, threads
        self._ray: Any = None
        self._real_home, self._worker_variables = offline.real_home(), dict[str, str]()
        self._cleanup, self._counted = contextlib.ExitStack(), -_CENSUS_SECONDS

    def connect(self) -> None:
        if self._ray:
            return
        variables = {} if self._address else self._cleanup.enter_context(offline.private_home())
        with offline.exported(variables):
            self._start()
        if not self._census():
            log.warning(f"the cluster has no room for a job of {self._threads} CPUs yet; waiting")

    def _start(self) -> None:
        import ray

        local = {
            "num_cpus": self.count * self._threads,
            "num_gpus": 0,
            "include_dashboard": False,
            "object_store_memory": _LOCAL_STORE_BYTES,
        }
        options = {"logging_level": logging.ERROR, "log_to_driver": False}
        self._ray = ray
        if not ray.is_initialized():
            self._cleanup.callback(ray.shutdown)
            try:
                ray.init(self._address or "local", **options, **({} if self._address else local))
            except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
                cause = str(error).strip().partition("\n")[0].rstrip(".")
                raise InputError(
                    f"cannot use `ray` '{self._address or 'local'}': {cause}; see 'ray status'"
                ) from None
            self._worker_variables = {} if self._address else self._real_home

    def close(self) -> None:
        self._cleanup.close()

    def _census(self) -> int:
        """Count the jobs that fit now, since nodes come and go."""
        if time.monotonic() > self._counted + _CENSUS_SECONDS:
            cores = int(self._ray.cluster_resources().get("CPU", 0))
            self.count, self._counted = cores // self._threads, time.monotonic()
        return self.count

    def _outcome(self, call: Any) -> tuple[list[Any], float]:
        ray = self._ray
        while not ray.wait([call], timeout=_POLL_SECONDS)[0]:
            interrupts.check()
        try:
            outcome = ray.get(call)
        except ray.exceptions.RayError as error:
            if "No module named" in str(error):
                cause = str(error).strip().rpartition("\n")[2]
                raise InputError(
                    f"a worker lacks a package ({cause}); install alakgo and it on every node"
                ) from None
            if isinstance(error, ray.exceptions.RayTaskError):
                raise
            raise InputError(
                f"the cluster lost a task for good ({type(error).__name__}); see 'ray status', "
                "and run the same command again"
            ) from None
        if isinstance(outcome, InputError):
            raise outcome
        return outcome

    def map(
        self, work: Callable[[Task], Result], tasks: Iterable[Task], ahead: int = 8
    ) -> Generator[Result, None, None]:
        self.connect()
        remote = self._ray.remote(num_cpus=self._threads, max_retries=_RETRIES)(worker.run)
        contents = self._ray.put(pack(work))
        parcel = worker.Parcel(__version__, uuid.uuid4().hex, contents, self._worker_variables)
        waiting, size = iter(tasks), 1
        pending: deque[Any] = deque()
        try:
            while True:
                room = ahead * max(self._census(), 1)
                while len(pending) < room and (batch := list(itertools.islice(waiting, size))):
                    pending.append(remote.remote(parcel, pack(batch)))
                if not pending:
                    return
                results, seconds = self._outcome(pending[0])
                pending.popleft()
                fitting = int(len(results) * _BATCH_SECONDS / max(seconds, 1e-6))
                size = max(min(fitting, 2 * size, _LARGEST_BATCH), 1)
                yield from results
        finally:
            for call in pending:
                with contextlib.suppress(Exception):  # the cluster may be what failed
                    self._ray.cancel(call)
