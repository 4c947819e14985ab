"""Stores a run's checkpoints, has them examined, and keeps the log."""

import hashlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from mcts.support.errors import InputError
from mcts.support.files import write_bytes
from training.models import model
from training.models.model import Model
from training.selfplay import run
from training.selfplay.job import AGAINST_EARLIER, Course
from training.selfplay.run import RUN
from training.selfplay.settings import architecture_for
from training.support.jobs import processor
from training.support.progress import log

_EXAM_SHARE = 0.03  # of the main thread's time
_STALLED_EXAMS, _STALLED_SCORE = 3, 0.53
_AGE_OVER_RIVAL = 1.5  # gains shrink as a run goes on, and a short match would miss smaller ones


@dataclass
class Counts:
    seconds: float = 0.0
    core_seconds: float = 0.0
    exam_seconds: float = 0.0
    games: int = 0
    positions: int = 0  # that were searched
    evaluations: int = 0
    samples: int = 0


def has_stalled(rows: Sequence[Mapping[str, Any]]) -> bool:
    """Losses say little, since the targets move; so ask whether networks beat earlier ones."""
    scores = [row[AGAINST_EARLIER] for row in rows if AGAINST_EARLIER in row][-_STALLED_EXAMS:]
    return len(scores) == _STALLED_EXAMS and sum(scores) < _STALLED_EXAMS * _STALLED_SCORE


def _describe(row: Mapping[str, Any], scores: Mapping[str, float]) -> str:
    parts = [f"{row['games']:,} games", f"{row['positions_per_second']:,.0f} positions/s"]
    parts += [f"{row['samples_per_second']:,.0f} samples/s"]
    parts += [f"{name} {row[f'{name}_loss']:.3f}" for name in ("policy", "value") if "loss" in row]
    parts += [f"{name} {score:.1%}" for name, score in scores.items() if isinstance(score, float)]
    return f"{row['minutes']:.1f} min: {', '.join(parts)}"


class Checkpoints:
    def __init__(self, course: Course) -> None:
        self._course, folder = course, course.folder
        label = RUN.read(folder, complete=False)
        self._number, self._examined = label.get("checkpoint", 0), label.get("examined", 0)
        self._digest, self._log = label.get("learner"), label.get("log", [])
        self.counts = Counts(**label.get("counts", {}))
        self._last_counts = replace(self.counts)
        self.latest = Model(run.network_folder(folder, self._number)) if self._number else None
        run.keep_networks(folder, (self._number, self._examined))

    def learner_state(self) -> bytes:
        path = run.network_folder(self._course.folder, self._number) / run.LEARNER_FILE
        content = path.read_bytes() if path.is_file() else b""
        if hashlib.sha256(content).hexdigest() != self._digest:
            raise InputError(
                f"'{path}' is missing or damaged; begin a new run with "
                f"--init '{self._course.folder}'"
            )
        return content

    def _row(self, facts: Mapping[str, Any]) -> dict[str, Any]:
        counts, last = asdict(self.counts), asdict(self._last_counts)
        seconds = max(counts["seconds"] - last["seconds"], 1e-3)
        row = {"minutes": counts["seconds"] / 60}
        row |= {name: counts[name] for name in ("games", "positions", "samples")}
        for name in ("positions", "evaluations", "samples"):
            row[f"{name}_per_second"] = (counts[name] - last[name]) / seconds
        return {**row, **facts}

    def _card(self, layers: Sequence[int], row: Mapping[str, Any]) -> dict[str, Any]:
        course, counts = self._course, self.counts
        game, before = course.game, course.inherited
        behind = {name: before[name] + row[name] for name in ("games", "positions", "samples")}
        behind["core_hours"] = before["core_hours"] + counts.core_seconds / 3600
        behind |= {"commands": [*before["commands"], course.command], "processor": processor()}
        planes, architecture = course.encoding, architecture_for(game)
        return {
            "task": "prior",
            "game": game.name,
            "rules": game.rules,
            "any_size": game.moves_are_cells,
            "command": course.command,
            "backend": "keras",
            "architecture": architecture,
            "layers": layers,
            "seed": course.settings.seed,
            "encoding": {"planes": dict(planes.options), "shape": model.input_shape(game, planes)},
            "data": course.initial.card["data"] if course.initial else [],
            "selfplay": behind,
            "metrics": row,
        }

    def _examine(self, number: int, is_last: bool) -> dict[str, float]:
        course, counts, began = self._course, self.counts, time.monotonic()
        if not course.examiner or (
            counts.exam_seconds > _EXAM_SHARE * counts.seconds and not is_last
        ):
            return {}
        rival_seconds = 60 * self._log[self._examined - 1]["minutes"] if self._examined else 0
        is_due = is_last or counts.seconds >= _AGE_OVER_RIVAL * rival_seconds
        has_rival = is_due and self._examined
        earlier = run.network_folder(course.folder, self._examined) if has_rival else None
        scores = course.examiner(run.network_folder(course.folder, number), earlier, number)
        counts.exam_seconds += time.monotonic() - began
        self._examined = number if is_due else self._examined
        return scores

    def store(
        self,
        files: Mapping[str, bytes],
        learner: bytes,
        layers: Sequence[int],
        int8: Mapping[str, Any] | None,
        facts: Mapping[str, Any],
        is_last: bool,
    ) -> dict[str, Any]:
        """Return the new row of the log."""
        course, number, row = self._course, self._number + 1, self._row(facts)
        folder, kept = run.network_folder(course.folder, number), (self._number, self._examined)
        folder.mkdir(parents=True)
        write_bytes(folder / run.LEARNER_FILE, learner)
        model.save(folder, course.job, files, **self._card(layers, row), int8=int8)
        scores = self._examine(number, is_last)
        self._number, self._last_counts, self.latest = number, replace(self.counts), Model(folder)
        self._log.append(row | scores)
        RUN.write(
            course.folder,
            course.job,
            complete=True,
            checkpoint=number,
            learner=hashlib.sha256(learner).hexdigest(),
            examined=self._examined,
            is_concluded=is_last,
            counts=asdict(self.counts),
            log=self._log,
        )
        run.write_log(course.folder, self._log)
        # The one before stays for now, as another command may just be opening it.
        run.keep_networks(course.folder, (number, *kept))
        log.info(_describe(row, scores))
        if AGAINST_EARLIER in scores and has_stalled(self._log):
            log.warning(
                f"learning has stalled: the last {_STALLED_EXAMS} networks did not beat those "
                "before them. Unless the game is mastered, try more --sims or larger --layers"
            )
        return self._log[-1]
