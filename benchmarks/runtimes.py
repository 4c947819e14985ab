"""Evaluations a second of one tower on one core: ours, LiteRT's, ONNX Runtime's and Keras's.

python benchmarks/runtimes.py [MODEL_FOLDER]

The runtimes take turns, and each is given its median round in CPU time. A library is timed bare,
on inputs that are already in place. ONNX Runtime needs `pip install onnx onnxruntime`.
"""

import importlib.util
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

from training.models.tower.keras_reader import KerasGraph, graph_of_file, operations_of
from training.models.tower.network import CompiledNetwork
from training.models.tower.onnx_writer import INPUT, OPSET, OnnxWriter
from training.models.tower.operation import Operation
from training.models.tower.steps import steps_of

SIZES, BATCHES, ROUNDS, TURN_SECONDS = (9, 19), (1, 8, 32), 9, 0.03
OUTPUTS = [0, 1, 2]  # those that a search reads; the first is the logits of the cells
BASELINE = "LiteRT float32", 8


class Runner(NamedTuple):
    run: Callable[[], Any]
    logits: np.ndarray  # of the cells, to show that all run the same tower


def steps_for(graph: KerasGraph, board_shape: tuple[int, ...]) -> list[Operation]:
    return steps_of(operations_of(graph, board_shape, OUTPUTS))


def ours(graph: KerasGraph, int16: bool, planes: np.ndarray) -> Runner:
    """It works on one position at a time, so a batch only spreads the cost of Python's call."""
    network = CompiledNetwork(steps_for(graph, planes.shape[1:3]), int16)
    run = partial(network, planes)
    return Runner(run, run()[:, : planes[0, ..., 0].size])


def lite(file: Path, planes: np.ndarray) -> Runner:
    interpreter = Interpreter(model_path=str(file), num_threads=1)
    source = interpreter.get_input_details()[0]["index"]
    interpreter.resize_tensor_input(source, planes.shape)
    interpreter.allocate_tensors()
    interpreter.set_tensor(source, planes.astype(np.float32))
    interpreter.invoke()
    first = min(interpreter.get_output_details(), key=lambda output: output["name"])
    return Runner(interpreter.invoke, interpreter.get_tensor(first["index"]))


def keras(model: Any, planes: np.ndarray) -> Runner:
    function = tf.function(lambda planes: model(planes)[: len(OUTPUTS)], autograph=False)
    run = partial(function, tf.constant(planes, tf.float32))
    return Runner(run, run()[0].numpy())


def as_onnx(steps: list[Operation]) -> bytes:
    import onnx
    from onnx import TensorProto, helper

    writer = OnnxWriter(onnx, steps)
    ends = INPUT, *(writer.node("Identity", head) for head in steps[-1].sources)
    planes, *heads = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", *step.shape])
        for name, step in zip(ends, (steps[0], *steps[-1].sources), strict=True)
    )
    graph = helper.make_graph(writer.nodes, "tower", [planes], heads, writer.constants)
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", OPSET)])
    return model.SerializeToString()


def onnx(graph: KerasGraph, int8: bool, planes: np.ndarray) -> Runner:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or else it reports to its makers as it starts
    import onnxruntime
    from onnxruntime import quantization

    feed = {INPUT: planes.astype(np.float32)}

    class Examples(quantization.CalibrationDataReader):
        waiting = iter([feed])

        def get_next(self) -> Any:
            return next(self.waiting, None)

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "tower.onnx"
        file.write_bytes(as_onnx(steps_for(graph, planes.shape[1:3])))
        if int8:
            unsigned = quantization.QuantType.QUInt8
            quantization.quantize_static(file, file, Examples(), activation_type=unsigned)
        session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
    run = partial(session.run, None, feed)
    return Runner(run, run()[0])


def runtimes(
    folder: Path, graph: KerasGraph
) -> Iterator[tuple[str, Callable[[np.ndarray], Runner]]]:
    yield "ours float32", partial(ours, graph, False)
    yield "ours int16", partial(ours, graph, True)
    yield "LiteRT float32", partial(lite, folder / "model.tflite")
    yield "LiteRT int8", partial(lite, folder / "model-int8.tflite")
    if importlib.util.find_spec("onnxruntime"):
        yield "ONNX Runtime float32", partial(onnx, graph, False)
        yield "ONNX Runtime int8", partial(onnx, graph, True)
    yield "Keras float32", partial(keras, tf.keras.models.load_model(folder / "model.keras"))


def calls_a_second(run: Callable[[], Any]) -> float:
    run()  # brings its weights back into the cache
    start, calls = time.process_time(), 0
    while (spent := time.process_time() - start) < TURN_SECONDS:
        run()
        calls += 1
    return calls / spent


def compare(folder: Path, size: int) -> None:
    graph = graph_of_file((folder / "model.keras").read_bytes())
    channels = steps_for(graph, (size, size))[0].shape[-1]
    shape = max(BATCHES), size, size, channels
    planes = (np.random.default_rng(0).random(shape) < 0.2).astype(np.uint8)
    makers = dict(runtimes(folder, graph))
    runners = {(name, rows): makers[name](planes[:rows]) for name in makers for rows in BATCHES}
    rounds = [{key: calls_a_second(runners[key].run) for key in runners} for _ in range(ROUNDS)]
    speeds = {key: key[1] * statistics.median(each[key] for each in rounds) for key in runners}
    batches = "".join(f"{f'batch {rows}':>10}" for rows in BATCHES)
    print(f"\n{f'{size}x{size}':22}{batches}  best / {BASELINE[0]} at {BASELINE[1]}  logit error")
    exact = runners["Keras float32", max(BATCHES)].logits.ravel()
    for name in makers:
        row = [speeds[name, rows] for rows in BATCHES]
        error = np.abs(runners[name, max(BATCHES)].logits.ravel() - exact).mean()
        figures = "".join(f"{speed:10,.0f}" for speed in row)
        print(f"{name:22}{figures}{max(row) / speeds[BASELINE]:28.2f}{error:13.1e}")


if __name__ == "__main__":
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    shipped = Path(__file__).parents[1] / "models" / "go9-selfplay"
    for size in SIZES:
        compare(Path(sys.argv[1]) if sys.argv[1:] else shipped, size)
