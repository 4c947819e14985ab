"""Writes a network as an ONNX graph, from the same steps that the compiled runtime runs."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from mcts.support.errors import InputError
from training.models.architectures import Own
from training.models.libraries.keras_graph import PlayedGraph
from training.models.libraries.onnx_files import METADATA_KEY, onnx_package
from training.models.own_model import OwnModel
from training.models.runtimes import FLOAT32
from training.models.runtimes.compiled_tower import stored_graph
from training.models.runtimes.dense import DenseNetwork, Layer
from training.models.runtimes.in_keras import InKeras
from training.models.runtimes.in_libraries import InOnnx
from training.models.stored_model import StoredModel
from training.models.tasks import Prior
from training.models.tower.program import Kind
from training.models.tower.steps import Step, steps_of

_OPSET, _INPUT = 17, "planes"
_POOLS = {Kind.AVERAGE: "ReduceMean", Kind.MAXIMUM: "ReduceMax"}


class _Writer:
    """Tensors are named by strings, and have the channels last, as in Keras."""

    def __init__(self) -> None:
        self._onnx = onnx_package("onnx")
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self._constants.append(
            self._onnx.numpy_helper.from_array(array, f"c{len(self._constants)}")
        )
        return self._constants[-1].name

    def node(self, operator: str, *inputs: Any, name: str = "", **options: Any) -> str:
        name = name or f"t{len(self._nodes)}"
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append(self._onnx.helper.make_node(operator, names, [name], **options))
        return name

    def dense(self, layers: Sequence[Layer]) -> str:
        tensor = self.node("Flatten", _INPUT)
        for index, (weights, biases) in enumerate(layers):
            tensor = self.node(
                "Gemm", self.node("Relu", tensor) if index else tensor, weights, biases
            )
        return tensor

    def _affine(self, step: Step, source: str) -> str:
        scale, bias = (np.ones(step.shape[-1]) * each for each in (step.scale, step.bias))
        if step.kind == Kind.CONVOLVE:
            source = self.node("Transpose", source, perm=[0, 3, 1, 2])
            kernel = (step.table * scale).transpose(3, 2, 0, 1)
            result = self.node("Conv", source, kernel, bias, pads=[1] * 4)
            return self.node("Transpose", result, perm=[0, 2, 3, 1])
        if step.kind == Kind.MULTIPLY:
            source = self.node("MatMul", source, (step.table * scale).reshape(-1, len(scale)))
        elif (scale != 1).any():
            source = self.node("Mul", source, scale)
        return self.node("Add", source, bias) if bias.any() else source

    def _step(self, step: Step, sources: list[str]) -> str:
        match step.kind:
            case Kind.CONVOLVE | Kind.MULTIPLY | Kind.MAP:
                return self._affine(step, sources[0])
            case Kind.TANH:
                return self.node("Tanh", *sources)
            case Kind.AVERAGE | Kind.MAXIMUM:
                result = self.node(_POOLS[step.kind], *sources, axes=[1, 2])
            case Kind.COPY | Kind.OUTPUT:
                joined = self.node("Concat", *(self.node("Flatten", s) for s in sources), axis=1)
                result = self.node("Gather", joined, step.table.ravel(), axis=1)
            case Kind.INPUT | Kind.VIEW:
                result = sources[0] if sources else _INPUT
            case _:
                raise InputError(f"a {step.kind.name} step has no ONNX form; use keras's export")
        return self.node("Reshape", result, [0, *step.shape])

    def tower(self, steps: list[Step]) -> str:
        names: dict[Step, str] = {}
        for step in steps:
            tensor = self._step(step, [names[source] for source in step.sources])
            if step.addend:
                ones = [1] * (len(step.shape) - len(step.addend.shape))
                addend = names[step.addend]
                addend = (
                    self.node("Reshape", addend, [0, *ones, *step.addend.shape]) if ones else addend
                )
                tensor = self.node("Add", tensor, addend)
            names[step] = self.node("Relu", tensor) if step.has_relu else tensor
        return names[steps[-1]]

    def finished(self, flat: str, model: StoredModel | OwnModel, value_is_final: bool) -> bytes:
        """Return the file, whose outputs are the task's heads in `flat`."""
        task = model.task
        helper, first = self._onnx.helper, task.heads[0]
        self.node("Slice", flat, [0], [first.size], [1], name=first.name)
        if isinstance(task, Prior):
            value = self.node("Slice", flat, [first.size], [first.size + 1], [1])
            squash = ("Clip", value, -1.0, 1.0) if value_is_final else ("Tanh", value)
            self.node(*squash, name="value")
        shapes = {_INPUT: task.spatial_shape} | {head.name: (head.size,) for head in task.heads}
        planes, *outputs = (
            helper.make_tensor_value_info(name, self._onnx.TensorProto.FLOAT, ["batch", *shape])
            for name, shape in shapes.items()
        )
        graph = helper.make_graph(self._nodes, task.name, [planes], outputs, self._constants)
        file = helper.make_model_gen_version(
            graph, opset_imports=[helper.make_opsetid("", _OPSET)], producer_name="alakgo"
        )
        purpose = {"game": task.game.name, "rules": task.game.rules, "task": task.name}
        purpose |= {"encoding": task.named_description, "seen": model.seen.description}
        helper.set_model_props(file, {METADATA_KEY: json.dumps(purpose)})
        return file.SerializeToString()


def _refuse_unless_a_network(model: StoredModel | OwnModel) -> None:
    if not model.task.is_network:
        raise InputError("a playout table is no network, so it has no ONNX form; give a network")
    if isinstance(model.architecture, Own):
        facts = model.architecture.facts
        if facts.compiled not in ("dense", "tower"):
            reason = facts.obstacle or "it is made of trees"
            raise InputError(
                f"this {facts.title} cannot be written as ONNX ({reason}); use its library's export"
            )


def to_onnx(model: StoredModel | OwnModel) -> bytes:
    """Return a graph for the model's board, which takes any number of rows."""
    if isinstance(model, StoredModel) and InOnnx.file in list(model.files):
        return model.files[InOnnx.file]
    _refuse_unless_a_network(model)
    writer, task = _Writer(), model.task
    if isinstance(network := model.network(FLOAT32), DenseNetwork):
        return writer.finished(writer.dense(network.layers), model, value_is_final=False)
    if isinstance(model, OwnModel):
        played = model.copy
    else:
        played = stored_graph(model.files[InKeras.file], model.architecture, task)
    assert isinstance(played, PlayedGraph)
    steps = steps_of(*played[:3])
    return writer.finished(writer.tower(steps), model, played.value_is_final)
