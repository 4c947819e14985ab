"""Runs a network's steps in Keras, and so on a GPU, from the nodes that they give for ONNX."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from training.models.tower.onnx_writer import INPUT
from training.models.tower.operation import Operation
from training.support.frameworks import Tensor, load_keras

keras = load_keras()
ops = keras.ops


def _convolved(source: Tensor, kernel: Tensor, bias: Tensor = 0.0, **padding: Any) -> Tensor:
    """ONNX has the channels first, and Keras last. Its compilers cancel the transpositions."""
    source, kernel = ops.transpose(source, (0, 2, 3, 1)), np.transpose(kernel, (2, 3, 1, 0))
    return ops.transpose(ops.conv(source, kernel, padding="same") + bias, (0, 3, 1, 2))


_OPERATORS: dict[str, Callable[..., Tensor]] = {
    "Add": ops.add,
    "Atanh": ops.arctanh,
    "Clip": ops.clip,
    "Concat": lambda *parts, axis: ops.concatenate(parts, axis),
    "Conv": _convolved,
    "Flatten": lambda source: ops.reshape(source, (-1, math.prod(source.shape[1:]))),
    "Gather": ops.take,
    "MatMul": ops.matmul,
    "Mul": ops.multiply,
    "ReduceMax": lambda source, axes: ops.max(source, axes, keepdims=True),
    "ReduceMean": lambda source, axes: ops.mean(source, axes, keepdims=True),
    "ReduceSum": lambda source, axes: ops.sum(source, tuple(axes), keepdims=True),
    "Relu": ops.relu,
    "Reshape": lambda source, shape: ops.reshape(source, (-1, *shape[1:].tolist())),
    "Slice": lambda source, starts, ends, _: source[..., starts.item() : ends.item()],
    "Softmax": ops.softmax,
    "Softplus": ops.softplus,
    "Tanh": ops.tanh,
    "Transpose": lambda source, perm: ops.transpose(source, perm),
}


class _Evaluation:
    """Stands in for an `OnnxWriter`, and works each node out in place of writing it."""

    def __init__(self, steps: list[Operation], planes: Tensor) -> None:
        self.tensors: dict[str | Operation, Tensor] = {INPUT: ops.cast(planes, "float32")}
        for step in steps:
            self.tensors[step] = step.to_onnx(self)

    def _value_of(self, operand: Any) -> Tensor:
        if isinstance(operand, str | Operation):
            return self.tensors[operand]
        if ops.is_tensor(operand):
            return operand
        array = np.asarray(operand)
        return array.astype(np.float32 if array.dtype.kind == "f" else np.int32)

    def node(self, operator: str, *operands: Any, **options: Any) -> Tensor:
        return _OPERATORS[operator](*map(self._value_of, operands), **options)


def model_of(steps: list[Operation], input_shape: tuple[int, ...]) -> Any:
    """Return a Keras model from planes to the last step. Its weights are constants."""
    planes = keras.Input(input_shape, dtype="uint8")
    layer = keras.layers.Lambda(
        lambda given: _Evaluation(steps, given).tensors[steps[-1]], (steps[-1].size,)
    )
    return keras.Model(planes, layer(planes))
