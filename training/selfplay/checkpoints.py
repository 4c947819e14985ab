"""Stores a run's checkpoints, and has some of them evaluated."""

import time
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from mcts.support.files import write_bytes
from training.models import model
from training.models.model import Model
from training.selfplay import run
from training.selfplay.job import SelfPlayJob
from training.selfplay.run import RUN
from training.selfplay.run_log import AGE_OVER_RIVAL, RIVAL_MINUTES, Counts, announce
from training.support import swapping
from training.support.folders import Damaged, lost

_EVALUATION_SHARE = 0.03  # of the main thread's time


class Checkpoints:
    def __init__(self, job: SelfPlayJob) -> None:
        self._job, folder = job, job.folder
        label = RUN.read(folder, complete=False)
        self._number, self._rival = label.get("checkpoint", 0), label.get("examined", 0)
        self._digest, self._log = label.get("learner"), label.get("log", [])
        self.counts = Counts(**label.get("counts", {}))
        self._last_counts = replace(self.counts)
        self.latest = Model(run.network_folder(folder, self._number)) if self._number else None
        self._learners, self._events = label.get("learners", {}), label.get("events", {})
        self._keep = job.settings.keep or label.get("keep")  # resuming without it deletes none
        self._kept = [
            number
            for number in label.get("kept", ())
            if not model.MODEL.faults(run.network_folder(folder, number))
        ]
        self._prune(self._number + 1)

    def _prune(self, last: int) -> None:
        """Delete the networks that are not kept, and the learners that will not be needed."""
        folder, needed = self._job.folder, {self._number, self._rival, *map(int, self._learners)}
        run.keep_networks(folder, [*needed, *self._kept], last)
        only_played = (run.network_folder(folder, number) for number in set(self._kept) - needed)
        swapping.delete(folder, [each / run.LEARNER_FILE for each in only_played])

    @property
    def _budget(self) -> dict[str, float]:
        """The column of the log that ends the run, and its value then."""
        settings = self._job.settings
        return {"games": settings.games} if settings.games else {"minutes": settings.minutes}

    def _chosen(self) -> list[int]:
        if not self._keep:
            return []
        ((column, end),) = self._budget.items()
        numbers = *self._kept, *map(int, self._learners), self._number
        shares = {number: self._log[number - 1][column] / end for number in sorted(numbers)}
        return run.spread(shares, self._keep)

    def learner_state(self) -> bytes:
        path = run.network_folder(self._job.folder, self._number) / run.LEARNER_FILE
        content = path.read_bytes() if path.is_file() else b""
        if run.learner_digest(content) != self._digest:
            raise Damaged(lost(path))
        return content

    def _choose_rival(self, row: Mapping[str, Any]) -> int:
        """Pick the newest stored network that is clearly earlier than the one of `row`.

        Return the next after it, which is kept until it is old enough to take its place.
        """
        (column,) = self._budget
        stored = sorted({self._rival, self._number, *self._kept, *map(int, self._learners)} - {0})
        earlier = [n for n in stored if AGE_OVER_RIVAL * self._log[n - 1][column] <= row[column]]
        self._rival = max(earlier, default=0)
        return min((number for number in stored if number > self._rival), default=0)

    def _evaluate(self, number: int, is_last: bool) -> dict[str, float]:
        job, counts, began = self._job, self.counts, time.monotonic()
        if not job.evaluation or (
            counts.exam_seconds > _EVALUATION_SHARE * counts.seconds and not is_last
        ):
            return {}
        rival = run.network_folder(job.folder, self._rival) if self._rival else None
        scores = job.evaluation(run.network_folder(job.folder, number), rival, number)
        counts.exam_seconds += time.monotonic() - began
        return scores | ({RIVAL_MINUTES: self._log[self._rival - 1]["minutes"]} if rival else {})

    def store(
        self,
        files: Mapping[str, bytes],
        learner: bytes,
        card: Mapping[str, Any],
        facts: Mapping[str, Any],
        datasets: list[str],
        is_last: bool,
    ) -> dict[str, Any]:
        """Return the new row of the log."""
        job, number, row = self._job, self._number + 1, self.counts.row_since(self._last_counts)
        row |= facts
        next_rival = self._choose_rival(row) if job.evaluation else 0
        folder = run.network_folder(job.folder, number)
        kept = self._number, self._rival, next_rival
        swapping.set_aside(job.folder, [folder] if swapping.files_in(folder) else [])
        folder.mkdir(parents=True, exist_ok=True)
        model.MODEL.write(folder, job.identity, complete=False)  # which shows that it is ours
        write_bytes(folder / run.LEARNER_FILE, learner)
        provenance = job.provenance(row, self.counts.core_seconds)
        model.save(folder, job.identity, files, **card, **provenance)
        scores = self._evaluate(number, is_last)
        known = self._learners | {str(self._number): self._digest}
        self._learners = {str(each): known[str(each)] for each in kept if known.get(str(each))}
        self._digest = run.learner_digest(learner)
        self._number, self._last_counts, self.latest = number, replace(self.counts), Model(folder)
        self._log.append(row | scores)
        self._kept = self._chosen()
        if self._keep and is_last:
            self._learners, self._rival = {}, 0
        RUN.write(
            job.folder,
            job.identity,
            complete=True,
            checkpoint=number,
            learner=self._digest,
            learners=self._learners,
            kept=self._kept,
            keep=self._keep,
            budget=self._budget,
            datasets=datasets,
            events=self._events,
            examined=self._rival,
            is_concluded=is_last,
            counts=asdict(self.counts),
            log=self._log,
        )
        run.write_log(job.folder, self._log)
        # While the run goes on the one before stays, as another command may just be opening it.
        self._prune(number)
        announce(self._log, scores)
        return self._log[-1]
