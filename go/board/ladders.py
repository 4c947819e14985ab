"""Reads ladders: whether a chain that is short of liberties can be captured by ataris alone.

It plays on bare copies of the colours, one for each move of the line.
"""

import numpy as np

from go.board.layout import EDGE, EMPTY, MOST_POINTS, NOWHERE, neighbours
from mcts.compiled.jit import Array, Record, called, inline, signed, unsigned
from mcts.compiled.raw_memory import copy_row, local_array, local_like

_LONGEST = 128  # moves; a ladder across 19x19 has about 70
# A chain that takes more reading is taken to escape. Where ko is ignored, reading goes in circles.
_MOST_NODES, _MOST_NODES_WITH_KO = 400, 50_000
_MOST_CHOICES = 8
_SUICIDE = IGNORING_KO = -1
BOARD_BYTES, _CHOICES = (1 + _LONGEST) * MOST_POINTS, _LONGEST * _MOST_CHOICES
ENOUGH = 3  # liberties, with which a chain is out of the ladder


@called
def walk(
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
def empty_sides(state: Record, board: Array, point: int) -> int:
    """Count a point's empty neighbours, which most often settles what a walk would."""
    count = 0
    for neighbour in neighbours(state, unsigned(point)):
        count += board[neighbour] == EMPTY
    return count


@inline
def _place(state: Record, board: Array, point: int, colour: int, stones: Array, free: Array) -> int:
    """Put a stone down and remove what it captures. Return the ko's point, NOWHERE or _SUICIDE."""
    board[point], captured, ko, is_shut_in = colour, 0, NOWHERE, True
    for neighbour in neighbours(state, point):
        is_shut_in &= board[neighbour] & (colour ^ EDGE) != 0
        if board[neighbour] == colour ^ EDGE and not empty_sides(state, board, neighbour):
            count, found = walk(state, board, signed(neighbour), stones, free, signed(1))
            for index in range(0 if found else count):
                board[stones[index]], captured, ko = EMPTY, captured + 1, signed(neighbour)
    if empty_sides(state, board, point):
        return ko if is_shut_in and captured == 1 else NOWHERE
    return NOWHERE if walk(state, board, point, stones, free, signed(1))[1] else _SUICIDE


@inline
def _list_escapes(state: Record, board: Array, chain: Array, choices: Array, stones: Array) -> int:
    """After the extension in `choices[0]`, list the captures of the attackers that are in atari."""
    count, enemy, free = 1, board[chain[0]] ^ EDGE, local_array(np.uint16, ENOUGH)
    for stone in chain:
        for neighbour in neighbours(state, unsigned(stone)):
            if count == _MOST_CHOICES or board[neighbour] != enemy:
                continue
            if empty_sides(state, board, neighbour) > 1:
                continue
            if walk(state, board, signed(neighbour), stones, free, signed(2))[1] == 1:
                choices[count], is_new = free[0], True
                for index in range(count):
                    is_new &= choices[index] != free[0]
                count += is_new
    return count


@inline
def _is_double_ko(
    state: Record, board: Array, after: Array, chain: Array, liberties: Array, stones: Array
) -> bool:
    """Whether a chain's two liberties are kos, and it can neither fill one safely nor capture."""
    defender, free = signed(board[chain[0]]), local_array(np.uint16, _MOST_CHOICES)
    if empty_sides(state, board, liberties[0]) or empty_sides(state, board, liberties[1]):
        return False
    for point in liberties[:2]:
        copy_row(after, board)
        after[point] = defender
        if walk(state, after, signed(point), stones, free, signed(ENOUGH))[1] == ENOUGH:
            return False
        if _place(state, after, signed(point), defender ^ EDGE, stones, free) <= NOWHERE:
            return False
    free[0] = NOWHERE
    return _list_escapes(state, board, chain, free, stones) == 1


@called
def is_captured(state: Record, boards: Array, stone: int, atari: int, ko: int) -> bool:
    """Whether the chain of `stone` dies in a ladder, on the first of `boards` (BOARD_BYTES).

    It is in atari and moves first, or else has two liberties, of which the attacker takes the one
    at `atari`. `ko` is where a ko may not be retaken now, or NOWHERE; the defender then wins every
    ko but a double one. With IGNORING_KO, either side may retake at once.
    """
    size, defender, minds_ko = len(state.colour), signed(boards[stone]), ko != IGNORING_KO
    chain, stones = local_like(state.chain), local_like(state.chain)
    choices, left = local_array(np.uint16, _CHOICES), local_array(np.uint8, _LONGEST)
    free, kos = local_array(np.uint16, ENOUGH), local_array(np.int16, _LONGEST)
    lines = boards[size:]
    copy_row(lines[:size], boards[:size])
    if atari:
        taken = _place(state, lines[:size], atari, defender ^ EDGE, stones, free)
        if taken == _SUICIDE or (taken and atari == ko):
            return False
    # The defender moves at the even depths. `wins` tells whether the move just tried there works.
    depth, is_new, wins = 0, True, False
    for _ in range(_MOST_NODES_WITH_KO if minds_ko else _MOST_NODES):
        if depth + 1 == _LONGEST:
            break
        board, own = lines[depth * size : (depth + 1) * size], choices[depth * _MOST_CHOICES :]
        after, colour = lines[(depth + 1) * size : (depth + 2) * size], defender ^ depth % 2 * EDGE
        if is_new:
            count, found = walk(state, board, stone, chain, own, signed(ENOUGH))
            if depth % 2 == 0:
                left[depth] = _list_escapes(state, board, chain[:count], own, stones)
                wins = kos[depth] != NOWHERE
            else:
                left[depth], wins = 2 * (found == 2), found < 2
                if minds_ko and found == 2:
                    wins = _is_double_ko(state, board, after, chain[:count], own, stones)
        if wins or not left[depth]:
            if depth == 0:
                return not wins
            depth, is_new, wins = depth - 1, False, not wins
            continue
        left[depth] -= 1
        copy_row(after, board)
        taken = _place(state, after, signed(own[left[depth]]), colour, stones, free)
        is_new, kos[depth + 1] = (
            taken != _SUICIDE and own[left[depth]] != kos[depth],
            taken * minds_ko,
        )
        depth += is_new
    return False
