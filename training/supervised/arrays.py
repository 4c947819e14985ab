"""A dataset as the inputs and targets of a user's own model: batches, arrays, or `tf.data`."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from mcts.support.errors import InputError, check_choice
from mcts.support.memory import check_memory
from training.data.dataset import StoredGames
from training.data.game_keys import HELD_OUT_SHARE, held_out_keys
from training.fitting.batches import batches, joined
from training.models.tasks import Examples, Prior, Task
from training.supervised import splitting
from training.supervised.contents import rows_with_targets
from training.supervised.stream import Stream, counted, rows_on, sides
from training.support.frameworks import load_keras
from training.support.progress import log

SPLITS = "train", "held_out", "all"


class _TwoSides(NamedTuple):
    x_train: np.ndarray
    y_train: Any  # kills: the classes; prior: (policies, values); with `targets`, a dict
    x_test: np.ndarray
    y_test: Any


class _ThreeSides(NamedTuple):
    x_train: np.ndarray
    y_train: Any
    x_validation: np.ndarray
    y_validation: Any
    x_test: np.ndarray
    y_test: Any


class Arrays(_TwoSides):
    unseen: np.ndarray  # for each test row, whether no training row is the same in any orientation


class ArraysWithValidation(_ThreeSides):
    unseen: np.ndarray


def checked_targets(
    data: StoredGames, tasks: Sequence[Task], asked: Sequence[str] | None
) -> list[str]:
    """Return the targets that are asked for, if some row has each. By default, the game's all."""
    task, game = tasks[0], tasks[0].game
    heads = [head.name for head in task.taught_heads]
    if asked is None:
        return heads
    others = [head.name for head in task.extra_heads if head.name not in heads]
    for name in asked:
        check_choice(f"target of a {task.title}", name, dict.fromkeys([*heads, *others, "kills"]))
        if name in others or (name == "kills" and not game.has_kills):
            raise InputError(f"{game.name} has no {name}; choose from {', '.join(heads)}")
    missing = {*asked} - {"policy", "kills"}
    for _, replay in Stream(data, tasks, settles="ownership" in asked).replays() if missing else ():
        if not (missing := missing - {*+rows_with_targets(replay.rows)}):
            break
    if missing:
        raise InputError(
            f"no row of '{data._name}' has {' or '.join(sorted(missing))}, as after a resignation; "
            "leave that out, or give it a player's with label"
        )
    return list(dict.fromkeys(asked))


def _for_users(task: Task, examples: Examples, flat: bool) -> Examples:
    """Return examples as a library's own layers and losses take them."""
    shape = [math.prod(task.input_shape)] if flat else task.spatial_shape
    found = examples | {"inputs": examples["inputs"].reshape(-1, *shape)}
    if "policy" in found:
        np.maximum(found["policy"], 0, out=found["policy"])
    if "outcome" in found:
        found["outcome"][~found["outcome"].any(axis=1)] = np.nan
    return found | ({"kills": found["kills"].astype(np.int32)} if "kills" in found else {})


@dataclass(frozen=True)
class Passes:
    """Passes over one side of a dataset. Each has an order and symmetries of its own."""

    stream: Stream
    targets: Sequence[str]
    size: int
    shuffles: bool
    augments: bool
    flat: bool = False

    def batches(self, number: int = 0, portion: tuple[int, int] = (0, 1)) -> Iterator[Examples]:
        """Yield the batches of the pass with this number, or a portion of them."""
        stream, names = (
            replace(self.stream, portion=portion, settles="ownership" in self.targets),
            ["inputs", *self.targets],
        )
        generator = np.random.default_rng([stream.seed, number, *portion])
        blocks = (
            stream.blocks(generator) if self.shuffles else (dict([part]) for part in stream.parts())
        )
        chances = (generator if is_on else None for is_on in (self.shuffles, self.augments))
        for task, examples in batches(blocks, self.size, names, *chances):
            found = _for_users(task, examples, self.flat)
            yield found | {"inputs": found["inputs"].astype(np.float32)}

    def batch_count(self) -> int:
        rows = Counter[Task]()
        for task, replay in self.stream.replays():
            rows[task] += len(replay.rows)
        return sum(-(-count // self.size) for count in rows.values())


def side_of(data: StoredGames, tasks: Sequence[Task], split: str, seed: int) -> Stream:
    """Return the stream of one of `SPLITS`. This reads next to none of a large dataset."""
    games = [task.game for task in tasks]
    if not rows_on(data, games):
        raise splitting.no_rows(data, games[0])
    place = SPLITS.index(check_choice("split", split, SPLITS))
    side = None if split == "all" else splitting.usual_sides(data, games)[place]
    return Stream(data, tasks, side, is_scored=split == "held_out", seed=seed)


class Whole:
    """Both sides of a dataset, as pairs of `x` and `y`.

    Without named `targets`, `y` holds those of the heads that play. A prior's rows with no value
    are then left out, since 0 would teach a draw, unless no row has one.
    """

    def __init__(
        self,
        data: StoredGames,
        tasks: Sequence[Task],
        targets: Sequence[str] | None,
        flat: bool,
        max_rows: int | None,
        seed: int,
    ) -> None:
        self._task, self._flat, self._is_named = tasks[0], flat, targets is not None
        self._targets = (
            checked_targets(data, tasks, targets)
            if targets is not None
            else [h.name for h in tasks[0].heads]
        )
        self._split = splitting.for_training(splitting.listing(data, [t.game for t in tasks]))
        self._sides = sides(data, tasks, self._split, max_rows, seed)
        self._needs_value = False
        if not self._is_named and isinstance(self._task, Prior):
            valued = Stream(data, tasks, needs_value=True)
            self._needs_value = any(True for _ in valued.replays())
            if self._needs_value and data._facts.results.get("unknown"):
                log.info("Rows with no known value are left out; name `targets` to keep them.")

    def _pair(self, examples: Examples) -> tuple[np.ndarray, Any]:
        if self._is_named:
            return examples["inputs"], {name: examples[name] for name in self._targets}
        first, *rest = (examples[name] for name in self._targets)
        return examples["inputs"], (first, np.nan_to_num(rest[0])) if rest else first

    def _arrays(
        self, stream: Stream, rows: float, copies: int = 1
    ) -> tuple[np.ndarray, Any, np.ndarray]:
        """Return `x`, `y` and the rows' identities, under the first so many symmetries in turn."""
        task, names = self._task, ["inputs", *self._targets, "identity"]
        stream = replace(stream, needs_value=self._needs_value, settles="ownership" in names)
        versions: list[list[Examples]] = [[] for _ in range(copies)]
        for _, part in counted("encoding", stream.parts(), rows):
            for symmetry, own in enumerate(versions):
                own.append(task.augmented(part, names, np.arange(len(part["inputs"])), symmetry))
        parts = list(itertools.chain.from_iterable(versions))
        versions.clear()
        if parts:
            self._nothing = {name: each[:0].copy() for name, each in parts[0].items()}
        elif not hasattr(self, "_nothing"):
            raise splitting.no_rows(stream.data, task.game)
        found = _for_users(task, joined(parts or [self._nothing]), self._flat)
        return *self._pair(found), found["identity"]

    def to_numpy(self, symmetries: bool, validation: float) -> Arrays | ArraysWithValidation:
        """Validation gets the games whose keys follow the held-out ones, scored as those are."""
        training, rows, held_out, held_out_rows = self._sides
        copies = self._task.symmetry_count if symmetries else 1
        needed = int((copies * rows + held_out_rows) * self._task.row_bytes)
        check_memory(needed, "these arrays", "give `max_rows`, or use batches")
        scored = [held_out]
        if validation:
            if len(keys := self._split.training) < 2:
                raise InputError("a validation split needs at least 3 different games; add games")
            chosen = held_out_keys(keys, share=HELD_OUT_SHARE + validation)
            training = replace(training, side=splitting.among(keys[len(chosen) :]))
            scored.insert(0, replace(held_out, side=splitting.among(chosen)))
        *found, trained_on = self._arrays(training, rows, copies)
        for stream in scored:
            *pair, identities = self._arrays(stream, held_out_rows)
            found += pair
        arrays = ArraysWithValidation(*found) if validation else Arrays(*found)
        arrays.unseen = ~np.isin(identities, trained_on)
        return arrays

    def _pipeline(self, stream: Stream, size: int, shuffles: bool, augments: bool) -> Any:
        load_keras()  # so that TensorFlow loads quietly
        import tensorflow as tf

        stream = replace(stream, needs_value=self._needs_value, extra=None)
        passes, numbers = (
            Passes(stream, self._targets, size, shuffles, augments, self._flat),
            itertools.count(),
        )
        firsts = [
            self._pair(batch)
            for task in stream.tasks
            for batch in itertools.islice(
                replace(
                    passes, stream=Stream(stream.data, [task]), shuffles=False, size=1
                ).batches(),
                1,
            )
        ]

        def spec(*arrays: np.ndarray) -> Any:
            """Leave open the rows, and whatever differs between boards."""
            sizes = zip(*(each.shape[1:] for each in arrays), strict=True)
            return tf.TensorSpec(
                [None, *(own[0] if len({*own}) == 1 else None for own in sizes)], arrays[0].dtype
            )

        pipeline = tf.data.Dataset.from_generator(
            lambda: map(self._pair, passes.batches(next(numbers))),
            output_signature=tf.nest.map_structure(spec, *firsts),
        )
        return pipeline.apply(
            tf.data.experimental.assert_cardinality(passes.batch_count())
        ).prefetch(2)

    def to_tensorflow(self, batch_size: int, symmetries: bool) -> tuple[Any, Any]:
        training = self._pipeline(self._sides.training, batch_size, True, symmetries)
        return training, self._pipeline(self._sides.held_out, batch_size, False, False)
