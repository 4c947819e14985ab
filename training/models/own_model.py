"""A user's Keras model or scikit-learn estimator, in the place of a stored model.

It is known only by what it can do, so neither library is imported here.
"""

import hashlib
import math
import threading
from typing import Any

import numpy as np

from mcts.compiled.randomness import new_stream
from mcts.contract.game import Game
from mcts.support.errors import InputError
from training.arena.openings import random_opening
from training.data import encoders
from training.models.own_layers import IMPOSSIBLE, dense_layers_of
from training.models.runtimes import AUTO, Network
from training.models.runtimes.dense import DenseNetwork, Layer
from training.models.tasks import Task
from training.models.tasks.task import log_softmax

_PROBES = 64
_MOST_VALUE, _AGREEMENT = 1 - 1e-6, 1e-3
_ONE_AT_A_TIME = threading.Lock()  # neither library promises that threads may share a model


def is_estimator(model: Any) -> bool:
    return hasattr(model, "predict_on_batch") or hasattr(model, "predict_proba")


def _probe(task: Task) -> np.ndarray:
    """The inputs of some positions of random games."""
    game, encoding, stream = task.game, task.encoding, new_stream(0)
    plies = [probe * game.typical_plies // _PROBES for probe in range(_PROBES)]
    positions = [random_opening(game, count, stream) for count in plies]
    positions = [state for state in positions if not state.is_over]
    states = encoders.records_of(positions)
    if encoding:
        return encoders.planes(game, encoding, states)
    return encoders.views(game, states, np.array([each.casual_moves()[0] for each in positions]))


class OwnModel:
    """Checked against one game and task. It is also the `Network` that asks the estimator."""

    def __init__(self, estimator: Any, game: Game, kind: type[Task]) -> None:
        if not kind.is_network:
            raise InputError("playout=patterns takes a table; for your model use playout=prior")
        self._estimator, self.name = estimator, type(estimator).__name__
        self._is_keras = hasattr(estimator, "predict_on_batch")
        self.task = task = kind.for_network(game)
        self._classes = task.heads[0].size
        self.input_size, self.output_size = math.prod(task.input_shape), task.output_size
        self._role = f"a {task.title} for {game.name}"
        self._shape, probe = self._input_shape(), _probe(task)
        scores, _ = self._answers(probe)
        self._gives_chances = bool(
            scores.min() >= 0 and np.allclose(scores.sum(axis=1), 1, atol=1e-3)
        )
        outputs = self(probe)
        self.fingerprint = hashlib.sha256(outputs.round(4).tobytes()).hexdigest()[:16]
        self._layers = self._matching_layers(probe, outputs)

    def _refusal(self, wanted: str, found: object) -> InputError:
        return InputError(f"as {self._role}, this {self.name} must {wanted}, not {found}")

    def _input_shape(self) -> tuple[int, ...]:
        flat, spatial = (self.input_size,), self.task.spatial_shape
        source = f'as Dataset.to_numpy("{self.task.name}"'
        if not self._is_keras:
            if not hasattr(self._estimator, "classes_"):
                raise InputError(f"this {self.name} is not fitted; call its fit first")
            if (found := getattr(self._estimator, "n_features_in_", flat[0])) != flat[0]:
                raise self._refusal(f"take {flat[0]} features, {source}, flat=True) gives", found)
            return flat
        if not self._estimator.built:
            raise InputError(f"this {self.name} has no weights yet; give it an Input, or fit it")
        try:
            found = self._estimator.input_shape
        except AttributeError:  # a subclass of Model does not say
            return spatial
        for shape in (spatial, flat, self.task.input_shape):
            sizes = zip(found[1:], shape, strict=False)
            if len(found) == 1 + len(shape) and all(own in (None, size) for own, size in sizes):
                return shape
        raise self._refusal(f"take {(None, *spatial)} or {(None, *flat)}, {source}) gives", found)

    def _answers(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """A score for each class or move, and the values if there are any."""
        inputs = inputs.reshape(len(inputs), *self._shape).astype(np.float32)
        estimator = self._estimator
        try:
            with _ONE_AT_A_TIME:
                answer = (
                    estimator.predict_on_batch if self._is_keras else estimator.predict_proba
                )(inputs)
        except (ValueError, TypeError) as error:
            cause = " ".join(str(error).split())[:200]
            raise self._refusal(f"take {(None, *self._shape)}", f"fail with: {cause}") from error
        return self._heads(answer) if self._is_keras else (self._by_class(answer), None)

    def _by_class(self, chances: Any) -> np.ndarray:
        classes = self._estimator.classes_
        if isinstance(chances, list) or not np.isin(classes, range(self._classes)).all():
            wanted = f"have one target, of whole numbers from 0 to {self._classes - 1}"
            raise self._refusal(wanted, f"the classes {np.array2string(np.hstack([*classes])[:9])}")
        spread = np.zeros((len(chances), self._classes), np.float32)
        spread[:, np.asarray(classes, int)] = chances
        return spread

    def _heads(self, answer: Any) -> tuple[np.ndarray, np.ndarray | None]:
        several = answer.values() if isinstance(answer, dict) else answer
        heads = list(several) if isinstance(answer, dict | list | tuple) else [answer]
        shapes = ", ".join(str((None, *np.shape(head)[1:])) for head in heads)
        heads = sorted((np.reshape(head, (len(head), -1)) for head in heads), key=lambda h: -h.size)
        widths = [head.shape[1] for head in heads]
        if widths not in ([self._classes], [head.size for head in self.task.heads]):
            others = self.task.heads[1:]
            more = "".join(
                f", and may give a {head.name} (None, {head.size}) too" for head in others
            )
            raise self._refusal(f"give (None, {self._classes}){more}", shapes)
        return heads[0], heads[1] if len(heads) > 1 else None

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        scores, values = self._answers(inputs)
        if not (np.isfinite(scores).all() and (values is None or np.isfinite(values).all())):
            raise self._refusal("give finite numbers", "NaN or infinity; train it again")
        if self._gives_chances:
            scores = np.log(np.maximum(scores, math.exp(IMPOSSIBLE)))
        outputs = np.zeros((len(inputs), self.output_size), np.float32)
        outputs[:, : self._classes] = scores
        if values is not None:
            outputs[:, -1:] = np.arctanh(np.clip(values, -_MOST_VALUE, _MOST_VALUE))
        return outputs

    def _matching_layers(self, probe: np.ndarray, outputs: np.ndarray) -> list[Layer] | None:
        """Its weights, if our own compiled network gives the same answers with them."""

        def meaning(logits: np.ndarray) -> np.ndarray:
            chances = np.exp(log_softmax(logits[:, : self._classes]))
            return np.hstack([chances, np.tanh(logits[:, self._classes :])])

        layers = dense_layers_of(self._estimator, self._classes, self.output_size)
        if layers is None or len(layers[0][0]) != self.input_size:
            return None
        gaps = np.abs(meaning(DenseNetwork(layers)(probe)) - meaning(outputs))
        return layers if gaps.max() < _AGREEMENT else None

    def network(self, runtime: str = AUTO, rows: int = 1) -> Network:
        return DenseNetwork(self._layers) if self._layers else self
