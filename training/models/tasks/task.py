"""The interface of a task: its inputs, targets, losses, symmetries and metrics, in one game."""

import functools
import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from msgspec import Struct

from mcts.contract.encoding import Encoding, Symmetry
from mcts.contract.game import Game
from training.data import encoders
from training.data.columns import Rows, identities
from training.support.frameworks import Tensor
from training.support.manifests import Count, Number

Examples = dict[str, np.ndarray]  # by row: the "inputs", each head's targets, and what metrics need
Batch = tuple[np.ndarray, np.ndarray]  # inputs, and in float32 the targets of heads side by side
Target = Callable[[Game, np.ndarray, Rows], np.ndarray]  # from states, and their rows
Tally = dict[str, Any]  # sums over rows, so that metrics take no more memory for more of them

IMPOSSIBLE = -60.0  # the logit of a class with no chance, and so the most that a row can cost


class Head(NamedTuple):
    """One named part of a network's flat output, and all that it takes to teach it."""

    name: str
    size: int
    target: Target
    loss: Callable[[Any, Tensor, Tensor], Tensor]  # by row, from Keras's ops, targets and outputs
    # The same in NumPy, from targets and outputs: the loss summed over the rows, and its gradient.
    with_gradient: Callable[[np.ndarray, np.ndarray], tuple[float, np.ndarray]]
    prediction: Callable[[np.ndarray], np.ndarray]  # from outputs, in the terms of the targets
    order: Callable[[Symmetry], np.ndarray] | None = None  # of its targets under a symmetry
    # Of its loss: in a dense network, in a convolutional one, and in one that is taught labels.
    weights: tuple[float, float, float] = 1.0, 1.0, 1.0
    classes: int = 1  # outputs for each target


class Scores(Struct, kw_only=True):
    """How well a model predicts some rows. A figure with no rows behind it is None."""

    rows: Count
    cross_entropy: Number | None
    accuracy: Number | None
    baseline_accuracy: Number | None


def side_by_side(examples: Examples) -> Batch:
    """Return the inputs and the targets that follow them as a learner takes them."""
    inputs, *targets = examples.values()
    return inputs, np.column_stack(targets).astype(np.float32, copy=False)


def spans(sizes: Mapping[str, int]) -> dict[str, slice]:
    """Return the columns of each part, when parts of these sizes lie side by side."""
    ends = itertools.pairwise(itertools.accumulate(sizes.values(), initial=0))
    return {name: slice(*pair) for name, pair in zip(sizes, ends, strict=True)}


def log_softmax(logits: np.ndarray) -> np.ndarray:
    """As SciPy's, whose import alone would add a fifth of a second to each command that plays."""
    shifted = logits - logits.max(axis=-1, keepdims=True).astype(np.float64)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def surprises(logits: np.ndarray) -> np.ndarray:
    """Return -log(probability). All that is impossible costs the same, in every runtime."""
    return -np.maximum(log_softmax(logits), IMPOSSIBLE)


def share(part: float, whole: float) -> float | None:
    """A figure with no rows behind it is None."""
    return float(part / whole) if whole else None


class Task(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    scores: ClassVar[type[Scores]]
    metric_labels: ClassVar[dict[str, str]]  # for the fields of `scores` that a table shows
    is_network: ClassVar[bool] = True
    backends: ClassVar[tuple[str, ...]] = ("keras",)
    heads: list[Head]  # those that play
    extra_heads: Sequence[Head] = ()  # these follow in a network that has them
    class_weights: np.ndarray | None = None
    reads_searches = False  # its targets are what a dataset's searches found, if it has any

    def __init__(self, game: Game, encoding: Encoding | None) -> None:
        """With no `encoding` a model sees something other than a position's planes."""
        self.game, self.encoding = game, encoding

    @classmethod
    def for_network(cls, game: Game, is_convolutional: bool = False, **planes: Any) -> Self:
        """Return the task as a new network gets it. The defaults are those of a user's model."""
        return cls(game, game.encoding(**planes))

    @classmethod
    def described(cls, game: Game, description: Mapping[str, Any]) -> Self:
        options = description.get("planes")
        return cls(game, None if options is None else game.encoding(**options))

    @property
    def description(self) -> dict[str, Any]:
        """What a card says of the inputs."""
        return {"planes": self.encoding and dict(self.encoding.options), "shape": self.input_shape}

    @property
    def named_description(self) -> dict[str, Any]:
        """The `description`, and the name of each plane."""
        return self.description | ({"names": list(self.encoding.names)} if self.encoding else {})

    def __reduce__(self) -> tuple[Any, ...]:
        return self.described, (self.game, self.description)  # which registers its planes anew

    @property
    def input_shape(self) -> tuple[int, int]:
        """(cells, channels)."""
        assert self.encoding is not None
        return self.game.cell_count, self.encoding.channels

    @property
    def spatial_shape(self) -> tuple[int, ...]:
        """An input laid out as a line or a square, with the channels last."""
        return *self.game.board_shape, self.input_shape[-1]

    @property
    def output_size(self) -> int:
        return sum(head.size for head in self.heads)

    @property
    def taught_heads(self) -> list[Head]:
        """All the heads that this game has targets for, whichever of them a network has."""
        return self.heads

    @property
    def row_bytes(self) -> int:
        """About the size of one row of `examples`."""
        targets = sum(head.size // head.classes for head in self.taught_heads)
        return 16 + math.prod(self.input_shape) + 4 * targets

    def input_order(self, symmetry: Symmetry) -> np.ndarray:
        return symmetry.cells

    @functools.cached_property
    def _orders(self) -> dict[str, np.ndarray]:
        """For the inputs and the targets that symmetries move, the order under each symmetry."""
        orders = {"inputs": self.input_order} | {
            h.name: h.order for h in self.taught_heads if h.order
        }
        symmetries = self.game.symmetries()
        return {
            name: np.array([*map(order, symmetries)], np.intp) for name, order in orders.items()
        }

    @property
    def symmetry_count(self) -> int:
        return len(self._orders["inputs"])

    def augmented(
        self,
        examples: Examples,
        names: Sequence[str],
        rows: np.ndarray,
        symmetries: np.ndarray | int,
    ) -> Examples:
        """Return some `rows` of the named arrays, each row under the symmetry with its index."""
        found = {}
        for name in names:
            values = examples[name]
            if name in self._orders:
                places = self._orders[name][symmetries] + values.shape[1] * rows[:, None]
                found[name] = values.reshape(-1, *values.shape[2:]).take(places, axis=0)
            else:
                found[name] = values[rows]
        return found

    def can_teach(self, head: Head) -> bool:
        """Return whether this game has targets for a head."""
        return True

    def with_ends(self, game: Game, games: Rows, rows: Rows, places: np.ndarray) -> Rows:
        """Return all the rows of some games, with any columns that targets need from their ends."""
        return rows

    def identities(self, states: np.ndarray, rows: Rows) -> np.ndarray:
        """Return a hash of what each row asks, which is the same under every symmetry."""
        return identities(self.game, encoders.boards(self.game, states))

    def predict(self, network: Callable[..., np.ndarray], examples: Examples) -> np.ndarray:
        """Return the outputs that `tally` scores."""
        return network(examples["inputs"])

    @abstractmethod
    def usable(self, rows: Rows) -> np.ndarray:
        """Return a mask of the rows of a dataset that can be learned from."""

    @abstractmethod
    def examples(self, states: np.ndarray, rows: Rows) -> Examples:
        """Encode rows. Inputs come from the state before the move and the move, never a result."""

    @abstractmethod
    def tally(self, examples: Examples, outputs: np.ndarray) -> Tally: ...

    @abstractmethod
    def metrics(self, tally: Tally) -> Scores: ...
