"""The local features of a Go move, which a playout table weighs.

A rare pattern gets little training, so each move also has the coarser features that it shares with
others: its shape without the ataris, and the ataris without the shape.
"""

import functools

import numpy as np

from go.board import tactics
from go.board.layout import NOWHERE, WHITE, colour_to_move, pass_move, point_of, surroundings
from go.board.tactics import ANSWER_KINDS, MOST_ANSWERS, SELF_ATARI_KINDS
from go.playouts import pattern_playout, pattern_weights, patterns
from go.playouts.patterns import NEAR
from mcts.compiled.jit import Array, Record, unsigned
from mcts.compiled.raw_memory import local_array, local_like
from mcts.contract.features import ABSENT, Features
from mcts.search.playouts import Policy

# Where the numbers of each kind of feature begin. The catalogue's come last.
_ANSWERS = ABSENT  # so that NO_ANSWER is ABSENT
_SELF_ATARIS = _ANSWERS + ANSWER_KINDS
_PASSES = _SELF_ATARIS + SELF_ATARI_KINDS  # after a stone, and after a pass
_CATALOGUED = _PASSES + 2
_OF_A_CODE = 4
_CODE_ROWS = 2 * NEAR


def write_move_features(
    state: Record, lexicon: Array, moves: Array, count: int, features: Array
) -> None:
    colour, last = colour_to_move(state), unsigned(state.last_points[0])
    is_near, answer = local_like(state.colour), local_like(state.colour)
    if last != NOWHERE:
        for point in surroundings(state, last):
            is_near[point] = 1
    points, kinds = local_array(np.uint16, MOST_ANSWERS), local_array(np.uint8, MOST_ANSWERS)
    for index in range(tactics.list_answers(state, last, colour, points, kinds)):
        answer[points[index]] = kinds[index]
    for index in range(count):
        row, point = features[index], point_of(state, moves[index])
        for column in range(len(row)):
            row[column] = ABSENT
        if moves[index] == pass_move(state):
            row[0] = _PASSES + (state.passes > 0)
            continue
        code = patterns.code_at(state, point) | NEAR * is_near[point]
        code = patterns.with_colours_swapped(code) if colour == WHITE else code
        for column in range(_OF_A_CODE):
            row[column] = lexicon[code, column]
        row[_OF_A_CODE] = _ANSWERS + answer[point]
        kind = tactics.self_atari(state, point, colour)
        row[_OF_A_CODE + 1] = ABSENT if kind == tactics.SAFE else _SELF_ATARIS + kind


class LocalFeatures(Features):
    name = "go 3x3 with ataris, 1"
    of_a_move = _OF_A_CODE + 2

    def __init__(self) -> None:
        known = patterns.catalogue()
        # The system supplies memory only for the rows that are written.
        self.lexicon = np.zeros((_CODE_ROWS, _OF_A_CODE), np.uint16)
        far, near = known.codes, known.codes | NEAR
        self.count = _CATALOGUED
        for codes, column, classes in [
            (np.append(far, near), 0, np.tile(known.pattern, 2)),
            (np.append(far, near), 1, np.tile(known.shape, 2)),
            (np.append(far, near), 2, np.append(2 * known.ataris, 2 * known.ataris + 1)),
            (near, 3, known.shape),
        ]:
            self.lexicon[codes, column] = self.count + classes
            self.count += int(classes.max()) + 1
        self.ceilings = np.full(self.count, np.inf, np.float32)
        self.ceilings[_SELF_ATARIS:_PASSES] = 0  # the playout applies these by refusing draws

    def playout(self, weights: np.ndarray) -> Policy:
        known = patterns.catalogue()
        codes = known.codes[known.is_playable]
        codes = np.append(codes, codes | NEAR)
        return pattern_playout.make_policy(
            pattern_weights.from_logits(codes, weights[self.lexicon[codes]].sum(axis=1)),
            answers=weights[_ANSWERS:_SELF_ATARIS],
            self_ataris=weights[_SELF_ATARIS:_PASSES],
        )


local_features = functools.cache(LocalFeatures)
