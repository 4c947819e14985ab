"""The weights or trees of a user's model, for a compiled network that may give the same answers.

Each is a guess, to be checked against the model itself.
"""

import itertools
from typing import Any, NamedTuple

import numpy as np

from training.models.libraries.interface import IMPOSSIBLE
from training.models.runtimes.dense import Layer
from training.models.runtimes.forest import ALWAYS, MOST_FEATURES, NODE, Trees

_HARMLESS_LAYERS = {"InputLayer", "Flatten", "Reshape", "Dropout", "ReLU", "Softmax", "Activation"}
_TREES = {"DecisionTreeClassifier", "ExtraTreeClassifier"}
_FORESTS = {"RandomForestClassifier", "ExtraTreesClassifier"}


class NoCopy(Exception):
    """Its message names the part of the model that is in the way."""


class _Affine(NamedTuple):
    """What a pipeline does before its last step."""

    matrix: np.ndarray
    offsets: np.ndarray


def _fitting(layers: list[Layer], inputs: int, outputs: int) -> list[Layer] | None:
    """A missing value head gives 0."""
    if not 0 <= (missing := outputs - len(layers[-1][1])) <= 1 or len(layers[0][0]) != inputs:
        return None
    if any(len(one[1]) != len(other[0]) for one, other in itertools.pairwise(layers)):
        return None
    weights, biases = layers[-1]
    return [*layers[:-1], (np.pad(weights, ((0, 0), (0, missing))), np.pad(biases, (0, missing)))]


def dense_layers_of_keras(model: Any, inputs: int, outputs: int) -> list[Layer] | None:
    """Return a plain stack's. Two heads on the same last layer become one, the wider first."""
    kinds = [type(layer).__name__ for layer in model.layers]
    if "Dense" not in kinds or set(kinds) - _HARMLESS_LAYERS - {"Dense"}:
        return None
    layers = []
    for layer in itertools.compress(model.layers, (kind == "Dense" for kind in kinds)):
        weights, *rest = layer.get_weights()
        layers.append((weights, rest[0] if rest else np.zeros(weights.shape[1])))
    if len(getattr(model, "outputs", None) or ()) == 2:
        heads = sorted(layers[-2:], key=lambda head: -len(head[1]))
        if len(heads) < 2 or len(heads[0][0]) != len(heads[1][0]):
            return None
        layers[-2:] = [(np.hstack([w for w, _ in heads]), np.hstack([b for _, b in heads]))]
    return _fitting(layers, inputs, outputs)


def _last_step(model: Any, probe: np.ndarray) -> tuple[Any, _Affine | None]:
    """Return the estimator that answers, and what a pipeline does to the inputs before it."""
    model = getattr(model, "best_estimator_", model)
    if type(model).__name__ != "Pipeline":
        return model, None
    features = probe.shape[1]
    rows = np.vstack([np.zeros(features), np.eye(features), probe])
    affine = None
    for name, step in model.steps[:-1]:
        if step in (None, "passthrough"):
            continue
        obstacle = NoCopy(f"its step '{name}' does not compile, since it is not linear")
        try:
            rows = np.asarray(step.transform(rows), np.float64)
        except (ValueError, TypeError):  # as when it gives a sparse matrix
            raise obstacle from None
        affine = _Affine(rows[1 : 1 + features] - rows[0], rows[0])
        if not np.allclose(probe @ affine.matrix + affine.offsets, rows[1 + features :], atol=1e-6):
            raise obstacle
    return model.steps[-1][1], affine


def _dense_layers(model: Any, affine: _Affine | None, classes: int) -> list[Layer]:
    if type(model).__name__ == "MLPClassifier":
        if model.activation != "relu":
            raise NoCopy(f"its activation is {model.activation}, and only relu compiles")
        *hidden, (weights, biases) = zip(model.coefs_, model.intercepts_, strict=True)
    else:
        hidden, weights, biases = [], model.coef_.T, model.intercept_
    known = np.asarray(model.classes_, int)
    last = np.zeros((len(weights), classes)), np.full(classes, 100 * IMPOSSIBLE)
    last[1][known] = 0
    outputs = known[-len(biases) :]  # of two classes, only the second has an output
    last[0][:, outputs], last[1][outputs] = weights, biases
    (weights, biases), *rest = [*hidden, last]
    if affine:
        weights, biases = affine.matrix @ weights, affine.offsets @ weights + biases
    return [(weights, biases), *rest]


def _tests(tree: Any, affine: _Affine | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each node's input, its highest value on the low side, and whether the sides swap."""
    column, threshold = np.maximum(tree.feature, 0), tree.threshold
    if affine is None:
        return column, np.floor(threshold), np.zeros(len(column), bool)
    feature = np.abs(affine.matrix).argmax(axis=0)[column]
    scale = affine.matrix[feature, column]
    limit = (threshold - affine.offsets[column]) / np.where(scale, scale, 1)
    return feature, np.where(scale < 0, np.ceil(limit) - 1, np.floor(limit)), scale < 0


def _nodes(tree: Any, affine: _Affine | None, first: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a tree's nodes, with each two children side by side, and scikit-learn's numbers."""
    feature, most, is_turned = _tests(tree, affine)
    branches = np.flatnonzero(tree.children_left >= 0)
    children = np.column_stack([tree.children_left, tree.children_right])
    children[is_turned] = children[is_turned, ::-1]
    nodes = np.zeros(tree.node_count, NODE)
    order = np.append(0, children[branches])
    nodes["next"][order], nodes["most"] = first + np.arange(len(order)), ALWAYS
    nodes["next"][branches] = first + 1 + 2 * np.arange(len(branches))
    nodes["feature"][branches] = feature[branches]
    nodes["most"][branches] = np.clip(most[branches], 0, ALWAYS)
    return nodes[order], order


def _trees(model: Any, affine: _Affine | None) -> Trees:
    if affine and (np.count_nonzero(affine.matrix, axis=0) > 1).any():
        raise NoCopy("its steps mix features, and trees compile only on single ones")
    trees = [each.tree_ for each in getattr(model, "estimators_", [model])]
    roots = np.cumsum([0, *(tree.node_count for tree in trees)])[:-1]
    nodes, counts, classes, shares = [], [], [], []
    for root, tree in zip(roots, trees, strict=True):
        laid_out, order = _nodes(tree, affine, root)
        is_leaf = tree.children_left[order] < 0
        weights = tree.value[order[is_leaf], 0]
        leaves, columns = np.nonzero(weights)
        nodes.append(laid_out)
        counts.append(np.bincount(np.flatnonzero(is_leaf)[leaves], minlength=len(order)))
        classes.append(np.asarray(model.classes_, int)[columns])
        shares.append(weights[leaves, columns] / weights.sum(axis=1)[leaves] / len(trees))
    spans = np.append(0, np.concatenate(counts).cumsum())
    return Trees(
        roots.astype(np.uint32),
        np.concatenate(nodes),
        spans.astype(np.uint32),
        np.concatenate(classes).astype(np.uint32),
        np.concatenate(shares),
    )


def copy_of_sklearn(
    model: Any, probe: np.ndarray, classes: int, outputs: int
) -> list[Layer] | Trees:
    """Return dense layers or trees, with a pipeline's linear steps folded in, or raise NoCopy."""
    probe = probe.reshape(len(probe), -1)
    last, affine = _last_step(model, probe)
    kind = type(last).__name__
    if kind in _TREES | _FORESTS and probe.shape[1] <= MOST_FEATURES:
        return _trees(last, affine)
    is_linear = kind == "LogisticRegression" and isinstance(last.coef_, np.ndarray)
    if (is_linear or kind == "MLPClassifier") and (
        layers := _fitting(_dense_layers(last, affine, classes), probe.shape[1], outputs)
    ):
        return layers
    raise NoCopy(f"a {kind} does not compile, unlike trees, forests and MLPClassifier")
