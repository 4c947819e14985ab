"""Evaluations a second on one core: ours against LiteRT's, ONNX Runtime's and OpenVINO's.

    pip install ai-edge-litert onnx onnxruntime openvino nncf
    python benchmarks/runtimes.py [--towers 6x32 8x48 10x128] [--sizes 9 19]

A library is timed bare, on inputs that are already in place, and quantises the heads too.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from towers import SHIPPED, built, cases, in_turns, planes_for

from alakgo._bench.workloads import BENCHMARKS
from training.models.architectures import Built
from training.models.tower.network import CompiledNetwork
from training.models.tower.onnx_writer import INPUT, OPSET, OnnxWriter
from training.support.frameworks import load_keras_on

BATCHES = 1, 4, 16
# Each of these libraries reports to its makers as it starts, unless it is stopped like this.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]


class Runner(NamedTuple):
    run: Callable[[], Any]
    logits: np.ndarray  # of the cells, to show that all run the same network


Maker = Callable[[np.ndarray], Runner]


def ours(network: Built, bits: int) -> Maker:
    def runner(planes: np.ndarray) -> Runner:
        run = partial(compiled, planes)
        return Runner(run, run()[:, : planes[0, ..., 0].size])

    compiled = CompiledNetwork(network.steps(), bits)
    return runner


def litert(network: Built, int8: bool) -> Maker:
    import tensorflow as tf
    from ai_edge_litert.interpreter import Interpreter

    played = tf.keras.Model(network.model.input, network.model.outputs[:3])
    function = tf.function(lambda planes: played(planes), autograph=False)
    traced = function.get_concrete_function(tf.TensorSpec(played.input_shape))
    converter = tf.lite.TFLiteConverter.from_concrete_functions([traced])
    if int8:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda: [[planes_for(network, 16).astype(np.float32)]]

    def runner(planes: np.ndarray) -> Runner:
        interpreter = Interpreter(model_content=content, num_threads=1)
        source = interpreter.get_input_details()[0]["index"]
        interpreter.resize_tensor_input(source, planes.shape)
        interpreter.allocate_tensors()
        interpreter.set_tensor(source, planes.astype(np.float32))
        interpreter.invoke()
        first = min(interpreter.get_output_details(), key=lambda output: output["name"])
        return Runner(interpreter.invoke, interpreter.get_tensor(first["index"]))

    content = converter.convert()
    return runner


def as_onnx(network: Built) -> bytes:
    import onnx
    from onnx import TensorProto, helper

    writer = OnnxWriter(onnx, steps := network.steps())
    ends = INPUT, *(writer.node("Identity", head) for head in steps[-1].sources)
    planes, *heads = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", *step.shape])
        for name, step in zip(ends, (steps[0], *steps[-1].sources), strict=True)
    )
    graph = helper.make_graph(writer.nodes, "tower", [planes], heads, writer.constants)
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", OPSET)])
    return model.SerializeToString()


def onnx_runtime(network: Built, int8: bool) -> Maker:
    import onnxruntime
    from onnxruntime import quantization

    class Examples(quantization.CalibrationDataReader):
        waiting = iter([{INPUT: planes_for(network, 16).astype(np.float32)}])

        def get_next(self) -> Any:
            return next(self.waiting, None)

    def runner(planes: np.ndarray) -> Runner:
        run = partial(session.run, None, {INPUT: planes.astype(np.float32)})
        return Runner(run, run()[0])

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder) / "tower.onnx").write_bytes(as_onnx(network))
        if int8:
            unsigned = quantization.QuantType.QUInt8
            quantization.quantize_static(file, file, Examples(), activation_type=unsigned)
        session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
    return runner


def openvino(network: Built, int8: bool) -> Maker:
    """Without int8 it chooses its own floats: bfloat16 where the processor has them."""
    import nncf
    import openvino

    def runner(planes: np.ndarray) -> Runner:
        model.reshape(planes.shape)
        request = core.compile_model(
            model, "CPU", {"INFERENCE_NUM_THREADS": 1}
        ).create_infer_request()
        logits = request.infer([planes.astype(np.float32)])[0]
        return Runner(partial(request.infer, share_outputs=True), logits)

    core = openvino.Core()
    model = core.read_model(as_onnx(network))
    if int8:
        examples = nncf.Dataset(planes_for(network, 16).astype(np.float32)[:, None])
        model = nncf.quantize(model, examples, subset_size=16, fast_bias_correction=True)
    return runner


def compare(tower: str, size: int) -> None:
    network = built(tower, size)
    makers = {f"ours, {bits} bits": ours(network, bits) for bits in (32, 16, 8)}
    for name, peer in ("LiteRT", litert), ("ONNX Runtime", onnx_runtime), ("OpenVINO", openvino):
        makers |= {f"{name} float": peer(network, False), f"{name} int8": peer(network, True)}
    planes = planes_for(network, max(BATCHES))
    runners = {(name, rows): makers[name](planes[:rows]) for name in makers for rows in BATCHES}
    runs = {key: runner.run for key, runner in runners.items()}
    if SHIPPED.get(tower) == "go9-selfplay":
        search = BENCHMARKS[f"go{size}-float32-network"].build(0)
        runs["az", evaluations := search()["units"]] = search
    speeds = {key: key[1] * calls for key, calls in in_turns(runs, 0.04).items()}
    best = {name: max(speeds[name, rows] for rows in BATCHES) for name in makers}
    peer_best = max(best[name] for name in best if not name.startswith("ours"))
    batches = "".join(f"{f'batch {rows}':>10}" for rows in BATCHES)
    print(f"\n{f'{tower} on {size}x{size}':22}{batches}  of the best peer  logit error")
    exact = np.ravel(network.model(planes.astype(np.float32))[0])
    for name in makers:
        error = np.abs(runners[name, max(BATCHES)].logits.ravel() - exact).mean()
        figures = "".join(f"{speeds[name, rows]:10,.0f}" for rows in BATCHES)
        print(f"{name:22}{figures}{best[name] / peer_best:18.2f}{error:13.1e}")
    if SHIPPED.get(tower) == "go9-selfplay":
        ratio = speeds["az", evaluations] / best["LiteRT float"]
        print(f"A whole az search in float32 has {ratio:.2f} times the rate of LiteRT's float.")


if __name__ == "__main__":
    load_keras_on(1)
    for case in cases(__doc__, "6x32", "8x48", "10x128"):
        compare(*case)
