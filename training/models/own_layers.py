"""The weights of a user's model, if it is a plain stack of dense layers with ReLU between them."""

import itertools
from typing import Any

import numpy as np

from training.models.runtimes.dense import Layer

IMPOSSIBLE = -60.0  # the logit of a class that an estimator has never seen
_HARMLESS_LAYERS = {"InputLayer", "Flatten", "Reshape", "Dropout", "ReLU", "Softmax", "Activation"}


def _of_keras(model: Any) -> list[Layer] | None:
    """Two heads on the same last layer become one, the wider first."""
    kinds = [type(layer).__name__ for layer in model.layers]
    if "Dense" not in kinds or set(kinds) - _HARMLESS_LAYERS - {"Dense"}:
        return None
    layers = []
    for layer in itertools.compress(model.layers, (kind == "Dense" for kind in kinds)):
        weights, *rest = layer.get_weights()
        layers.append((weights, rest[0] if rest else np.zeros(weights.shape[1])))
    if len(getattr(model, "outputs", None) or ()) != 2:
        return layers
    heads = sorted(layers[-2:], key=lambda head: -len(head[1]))
    if len(heads) < 2 or len(heads[0][0]) != len(heads[1][0]):
        return None
    return [*layers[:-2], (np.hstack([w for w, _ in heads]), np.hstack([b for _, b in heads]))]


def _of_sklearn(model: Any, classes: int) -> list[Layer] | None:
    kind = type(model).__name__
    if kind == "MLPClassifier" and model.activation == "relu":
        *hidden, (weights, biases) = zip(model.coefs_, model.intercepts_, strict=True)
    elif kind == "LogisticRegression" and isinstance(model.coef_, np.ndarray):
        hidden, weights, biases = [], model.coef_.T, model.intercept_
    else:
        return None
    known = np.asarray(model.classes_, int)
    last = np.zeros((len(weights), classes)), np.full(classes, 100 * IMPOSSIBLE)
    last[1][known] = 0
    outputs = known[-len(biases) :]  # of two classes, only the second has an output
    last[0][:, outputs], last[1][outputs] = weights, biases
    return [*hidden, last]


def dense_layers_of(model: Any, classes: int, outputs: int) -> list[Layer] | None:
    """A guess, to be checked against the model's answers. A missing value head gives 0."""
    layers = _of_keras(model) if hasattr(model, "layers") else _of_sklearn(model, classes)
    if not layers or not 0 <= (missing := outputs - len(layers[-1][1])) <= 1:
        return None
    if any(len(one[1]) != len(other[0]) for one, other in itertools.pairwise(layers)):
        return None
    weights, biases = layers[-1]
    return [*layers[:-1], (np.pad(weights, ((0, 0), (0, missing))), np.pad(biases, (0, missing)))]
