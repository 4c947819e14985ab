"""Reads ladders: whether a chain that is short of liberties can be captured by ataris alone.

It plays on bare copies of the colours, one for each move of the line, and ignores ko.
"""

import numpy as np

from go.board.layout import EDGE, EMPTY, MOST_POINTS, neighbours
from mcts.compiled.jit import Array, Record, called, inline, signed, unsigned
from mcts.compiled.raw_memory import copy_row, local_array, local_like

_LONGEST = 96  # moves; a ladder across 19x19 has about 70
_MOST_NODES = 400  # a chain that takes more reading than this is taken to escape
_MOST_CHOICES = 4
BOARD_BYTES, _CHOICES = _LONGEST * MOST_POINTS, _LONGEST * _MOST_CHOICES
ENOUGH = 3  # liberties, with which a chain is out of the ladder


@called
def _walk(
    state: Record, board: Array, stone: int, stones: Array, free: Array, enough: int
) -> tuple[int, int]:
    """List a chain's stones and liberties, and count both. It stops at `enough` liberties."""
    seen, colour, count, found, done = local_like(state.colour), board[stone], 1, 0, 0
    stones[0], seen[stone] = stone, True
    while done < count:
        for point in neighbours(state, unsigned(stones[done])):
            if not seen[point]:
                seen[point] = True
                if board[point] == colour:
                    stones[count], count = point, count + 1
                elif board[point] == EMPTY:
                    free[found], found = point, found + 1
                    if found == enough:
                        return count, found
        done += 1
    return count, found


@inline
def _empty_sides(state: Record, board: Array, point: int) -> int:
    """Count a point's empty neighbours, which most often settles what a walk would."""
    count = 0
    for neighbour in neighbours(state, unsigned(point)):
        count += board[neighbour] == EMPTY
    return count


@inline
def _place(
    state: Record, board: Array, point: int, colour: int, stones: Array, free: Array
) -> bool:
    """Put a stone down and remove what it captures. Return False for a suicide."""
    board[point] = colour
    for neighbour in neighbours(state, point):
        if board[neighbour] == colour ^ EDGE and not _empty_sides(state, board, neighbour):
            count, found = _walk(state, board, signed(neighbour), stones, free, signed(1))
            for index in range(0 if found else count):
                board[stones[index]] = EMPTY
    if _empty_sides(state, board, point):
        return True
    return _walk(state, board, point, stones, free, signed(1))[1] > 0


@inline
def _list_escapes(state: Record, board: Array, chain: Array, choices: Array, stones: Array) -> int:
    """After the extension in `choices[0]`, list the captures of the attackers that are in atari."""
    count, enemy, free = 1, board[chain[0]] ^ EDGE, local_array(np.uint16, ENOUGH)
    for stone in chain:
        for neighbour in neighbours(state, unsigned(stone)):
            if count == _MOST_CHOICES or board[neighbour] != enemy:
                continue
            if _empty_sides(state, board, neighbour) > 1:
                continue
            if _walk(state, board, signed(neighbour), stones, free, signed(2))[1] == 1:
                choices[count], is_new = free[0], True
                for index in range(count):
                    is_new &= choices[index] != free[0]
                count += is_new
    return count


@called
def is_captured(state: Record, boards: Array, stone: int, atari: int) -> bool:
    """Whether the chain of `stone` dies in a ladder. It is in atari and moves first, or else has
    two liberties, of which the attacker takes the one at `atari`. `boards` has BOARD_BYTES."""
    size, defender = len(state.colour), signed(state.colour[stone])
    chain, stones = local_like(state.chain), local_like(state.chain)
    choices, left = local_array(np.uint16, _CHOICES), local_array(np.int64, _LONGEST)
    free = local_array(np.uint16, ENOUGH)
    for point in range(size):
        boards[point] = state.colour[point]
    if atari and not _place(state, boards[:size], atari, defender ^ EDGE, stones, free):
        return False
    # The defender moves at the even depths. `wins` tells whether the move just tried there works.
    depth, is_new, wins = 0, True, False
    for _ in range(_MOST_NODES):
        board, own = boards[depth * size : (depth + 1) * size], choices[depth * _MOST_CHOICES :]
        if is_new:
            count, found = _walk(state, board, stone, chain, own, signed(ENOUGH))
            if depth % 2 == 0:
                left[depth] = _list_escapes(state, board, chain[:count], own, stones)
            else:
                left[depth] = 2 * (found == 2)
            wins = depth % 2 == 1 and found < 2
        if wins or not left[depth]:
            if depth == 0:
                return not wins
            depth, is_new, wins = depth - 1, False, not wins
            continue
        if depth + 1 == _LONGEST:
            break
        left[depth] -= 1
        after, colour = boards[(depth + 1) * size : (depth + 2) * size], defender ^ depth % 2 * EDGE
        copy_row(after, board)
        is_new = _place(state, after, signed(own[left[depth]]), colour, stones, free)
        depth += is_new
    return False
