"""Functions of each number by itself. The ReLU is a part of `Affine`, so that it can be fused."""

import numpy as np
import scipy

from mcts.compiled.jit import Array, Record, kernel
from mcts.compiled.vectors import LANES, load, maximum, minimum, store
from training.models.tower.assembly import Assembler
from training.models.tower.onnx_writer import OnnxWriter
from training.models.tower.operation import Operation
from training.models.tower.tape import Tape

MOST_VALUE = 1 - 1e-6  # so that it has an inverse tanh
_SATURATED = 9.0  # from here on tanh is 1, in float32
_DOUBLINGS = 4
_MISH_SATURATED, _MISH_DOUBLINGS = 20.0, 6


@kernel
def _tanh(step: Record, tables: Array, weights: Array, memory: Array) -> None:
    """Take Lambert's fraction for a small share of x, then tanh 2x = 2 tanh x / (1 + tanh^2 x)."""
    for row in range(step.rows):
        for channel in range(0, step.width, LANES):
            x = load(memory, step.source + row * step.stride + channel)
            x = minimum(maximum(x, -_SATURATED), _SATURATED) * 0.5**_DOUBLINGS
            above, below = x + x * x * x * (1 / 15), 1 + x * x * (6 / 15)
            for _ in range(_DOUBLINGS):
                above, below = 2 * above * below, above * above + below * below
            store(memory, step.target + row * step.width + channel, above / below)


class Tanh(Operation):
    def assemble(self, program: Assembler) -> None:
        program.emit(_tanh, self)

    def forward(self, tape: Tape) -> np.ndarray:
        return np.tanh(tape[self.source])

    def backward(self, tape: Tape, gradient: np.ndarray) -> None:
        tape.give(self.source, gradient * (1 - tape[self] ** 2))

    def to_onnx(self, writer: OnnxWriter) -> str:
        return writer.node("Tanh", self.source)


@kernel
def _inverse_tanh(step: Record, tables: Array, weights: Array, memory: Array) -> None:
    for row in range(step.rows):
        for channel in range(step.depth):
            x = min(max(memory[step.source + row * step.stride + channel], -MOST_VALUE), MOST_VALUE)
            memory[step.target + row * step.width + channel] = np.arctanh(x)


class InverseTanh(Operation):
    """Makes a value, which it first holds inside (-1, 1), into the logit that a search expects."""

    def assemble(self, program: Assembler) -> None:
        program.emit(_inverse_tanh, self)

    def forward(self, tape: Tape) -> np.ndarray:
        return np.arctanh(tape[self.source].clip(-MOST_VALUE, MOST_VALUE))

    def backward(self, tape: Tape, gradient: np.ndarray) -> None:
        is_inside = abs(tape[self.source]) <= MOST_VALUE
        tape.give(self.source, gradient * is_inside * np.cosh(tape[self]) ** 2)

    def to_onnx(self, writer: OnnxWriter) -> str:
        return writer.node("Atanh", writer.node("Clip", self.source, -MOST_VALUE, MOST_VALUE))


@kernel
def _mish(step: Record, tables: Array, weights: Array, memory: Array) -> None:
    """Take the series of m = exp(x) - 1 for a small share of x; doubling x makes it m (m + 2)."""
    for row in range(step.rows):
        for channel in range(0, step.width, LANES):
            x = maximum(load(memory, step.source + row * step.stride + channel), -_MISH_SATURATED)
            share = minimum(x, _MISH_SATURATED) * 0.5**_MISH_DOUBLINGS
            m = share + share * share * (1 / 2 + share * (1 / 6 + share * (1 / 24)))
            for _ in range(_MISH_DOUBLINGS):
                m = m * (m + 2)
            odds = (m + 1) * (m + 3)
            store(memory, step.target + row * step.width + channel, x * odds / (odds + 2))


class Mish(Operation):
    """`x * tanh(log(1 + exp(x)))`."""

    def assemble(self, program: Assembler) -> None:
        program.emit(_mish, self)

    def forward(self, tape: Tape) -> np.ndarray:
        return tape[self.source] * np.tanh(np.logaddexp(0, tape[self.source]))

    def backward(self, tape: Tape, gradient: np.ndarray) -> None:
        x = tape[self.source]
        gate = np.tanh(np.logaddexp(0, x))
        tape.give(self.source, gradient * (gate + x * (1 - gate**2) * scipy.special.expit(x)))

    def to_onnx(self, writer: OnnxWriter) -> str:
        gate = writer.node("Tanh", writer.node("Softplus", self.source))
        return writer.node("Mul", self.source, gate)
