"""Makes operations of a KataGo network, from Go's planes for it to the heads of a prior."""

from collections.abc import Sequence

import numpy as np

from training.models.katago.file import (
    GLOBALS,
    MISH,
    PLANES,
    RELU,
    Block,
    Branch,
    Dense,
    KataGoWeights,
    Norm,
    Pooling,
    ValueHead,
)
from training.models.tasks import Prior
from training.models.tasks.prior import OUTCOME
from training.models.tasks.targets import OUTCOMES, valuation_in
from training.models.tower.operation import Operation
from training.models.tower.operations.activations import InverseTanh, Mish, Tanh
from training.models.tower.operations.affine import Affine, MatrixProduct, Numbers
from training.models.tower.operations.convolution import Convolution
from training.models.tower.operations.pooling import AveragePool, Expectation, MaximumPool
from training.models.tower.operations.rearranging import Input, rearranged
from training.models.tower.operations.stem import Stem

_KOMI, _KOMI_UNIT = 5, 20  # its place among the global numbers, and the points that count as 1
_SURE_OF_A_RESULT, _RULED_OUT = "sure of a result", -1e4
# What each plane that is the same at every point adds to KataGo's global numbers, by their places.
_ADDS: dict[str, dict[int, float]] = {
    "passed 1 before": {0: 1, 14: 1},
    **{f"passed {age + 1} before": {age: 1} for age in range(1, 5)},
    "positional superko": {6: 1, 7: 0.5},
    "situational superko": {6: 1, 7: -0.5},
    "suicide": {8: 1},
    "territory": {9: 1, 10: 1},  # with no points in a seki
    "wins by komi's half": {18: 0.5},
    "loses by komi's half": {18: -0.5},
    _SURE_OF_A_RESULT: {},
}


def _activated(
    sources: list[Operation], scale: Numbers, bias: Numbers, activation: str
) -> Operation:
    result = Affine(sources, scale=scale, bias=bias, has_relu=activation == RELU)
    return Mish([result]) if activation == MISH else result


def _convolved(source: Operation, kernel: np.ndarray) -> Operation:
    return (Convolution if len(kernel) == 3 else MatrixProduct)([source], [kernel])


def _normalised(source: Operation, norm: Norm) -> Operation:
    return _activated([source], *norm)


def _width_factor(features: Operation) -> float:
    """Return the factor by which pooling tells a network the size of the board."""
    return (features.rows**0.5 - 14) / 10


def _pooled_times(pools: Sequence[Operation], matrix: np.ndarray) -> Operation:
    """Multiply a tensor's mean, that again by the board's width, and its maximum, by a matrix."""
    (mean, maximum), (plain, by_width, of_maximum) = pools, np.split(matrix, 3)
    of_mean = plain + _width_factor(mean.source) * by_width
    return MatrixProduct([mean, MatrixProduct([maximum], [of_maximum])], [of_mean])


def _pools(source: Operation, pooling: Pooling | None) -> list[Operation]:
    if pooling is None:
        return []
    features = _normalised(_convolved(source, pooling.kernel), pooling.norm)
    return [AveragePool([features]), MaximumPool([features])]


def _branch(source: Operation, branch: Branch, pools: Sequence[Operation]) -> Operation:
    """The pooled bias comes ready scaled, so that the normalisation folds into the convolution."""
    terms = [_after_blocks(_convolved(source, branch.first), branch.blocks)]
    if branch.pooling:
        terms.append(_pooled_times(pools, branch.pooling.matrix * branch.norm.scale))
    return _convolved(_activated(terms, *branch.norm), branch.last)


def _after_blocks(trunk: Operation, blocks: list[Block]) -> Operation:
    for norm, branch in blocks:
        source = _normalised(trunk, norm)
        trunk = Affine([_branch(source, branch, _pools(source, branch.pooling)), trunk])
    return trunk


def _trunk(
    weights: KataGoWeights, planes: Input, facts: Operation, names: Sequence[str]
) -> Operation:
    adds = np.zeros((len(names), GLOBALS))
    for row, name in zip(adds, names, strict=True):
        own = {_KOMI: float(name.split()[1])} if name.startswith("komi") else _ADDS[name]
        row[list(own)] = list(own.values())
    units = np.where(np.arange(GLOBALS) == _KOMI, _KOMI_UNIT, 1)[:, None]
    bias = MatrixProduct([MatrixProduct([facts], [adds])], [weights.from_globals / units])
    first = Affine([Stem([planes], weights.stem), bias])
    return _normalised(_after_blocks(first, weights.blocks), weights.tip)


def _policy(trunk: Operation, branch: Branch, passing: list[Dense]) -> list[Operation]:
    """Return the logits of the cells and of the pass, in the first of the network's policies."""
    pools, passes = _pools(trunk, branch.pooling), None
    for matrix, bias, activation in passing:
        product = MatrixProduct([passes], [matrix]) if passes else _pooled_times(pools, matrix)
        passes = _activated([product], 1.0, bias, activation)
    assert passes
    both = _branch(trunk, branch, pools), passes
    return [rearranged([each], lambda parts: parts[0][..., :1]) for each in both]


def _summary(features: Operation, head: ValueHead) -> Operation:
    (plain, by_width, by_area), factor = np.split(head.summary.matrix, 3), _width_factor(features)
    matrix = plain + factor * by_width + (factor**2 - 0.1) * by_area
    product = MatrixProduct([AveragePool([features])], [matrix])
    return _activated([product], 1.0, head.summary.bias, head.summary.activation)


def heads_of(weights: KataGoWeights, task: Prior) -> dict[str, list[Operation]]:
    """Return the parts of each head's logits, in the terms in which our own networks give them.

    So the value counts the lead as theirs does. A game with no result is a draw, and leads by 0.
    """
    names, head, valuation = task.encoding.names[PLANES:], weights.value, valuation_in(task.game)
    planes = Input([], task.spatial_shape)
    facts = rearranged([planes], lambda parts: parts[0][:1, :1, PLANES:])
    trunk = _trunk(weights, planes, facts, names)
    features = _normalised(_convolved(trunk, head.kernel), head.norm)
    summary, results = _summary(features, head), np.array([*OUTCOMES.values()], np.float32)
    ruled_out = _RULED_OUT * np.outer(np.equal(names, _SURE_OF_A_RESULT), results == 0)
    outcome = MatrixProduct([summary, MatrixProduct([facts], [ruled_out])], head.outcome[:2])
    scale = abs(results) * weights.lead_unit / valuation.margin_scale
    leads = MatrixProduct([summary], [each[..., 2:3] * scale for each in head.scores[:2]])
    score = Expectation([outcome, leads])
    share = valuation.margin_share
    result = Expectation([outcome, Affine([outcome], scale=0.0, bias=(1 - share) * results)])
    return {
        "policy": _policy(trunk, weights.policy, weights.passing),
        "value": [InverseTanh([Affine([Tanh([score]), result], scale=share)])],
        "score": [score],
        "ownership": [_convolved(features, head.ownership)],
        OUTCOME.name: [outcome],
    }
