"""The exact board: each chain keeps the set of its liberties, and every change can be undone.

Nothing about a point changes before `remember` has saved it. Merging relabels the smaller chain
at once instead of compressing paths later, so reading the board never writes to it.
"""

from typing import Any

from go.board import point_sets
from go.board.board import is_stone
from go.board.journal import remember
from go.board.layout import EDGE, EMPTY, neighbours
from mcts.compiled.jit import Array, Record, inline, unsigned
from mcts.compiled.raw_memory import local_like


def clear_liberties(state: Record) -> None:
    for point in range(len(state.colour)):
        point_sets.clear(state.liberties[point])


@inline
def _remove(state: Record, chain: int, freed: Array, count: int, journal: Any) -> int:
    captor, stone = state.colour[chain] ^ EDGE, chain
    for _ in range(state.stone_count[chain]):
        freed[unsigned(count)] = stone
        count += 1
        for neighbour in neighbours(state, stone):
            if state.colour[neighbour] == captor:
                remember(journal, state, unsigned(state.chain[neighbour]))
                point_sets.add(state.liberties[state.chain[neighbour]], stone)
        following = unsigned(state.next_stone[stone])
        remember(journal, state, stone)
        state.colour[stone] = EMPTY
        state.chain[stone] = state.next_stone[stone] = stone
        state.stone_count[stone] = 0
        point_sets.clear(state.liberties[stone])
        stone = following
    return count


@inline
def _merge(state: Record, one: int, other: int, journal: Any) -> None:
    root, joiner = (
        (one, other) if state.stone_count[one] > state.stone_count[other] else (other, one)
    )
    stone = joiner
    for _ in range(state.stone_count[joiner]):
        remember(journal, state, stone)
        state.chain[stone] = root
        stone = unsigned(state.next_stone[stone])
    remember(journal, state, root)
    point_sets.update(state.liberties[root], state.liberties[joiner])
    state.stone_count[root] += state.stone_count[joiner]
    state.next_stone[root], state.next_stone[joiner] = (
        state.next_stone[joiner],
        state.next_stone[root],
    )


def place(state: Record, point: int, colour: int, freed: Array, count: int, journal: Any) -> int:
    remember(journal, state, point)
    state.colour[point], state.stone_count[point] = colour, 1
    for neighbour in neighbours(state, point):
        point_sets.include(state.liberties[point], neighbour, state.colour[neighbour] == EMPTY)
        remember(journal, state, unsigned(state.chain[neighbour]))
        point_sets.discard(state.liberties[state.chain[neighbour]], point)
    for neighbour in neighbours(state, point):
        chain, found = unsigned(state.chain[neighbour]), state.colour[neighbour]
        if found == colour:
            if chain != state.chain[point]:
                _merge(state, unsigned(state.chain[point]), chain, journal)
        elif is_stone(found) and point_sets.count(state.liberties[chain]) == 0:
            count = _remove(state, chain, freed, count, journal)
    if point_sets.count(state.liberties[state.chain[point]]) == 0:
        count = _remove(state, unsigned(state.chain[point]), freed, count, journal)
    return count


def touches_empty(state: Record, point: int) -> bool:
    touches = False
    for neighbour in neighbours(state, point):
        touches |= state.colour[neighbour] == EMPTY
    return touches


def is_last_liberty(state: Record, chain: int, liberty: int) -> bool:
    return point_sets.count(state.liberties[chain]) == 1


def is_in_atari(state: Record, chain: int) -> bool:
    return point_sets.count(state.liberties[chain]) == 1


def only_liberty(state: Record, chain: int) -> int:
    return point_sets.nth(state.liberties[chain], 0)


def joins_into_atari(state: Record, point: int, colour: int) -> bool:
    liberties = local_like(state.used)
    for neighbour in neighbours(state, point):
        if state.colour[neighbour] == EMPTY:
            point_sets.add(liberties, neighbour)
        elif state.colour[neighbour] == colour:
            point_sets.update(liberties, state.liberties[state.chain[neighbour]])
    point_sets.discard(liberties, point)
    return point_sets.count(liberties) == 1


def add_liberties(state: Record, chain: int, points: Array) -> None:
    point_sets.update(points, state.liberties[chain])
