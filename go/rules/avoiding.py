"""Positions in which a search is to leave some moves out, as analysis programs ask."""

from collections.abc import Collection
from typing import NamedTuple

from go.board import point_sets
from go.board.layout import point_of
from mcts.compiled.jit import Record, general_kernel
from mcts.contract.game import State
from mcts.contract.records import clone


class Avoided(NamedTuple):
    player: int
    moves: Collection[int]
    plies: int = 1  # from now on
    is_inverted: bool = False  # then `moves` are the only ones allowed


@general_kernel
def _avoid(state: Record, player: int, move: int, plies: int) -> None:
    point_sets.add(state.avoided[player], point_of(state, move))
    state.avoided_until[player] = max(state.avoided_until[player], state.plies + plies)


def avoiding(state: State, *wishes: Avoided) -> State:
    """Return the position to search. All of a player's moves get the longest of its `plies`.

    It has no steps behind it, so that it shares no tree with a search that was free.
    """
    if not wishes:
        return state
    record = clone(state.record)
    for player, moves, plies, is_inverted in wishes:
        for move in set(range(state.game.move_count)).difference(moves) if is_inverted else moves:
            _avoid(record, player, move, min(plies, state.game.max_plies))
    return State(state.game, record)
