"""Converts a Keras network into LiteRT's files."""

import contextlib
import functools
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
    """The converter talks through every channel that there is."""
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


def _for_play(network: Built, model: Any) -> Any:
    """Return `model`, which is shaped like `network`, without the outputs that follow play's."""
    outputs = model.outputs[: max(network.architecture.played_outputs(network.task)) + 1]
    return load_keras().Model(model.input, outputs)


def _converter(network: Built, model: Any) -> Any:
    import tensorflow as tf

    rows, played = None if network.architecture.fits_any_board else 1, _for_play(network, model)
    function = tf.function(lambda planes: played(planes), autograph=False)
    traced = function.get_concrete_function(tf.TensorSpec((rows, *model.input_shape[1:])))
    return tf.lite.TFLiteConverter.from_concrete_functions([traced])


def _as_stored(weights: np.ndarray) -> bytes:
    """LiteRT puts a layer's outputs first, and Keras last."""
    return np.moveaxis(weights, -1, 0).astype("<f4").tobytes()


@functools.lru_cache(maxsize=1)
def _template(network: Built) -> tuple[bytes, list[int], Any]:
    """Convert a twin with random weights; return the file, where each lies, and whose they are."""
    twin, generator = load_keras().models.clone_model(network.model), np.random.default_rng(0)
    twin.set_weights([generator.random(each.shape, np.float32) for each in twin.weights])
    with _silenced():
        content = _converter(network, twin).convert()
    places = [content.find(_as_stored(mark)) for mark in _for_play(network, twin).get_weights()]
    return content, places, _for_play(network, network.model)


def to_float32(network: Built) -> bytes:
    """After the first time it costs a hundredth, since the weights go into the same template."""
    template, places, played = _template(network)
    if -1 in places:  # the converter has reworked some, as when it folds a normalisation in
        with _silenced():
            return _converter(network, network.model).convert()
    content = bytearray(template)
    for place, weights in zip(places, played.get_weights(), strict=True):
        content[place : place + weights.nbytes] = _as_stored(weights)
    return bytes(content)


def to_int8(network: Built, planes: np.ndarray) -> bytes:
    """Only the tower, which does nearly all the work. Rounding in the heads would spoil the value.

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
