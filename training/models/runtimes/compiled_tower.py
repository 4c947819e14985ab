"""Convolutional networks in our own compiled code, which needs only the Keras file."""

from functools import partial

import numpy as np

from mcts.compiled.jit import implement
from mcts.search import evaluator
from training.models.architectures import Architecture, Built
from training.models.runtimes.in_keras import InKeras
from training.models.runtimes.runtime import Network, NetworkMaker, Runtime
from training.models.tasks import Task
from training.models.tower import program
from training.models.tower.graph import Graph, graph_of, read_keras
from training.models.tower.network import TowerNetwork


class CompiledTower(Runtime):
    name, file = "compiled", InKeras.file

    def suits(self, architecture: Architecture) -> bool:
        return architecture.is_convolutional

    def _maker(self, graph: Graph, architecture: Architecture, task: Task) -> NetworkMaker:
        outputs = architecture.played_outputs(task)
        return partial(TowerNetwork, graph, task.game.board_shape, outputs, int16=not self.is_exact)

    def load(self, content: bytes, architecture: Architecture, task: Task, rows: int) -> Network:
        return self._maker(read_keras(content), architecture, task)()

    def maker(self, network: Built, planes: np.ndarray, rows: int) -> NetworkMaker:
        weights = {layer.name: layer.get_weights() for layer in network.model.layers}
        graph = graph_of(network.model.get_config(), weights)
        return self._maker(graph, network.architecture, network.task)


class CompiledInt16(CompiledTower):
    name, is_exact = "int16", False

    def suits(self, architecture: Architecture) -> bool:
        return architecture.is_convolutional and architecture.fits_any_board


implement(evaluator.forward, program.CompiledTower, program.forward)
