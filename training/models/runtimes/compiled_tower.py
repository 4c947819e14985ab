"""Keras networks in our own compiled code, which needs only their Keras file."""

from functools import partial

from training.models.architectures import Architecture, Built, Own
from training.models.runtimes.in_libraries import InKeras
from training.models.runtimes.runtime import Network, NetworkMaker, Runtime
from training.models.tasks import Task
from training.models.tower.keras_reader import graph_of_file
from training.models.tower.network import CompiledNetwork


class CompiledTower(Runtime):
    name, file = "compiled", InKeras.file

    def suits(self, architecture: Architecture) -> bool:
        if isinstance(architecture, Own):
            return architecture.interface.library == "keras" and bool(architecture.facts.compiled)
        return architecture.is_convolutional

    def load(self, content: bytes, architecture: Architecture, task: Task) -> Network:
        return CompiledNetwork(architecture.steps(graph_of_file(content), task), not self.is_exact)

    def load_every_head(self, content: bytes, architecture: Architecture, task: Task) -> Network:
        steps = architecture.steps(graph_of_file(content), task, every_head=True)
        return CompiledNetwork(steps, not self.is_exact)

    def maker(self, network: Built) -> NetworkMaker:
        return partial(CompiledNetwork, network.steps(), not self.is_exact)


class CompiledInt16(CompiledTower):
    name, is_exact = "int16", False

    def suits(self, architecture: Architecture) -> bool:
        if isinstance(architecture, Own):
            return super().suits(architecture) and architecture.facts.rounds_well
        return architecture.is_convolutional and architecture.fits_any_board
