"""Replays a record as it is written: a suicide removes its stones, and a ko violation stands."""

from typing import Any

import numpy as np

from go.board import point_sets
from go.board.layout import BLACK, EDGE, EMPTY, pass_move, point_of
from go.board.reference import SlowBoard
from go.game import Go
from go.rules import edits, notation
from go.sgf.record import MOVE, SET_UP, GameRecord
from mcts.compiled.jit import Array, Record, kernel, signed
from mcts.contract.game import State
from mcts.contract.records import take_step
from mcts.support.errors import InputError

_SWITCHES = {"true": True, "false": False}


def _occupied(number: int, vertex: str) -> InputError:
    return InputError(f"move {number}: {vertex} already has a stone")


def _smothered(number: int) -> InputError:
    return InputError(f"before move {number}: set-up stones leave a chain with no liberty")


def final_board(record: GameRecord) -> SlowBoard:
    """The end of the main line, on a board of any shape."""
    board, number, is_checked = SlowBoard(record.rows, record.columns), 1, True
    for kind, colour, point in [*record.events, (MOVE, EMPTY, None)]:
        if kind == SET_UP and point:
            board.colours[point], is_checked = colour, False
        elif kind == MOVE:
            stones = (stone for stone, found in board.colours.items() if found != EMPTY)
            if not is_checked and not all(map(board.liberties, stones)):
                raise _smothered(number)
            if point and board.colours[point] != EMPTY:
                raise _occupied(number, notation.vertex(*point, record.rows))
            if point:
                board.play(point, colour)
            number, is_checked = number + 1, True
    return board


def _set_up_steps(stones: dict[int, int], is_first: bool) -> list[int]:
    """Every point is cleared before any is filled, so that nothing is captured on the way."""
    clearing = [] if is_first else [edits.set_up_step(move, EMPTY) for move in stones]
    return clearing + [edits.set_up_step(*stone) for stone in stones.items() if stone[1] != EMPTY]


def _steps(record: GameRecord) -> list[int]:
    size, turn = record.rows, BLACK
    steps: list[int] = []
    stones: dict[int, int] = {}  # set up since the last move
    for kind, colour, point in record.events:
        move = point[0] * size + point[1] if point else size * size
        if kind == SET_UP:
            stones[move] = colour
        elif kind == MOVE:
            if stones:
                steps += _set_up_steps(stones, is_first=not steps)
                stones.clear()
            if colour != turn:
                steps.append(edits.turn_step(colour - BLACK))
            steps.append(move)
            turn = colour ^ EDGE
    steps += _set_up_steps(stones, is_first=not steps)
    if record.colour_to_move != turn:
        steps.append(edits.turn_step(record.colour_to_move - BLACK))
    return [edits.HANDICAP_POINT] * record.handicap + steps


@kernel
def _first_fault(state: Record, steps: Array) -> int:
    """The index of the first step that cannot be taken as meant, or -1."""
    for index in range(len(steps)):
        step, empty_before = signed(steps[index]), point_sets.count(state.stones[EMPTY])
        if 0 <= step < pass_move(state) and state.colour[point_of(state, step)] != EMPTY:
            return index
        take_step(state, step)
        is_added = edits.is_set_up(step) and edits.read_set_up(step)[1] != EMPTY
        if is_added and point_sets.count(state.stones[EMPTY]) >= empty_before:
            return index
    return -1


def checked_steps(record: GameRecord, game: Go) -> list[int]:
    """The steps that replay a playable record from `game`'s empty board."""
    steps = _steps(record)
    fault = _first_fault(game.initial_record(), np.array(steps, np.int32))
    if fault >= 0:
        number = 1 + sum(step >= 0 for step in steps[:fault])
        raise (
            _occupied(number, game.move_text(steps[fault]))
            if steps[fault] >= 0
            else _smothered(number)
        )
    return steps


def state_of(record: GameRecord, moves: int | None = None, **rules: Any) -> State:
    """The position after a number of moves, or at the end, ready for the next move.

    `rules` override the record's own; its size and handicap stand.
    """
    record.check_playable()
    stored = {
        name: _SWITCHES.get(value, value)
        for name, value in record.rules.items()
        if name in ("scoring", "repetition", "suicide")
    }
    game = Go(**{"komi": record.komi, **stored, **rules, "size": record.rows})
    state = game.start()
    for step in checked_steps(record, game):
        if step >= 0 and moves is not None and state.record["plies"] == moves:
            break
        if step >= 0 and state.is_over:
            state.force(edits.RESUME)
        state.force(step)
    return state
