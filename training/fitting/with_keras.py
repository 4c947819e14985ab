"""Fits a network with Keras, on a GPU if it finds one."""

import math
from typing import Any

import numpy as np

from mcts.contract.game import Game, State
from training.data import encoders
from training.fitting import export, losses, networks
from training.fitting.framework import keras
from training.models.model import KERAS_FILE, Model, output_size
from training.supervised.examples import Examples
from training.supervised.recipe import STEPS_AT_ONCE, Recipe, batches
from training.support.progress import progress

_ROWS_FOR_INT8 = 1000


def load(model: Model) -> Any:
    model._read(KERAS_FILE)  # refuses a damaged file
    return keras.saving.load_model(model.path / KERAS_FILE, compile=False, safe_mode=True)


class KerasNetwork:
    """A Keras network as it is: for a GPU, and to check the exports against."""

    def __init__(self, game: Game, network: Any, outputs: int) -> None:
        self._network = networks.flattened(game, network)
        self.input_size, self.output_size = math.prod(self._network.input_shape[1:]), outputs

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return self._network.predict_on_batch(inputs.astype(np.float32))[:, : self.output_size]


def keras_network(game: Game, model: Model) -> KerasNetwork:
    outputs = output_size(game, model.card["task"], model._encoding(game) is not None)
    return KerasNetwork(game, load(model), outputs)


def ownership_by(model: Model, state: State) -> np.ndarray:
    """A self-play network's guess for each cell, from +1 for the first player to -1."""
    game, encoding = state.game, model._encoding(state.game)
    assert encoding is not None
    planes = encoders.planes(game, encoding, encoders.records_of([state])).astype(np.float32)
    (outputs,) = networks.flattened(game, load(model)).predict_on_batch(planes)
    return np.tanh(outputs[-game.cell_count :]) * (1 - 2 * state.to_move)


def fit(
    game: Game,
    recipe: Recipe,
    examples: Examples,
    class_weights: np.ndarray | None,
    initial: Model | None,
) -> tuple[dict[str, bytes], dict[str, Any]]:
    """Return the model's files, and facts for its card."""
    keras.utils.set_random_seed(recipe.seed % 2**32)
    inputs = examples["inputs"]
    network = networks.build(
        game, recipe.task, recipe.architecture, recipe.layers, inputs.shape[1:]
    )
    if initial:
        network.set_weights(load(initial).get_weights())
    steps = recipe.batches_in(len(inputs))
    schedule = keras.optimizers.schedules.CosineDecay(recipe.learning_rate, steps * recipe.epochs)
    optimizer = keras.optimizers.AdamW(schedule, recipe.weight_decay, global_clipnorm=1.0)
    optimizer.exclude_from_weight_decay(var_names=["bias"])
    learner, loss = networks.flattened(game, network), losses.total(losses.prior_losses(game))
    if class_weights is not None:
        loss = losses.kill_loss(class_weights)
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
    outputs = output_size(game, recipe.task, sees_planes="labels" in examples)
    sample = inputs[np.random.default_rng(recipe.seed).permutation(len(inputs))[:_ROWS_FOR_INT8]]
    files, int8 = export.files_of(game, network, outputs, sample)
    return files, {"losses": history.history["loss"], "int8": int8}
