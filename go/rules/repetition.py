"""Superko: Zobrist hashes of every position so far."""

import numpy as np

from go.board import board, point_sets
from go.board.layout import EDGE, MOST_POINTS, SIMPLE_KO, SITUATIONAL, colour_to_move
from mcts.compiled.jit import Record, inline, unsigned
from mcts.compiled.raw_memory import local_array

# A random word for each colour on each point. The row of EMPTY serves for other facts.
ZOBRIST = np.random.default_rng(19).integers(2**64, size=(3, MOST_POINTS), dtype=np.uint64)
WHITE_TO_MOVE = np.uint64(0x8F1BBCDC5A827999)


@inline
def _situation(state: Record, stones_hash: np.uint64, player: int) -> np.uint64:
    return (
        stones_hash ^ WHITE_TO_MOVE if player and state.repetition == SITUATIONAL else stones_hash
    )


@inline
def record_position(state: Record) -> None:
    slot = unsigned(state.positions % len(state.history))
    state.history[slot] = _situation(state, state.hash, state.player)
    state.positions += 1


@inline
def _hash_after(state: Record, point: int, is_suicide: bool) -> np.uint64:
    colour, chains = colour_to_move(state), local_array(np.uint16, 4)
    loser = colour if is_suicide else colour ^ EDGE
    stones_hash = state.hash if is_suicide else state.hash ^ ZOBRIST[colour, point]
    for index in range(board.doomed_chains(state, point, loser, chains)):
        stone = chains[index]
        for _ in range(state.stone_count[stone]):
            stones_hash ^= ZOBRIST[loser, stone]
            stone = state.next_stone[stone]
    return stones_hash


@inline
def would_repeat(state: Record, point: int) -> bool:
    """Whether superko forbids the player to move this empty point."""
    if state.repetition == SIMPLE_KO:
        return False
    is_suicide = not point_sets.contains(state.playable[colour_to_move(state)], point)
    if not is_suicide and not point_sets.contains(state.used, point):
        return False  # no earlier position had a stone here
    situation = _situation(state, _hash_after(state, point, is_suicide), 1 - state.player)
    is_known = False
    for slot in range(min(state.positions, len(state.history))):
        is_known |= state.history[unsigned(slot)] == situation
    return is_known
