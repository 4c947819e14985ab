"""Fits a network with Keras, on a GPU if it finds one, and exports it for play."""

import contextlib
import io
import math
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from mcts.game import Game
from training import dense
from training.examples import Examples
from training.fitting import networks
from training.fitting.framework import keras
from training.lite import muted_stderr
from training.model import DENSE_FILE, KERAS_FILE, LITE_FILE, Model
from training.progress import progress
from training.recipe import DENSE, STEPS_AT_ONCE, Recipe, batches


def load(model: Model) -> Any:
    model._read(KERAS_FILE)  # refuses a damaged file
    return keras.saving.load_model(model.path / KERAS_FILE, compile=False, safe_mode=True)


class KerasNetwork:
    """The Keras file itself as a network: the slow original that exports are checked against."""

    def __init__(self, model: Model) -> None:
        self._network = load(model)
        self.input_size = int(np.prod(self._network.input_shape[1:]))
        self.output_size = self._network.output_shape[1]

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return self._network.predict_on_batch(inputs.astype(np.float32))


def fit(
    game: Game,
    recipe: Recipe,
    examples: Examples,
    class_weights: np.ndarray | None,
    initial: Model | None,
) -> tuple[dict[str, bytes], list[float]]:
    """Return the model's files, and each epoch's training loss."""
    keras.utils.set_random_seed(recipe.seed % 2**32)
    network = networks.build(game, recipe, examples["inputs"].shape[1:])
    if initial:
        network.set_weights(load(initial).get_weights())
    steps = recipe.batches_in(len(examples["inputs"]))
    schedule = keras.optimizers.schedules.CosineDecay(recipe.learning_rate, steps * recipe.epochs)
    optimizer = keras.optimizers.AdamW(schedule, recipe.weight_decay, global_clipnorm=1.0)
    optimizer.exclude_from_weight_decay(var_names=["bias"])
    # A second handle on the same layers is compiled, so that the stored one has no optimiser.
    learner = keras.Model(network.input, network.output)
    loss = networks.prior_loss if class_weights is None else networks.kill_loss(class_weights)
    steps_at_once = math.gcd(steps, STEPS_AT_ONCE)
    learner.compile(optimizer, loss, steps_per_execution=steps_at_once)

    with progress("training steps", steps * recipe.epochs) as advance:
        watcher = keras.callbacks.LambdaCallback(
            on_train_batch_end=lambda batch, logs: advance(steps_at_once),
            on_epoch_end=lambda epoch, logs: recipe.check_loss(epoch, float(logs["loss"])),
        )
        history = learner.fit(
            batches(game, recipe, examples),
            epochs=recipe.epochs,
            steps_per_epoch=steps,
            shuffle=False,
            callbacks=[watcher],
            verbose=0,
        )
    return _files(network, recipe), history.history["loss"]


def _files(network: Any, recipe: Recipe) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as folder:
        network.save(Path(folder) / KERAS_FILE)
        files = {KERAS_FILE: (Path(folder) / KERAS_FILE).read_bytes()}
    if recipe.architecture != DENSE:
        return {**files, LITE_FILE: _to_lite(network)}
    parts = network.get_weights()
    return {**files, DENSE_FILE: dense.to_bytes(list(zip(parts[::2], parts[1::2], strict=True)))}


def _to_lite(network: Any) -> bytes:
    import tensorflow as tf

    single = keras.Input(network.input_shape[1:], batch_size=1)
    with muted_stderr(), contextlib.redirect_stdout(io.StringIO()):
        converter = tf.lite.TFLiteConverter.from_keras_model(keras.Model(single, network(single)))
        return converter.convert()
