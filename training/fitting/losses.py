"""A network's loss: the weighted sum of those of the heads that it is taught."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from training.models.architectures import Built
from training.models.tasks.task import Head, spans
from training.support.frameworks import Tensor, load_keras

Loss = Callable[[Tensor, Tensor], Tensor]  # by row, from flat targets and flat outputs
NOT_DECAYED = ["bias", "beta", "gamma"]  # the last two are a normalisation's


def by_head(network: Built, taught: Sequence[Head]) -> dict[str, Loss]:
    """Return each taught head's loss, which finds its own columns by its name."""
    wanted = spans({head.name: head.size // head.classes for head in taught})
    given = spans({head.name: head.size for head in network.architecture.heads(network.task)})

    def loss(head: Head, targets: Tensor, outputs: Tensor) -> Tensor:
        columns = targets[:, wanted[head.name]], outputs[:, given[head.name]]
        return head.loss(load_keras().ops, *columns)

    return {head.name: partial(loss, head) for head in taught}


def total(losses: Mapping[str, Loss], weights: Mapping[str, float]) -> Loss:
    def loss(targets: Tensor, outputs: Tensor) -> Tensor:
        return sum(weights.get(name, 1) * losses[name](targets, outputs) for name in losses)

    return loss
