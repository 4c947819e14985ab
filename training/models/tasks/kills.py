"""The kill classifier's task: how many pieces a move kills."""

import math
from operator import attrgetter
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from msgspec import UNSET, Meta, Struct, UnsetType

from mcts.contract.encoding import Encoding, Symmetry
from mcts.contract.game import Game
from mcts.support.errors import InputError
from training.data import encoders
from training.data.columns import Rows, identities
from training.data.encoders import KILL_CLASSES
from training.models.tasks.heads import cross_entropy_with_gradient
from training.models.tasks.task import (
    Examples,
    Head,
    Scores,
    Tally,
    Task,
    share,
    softmax,
    surprises,
)
from training.support.frameworks import Tensor
from training.support.manifests import Count, Number, Share
from training.support.progress import log

# For the AUC, rows are counted in bins of surprise, -log(probability), that are 0.05% wide.
_BINS, _BINS_AN_E_FOLD, _LEAST_SURPRISE = 96_000, 2048, 1e-16
_BY_CLASS = Meta(min_length=KILL_CLASSES, max_length=KILL_CLASSES)


class LargestKills(Struct):
    """How often G2G takes the largest kill on offer, in the positions that offer one."""

    positions: Count
    rate: Share | None
    rate_with_draw: Share | None
    positions_by_kills: Annotated[list[Count], _BY_CLASS]
    rate_by_kills: Annotated[list[Share | None], _BY_CLASS]


class AtThreshold(Struct):
    """By class: the moves whose probability of it reaches a threshold, and how right they are."""

    threshold: Share
    believed: Annotated[list[Count], _BY_CLASS]
    precision: Annotated[list[Share | None], _BY_CLASS]
    recall: Annotated[list[Share | None], _BY_CLASS]


class KillScores(Scores, kw_only=True):
    auc: Number | None
    recall: Annotated[list[Share | None], _BY_CLASS]
    precision: Annotated[list[Share | None], _BY_CLASS]
    confusion_matrix: Annotated[list[Annotated[list[Count], _BY_CLASS]], _BY_CLASS]
    largest_kill: LargestKills | UnsetType = UNSET  # which only `evaluate` measures
    thresholds: list[AtThreshold] | UnsetType = UNSET  # likewise


class Kills(Task):
    """On planes a classifier answers for every cell, and else for the one move that it views."""

    name, title, backends = "kills", "kill classifier", ("keras", "sklearn")
    scores = KillScores
    metric_labels: ClassVar[dict[str, str]] = {
        "cross_entropy": "cross-entropy",
        "auc": "AUC",
        "accuracy": "accuracy",
        "baseline_accuracy": "  of always 0 kills",
    }

    def __init__(self, game: Game, encoding: Encoding | None) -> None:
        super().__init__(game, encoding)
        if not game.has_kills:
            raise InputError(f"nothing is ever killed in {game.name}; use train prior")
        if encoding is None and game.view_shape is None:
            raise InputError(f"{game.name} has no view from a move, which this classifier needs")
        moves, order = (game.cell_count, attrgetter("cells")) if encoding else (1, None)
        losses = self._loss, self._loss_with_gradient
        self.heads = [
            Head(
                "kills",
                KILL_CLASSES * moves,
                self._labels,
                *losses,
                self._chances,
                order,
                classes=KILL_CLASSES,
            )
        ]

    @classmethod
    def for_network(cls, game: Game, is_convolutional: bool = False, **planes: Any) -> Self:
        if planes and not is_convolutional:
            raise InputError(
                f"this classifier sees one move's view, not planes; leave out {', '.join(planes)}"
            )
        return cls(game, game.encoding(**planes) if is_convolutional else None)

    @property
    def input_shape(self) -> tuple[int, int]:
        return super().input_shape if self.encoding else self.game.view_shape  # type: ignore[return-value]

    @property
    def spatial_shape(self) -> tuple[int, ...]:
        cells, channels = self.input_shape
        side = math.isqrt(cells)
        is_square = len(self.game.board_shape) == 2 and side * side == cells
        return (side, side, channels) if is_square else (cells, channels)

    def input_order(self, symmetry: Symmetry) -> np.ndarray:
        order = symmetry.cells if self.encoding else symmetry.view_cells
        return np.arange(self.input_shape[0]) if order is None else order

    def _loss(self, ops: Any, labels: Tensor, outputs: Tensor) -> Tensor:
        """Return the weighted cross-entropy over a row's labels, but for the negative ones."""
        logits = ops.reshape(outputs, (-1, labels.shape[1], KILL_CLASSES))
        is_true = ops.equal(labels[..., None], ops.arange(KILL_CLASSES, dtype="float32"))
        weights = ops.cast(is_true, "float32") * np.array(self.class_weights, np.float32)
        return -ops.mean(ops.sum(weights * ops.log_softmax(logits), axis=2), axis=1)

    def _loss_with_gradient(
        self, labels: np.ndarray, outputs: np.ndarray
    ) -> tuple[float, np.ndarray]:
        is_true = labels.reshape(-1, 1) == np.arange(KILL_CLASSES, dtype=np.float32)
        shares = is_true * (np.array(self.class_weights, np.float32) / labels.shape[1])
        loss, gradient = cross_entropy_with_gradient(shares, outputs.reshape(shares.shape))
        return loss, gradient.reshape(outputs.shape)

    def _chances(self, logits: np.ndarray) -> np.ndarray:
        return softmax(logits.reshape(len(logits), -1, KILL_CLASSES) if self.encoding else logits)

    def _labels(self, game: Game, states: np.ndarray, rows: Rows) -> np.ndarray:
        """Return the kills of every cell, for a classifier on planes, or else of the move."""
        if self.encoding:
            kills = encoders.kills_of_every_move(game, states)[:, : game.cell_count]
            return encoders.kill_classes(kills)
        return encoders.kill_classes(rows["kills"].to_numpy())

    def weigh_classes(self, counts: np.ndarray, is_wanted: bool) -> None:
        """Weigh each class by `rows / (2 * rows of the class)`, or by 0 if it never occurs."""
        if missing := " or ".join(map(str, np.flatnonzero(counts == 0))):
            log.warning(
                f"no training move has {missing} kills, so the model cannot learn that; "
                "more games would help"
            )
        weights = np.where(counts > 0, counts.sum() / (2 * np.maximum(counts, 1)), 0.0)
        self.class_weights = weights if is_wanted else np.ones(KILL_CLASSES)

    def usable(self, rows: Rows) -> np.ndarray:
        """A pass has no place on the board for a classifier to look at."""
        return rows["action"].to_numpy() != self.game.pass_move

    def examples(self, states: np.ndarray, rows: Rows) -> Examples:
        game, moves = self.game, rows["action"].to_numpy()
        if self.encoding:
            inputs = encoders.planes(game, self.encoding, states)
        else:
            inputs = encoders.views(game, states, moves)
        return {
            "inputs": inputs,
            "kills": self._labels(game, states, rows),
            "move": moves,
            # Of the move that was played, on which a classifier is scored.
            "label": encoders.kill_classes(rows["kills"].to_numpy()),
        }

    def identities(self, states: np.ndarray, rows: Rows) -> np.ndarray:
        moves = None if self.encoding else rows["action"].to_numpy()
        return identities(self.game, encoders.boards(self.game, states), moves)

    def predict(self, network: Any, examples: Examples) -> np.ndarray:
        outputs, moves = network(examples["inputs"]), self.output_size // KILL_CLASSES
        by_move = outputs.reshape(len(outputs), moves, KILL_CLASSES)
        return by_move[np.arange(len(outputs)), examples["move"] if self.encoding else 0]

    def tally(self, examples: Examples, outputs: np.ndarray) -> Tally:
        from sklearn.metrics import confusion_matrix

        labels, costs = examples["label"], surprises(outputs)
        folds = np.log(np.maximum(costs / _LEAST_SURPRISE, 1))
        bins = np.minimum(folds * _BINS_AN_E_FOLD, _BINS - 1).astype(int)
        classes, counts = np.arange(KILL_CLASSES), np.zeros((KILL_CLASSES, 2, _BINS), int)
        np.add.at(counts, (classes, (labels[:, None] == classes).astype(int), bins), 1)
        confusion = np.zeros((KILL_CLASSES, KILL_CLASSES), int)
        if len(labels):
            confusion += confusion_matrix(labels, outputs.argmax(axis=1), labels=classes)
        loss = costs[np.arange(len(labels)), labels].sum()
        return {"loss": loss, "confusion": confusion, "binned": counts}

    def metrics(self, tally: Tally) -> KillScores:
        """Rows are unweighted. AUC is the mean, over the classes, of each against the rest."""
        from sklearn.metrics import roc_auc_score

        confusion, rows = tally["confusion"], int(tally["confusion"].sum())
        areas = []
        for counts in tally["binned"]:
            is_member, bins = np.nonzero(counts)
            if len(set(is_member)) == 2:
                areas.append(roc_auc_score(is_member, -bins, sample_weight=counts[is_member, bins]))
        return KillScores(
            rows=rows,
            cross_entropy=share(tally["loss"], rows),
            auc=share(sum(areas), len(areas)),
            accuracy=share(confusion.trace(), rows),
            baseline_accuracy=share(confusion[0].sum(), rows),
            recall=list(map(share, confusion.diagonal(), confusion.sum(axis=1))),
            precision=list(map(share, confusion.diagonal(), confusion.sum(axis=0))),
            confusion_matrix=confusion.tolist(),
        )
