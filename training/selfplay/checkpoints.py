"""Stores a run's checkpoints, and has some of them evaluated."""

import time
from copy import copy
from typing import Literal

import msgspec

from mcts.support.files import write_bytes
from training.fitting.export import files_of
from training.models import model
from training.models.architectures import Built
from training.models.model import Model, Trained
from training.models.seen_games import SeenGames
from training.selfplay import run
from training.selfplay.job import SelfPlayJob
from training.selfplay.run import RUN
from training.selfplay.run_log import (
    AGE_OVER_RIVAL,
    RIVAL_MINUTES,
    Counts,
    Row,
    RunManifest,
    announce,
)
from training.support import swapping
from training.support.folders import Damaged, lost

_EVALUATION_SHARE = 0.03  # of the main thread's time


class Checkpoints:
    def __init__(self, job: SelfPlayJob) -> None:
        self._job, folder = job, job.folder
        last = run.last_checkpoint(folder)
        self._number, self._rival, self._log = (
            (last.checkpoint, last.rival, last.log) if last else (0, 0, [])
        )
        self._digests = last.learners | {str(last.checkpoint): last.learner} if last else {}
        self.counts = last.counts if last else Counts(0, 0, 0, 0, 0, 0, 0)
        self._last_counts, self._events = copy(self.counts), last.events if last else {}
        self.latest = Model(run.network_folder(folder, self._number)) if last else None
        self._keep = job.settings.keep or (last.keep if last else None)  # going on deletes none
        kept = last.kept if last else ()
        self._kept = [n for n in kept if not model.MODEL.faults(run.network_folder(folder, n))]
        self._prune(self._number + 1)

    def _prune(self, last: int) -> None:
        """Delete the networks that are not kept, and the learners that will not be needed."""
        folder, needed = self._job.folder, {self._rival, *map(int, self._digests)}
        run.keep_networks(folder, [*needed, *self._kept], last)
        only_played = (run.network_folder(folder, number) for number in set(self._kept) - needed)
        swapping.delete(folder, [each / run.LEARNER_FILE for each in only_played])

    @property
    def _budget(self) -> dict[Literal["games", "minutes"], float]:
        """The column of the log that ends the run, and its value then."""
        settings = self._job.settings
        return {"games": settings.games} if settings.games else {"minutes": settings.minutes}

    def _chosen(self) -> list[int]:
        if not self._keep:
            return []
        ((column, end),) = self._budget.items()
        numbers = *self._kept, *map(int, self._digests)
        shares = {number: self._log[number - 1][column] / end for number in sorted(numbers)}
        return run.spread(shares, self._keep)

    def learner_state(self) -> bytes:
        path = run.network_folder(self._job.folder, self._number) / run.LEARNER_FILE
        content = path.read_bytes() if path.is_file() else b""
        if run.learner_digest(content) != self._digests[str(self._number)]:
            raise Damaged(lost(path))
        return content

    def _choose_rival(self, row: Row) -> int:
        """Pick the newest stored network that is clearly earlier than the one of `row`.

        Return the next after it, which is kept until it is old enough to take its place.
        """
        (column,) = self._budget
        stored = sorted({self._rival, *self._kept, *map(int, self._digests)} - {0})
        earlier = [n for n in stored if AGE_OVER_RIVAL * self._log[n - 1][column] <= row[column]]
        self._rival = max(earlier, default=0)
        return min((number for number in stored if number > self._rival), default=0)

    def _evaluate(self, number: int, is_last: bool) -> dict[str, float]:
        job, counts, began = self._job, self.counts, time.monotonic()
        if not job.evaluation or (
            counts.evaluation_seconds > _EVALUATION_SHARE * counts.seconds and not is_last
        ):
            return {}
        rival = run.network_folder(job.folder, self._rival) if self._rival else None
        scores = job.evaluation(run.network_folder(job.folder, number), rival, number)
        counts.evaluation_seconds += time.monotonic() - began
        return scores | ({RIVAL_MINUTES: self._log[self._rival - 1]["minutes"]} if rival else {})

    def store(
        self,
        network: Built,
        seen: SeenGames,
        learner: bytes,
        facts: Row,
        datasets: list[str],
        is_last: bool,
    ) -> Row:
        """Store the next checkpoint, and return its row of the log, with these `facts` too."""
        job, number, row = self._job, self._number + 1, self.counts.row_since(self._last_counts)
        row |= facts
        next_rival = self._choose_rival(row) if job.evaluation else 0
        folder = run.network_folder(job.folder, number)
        swapping.set_aside(job.folder, [folder] if swapping.files_in(folder) else [])
        folder.mkdir(parents=True, exist_ok=True)
        model.MODEL.write(folder, job.identity, complete=False)  # which shows that it is ours
        write_bytes(folder / run.LEARNER_FILE, learner)
        task, architecture = network.task, network.architecture
        origin = job.origin(self.counts, [head.name for head in architecture.taught_heads(task)])
        model.save(
            folder, job.identity, Trained(task, architecture, files_of(network), seen, origin, row)
        )
        scores = self._evaluate(number, is_last)
        needed = map(str, (self._number, self._rival, next_rival))
        earlier = {each: self._digests[each] for each in needed if each in self._digests}
        self._digests = earlier | {str(number): run.learner_digest(learner)}
        self._number, self._last_counts, self.latest = number, copy(self.counts), Model(folder)
        self._log.append(row | scores)
        self._kept = self._chosen()
        if self._keep and is_last:
            earlier, self._rival, self._digests = {}, 0, {str(number): self._digests[str(number)]}
        manifest = RunManifest(
            job=job.identity,
            checkpoint=number,
            learner=self._digests[str(number)],
            learners=earlier,
            kept=self._kept,
            keep=self._keep,
            budget=self._budget,
            datasets=datasets,
            events=self._events,
            rival=self._rival,
            is_concluded=is_last,
            counts=self.counts,
            log=self._log,
        )
        RUN.write(job.folder, complete=True, **msgspec.to_builtins(manifest))
        run.write_log(job.folder, self._log)
        # While the run goes on the one before stays, as another command may just be opening it.
        self._prune(number)
        announce(self._log, scores)
        return self._log[-1]
