"""A network's loss: the weighted sum of those of the heads that it is taught."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from training.models.architectures import Built
from training.models.tasks.task import Head, spans
from training.support.frameworks import Tensor, load_keras

Loss = Callable[[Tensor, Tensor], Tensor]  # by row, from flat targets and flat outputs
NOT_DECAYED = ["bias", "beta", "gamma"]  # the last two are a normalisation's


def _columns(network: Built, taught: Sequence[Head]) -> tuple[dict[str, slice], dict[str, slice]]:
    """Return where each head's targets lie, and where its outputs do."""
    wanted = spans({head.name: head.size // head.classes for head in taught})
    return wanted, spans(
        {head.name: head.size for head in network.architecture.heads(network.task)}
    )


def by_head(network: Built, taught: Sequence[Head]) -> dict[str, Loss]:
    """Return each taught head's loss, which finds its own columns by its name."""
    wanted, given = _columns(network, taught)

    def loss(head: Head, targets: Tensor, outputs: Tensor) -> Tensor:
        columns = targets[:, wanted[head.name]], outputs[:, given[head.name]]
        return head.loss(load_keras().ops, *columns)

    return {head.name: partial(loss, head) for head in taught}


def total(losses: Mapping[str, Loss], weights: Mapping[str, float]) -> Loss:
    def loss(targets: Tensor, outputs: Tensor) -> Tensor:
        return sum(weights.get(name, 1) * losses[name](targets, outputs) for name in losses)

    return loss


class Objective:
    def __init__(
        self, network: Built, taught: Sequence[Head], weights: Mapping[str, float]
    ) -> None:
        """`weights` are those of the heads' losses."""
        self.network, self.taught, self.weights = network, taught, weights
        self._columns = _columns(network, taught)

    def with_slope(
        self, targets: np.ndarray, outputs: np.ndarray, rows: int
    ) -> tuple[dict[str, float], np.ndarray]:
        """Return these rows' share of the mean losses over `rows`, and the total's gradient."""
        wanted, given = self._columns
        losses, slope = {"loss": 0.0}, np.zeros_like(outputs)
        for name, *_, with_slope in self.taught:
            assert with_slope is not None
            loss, own = with_slope(targets[:, wanted[name]], outputs[:, given[name]])
            slope[:, given[name]] = self.weights[name] / rows * own
            losses[f"{name}_loss"] = float(loss) / rows
            losses["loss"] += self.weights[name] * float(loss) / rows
        return losses, slope
