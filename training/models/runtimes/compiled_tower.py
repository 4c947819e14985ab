"""Keras networks in our own compiled code, which needs only their Keras file."""

from functools import partial

from training.models.architectures import Architecture, Built, Own
from training.models.runtimes.in_libraries import InKeras
from training.models.runtimes.runtime import Network, NetworkMaker, Runtime
from training.models.tasks import Task
from training.models.tower.keras_reader import graph_of_file
from training.models.tower.network import CompiledNetwork


class CompiledTower(Runtime):
    file = InKeras.file

    def __init__(self, name: str, bits: int) -> None:
        self.name, self.bits = name, bits

    def suits(self, architecture: Architecture) -> bool:
        if isinstance(architecture, Own):  # whose rounding has been tried in int16 alone
            facts = architecture.facts
            is_exact_enough = self.bits >= (16 if facts.rounds_well else 32)
            return facts.interface.library == "keras" and bool(facts.compiled) and is_exact_enough
        return architecture.is_convolutional and (architecture.fits_any_board or self.bits == 32)

    def load(self, content: bytes, architecture: Architecture, task: Task) -> Network:
        return CompiledNetwork(architecture.steps(graph_of_file(content), task), self.bits)

    def load_every_head(self, content: bytes, architecture: Architecture, task: Task) -> Network:
        steps = architecture.steps(graph_of_file(content), task, every_head=True)
        return CompiledNetwork(steps, self.bits)

    def maker(self, network: Built) -> NetworkMaker:
        return partial(CompiledNetwork, network.steps(), self.bits)


INT8, INT16, COMPILED = TOWER_RUNTIMES = list(
    map(CompiledTower, ("int8", "int16", "compiled"), (8, 16, 32))
)
