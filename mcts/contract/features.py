"""Policies that are a table: a move's logit is the sum of the weights of its local features."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from mcts.compiled.jit import Array, Record, inline, unsigned
from mcts.contract import verbs

ABSENT = 0  # stands for no feature, and always weighs nothing


class Table(NamedTuple):
    """Features' weights as a search's priors. It holds working space, so it is for one thread."""

    weights: Array  # float32, by feature
    lexicon: Array  # whatever the game looks its features up in
    features: Array  # uint16 (most_legal_moves, features of a move)
    logits: Array  # float32, by move


class Features(ABC):
    """The Python half of `verbs.write_move_features`."""

    name: str  # a table stores it, so it must change whenever the numbering does
    count: int
    of_a_move: int
    lexicon: np.ndarray
    ceilings: np.ndarray  # the highest weight that the game's playout can honour, by feature

    @abstractmethod
    def playout(self, weights: np.ndarray) -> Any:
        """Return a compiled playout policy that draws moves by the softmax of these weights."""

    def table(self, weights: np.ndarray, move_count: int) -> Table:
        features = np.zeros((move_count, self.of_a_move), np.uint16)
        logits = np.zeros(move_count, np.float32)
        return Table(weights.astype(np.float32), self.lexicon, features, logits)


@inline
def logit_of(weights: Array, features: Array) -> np.float32:
    total = np.float32(0)
    for index in range(len(features)):
        total += weights[unsigned(features[index])]
    return total


@inline
def write_logits(table: Table, state: Record, moves: Array, count: int) -> None:
    verbs.write_move_features(state, table.lexicon, moves, count, table.features)
    for index in range(count):
        table.logits[moves[index]] = logit_of(table.weights, table.features[index])
