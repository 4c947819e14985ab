"""A network's loss: the weighted sum of those of the heads that it is taught."""

import numpy as np

from training.models.architectures import Built
from training.models.tasks.task import Head, spans
from training.support.frameworks import Tensor, load_keras


class Objective:
    def __init__(self, network: Built, is_labelled: bool = False) -> None:
        architecture, task = network.architecture, network.task
        self.network, self.taught = network, architecture.taught_heads(task)
        case = architecture.is_convolutional * (1 + is_labelled)
        self._weights = {head.name: head.weights[case] for head in self.taught}
        self._targets = spans({head.name: head.size // head.classes for head in self.taught})
        self._outputs = spans({head.name: head.size for head in architecture.heads(task)})

    def of_head(self, head: Head, targets: Tensor, outputs: Tensor) -> Tensor:
        """Return one head's loss by row, in Keras, from all the targets and outputs."""
        columns = targets[:, self._targets[head.name]], outputs[:, self._outputs[head.name]]
        return head.loss(load_keras().ops, *columns)

    def total(self, targets: Tensor, outputs: Tensor) -> Tensor:
        """Return the whole loss by row, in Keras."""
        return sum(
            self._weights[head.name] * self.of_head(head, targets, outputs) for head in self.taught
        )

    def with_gradient(
        self, targets: np.ndarray, outputs: np.ndarray, rows: int
    ) -> tuple[dict[str, float], np.ndarray]:
        """Return these rows' share of the mean losses over `rows`, and the total's gradient."""
        losses, gradient = {"loss": 0.0}, np.zeros_like(outputs)
        for head in self.taught:
            given, weight = self._outputs[head.name], self._weights[head.name]
            loss, own = head.with_gradient(targets[:, self._targets[head.name]], outputs[:, given])
            gradient[:, given] = weight / rows * own
            losses[f"{head.name}_loss"] = float(loss) / rows
            losses["loss"] += weight * float(loss) / rows
        return losses, gradient
