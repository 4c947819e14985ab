"""Random openings, which keep deterministic players from repeating one game."""

import math
from collections.abc import Callable

import numpy as np

from mcts.compiled.randomness import Stream, new_stream
from mcts.contract.game import Game, State
from mcts.search.playouts import Light, choose_move

Start = Callable[[Game, np.random.Generator], State]  # its game may have another komi

_OPENING = 2  # the purpose of these random streams
_ATTEMPTS = 50


def random_opening(game: Game, plies: int, stream: Stream) -> State:
    return played_on(game.start(), plies, stream)


def played_on(state: State, plies: int, stream: Stream) -> State:
    """Make so many random moves in `state`, unless it ends first, and return it."""
    moves, steps = state.game.scratch().moves, len(state.steps) + plies
    while len(state.steps) < steps and not state.is_over:
        state.force(choose_move(Light(), state.record, stream, moves))
    return state


def plies_for(game: Game, count: int) -> int:
    """Return an even number of plies that leaves ample room for `count` different openings."""
    branching = max(game.typical_legal_moves, 2)
    plies = 2 * math.ceil(math.log(4 * count, branching) / 2)
    return max(1, min(plies, game.typical_plies // 2, game.max_plies - 1))


class Openings:
    """A seeded sequence of unfinished openings, each unlike the earlier ones if that can be."""

    def __init__(self, game: Game, plies: int, seed: int) -> None:
        self._game, self._plies = game, plies
        self._stream = new_stream(seed, 0, _OPENING)
        self._drawn: list[list[int]] = []
        self._seen: set[int] = set()

    def __getitem__(self, index: int) -> State:
        while self._plies and len(self._drawn) <= index:
            for _ in range(_ATTEMPTS):
                state = random_opening(self._game, self._plies, self._stream)
                if state.key not in self._seen and not state.is_over:
                    break
            self._seen.add(state.key)
            self._drawn.append(state.steps)
        return self._game.after_steps(self._drawn[index] if self._plies else ())
