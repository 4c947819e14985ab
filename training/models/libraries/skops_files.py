"""Reads and writes scikit-learn's estimators through skops, which builds only trusted types."""

import warnings
import zipfile
from typing import Any

import numpy as np

from mcts.support.errors import InputError
from training.models.libraries.interface import one_line
from training.support.progress import log

_TREE = "sklearn.tree._tree.Tree"
_BOOSTED_TREE = "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor"
# Beyond those that skops trusts. These are plain data; trees are checked by `_check_trees`.
_TRUSTED = (
    _TREE,
    _BOOSTED_TREE,
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.feature_selection._univariate_selection.chi2",
    "sklearn.feature_selection._univariate_selection.f_classif",
    "sklearn.metrics._scorer._PassthroughScorer",
    "sklearn.model_selection._split.KFold",
    "sklearn.model_selection._split.StratifiedKFold",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.utils._bunch.Bunch",
)


def _is_whole(tree: Any, features: int) -> bool:
    """Whether every branch reads a feature that there is, and leads on to a later node."""
    if hasattr(tree, "children_left"):
        if not 0 < tree.node_count <= tree.capacity:
            return False
        left, right, feature = tree.children_left, tree.children_right, tree.feature
        is_branch = left != -1
    else:
        nodes = tree.nodes
        left, right, feature = nodes["left"], nodes["right"], nodes["feature_idx"]
        is_branch, sets = nodes["is_leaf"] == 0, nodes["bitset_idx"][nodes["is_categorical"] != 0]
        if not len(nodes) or (sets >= len(tree.raw_left_cat_bitsets)).any():
            return False
    leads_on = (np.minimum(left, right) > np.arange(len(left))) & (
        np.maximum(left, right) < len(left)
    )
    return bool((leads_on & (feature >= 0) & (feature < features))[is_branch].all())


def _check_trees(part: Any, own: int, outer: int | None, seen: set[Any]) -> None:
    """Refuse a damaged tree anywhere in a model: scikit-learn would follow its indices unchecked.

    `own` is the number of features of the nearest estimator, and `outer` of the one around that.
    """
    if (key := (id(part), own, outer)) in seen:
        return
    seen.add(key)
    if f"{type(part).__module__}.{type(part).__name__}" in (_TREE, _BOOSTED_TREE):
        if not _is_whole(part, min(own, outer or own)):
            raise ValueError("a tree of it is damaged")
        return
    inner: Any = ()
    if isinstance(part, dict | list | tuple):
        inner = part.values() if isinstance(part, dict) else part
    elif isinstance(part, np.ndarray):
        inner = part.flat if part.dtype == object else ()
    elif not isinstance(part, type) and type(part).__module__.startswith("sklearn."):
        attributes = getattr(part, "__dict__", {})
        inner, outer, own = attributes.values(), own, attributes.get("n_features_in_", 0)
    for each in inner:
        _check_trees(each, own, outer, seen)


def estimator_from(content: bytes) -> Any:
    import skops.io

    try:
        with warnings.catch_warnings(record=True, action="always") as caught:
            named = skops.io.get_untrusted_types(data=content or b" ")
            if untrusted := sorted(set(named) - set(_TRUSTED)):
                raise InputError(
                    f"it holds {', '.join(untrusted[:5])}, which is not trusted, since loading it "
                    "could run code; build the model of scikit-learn's own estimators"
                )
            estimator = skops.io.loads(content, trusted=named)
        _check_trees(estimator, 0, None, set())
    except InputError:
        raise
    except Exception as error:  # a damaged file can fail anywhere in skops
        raise InputError(
            f"it is not a whole .skops file ({one_line(error)}); save it again with skops.io.dump"
        ) from error
    for version in {getattr(each.message, "original_sklearn_version", None) for each in caught} - {
        None
    }:
        log.warning(f"the model is from scikit-learn {version}; its predictions may differ here")
    if not hasattr(estimator, "predict_proba"):
        kind = type(estimator).__name__
        raise InputError(f"it holds a {kind}; give a classifier that has predict_proba")
    return estimator


def skops_bytes(estimator: Any) -> bytes:
    import skops.io

    try:
        return skops.io.dumps(estimator, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
    except Exception as error:  # it depends on what the estimator holds
        raise InputError(
            f"skops cannot store it ({one_line(error)}); build the model of scikit-learn's own "
            "estimators"
        ) from error
