"""Writes a model as an ONNX file, from the same steps that the compiled runtime runs."""

import msgspec

from mcts.support.errors import InputError
from training.models.architectures import Own
from training.models.libraries.onnx_files import METADATA_KEY, Purpose, onnx_package
from training.models.own_model import OwnModel
from training.models.runtimes.compiled_tower import COMPILED
from training.models.runtimes.in_libraries import InOnnx
from training.models.stored_model import StoredModel
from training.models.tasks import Prior
from training.models.tower.network import CompiledNetwork
from training.models.tower.onnx_writer import INPUT, OPSET, OnnxWriter
from training.models.tower.operation import Operation


def _steps(model: StoredModel | OwnModel) -> list[Operation]:
    if not model.task.is_network:
        raise InputError("a playout table is no network, so it has no ONNX form; give a network")
    if isinstance(model.architecture, Own):
        facts = model.architecture.facts
        if facts.compiled not in ("dense", "tower"):
            reason = facts.obstacle or "it is made of trees"
            raise InputError(
                f"this {facts.title} cannot be written as ONNX ({reason}); use its library's export"
            )
    network = model.network(COMPILED.name)
    assert isinstance(network, CompiledNetwork)
    return network.steps


def to_onnx(model: StoredModel | OwnModel) -> bytes:
    """Return a graph for the model's board, which takes any number of rows and gives its heads."""
    if isinstance(model, StoredModel) and InOnnx.file in list(model.files):
        return model.files[InOnnx.file]
    steps, onnx, task = _steps(model), onnx_package("onnx"), model.task
    writer, helper, first = OnnxWriter(onnx, steps), onnx.helper, task.heads[0]
    writer.node("Slice", steps[-1], [0], [first.size], [1], name=first.name)
    if isinstance(task, Prior):
        logit = writer.node("Slice", steps[-1], [first.size], [first.size + 1], [1])
        writer.node("Tanh", logit, name="value")
    shapes = {INPUT: task.spatial_shape} | {head.name: (head.size,) for head in task.heads}
    planes, *outputs = (
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", *shape])
        for name, shape in shapes.items()
    )
    graph = helper.make_graph(writer.nodes, task.name, [planes], outputs, writer.constants)
    file = helper.make_model_gen_version(
        graph, opset_imports=[helper.make_opsetid("", OPSET)], producer_name="alakgo"
    )
    game, encoding = task.game, task.named_description
    purpose = Purpose(game.name, dict(game.rules), task.name, encoding, model.seen.description)
    helper.set_model_props(file, {METADATA_KEY: msgspec.json.encode(purpose).decode()})
    return file.SerializeToString()
