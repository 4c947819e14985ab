"""Ladders and unconditional life, against slow and obvious versions."""

import numpy as np
import pytest
from conftest import slow

from alakgo._games import make_game
from go.game import colours
from mcts.compiled.randomness import new_stream
from training.arena.openings import random_opening
from training.data import encoders


def around(board, point):
    row, column = point
    near = (row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)
    return {each for each in near if each in board}


def connected(board, point, belongs):
    found, edge = {point}, {point}
    while edge:
        edge = {n for p in edge for n in around(board, p) if belongs(board[n])} - found
        found |= edge
    return frozenset(found)


def chain(board, stone):
    return connected(board, stone, lambda colour: colour == board[stone])


def touching(board, points, colour):
    return {each for point in points for each in around(board, point) if board[each] == colour}


def free(board, stone):
    return touching(board, chain(board, stone), 0)


def placed(board, point, colour):
    """None for a suicide."""
    board = board | {point: colour}
    for stone in touching(board, [point], 3 - colour):
        if board[stone] and not free(board, stone):
            board |= dict.fromkeys(chain(board, stone), 0)
    return board if free(board, point) else None


def working_ataris(board, stone, depth=0):
    boards = {point: placed(board, point, 3 - board[stone]) for point in free(board, stone)}
    return {point for point, after in boards.items() if after and is_lost(after, stone, depth + 1)}


def is_lost(board, stone, depth=0):
    """Of a chain in atari that moves first. A ko would make it go on for ever."""
    if depth > 30:
        raise RecursionError
    attackers = touching(board, chain(board, stone), 3 - board[stone])
    captures = [free(board, each) for each in attackers if len(free(board, each)) == 1]
    for point in free(board, stone).union(*captures):
        after = placed(board, point, board[stone])
        count = len(free(after, stone)) if after else 0
        if count > 2 or (count == 2 and not working_ataris(after, stone, depth)):
            return False
    return True


def pass_alive(board, colour):
    chains = {chain(board, point) for point in board if board[point] == colour}
    regions = {connected(board, p, lambda each: each != colour) for p in board if not board[p]}

    def is_vital(region, stones):
        return all(around(board, point) & stones for point in region if not board[point])

    while weak := {each for each in chains if sum(is_vital(r, each) for r in regions) < 2}:
        chains -= weak
        regions = {r for r in regions if not touching(board, r, colour) & frozenset().union(*weak)}
    return set().union(*chains, *(r for r in regions if any(is_vital(r, c) for c in chains)))


def seen(state):
    """The board, and the points that each plane marks."""
    game, size = state.game, state.game.size
    encoding = game.encoding(ladder_planes=True, life_planes=True)
    planes = encoders.planes(game, encoding, encoders.records_of([state]))[0]
    marked = {
        name: {divmod(int(cell), size) for cell in np.flatnonzero(plane)}
        for name, plane in zip(encoding.names, planes.T, strict=True)
    }
    return {divmod(cell, size): int(each) for cell, each in enumerate(colours(state))}, marked


def positions(size, count):
    game = make_game("go", size=size)
    for seed in range(count):
        yield random_opening(game, size * size * (3 + seed % 10) // 10, new_stream(seed))


@pytest.mark.parametrize(("size", "count"), [(9, 150), slow(19, 10)])
def test_ladders_are_those_that_plain_recursion_finds(size, count):
    caught = escaped = 0
    for state in positions(size, count):
        board, marked = seen(state)
        starts, is_whole = set(), True
        for stones in {chain(board, point) for point in board if board[point]}:
            stone = min(stones)
            if (left := len(free(board, stone))) > 2:
                continue
            try:
                found = is_lost(board, stone) if left == 1 else working_ataris(board, stone)
            except RecursionError:
                is_whole = False
                continue
            assert stones & marked["caught by a ladder"] == (stones if found else set())
            caught, escaped = caught + bool(found), escaped + (not found)
            starts |= found if left == 2 and board[stone] != 1 + state.to_move else set()
        assert not is_whole or marked["starts a ladder"] == starts
    assert min(caught, escaped) > 50


def test_pass_alive_areas_are_bensons():
    points = 0
    for state in positions(7, 300):
        board, marked = seen(state)
        assert marked["mover: pass-alive"] == pass_alive(board, 1 + state.to_move)
        assert marked["opponent: pass-alive"] == pass_alive(board, 2 - state.to_move)
        points += len(marked["mover: pass-alive"])
    assert points > 300


def test_self_play_reads_only_on_larger_boards():
    small, large = (make_game("go", size=size).selfplay_encoding().names for size in (9, 13))
    assert large[: len(small)] == small and large[len(small)] == "caught by a ladder"
