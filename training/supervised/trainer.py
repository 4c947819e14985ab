"""Trains a model on a dataset, scores it on the held-out games, and stores it."""

import itertools
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mcts.support.memory import physical_memory
from training.data.dataset import StoredGames
from training.data.encoders import KILL_CLASSES
from training.fitting.batches import subset
from training.fitting.recipe import Fitted, Recipe, TrainingRows
from training.models import model, runtimes
from training.models.card import Metrics, Origin, Teacher
from training.models.model import MODEL, Trained
from training.models.runtimes import FLOAT32, Network
from training.models.runtimes.in_libraries import InKeras
from training.models.seen_games import SeenGames
from training.models.stored_model import StoredModel
from training.models.tasks import Kills, Task
from training.supervised import splitting
from training.supervised.scoring import score
from training.supervised.stream import InMemory, Stream, counted, sides
from training.support.claims import claim
from training.support.frameworks import gpus
from training.support.jobs import job_count
from training.support.manifests import Manifest
from training.support.progress import log

OWN_ROWS = 100_000  # that a teacher plays, if it is given no data
# Rows that fit are encoded only once. A GPU learns faster than they can be encoded anew.
_MOST_BYTES_KEPT, _MEMORY_SHARE_FOR_A_GPU = 400 * 2**20, 0.5


class Survey:
    """A split dataset, with what one pass over its training rows finds."""

    def __init__(
        self,
        data: StoredGames,
        tasks: Sequence[Task],
        split: splitting.Split,
        max_rows: int | None,
        seed: int,
        settles: bool = False,
        is_for_gpu: bool = False,
    ) -> None:
        training, expected, held_out, held_out_rows = sides(data, tasks, split, max_rows, seed)
        jobs = job_count(None) if is_for_gpu else 1
        most = _MEMORY_SHARE_FOR_A_GPU * physical_memory() if is_for_gpu else _MOST_BYTES_KEPT

        def kept_if_small(stream: Stream, rows: float) -> Stream | InMemory:
            stream = replace(stream, jobs=jobs)
            return stream.in_memory(rows) if rows * stream.row_bytes() <= most else stream

        self._held_out = kept_if_small(held_out, held_out_rows)
        source = kept_if_small(replace(training, settles=settles), expected)
        scored = np.unique(
            np.concatenate([[], *(each["identity"] for _, each in self._held_out.parts())])
        )
        is_repeated, rows, has_rows = np.zeros(len(scored) + 1, bool), 0, False
        self.classes, self.taught = np.zeros(KILL_CLASSES, int), set[str]()
        for task, part in counted("reading", source.parts(), expected):
            rows, self._nothing = rows + len(part["inputs"]), (task, subset(part, np.arange(0)))
            places = np.searchsorted(scored, part["identity"])
            is_repeated[places[np.append(scored, np.nan)[places] == part["identity"]]] = True
            # A target that is unknown is NaN, or as shares all zero.
            open_heads = {head.name for head in task.taught_heads} - self.taught
            self.taught |= {name for name in open_heads if (np.abs(part[name]) > 0).any()}
            if isinstance(task, Kills):
                self.classes += [np.count_nonzero(part["kills"] == k) for k in range(KILL_CLASSES)]
            has_rows |= task is tasks[0]
        if not has_rows:
            raise splitting.no_rows(data, tasks[0].game)
        self._repeated = scored[is_repeated[:-1]]
        is_labelled = all(each.facts.labelled_by for each in data._sources)
        self.training = TrainingRows(
            rows, source.blocks, is_labelled and "ownership" in self.taught
        )

    def scores(self, networks: Mapping[Task, Network]) -> Metrics:
        """Return the scores on the held-out rows, and on those that never occur in training."""
        parts = itertools.chain([self._nothing], self._held_out.parts())
        metrics = score(networks, parts, self._repeated)
        assert metrics
        return metrics


class Teaching(NamedTuple):
    """A model that another learns from."""

    cited: Teacher
    fingerprint: str
    seen: SeenGames
    data: Callable[[Path], StoredGames]  # makes what is learned from, in a temporary folder


@dataclass(frozen=True)
class Training:
    """All that one call of `train` has been given."""

    recipe: Recipe
    fit: Callable[[Recipe, TrainingRows, StoredModel | None], Fitted]
    tasks: Sequence[Task]  # one for each board; the recipe's own is the first
    data: StoredGames | None  # None if the teacher plays its own games
    initial: StoredModel | None
    teaching: Teaching | None
    max_rows: int | None
    particulars: Manifest = field(default_factory=dict)  # what else sets this job apart

    @property
    def job(self) -> Manifest:
        sources = () if self.data is None else self.data._sources
        job = {
            **self.recipe.job,
            **self.particulars,
            "data": [each.fingerprint for each in sources],
        }
        job |= {"teacher": self.teaching.fingerprint} if self.teaching else {}
        job |= {"boards": len(self.tasks)} if len(self.tasks) > 1 else {}
        return job | {"max_rows": self.max_rows, "init": self.initial and self.initial.fingerprint}


def _trained(job: Training, data: StoredGames, command: str) -> Trained:
    recipe, initial, teaching, began = job.recipe, job.initial, job.teaching, time.perf_counter()
    task, architecture = recipe.task, recipe.architecture
    inherited, cited = (initial.seen, initial.facts.data) if initial else (SeenGames(), [])
    games, fingerprints = [each.game for each in job.tasks], [each.fingerprint for each in cited]
    split = splitting.for_training(splitting.listing(data, games, inherited, fingerprints))
    if not len(split.held_out):
        log.warning("`init` may have trained on every one of these games, so none is scored")
    heads = [head.name for head in architecture.taught_heads(task)]
    on_gpu = recipe.backend == "keras" and bool(gpus())
    survey = Survey(data, job.tasks, split, job.max_rows, recipe.seed, "ownership" in heads, on_gpu)
    if isinstance(task, Kills):
        task.weigh_classes(survey.classes, recipe.uses_class_weights)
    fitted = job.fit(recipe, survey.training, initial)
    runtime = InKeras.name if on_gpu else FLOAT32
    metrics = survey.scores(
        {t: runtimes.loaded(fitted.files, architecture, t, runtime) for t in job.tasks}
    )
    if initial:
        before = survey.scores(
            {t: StoredModel(initial, t.game).network(runtime) for t in job.tasks}
        )
        metrics = metrics._replace(before=before.main)
    has_other_games = any(each.fingerprint not in job.job["data"] for each in inherited.unkeyed)
    if has_other_games or not np.isin(inherited.keys, split.training).all():
        metrics = metrics._replace(unseen=None)  # their positions are not at hand
    taught = survey.taught.union(initial.facts.taught if initial else ())
    samples = round(fitted.share_done * recipe.epochs * survey.training.rows)
    origin = Origin(
        command=command,
        backend=recipe.backend,
        data=[*cited, *(data if job.data is None else job.data)._citations()],
        init=initial.path.name if initial else None,
        seed=recipe.seed,
        samples=samples + (initial.facts.samples if initial else 0),
        taught=[name for name in heads if name in taught],
        epochs=len(fitted.losses),
        training_rows=survey.training.rows,
        losses=fitted.losses,
        seconds=round(time.perf_counter() - began, 1),
        teacher=teaching.cited if teaching else None,
        class_weights=None if task.class_weights is None else task.class_weights.tolist(),
    )
    seen = inherited | SeenGames(split.training) | (teaching.seen if teaching else SeenGames())
    return Trained(task, architecture, fitted.files, seen, origin, metrics.plain)


def train(job: Training, folder: Path, overwrite: bool, command: str) -> None:
    """Carry out a training, whose card quotes the `command`. It is the export that is scored."""
    with claim(MODEL, folder, job.job, overwrite, mends=False) as (place, is_done):
        if is_done:
            log.info(f"'{folder}' already holds this model.")
            return
        with tempfile.TemporaryDirectory() as temporary:
            data = job.teaching.data(Path(temporary)) if job.teaching else job.data
            assert data is not None
            trained = _trained(job, data, command)
        model.save(place, job.job, trained)
