"""Runs a batch forwards through a network's steps, and its gradient backwards, in NumPy.

A *slope* is the gradient of the loss with respect to a tensor.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import scipy

from training.fitting.gradients.convolution import Convolution, new_tiling
from training.models.tower.program import Kind
from training.models.tower.steps import Step

Weights = Mapping[str, Sequence[np.ndarray]]  # by layer: its kernel, and its bias if it has one


def _rows(tensor: np.ndarray) -> np.ndarray:
    return tensor.reshape(-1, tensor.shape[-1])


def _summed_over_cells(tensor: np.ndarray) -> np.ndarray:
    """A product with ones is several times faster than NumPy's sum along a middle axis."""
    cells = tensor.reshape(len(tensor), -1, tensor.shape[-1])
    return np.ones(cells.shape[1], np.float32) @ cells


class Backpropagation:
    """For one thread, and batches of one size.

    The steps must have been made with biases of 0. An addend has all of a step's rows, or one.
    """

    def __init__(self, steps: list[Step], positions: int) -> None:
        self._steps, self._positions = steps, positions
        self._values: dict[Step, np.ndarray] = {}
        self._slopes: dict[Step, np.ndarray] = {}
        convolving = [step for step in steps if step.kind == Kind.CONVOLVE]
        widest = max((max(step.table.shape[2:]) for step in convolving), default=0)
        boards = {step.shape[:-1] for step in convolving}
        tilings = {board: new_tiling(board, widest) for board in boards}
        self._convolutions = {
            step: Convolution(tilings[step.shape[:-1]], positions, *step.table.shape[2:])
            for step in convolving
        }
        self._learning: set[Step] = set()  # those with weights in or before them
        for step in steps:
            if step.layer or self._learning.intersection(step.operands()):
                self._learning.add(step)
        self._selections = {
            step: scipy.sparse.eye_array(size, dtype=np.float32, format="csc")[
                :, step.table.ravel()
            ]
            for step in self._learning
            if step.kind in (Kind.COPY, Kind.OUTPUT)
            for size in [sum(math.prod(source.shape) for source in step.sources)]
        }

    def _addend_of(self, step: Step) -> np.ndarray | None:
        """Return it with as many axes as the step has."""
        if not step.addend:
            return None
        missing = (1,) * (len(step.shape) - len(step.addend.shape))
        return self._values[step.addend].reshape(-1, *missing, *step.addend.shape)

    def _affine(self, step: Step, source: np.ndarray, weights: Weights) -> np.ndarray:
        kernel, *bias = weights[step.layer] if step.layer else (np.empty(0),)
        shift = np.full(step.shape[-1], sum(bias) * step.scale + step.bias, np.float32)
        addend = self._addend_of(step)
        scale = np.float32(step.scale)
        if step.kind == Kind.CONVOLVE:
            convolution = self._convolutions[step]
            return convolution.forward(source, kernel * scale, shift, addend, step.has_relu)
        if step.kind == Kind.MULTIPLY:
            result = (_rows(source) @ (_rows(kernel) * scale)).reshape(-1, *step.shape)
        else:
            result = source * scale
        result += shift
        if addend is not None:
            result += addend
        return np.maximum(result, 0, out=result) if step.has_relu else result

    def _value_of(self, step: Step, weights: Weights) -> np.ndarray:
        source, shape = self._values[step.sources[0]], (self._positions, *step.shape)
        match step.kind:
            case Kind.CONVOLVE | Kind.MULTIPLY | Kind.MAP:
                return self._affine(step, source, weights)
            case Kind.TANH:
                return np.tanh(source)
            case Kind.AVERAGE:
                return (_summed_over_cells(source) / step.sources[0].rows).reshape(shape)
            case Kind.MAXIMUM:
                return source.max(axis=(1, 2)).reshape(shape)
            case Kind.VIEW:
                return source.reshape(shape)
        flat = [self._values[each].reshape(self._positions, -1) for each in step.sources]
        return np.hstack(flat).take(step.table, axis=1)

    def forward(self, weights: Weights, inputs: np.ndarray) -> np.ndarray:
        """Return the outputs, a row for each position."""
        first, *rest = self._steps
        self._values[first] = inputs.reshape(self._positions, *first.shape)
        for step in rest:
            self._values[step] = self._value_of(step, weights)
        return self._values[rest[-1]]

    def mean_inputs(self) -> dict[str, np.ndarray]:
        """Return each layer's mean input by channel, as of the last `forward`."""
        return {
            step.layer: _summed_over_cells(self._values[step.sources[0]]).mean(axis=0)
            / step.sources[0].rows
            for step in self._steps
            if step.layer
        }

    def _give(self, step: Step, slope: np.ndarray) -> None:
        """Add to a step's slope. Nothing else may use `slope` afterwards."""
        if step in self._slopes:
            self._slopes[step] += slope
        elif step in self._learning:
            shape = self._values[step].shape
            self._slopes[step] = (
                slope if slope.shape == shape else np.broadcast_to(slope, shape).copy()
            )

    def _back_through_affine(
        self, step: Step, slope: np.ndarray, weights: Weights
    ) -> list[np.ndarray]:
        """Return the slopes of the step's kernel and bias, if it has them."""
        (source,), scale, found = step.sources, np.float32(step.scale), list[np.ndarray]()
        if step.kind == Kind.CONVOLVE:
            reaches = source in self._learning
            earlier = self._slopes.pop(source, None)
            *found, slope, inputs = self._convolutions[step].backward(slope, earlier, reaches)
            self._give(source, inputs)
        else:
            if step.has_relu:
                slope *= self._values[step] > 0
            if step.kind == Kind.MAP:
                self._give(source, slope * scale)
            else:
                kernel, inputs, rows = weights[step.layer][0], self._values[source], _rows(slope)
                found = [(_rows(inputs).T @ rows).reshape(kernel.shape), rows.sum(axis=0)]
                if source in self._learning:
                    self._give(
                        source, np.dot(rows, (_rows(kernel) * scale).T).reshape(inputs.shape)
                    )
        if step.addend:
            slope = slope if step.addend.rows == step.rows else _summed_over_cells(slope)
            self._give(step.addend, slope.reshape(-1, *step.addend.shape))
        return [each * scale for each in found]

    def _back_through(self, step: Step, slope: np.ndarray) -> None:
        source, value, count = step.sources[0], self._values[step], self._positions
        match step.kind:
            case Kind.TANH:
                self._give(source, slope * (1 - value * value))
            case Kind.AVERAGE:
                self._give(source, slope.reshape(count, 1, 1, -1) / source.rows)
            case Kind.MAXIMUM:
                is_largest = self._values[source] == value.reshape(count, 1, 1, -1)
                ties = is_largest.sum(axis=(1, 2), keepdims=True, dtype=np.float32)
                self._give(source, is_largest * (slope.reshape(ties.shape) / ties))
            case Kind.VIEW:
                self._give(source, slope.reshape(count, *source.shape))
            case _:
                flat = (self._selections[step] @ slope.reshape(count, -1).T).T
                ends = np.cumsum([math.prod(each.shape) for each in step.sources])
                for each, part in zip(step.sources, np.hsplit(flat, ends[:-1]), strict=True):
                    self._give(each, np.ascontiguousarray(part).reshape(count, *each.shape))

    def backward(self, weights: Weights, slope: np.ndarray) -> dict[str, list[np.ndarray]]:
        """Return the slopes of each layer's kernel and bias, from that of the last outputs."""
        self._slopes, found = {self._steps[-1]: slope}, dict[str, list[np.ndarray]]()
        for step in reversed(self._steps):
            if step not in self._learning:
                continue
            if step.kind not in (Kind.CONVOLVE, Kind.MULTIPLY, Kind.MAP):
                self._back_through(step, self._slopes.pop(step))
            elif own := self._back_through_affine(step, self._slopes.pop(step), weights):
                earlier = found.get(step.layer)  # a layer may be used more than once
                found[step.layer] = list(map(np.add, earlier, own)) if earlier else own
        return found
