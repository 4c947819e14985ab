"""Turns a Keras network into the files of a model."""

import contextlib
import io
import logging
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mcts.contract.game import Game
from mcts.search.evaluator import Predictor
from training.fitting.framework import keras
from training.fitting.networks import fits_any_board, head_layers
from training.fitting.silence import without_silence
from training.models import dense
from training.models.lite import LiteNetwork, muted_stderr
from training.models.model import DENSE_FILE, INT8_FILE, KERAS_FILE, LITE_FILE

_CALIBRATION_ROWS = 128
# An int8 network is kept only if it is this near to the float one.
_LEAST_SAME_MOVE, _MOST_VALUE_ERROR = 0.9, 0.03


def dense_layers(network: Any, outputs: int) -> list[dense.Layer]:
    """Without the outputs that serve only in training."""
    parts = network.get_weights()
    parts[-2:] = [part[..., :outputs] for part in parts[-2:]]
    return list(zip(parts[::2], parts[1::2], strict=True))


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


def _converter(network: Any) -> Any:
    import tensorflow as tf

    shape = network.input_shape if fits_any_board(network) else (1, *network.input_shape[1:])

    def for_play(planes: Any) -> Any:
        return network(planes)[:3] if fits_any_board(network) else network(planes)

    function = tf.function(for_play, autograph=False).get_concrete_function(tf.TensorSpec(shape))
    return tf.lite.TFLiteConverter.from_concrete_functions([function])


def to_lite(network: Any) -> bytes:
    """In float32."""
    with _silenced():
        return _converter(network).convert()


def _signals_of_heads(network: Any, content: bytes) -> list[str]:
    """Their names in the float32 file: that of the layer that makes each, or of an output."""
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model_content=content)
    marks = [f"/{layer.name}/" for layer in head_layers(network)]
    names = [signal["name"] for signal in interpreter.get_tensor_details()]
    inner = [name for name in names if any(mark in name for mark in marks)]
    return inner + [output["name"] for output in interpreter.get_output_details()]


def _to_int8(network: Any, calibration: np.ndarray) -> bytes:
    """Only the tower, which does nearly all the work. Rounding in the heads would spoil the value.

    The converter can leave layers out only by way of its debugger.
    """
    import tensorflow as tf

    def examples() -> list[list[np.ndarray]]:
        return [[calibration.astype(np.float32)]]

    with _silenced():
        converter = _converter(network)
        heads = _signals_of_heads(network, converter.convert())
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = examples
        options = tf.lite.experimental.QuantizationDebugOptions(denylisted_nodes=heads)
        return tf.lite.experimental.QuantizationDebugger(
            converter=converter, debug_dataset=examples, debug_options=options
        ).get_nondebug_quantized_model()


def _as_stored(weights: np.ndarray) -> bytes:
    """LiteRT puts a layer's outputs first, and Keras last."""
    return np.moveaxis(weights, -1, 0).astype("<f4").tobytes()


class Stencil:
    """`to_lite` in float32, for many networks of one shape, at a hundredth of the cost.

    It converts one with random weights, finds where each lies in the file, and writes over them.
    """

    def __init__(self, network: Any) -> None:
        marked, generator = keras.models.clone_model(network), np.random.default_rng(0)
        marks = [generator.random(weights.shape, np.float32) for weights in network.get_weights()]
        marked.set_weights(marks)
        self._content = to_lite(marked)
        self._places = [self._content.find(_as_stored(mark)) for mark in marks]
        # Only the score's layer has no part in play. Should the converter ever rework another
        # layer's weights, they would not be found either.
        unused = len(network.get_layer("score").weights)
        self._is_sound = self._places.count(-1) == unused

    def __call__(self, network: Any) -> bytes:
        if not self._is_sound:
            return to_lite(network)
        content = bytearray(self._content)
        for place, weights in zip(self._places, network.get_weights(), strict=True):
            if place >= 0:
                content[place : place + weights.nbytes] = _as_stored(weights)
        return bytes(content)


def quantise(game: Game, network: Any, planes: np.ndarray) -> bytes | None:
    """None if LiteRT cannot run the result, as when the stem is silent on all of `planes`."""
    calibration = planes[:_CALIBRATION_ROWS].reshape(-1, *game.board_shape, planes.shape[-1])
    content = _to_int8(without_silence(network, calibration.astype(np.float32)), calibration)
    try:
        LiteNetwork(content, game)
    except RuntimeError:
        return None
    return content


def agreement(exact: Predictor, quantised: Predictor, planes: np.ndarray) -> dict[str, Any]:
    """On the rows of `planes` that `quantise` did not look at, if there are any."""
    planes = planes[_CALIBRATION_ROWS:] if len(planes) > _CALIBRATION_ROWS else planes
    one, other = exact(planes), quantised(planes)
    same_move = float(np.mean(one[:, :-1].argmax(axis=1) == other[:, :-1].argmax(axis=1)))
    value_error = float(np.abs(np.tanh(one[:, -1]) - np.tanh(other[:, -1])).mean())
    is_kept = same_move >= _LEAST_SAME_MOVE and value_error <= _MOST_VALUE_ERROR
    return {
        "rows": len(planes),
        "same_move": same_move,
        "value_error": value_error,
        "kept": is_kept,
    }


def files_of(
    game: Game,
    network: Any,
    outputs: int,
    planes: np.ndarray | None,
    convert: Callable[[Any], bytes] = to_lite,
) -> tuple[dict[str, bytes], dict[str, Any] | None]:
    """The files, and how well the int8 form agrees. That is tried only with some `planes`."""
    with tempfile.TemporaryDirectory() as folder:
        network.save(Path(folder) / KERAS_FILE)
        files = {KERAS_FILE: (Path(folder) / KERAS_FILE).read_bytes()}
    if not any(isinstance(layer, keras.layers.Conv2D) for layer in network.layers):
        return {**files, DENSE_FILE: dense.to_bytes(dense_layers(network, outputs))}, None
    files[LITE_FILE] = convert(network)
    if planes is None or not fits_any_board(network):
        return files, None
    if (quantised := quantise(game, network, planes)) is None:
        return files, None
    report = agreement(LiteNetwork(files[LITE_FILE], game), LiteNetwork(quantised, game), planes)
    return files | ({INT8_FILE: quantised} if report["kept"] else {}), report
