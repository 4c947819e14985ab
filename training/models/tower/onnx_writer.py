"""Writes a network's steps as the nodes of an ONNX graph."""

from typing import Any

import numpy as np

from training.models.tower.operation import Operation

OPSET, INPUT = 17, "planes"


class OnnxWriter:
    """Tensors are named by strings, and have a batch's axis first and the channels last."""

    def __init__(self, onnx: Any, steps: list[Operation]) -> None:
        """Write the nodes of `steps`, with the helpers of the package `onnx`."""
        self._onnx, self.nodes, self.constants = onnx, list[Any](), list[Any]()
        self._names: dict[Operation, str] = {}
        for step in steps:
            self._names[step] = step.to_onnx(self)

    def _name_of(self, operand: Any) -> str:
        if isinstance(operand, str | Operation):
            return operand if isinstance(operand, str) else self._names[operand]
        array = np.asarray(operand)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self.constants.append(self._onnx.numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def node(self, operator: str, *operands: Any, name: str = "", **options: Any) -> str:
        """Add a node, and return its tensor. An operand is a tensor, a step or a constant."""
        name, inputs = name or f"t{len(self.nodes)}", list(map(self._name_of, operands))
        self.nodes.append(self._onnx.helper.make_node(operator, inputs, [name], **options))
        return name
