"""The weights or trees of a scikit-learn model, for a compiled network that predicts the same.

Only classes and settings that are known here are copied, and a copy is still checked against the
model itself.
"""

from typing import Any, NamedTuple

import numpy as np

from training.models.runtimes.dense import Layer
from training.models.runtimes.forest import ALWAYS, MOST_FEATURES, NODE, Trees
from training.models.tasks.task import IMPOSSIBLE

_LINEAR_STEPS = {
    *("PCA", "IncrementalPCA", "TruncatedSVD", "FastICA", "FactorAnalysis"),
    *("LinearDiscriminantAnalysis", "GaussianRandomProjection", "SparseRandomProjection"),
    *("StandardScaler", "RobustScaler", "MinMaxScaler", "MaxAbsScaler"),
}
# Any function of one feature is linear while that feature has only two values.
_SINGLE_FEATURE_STEPS = {"Binarizer", "PowerTransformer", "QuantileTransformer", "SimpleImputer"}
_TREES = {"DecisionTreeClassifier", "ExtraTreeClassifier"}
_FORESTS = {"RandomForestClassifier", "ExtraTreesClassifier"}


class NoCopy(Exception):
    """A model does not compile. The message names the part of it that is in the way."""


class _Affine(NamedTuple):
    """What a pipeline does before its last step."""

    matrix: np.ndarray
    offsets: np.ndarray


def _kind(estimator: Any) -> str:
    """Return the name of its class, if that is one of scikit-learn's own."""
    return type(estimator).__name__ if type(estimator).__module__.startswith("sklearn.") else ""


def _mixes(affine: _Affine | None) -> bool:
    return bool(affine and (np.count_nonzero(affine.matrix, axis=0) > 1).any())


def _is_linear(step: Any, before: _Affine | None) -> bool:
    """Whether a step is linear in inputs of zeros and ones, after the steps `before` it."""
    kind = _kind(step)
    if kind == "FunctionTransformer":
        return step.func is None or (isinstance(step.func, np.ufunc) and not _mixes(before))
    if kind in _SINGLE_FEATURE_STEPS or (kind in _LINEAR_STEPS and getattr(step, "clip", False)):
        return not _mixes(before)
    return kind in _LINEAR_STEPS or bool(kind and hasattr(step, "get_support"))


def _last_step(model: Any, probe: np.ndarray) -> tuple[Any, _Affine | None]:
    """Return the estimator that predicts, and what a pipeline does to the inputs before it."""
    model = getattr(model, "best_estimator_", model) if _kind(model) else model
    if _kind(model) != "Pipeline":
        return model, None
    features = probe.shape[1]
    rows = np.vstack([np.zeros(features), np.eye(features), probe])
    affine = None
    for name, step in model.steps[:-1]:
        if step in (None, "passthrough"):
            continue
        obstacle = NoCopy(f"its step '{name}' does not compile, since it is not linear")
        if not _is_linear(step, affine):
            raise obstacle
        try:
            rows = np.asarray(step.transform(rows), np.float64)
        except (ValueError, TypeError):  # as when it gives a sparse matrix
            raise obstacle from None
        affine = _Affine(rows[1 : 1 + features] - rows[0], rows[0])
        if not np.allclose(probe @ affine.matrix + affine.offsets, rows[1 + features :], atol=1e-6):
            raise obstacle
    return model.steps[-1][1], affine


def _dense_layers(model: Any, affine: _Affine | None, classes: int, outputs: int) -> list[Layer]:
    """Return a linear model's or a perceptron's layers. Any outputs after the classes are 0."""
    ways = (getattr(model, name, "") for name in ("multi_class", "solver", "out_activation_"))
    if len(model.classes_) > 2 and {"ovr", "liblinear", "logistic"}.intersection(ways):
        raise NoCopy("it fits each class against the rest")
    if type(model).__name__ == "MLPClassifier":
        if model.activation != "relu":
            raise NoCopy(f"its activation is {model.activation}, and only relu compiles")
        *hidden, (weights, biases) = zip(model.coefs_, model.intercepts_, strict=True)
    else:
        hidden, weights, biases = [], model.coef_.T, model.intercept_
    known = np.asarray(model.classes_, int)
    last = np.zeros((len(weights), outputs)), np.zeros(outputs)
    last[1][np.setdiff1d(range(classes), known)] = 100 * IMPOSSIBLE
    fitted = known[-len(biases) :]  # of two classes, only the second has an output
    last[0][:, fitted], last[1][fitted] = weights, biases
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
    feature, most, is_swapped = _tests(tree, affine)
    branches = np.flatnonzero(tree.children_left >= 0)
    children = np.column_stack([tree.children_left, tree.children_right])
    children[is_swapped] = children[is_swapped, ::-1]
    nodes = np.zeros(tree.node_count, NODE)
    order = np.append(0, children[branches])
    nodes["next"][order], nodes["most"] = first + np.arange(len(order)), ALWAYS
    nodes["next"][branches] = first + 1 + 2 * np.arange(len(branches))
    nodes["feature"][branches] = feature[branches]
    nodes["most"][branches] = np.clip(most[branches], 0, ALWAYS)
    return nodes[order], order


def _trees(model: Any, affine: _Affine | None) -> Trees:
    if _mixes(affine):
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
    kind = _kind(last)
    if kind in _TREES | _FORESTS and probe.shape[1] <= MOST_FEATURES:
        return _trees(last, affine)
    is_linear = kind == "LogisticRegression" and isinstance(last.coef_, np.ndarray)
    if is_linear or kind == "MLPClassifier":
        return _dense_layers(last, affine, classes, outputs)
    raise NoCopy(
        f"a {type(last).__name__} does not compile, unlike trees, forests and MLPClassifier"
    )
