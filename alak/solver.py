"""The exact values of Alak, and the player who knows them. No shipped model learns from them."""

import functools
import logging
from typing import NamedTuple

import numpy as np

from alak import retrograde
from alak.game import Alak
from alak.positions import count_placements, count_positions, indices_of
from mcts.compiled.randomness import Stream, draw_below
from mcts.compiled.sources import source_digest
from mcts.contract.game import State
from mcts.players.player import Player
from mcts.search.decision import Candidate, Decision
from mcts.support.cached_arrays import read_arrays, write_arrays
from mcts.support.errors import InputError
from mcts.support.files import cache_folder
from mcts.support.memory import physical_memory

_SHARE_OF_MEMORY = 0.75  # the system and the rest of the program need some too
_MOST_INDICES = 2**31


class Verdict(NamedTuple):
    value: int  # +1, 0 or -1, for the player to move
    plies: int | None  # to the end with best play; None for a draw


def why_unsolvable(game: Alak) -> str | None:
    """Return why this machine cannot solve the game, if it cannot. The answer comes at once."""
    needed, most = retrograde.bytes_to_solve(game), _SHARE_OF_MEMORY * physical_memory()
    if needed <= most and sum(count_placements(game.size, game.pieces)) <= _MOST_INDICES:
        return None
    limit = f"it may use {most / 2**30:,.1f}" if needed > most else "it cannot number so many"
    return (
        f"alak with {game.size} cells and {game.pieces} pieces has "
        f"{count_positions(game.size, game.pieces):,} positions, for which the solver would need "
        f"{needed / 2**30:,.1f} GB, and {limit}"
    )


@functools.lru_cache(maxsize=4)
def _distances(suicide: bool, size: int, pieces: int) -> np.ndarray:
    game = Alak(suicide, size=size, pieces=pieces)
    if reason := why_unsolvable(game):
        raise InputError(f"{reason}; lower `size` or `pieces`")
    digest = source_digest([__name__], suicide, size, pieces)
    path = cache_folder() / "solved" / f"alak-{digest}.npz"
    if stored := read_arrays(path, "distances"):
        return stored[0]
    logging.getLogger("alakgo").info("Solving Alak, once for this machine.")
    distances = retrograde.solve_all(game)
    write_arrays(path, distances=distances)
    return distances


@functools.lru_cache(maxsize=1)
def _decisive_positions(suicide: bool, size: int, pieces: int) -> np.ndarray:
    game, positions = (
        Alak(suicide, size=size, pieces=pieces),
        retrograde.all_positions(size, pieces),
    )
    values = np.sign(_distances(suicide, size, pieces)).astype(np.int8)
    is_decisive = np.empty(len(positions), bool)
    for part in retrograde.slices(len(positions)):
        successors = retrograde.successor_table(game, positions[part])
        replies = values[successors]
        is_decisive[part] = ((replies != replies[:, :1]) & (successors >= 0)).any(axis=1)
    return positions[is_decisive]


def _pieces(state: State) -> tuple[int, int]:
    return int(state.record["own"]), int(state.record["enemy"])


def _after(state: State, move: int) -> State:
    child = state.copy()
    child.force(move)
    return child


class Solver:
    """Values assume that the game may go on for ever: they ignore the limit on plies."""

    def __init__(self, game: Alak) -> None:
        self.game = game
        self._distances = _distances(game.suicide, game.size, game.pieces)

    def verdict(self, state: State) -> Verdict:
        (index,) = indices_of(self.game.numbering, np.array([_pieces(state)]))
        distance = int(self._distances[index])
        return Verdict(int(np.sign(distance)), abs(distance) - 1 if distance else None)

    def move_verdicts(self, state: State) -> dict[int, Verdict]:
        """For each legal move, the verdict for its maker, counting the move itself."""
        verdicts = {}
        for move in state.legal_moves().tolist():
            value, plies = self.verdict(_after(state, move))
            verdicts[move] = Verdict(-value, None if plies is None else plies + 1)
        return verdicts

    def values(self, positions: np.ndarray) -> np.ndarray:
        """The value of each row of (own, enemy) masks."""
        return np.sign(self._distances[indices_of(self.game.numbering, positions)])

    def move_values(self, positions: np.ndarray) -> np.ma.MaskedArray:
        """A row of move values for each row of (own, enemy) masks."""
        successors = retrograde.successor_table(self.game, positions)
        return np.ma.masked_array(-np.sign(self._distances[successors]), successors < 0)

    def decisive_positions(self) -> np.ndarray:
        """Rows of (own, enemy) masks, for the positions whose moves differ in value."""
        return _decisive_positions(self.game.suicide, self.game.size, self.game.pieces)


class PerfectPlayer(Player):
    """Wins as fast and loses as slowly as it can.

    Of the moves that keep a draw, it plays one after which the largest share of replies lose.
    """

    def __init__(self, game: Alak) -> None:
        self._solver = Solver(game)

    def choose(self, state: State, stream: Stream) -> Decision:
        verdicts = self._solver.move_verdicts(state)
        merit = {move: (value, -value * (plies or 0)) for move, (value, plies) in verdicts.items()}
        ranked = sorted(merit, key=merit.__getitem__, reverse=True)
        best = [move for move in ranked if merit[move] == merit[ranked[0]]]
        value = verdicts[best[0]].value
        if value == 0:
            best = self._best_traps(state, best)
        candidates = [Candidate(move, value=verdicts[move].value) for move in ranked]
        return Decision(best[draw_below(stream, len(best))], value, candidates)

    def _best_traps(self, state: State, moves: list[int]) -> list[int]:
        """The moves after which the largest share of the opponent's replies lose."""
        positions = np.array([_pieces(_after(state, move)) for move in moves])
        shares = (self._solver.move_values(positions) < 0).mean(axis=1)
        return [move for move, share in zip(moves, shares, strict=True) if share == shares.max()]
