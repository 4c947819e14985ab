"""Converts a Keras network into LiteRT's files."""

import contextlib
import io
import logging
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from training.models.architectures import Built
from training.models.architectures.dead_units import without_dead_branches
from training.support.frameworks import load_keras, muted_stderr

CALIBRATION_ROWS = 128


@contextlib.contextmanager
def _silenced() -> Iterator[None]:
    """Mute the converter, which prints, logs, warns and writes to stderr."""
    absl = logging.getLogger("absl")
    was_disabled, absl.disabled = absl.disabled, True
    try:
        with (
            muted_stderr(),
            contextlib.redirect_stdout(io.StringIO()),
            warnings.catch_warnings(action="ignore"),
        ):
            yield
    finally:
        absl.disabled = was_disabled


def _converter(network: Built, model: Any) -> Any:
    """Return a converter for `model`, which is like `network`, up to its last output that plays."""
    import tensorflow as tf

    last = max(network.architecture.played_outputs(network.task))
    played = load_keras().Model(model.input, model.outputs[: last + 1])
    rows = None if network.architecture.fits_any_board else 1
    function = tf.function(lambda planes: played(planes), autograph=False)
    traced = function.get_concrete_function(tf.TensorSpec((rows, *model.input_shape[1:])))
    return tf.lite.TFLiteConverter.from_concrete_functions([traced])


def to_float32(network: Built) -> bytes:
    with _silenced():
        return _converter(network, network.model).convert()


def to_int8(network: Built, planes: np.ndarray) -> bytes:
    """Quantise a network but for its heads, where rounding would spoil the value and save little.

    The converter can leave layers out only by way of its debugger, and by their signals' names.
    """
    import tensorflow as tf
    from ai_edge_litert.interpreter import Interpreter

    shape = network.architecture.input_shape(network.task)
    calibration = planes[:CALIBRATION_ROWS].reshape(-1, *shape).astype(np.float32)
    model = without_dead_branches(network, calibration)
    marks = [f"/{layer.name}/" for layer in network.head_layers]
    with _silenced():
        converter = _converter(network, model)
        exact = Interpreter(model_content=converter.convert())
        signals = [signal["name"] for signal in exact.get_tensor_details()]
        heads = [name for name in signals if any(mark in name for mark in marks)]
        heads += [output["name"] for output in exact.get_output_details()]
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = examples = lambda: [[calibration]]
        options = tf.lite.experimental.QuantizationDebugOptions(denylisted_nodes=heads)
        return tf.lite.experimental.QuantizationDebugger(
            converter=converter, debug_dataset=examples, debug_options=options
        ).get_nondebug_quantized_model()
