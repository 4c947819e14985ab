"""What Go's own benchmarks run. Each builder takes a board size, a seed and the kind of board."""

from collections.abc import Callable

import numpy as np

from go.board.journal import new_journal
from go.game import Go
from go.playouts import alternatives
from mcts.compiled.randomness import new_stream
from mcts.search.driver import Search
from mcts.search.playouts import NoPlayout
from mcts.search.settings import Settings
from mcts.search.worker import Guides
from training.arena.openings import random_opening
from training.data import encoders

Work = Callable[[], dict[str, int]]
_UNIFORM_MOVES, _UNIFORM_SIMULATIONS = 32, 1600
_SAMPLED_POSITIONS = 100


def uniform_search(seed: int, liberties: str) -> Work:
    """Return mcts-odin's workload: 32 moves, each by a fresh tree of 1,600 simulations.

    Priors are uniform over the legal moves and the pass, every leaf is worth 0, and c is 1.
    """
    game, stream = Go(9, liberties=liberties), new_stream(seed)
    settings = Settings(
        _UNIFORM_SIMULATIONS, exploration=1.0, uses_priors=True, reuses_tree=False, prunes=False
    )
    search = Search(game, settings, Guides(NoPlayout()))

    def run() -> dict[str, int]:
        state, simulations = game.start(), 0
        while len(state.steps) < _UNIFORM_MOVES and not state.is_over:
            search.move_to(state, stream)
            simulations += search.run(_UNIFORM_SIMULATIONS)
            state.force(search.decision().move)
        return {"units": simulations}

    return run


def playouts_from_kept_moves(seed: int, liberties: str) -> Work:
    game, stream, count = Go(9, repetition="simple", liberties=liberties), new_stream(seed), 500
    start, state, moves = game.initial_record(), game.initial_record(), game.scratch().moves

    def run() -> dict[str, int]:
        wins, plies = alternatives.playouts_from_kept_moves(start, state, stream, moves, count)
        return {"units": count, "moves": plies, "wins": wins}

    return run


def _sampled(seed: int, liberties: str) -> tuple[Go, np.ndarray]:
    """Return positions from every stage of random 9x9 games."""
    game, stream = Go(9, liberties=liberties), new_stream(seed)
    states = [random_opening(game, plies, stream) for plies in range(_SAMPLED_POSITIONS)]
    return game, np.frombuffer(
        bytearray().join(state.record.tobytes() for state in states), game.dtype
    )


def move_lists(scans: bool, seed: int, liberties: str) -> Work:
    game, states = _sampled(seed, liberties)
    moves = game.scratch().moves

    def run() -> dict[str, int]:
        alternatives.list_moves(states, moves, scans)
        return {"units": len(states)}

    return run


def planes(seed: int, liberties: str) -> Work:
    game, states = _sampled(seed, liberties)
    encoding = game.encoding()
    return lambda: {"units": len(encoders.planes(game, encoding, states))}


def visits_by_copy(seed: int, liberties: str) -> Work:
    game, states = _sampled(seed, liberties)
    moves, child = game.scratch().moves, game.initial_record()
    return lambda: {"units": alternatives.visit_by_copy(states, moves, child)}


def visits_by_undo(seed: int, liberties: str) -> Work:
    """Time moves that are undone, always on the exact board, since only that has a journal."""
    game, states = _sampled(seed, "exact")
    moves, journal = game.scratch().moves, new_journal(game.dtype, 1)
    return lambda: {"units": alternatives.visit_by_undo(states, moves, journal)}
