"""What every operation of a network defines."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Shape = tuple[int, ...]
Weights = Mapping[str, Sequence[np.ndarray]]  # by layer: its kernel, its bias, and so on


@dataclass(eq=False)
class Operation(ABC):
    """One tensor of one position, and how to work it out. Its last axis is the channels."""

    sources: list["Operation"] = field(repr=False)
    shape: Shape = field(init=False)
    layer: str = field(default="", kw_only=True)  # under which its weights learn, if it has any

    def __post_init__(self) -> None:
        self.shape = self.output_shape()

    @property
    def source(self) -> "Operation":
        return self.sources[0]

    @property
    def rows(self) -> int:
        return math.prod(self.shape[:-1])

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def owner(self) -> "Operation":
        """The operation in whose memory this tensor lies."""
        return self

    @property
    def boards_at_once(self) -> int:
        """How many positions it would best work out together, to read its weights only once."""
        return 1

    def output_shape(self) -> Shape:
        """Return the tensor's shape, or raise ValueError if the sources do not fit."""
        return self.source.shape

    @abstractmethod
    def assemble(self, program: Any) -> None:
        """Give an `Assembler` the compiled instructions that work out one position in play."""

    def assemble_boards(self, program: Any) -> None:
        """Assemble it for all of a program's boards; by default, one after the other."""
        for _ in program.each_board():
            self.assemble(program)

    @abstractmethod
    def forward(self, tape: Any) -> np.ndarray:
        """Return the tensors of a training batch, from the sources' on a `Tape`."""

    @abstractmethod
    def backward(self, tape: Any, gradient: np.ndarray) -> None:
        """Give a `Tape` the gradients of the sources and weights. It may change `gradient`."""

    @abstractmethod
    def to_onnx(self, writer: Any) -> str:
        """Give an `OnnxWriter` the nodes that work out the tensor, and return the last."""
