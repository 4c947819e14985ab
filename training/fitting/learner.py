"""A network as it learns and grows: its optimiser, its schedule and the average that plays."""

import copy
import io
import statistics
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from mcts.support.parsing import arrays_in
from training.fitting.gradients.compiled import CompiledGradients, Map
from training.fitting.losses import Objective
from training.fitting.muon import Muon
from training.models.architectures import Architecture, Built
from training.models.architectures.dead_units import reset_dead_units
from training.models.stored_model import StoredModel
from training.models.tasks import Task
from training.models.tasks.task import Batch, Head
from training.models.tower.keras_reader import UnsupportedLayerError
from training.support.frameworks import gpus, load_keras

_WEIGHT_DECAY, _LAST_RATE_SHARE = 0.05, 0.05
_WARM_UP_STEPS, _STEPS_BETWEEN_CENTRINGS, _STEPS_BETWEEN_RESETS = 30, 25, 1000
_MOST_ROWS_FOR_A_RESET = 256
# What plays is a running average of the weights, which is smoother and stronger than any of them.
_STEPS_BETWEEN_AVERAGES, _LEAST_AVERAGE_SHARE = 5, 0.04


def _gradients_of(objective: Objective) -> Any:
    """Return the gradient provider: our backward pass on a CPU if it can, and else Keras's."""
    if not gpus():
        with suppress(UnsupportedLayerError):
            return CompiledGradients(objective)
    from training.fitting.gradients.in_keras import KerasGradients

    return KerasGradients(objective)


def scheduled(learning_rate: float, progress: float) -> float:
    """Return the rate at this share of a training: level for the first half, and then falling."""
    return learning_rate * min(max(2 * (1 - progress), _LAST_RATE_SHARE), 1)


class Learner:
    """Trains a network, whose weights are NumPy's arrays while they learn, in Keras's order.

    A method's `task` is the learner's own by default, and else the same on another board.
    """

    def __init__(
        self, task: Task, architecture: Architecture, seed: int, is_labelled: bool = False
    ) -> None:
        self._is_labelled = is_labelled
        self._task, self._seed, self._losses = task, seed, list[dict[str, float]]()
        self._build(architecture)

    def _build(self, architecture: Architecture) -> None:
        load_keras().utils.set_random_seed((self._seed + len(architecture.layers)) % 2**32)
        self.architecture, self._network = architecture, architecture.build(self._task)
        model, hidden = self._network.model, self._network.hidden_layers
        self._by_task: dict[Task, Any] = {}
        self._weights, self._average = (
            [np.array(each) for each in model.get_weights()] for _ in range(2)
        )
        own, mean = (
            dict(zip(map(id, model.weights), each, strict=True))
            for each in (self._weights, self._average)
        )
        self._by_layer, self._average_by_layer = (
            {layer.name: [arrays[id(each)] for each in layer.weights] for layer in model.layers}
            for arrays in (own, mean)
        )
        self._trained = [layer for layer in model.layers if layer.trainable_weights]
        variables = [id(each) for layer in self._trained for each in layer.trainable_weights]
        kernels = {e: variables.index(id(e.kernel)) for e in self._trained if hasattr(e, "kernel")}
        self._centred = {e.name: at for e, at in kernels.items() if getattr(e, "use_bias", False)}
        self._optimiser = Muon(
            [own[variable] for variable in variables],
            matrices={at for layer, at in kernels.items() if layer in hidden},
            biases={at: at + 1 for at in self._centred.values()},
            weight_decay=_WEIGHT_DECAY,
        )

    def heads(self, task: Task | None = None) -> list[Head]:
        """Return the heads that are taught, in the order of a batch's targets."""
        return self.architecture.taught_heads(task or self._task)

    def _gradients(self, task: Task | None) -> Any:
        if (task := task or self._task) not in self._by_task:
            network = replace(self._network, task=task)
            self._by_task[task] = _gradients_of(Objective(network, self._is_labelled))
        return self._by_task[task]

    def _read_into(self, weights: list[np.ndarray]) -> None:
        for numbers, new in zip(weights, self._network.model.get_weights(), strict=True):
            numbers[...] = new

    def start_from(self, model: StoredModel) -> None:
        """Take a stored model's weights. Any heads, planes or filters that it lacks start anew."""
        theirs, ours = (
            (len(each.heads(self._task)), each.layers)
            for each in (model.architecture, self.architecture)
        )
        if theirs == ours and model.task.encoding == self._task.encoding:
            model.copy_weights_to(self._network)
        else:
            model.copy_weights_to(source := model.architecture.build(model.task))
            self._network.copy_weights_from(source)
        self._read_into(self._weights)
        self._read_into(self._average)

    def grow_to(self, architecture: Architecture) -> None:
        network, both = self._network, (self._weights, self._average)
        self._build(architecture)
        for old, new in zip(both, (self._weights, self._average), strict=True):
            network.model.set_weights(old)
            self._network.copy_weights_from(network)
            self._read_into(new)

    def _reset_dead_units(self, inputs: np.ndarray, task: Task | None) -> None:
        """Revive dead units, in the average too: half of such a change would not be harmless."""
        shape = self.architecture.input_shape(task or self._task)
        self._network.model.set_weights(self._weights)
        reset_dead_units(self._network, inputs[:_MOST_ROWS_FOR_A_RESET].reshape(-1, *shape))
        after = self._network.model.get_weights()
        for average, old, new in zip(self._average, self._weights, after, strict=True):
            np.copyto(average, new, where=new != old)
        self._read_into(self._weights)

    def warm_up(self, inputs: np.ndarray, task: Task | None = None) -> None:
        """Have the backward pass compiled. It works on a copy, so nothing is learned."""
        targets = np.zeros((len(inputs), sum(head.size for head in self.heads(task))), np.float32)
        self._gradients(task)(copy.deepcopy(self._by_layer), (inputs, targets))

    @np.errstate(all="ignore")  # a loss that is not finite is reported
    def step(
        self, batch: Batch, learning_rate: float, spread: Map = map, task: Task | None = None
    ) -> float:
        """Return the batch's loss. `spread` is like `map`, and may use threads."""
        optimiser, gradients_of = self._optimiser, self._gradients(task)
        if (
            self._network.branches
            and optimiser.steps % _STEPS_BETWEEN_RESETS == _STEPS_BETWEEN_CENTRINGS
        ):
            self._reset_dead_units(batch[0], task)
        if optimiser.steps % _STEPS_BETWEEN_CENTRINGS == 0:
            means = gradients_of.mean_inputs(self._by_layer, batch[0])
            optimiser.centre_on({at: means[name] for name, at in self._centred.items()})
        losses, found = gradients_of(self._by_layer, batch, spread)
        self._losses.append(losses)
        gradients = [
            each
            for layer in self._trained
            for each in found[layer.name][: len(layer.trainable_weights)]
        ]
        optimiser.step(gradients, learning_rate * min((optimiser.steps + 1) / _WARM_UP_STEPS, 1))
        if optimiser.steps % _STEPS_BETWEEN_AVERAGES == 0:
            share = min(8 * _STEPS_BETWEEN_AVERAGES / optimiser.steps, 0.5)
            for average, weights in zip(self._average, self._weights, strict=True):
                average += max(share, _LEAST_AVERAGE_SHARE) * (weights - average)
        return losses["loss"]

    def threads_for(self, batch_size: int) -> int:
        return int(self._gradients(None).parts(batch_size))

    def take_losses(self) -> dict[str, float]:
        """Return each loss's mean since the last call."""
        steps, self._losses = self._losses, []
        names = steps[0] if steps else ()
        return {name: statistics.fmean(step[name] for step in steps) for name in names}

    def averaged(self, task: Task | None = None) -> Built:
        """Return the network to play with. The next step changes its weights."""
        return replace(self._network, task=task or self._task, learned=self._average_by_layer)

    def to_bytes(self) -> bytes:
        """Return the weights and then the optimiser's state. A reader skips anything between."""
        buffer, optimiser = io.BytesIO(), self._optimiser
        np.savez(
            buffer, *self._weights, *optimiser.state, steps=optimiser.steps, allow_pickle=False
        )
        return buffer.getvalue()

    def restore(self, content: bytes) -> None:
        """Take up what `to_bytes` stored, after `start_from` that same checkpoint's model."""
        stored, state = arrays_in(content), self._optimiser.state
        arrays = [stored[f"arr_{index}"] for index in range(len(stored) - 1)]
        arrays[len(self._weights) : -len(state)] = []
        for numbers, saved in zip((*self._weights, *state), arrays, strict=True):
            numbers[...] = saved
        self._optimiser.steps = int(stored["steps"])
