"""Convolutional networks in our own compiled code, which needs only the Keras file."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mcts.compiled.jit import Array, implement
from mcts.search import evaluator
from training.models.architectures import Architecture, Built, Own
from training.models.libraries.interface import MOST_VALUE
from training.models.libraries.keras_graph import PlayedGraph, graph_of_file, graph_of_model
from training.models.runtimes.in_keras import InKeras
from training.models.runtimes.runtime import Network, NetworkMaker, Runtime
from training.models.tasks import Task
from training.models.tower import program
from training.models.tower.graph import graph_of, read_keras
from training.models.tower.network import TowerNetwork


class FinalValue(NamedTuple):
    """A tower whose last output is the value itself, where a search expects its inverse tanh."""

    tower: Any


def _forward_to_logit(network: FinalValue, planes: Array, outputs: Array) -> None:
    program.forward(network.tower, planes, outputs)
    last = len(outputs) - 1
    outputs[last] = np.arctanh(min(max(outputs[last], -MOST_VALUE), MOST_VALUE))


class FinalValueNetwork:
    def __init__(self, tower: TowerNetwork) -> None:
        self._tower, self.input_size, self.output_size = tower, tower.input_size, tower.output_size

    @property
    def compiled(self) -> FinalValue:
        return FinalValue(self._tower.compiled)

    def __call__(self, planes: np.ndarray) -> np.ndarray:
        outputs = self._tower(planes)
        outputs[:, -1] = np.arctanh(np.clip(outputs[:, -1], -MOST_VALUE, MOST_VALUE))
        return outputs


def tower_network(played: PlayedGraph, int16: bool = False) -> Network:
    tower = TowerNetwork(played.graph, played.board_shape, played.outputs, int16=int16)
    return FinalValueNetwork(tower) if played.value_is_final else tower


def stored_graph(content: bytes, architecture: Architecture, task: Task) -> PlayedGraph:
    """Return the graph in a `.keras` file, as it is played."""
    if isinstance(architecture, Own):
        return graph_of_file(content, architecture.interface, task)
    outputs = architecture.played_outputs(task)
    return PlayedGraph(read_keras(content), task.game.board_shape, outputs)


def graph_of_network(network: Built) -> PlayedGraph:
    architecture, task = network.architecture, network.task
    if isinstance(architecture, Own):
        return graph_of_model(network.layout, architecture.interface, task, network.weights)
    graph = graph_of(network.layout.get_config(), network.weights)
    shape = task.game.board_shape if task.encoding else task.input_shape[:1]  # or a move's view
    return PlayedGraph(graph, shape, architecture.played_outputs(task))


class CompiledTower(Runtime):
    name, file = "compiled", InKeras.file

    def suits(self, architecture: Architecture) -> bool:
        if isinstance(architecture, Own):
            return architecture.facts.compiled == "tower"
        return architecture.is_convolutional

    def load(self, content: bytes, architecture: Architecture, task: Task, rows: int) -> Network:
        return tower_network(stored_graph(content, architecture, task), not self.is_exact)

    def load_every_head(self, content: bytes, architecture: Architecture, task: Task) -> Network:
        played = stored_graph(content, architecture, task)
        return tower_network(
            played._replace(outputs=architecture.all_outputs(task)), not self.is_exact
        )

    def maker(self, network: Built, planes: np.ndarray, rows: int) -> NetworkMaker:
        return partial(tower_network, graph_of_network(network), not self.is_exact)


class CompiledInt16(CompiledTower):
    name, is_exact = "int16", False

    def suits(self, architecture: Architecture) -> bool:
        if isinstance(architecture, Own):
            return super().suits(architecture) and architecture.facts.rounds_well
        return architecture.is_convolutional and architecture.fits_any_board


implement(evaluator.forward, program.CompiledTower, program.forward)
implement(evaluator.forward, FinalValue, _forward_to_logit)
