"""What each output of a user's model is, going by the last operation of its graph."""

from typing import Any, Literal

import numpy as np

# None stands for an operation that does not say what its numbers mean, such as a user's own.
End = Literal["probabilities", "sigmoid", "tanh", "linear", "label"] | None

_ENDS: dict[str, End] = {
    **dict.fromkeys(("softmax", "qlinearsoftmax", "sparsemax"), "probabilities"),
    **dict.fromkeys(("sigmoid", "qlinearsigmoid"), "sigmoid"),
    **dict.fromkeys(("linear", "logsoftmax", "gemm", "qgemm", "conv"), "linear"),
    "tanh": "tanh",
}
# These change only the shape or the precision of what they are given.
_PASSING = {
    *("cast", "dequantizelinear", "dropout", "expanddims", "flatten", "identity", "permute"),
    *("quantizelinear", "reshape", "squeeze", "transpose", "unsqueeze"),
}
_CLASS_LISTS = "classlabels_ints", "classlabels_int64s", "classlabels_strings"


def keras_end(tensor: Any) -> End:
    """Follow one of a Keras model's `outputs` back, into nested models too."""
    operation, use, place = tensor._keras_history
    if not type(operation).__module__.startswith("keras."):
        return None
    if inner := getattr(operation, "outputs", None):
        return keras_end(inner[place])
    kind = type(operation).__name__.lower()
    name = getattr(getattr(operation, "activation", None), "__name__", kind).replace("_", "")
    if kind in _PASSING or (kind, name) == ("activation", "linear"):
        return keras_end(operation._inbound_nodes[use].input_tensors[0])
    return _ENDS.get(name)


class OnnxGraph:
    """What the graph of an ONNX model says of its outputs."""

    def __init__(self, onnx: Any, graph: Any) -> None:
        self._onnx, self._inputs, self._outputs = onnx, graph.input, graph.output
        self._makers = {name: node for node in graph.node for name in node.output}
        self._constants = {each.name: each for each in graph.initializer}

    def _last_node(self, name: str) -> Any:
        while (node := self._makers.get(name)) and node.op_type.lower() in _PASSING:
            name = node.input[0]
        return node

    def _is_label(self, output: Any) -> bool:
        if not output.type.HasField("tensor_type"):
            return False
        kind = self._onnx.TensorProto.DataType.Name(output.type.tensor_type.elem_type)
        return "FLOAT" not in kind and kind != "DOUBLE"

    @property
    def ends(self) -> list[End]:
        kinds = (getattr(self._last_node(each.name), "op_type", "") for each in self._outputs)
        return [
            "label" if self._is_label(output) else _ENDS.get(kind.lower())
            for output, kind in zip(self._outputs, kinds, strict=True)
        ]

    @property
    def has_channels_first(self) -> bool:
        """Whether its input goes straight into a convolution, which in ONNX has them first."""
        inputs = {each.name for each in self._inputs} - self._constants.keys()
        return any(n.op_type == "Conv" and n.input[0] in inputs for n in self._makers.values())

    @property
    def classes(self) -> np.ndarray | None:
        """The classes of a converted classifier, which has an output for just those that it saw."""
        for node in filter(None, (self._last_node(each.name) for each in self._outputs)):
            for attribute in node.attribute:
                if attribute.name in _CLASS_LISTS:
                    return np.array(self._onnx.helper.get_attribute_value(attribute))
            if node.op_type == "ArrayFeatureExtractor" and node.input[0] in self._constants:
                return self._onnx.numpy_helper.to_array(self._constants[node.input[0]]).ravel()
        return None
