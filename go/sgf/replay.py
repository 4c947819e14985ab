"""Replays a record as it is written: a suicide removes its stones, and a ko violation stands."""

from typing import Any

import numpy as np

from go.board import point_sets
from go.board.layout import BLACK, EDGE, EMPTY, pass_move, point_of
from go.game import Go
from go.rules import edits
from go.sgf.record import MOVE, RULE_NAMES, SET_UP, GameRecord, occupied, smothered
from mcts.compiled.jit import Array, general_kernel, signed
from mcts.contract.game import State
from mcts.contract.records import take_step

_SWITCHES = {"true": True, "false": False}


def _set_up_steps(stones: dict[int, int], is_first: bool) -> list[int]:
    """Return steps that clear every point before they fill any, and so capture nothing."""
    clearing = [] if is_first else [edits.set_up_step(move, EMPTY) for move in stones]
    return clearing + [edits.set_up_step(*stone) for stone in stones.items() if stone[1] != EMPTY]


def _steps(record: GameRecord) -> list[int]:
    size, turn = record.rows, BLACK
    if isinstance(letters := record.main_line, bytes):
        corner, points = ord("a") * (size + 1), zip(letters[1::3], letters[2::3], strict=True)
        return [row * size + column - corner for column, row in points]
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


@general_kernel
def _first_fault(states: Array, steps: Array) -> int:
    """Return the index of the first step that cannot be taken as meant, or -1.

    The one state comes in an array, whose type numba finds much faster than a record's.
    """
    state = states[0]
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
    """Return the steps that replay a playable record from `game`'s empty board."""
    steps = _steps(record)
    fault = _first_fault(game.initial_record().base, np.array(steps, np.int32))
    if fault >= 0:
        number = 1 + sum(step >= 0 for step in steps[:fault])
        raise (
            occupied(number, game.move_text(steps[fault]))
            if steps[fault] >= 0
            else smothered(number)
        )
    return steps


def game_of(record: GameRecord, **rules: Any) -> Go:
    """Return a record's game. `rules` override its own, but for its size and handicap."""
    record.check_playable()
    stored = {
        name: _SWITCHES.get(value, value)
        for name, value in record.rules.items()
        if name in RULE_NAMES
    }
    return Go(**{"komi": record.komi, **stored, **rules, "size": record.rows})


def state_of(record: GameRecord, moves: int | None = None, **rules: Any) -> State:
    """Return the position after a number of moves, or at the end, ready for the next move."""
    game = game_of(record, **rules)
    state = game.start()
    for step in checked_steps(record, game):
        if step >= 0 and moves is not None and state.record["plies"] == moves:
            break
        if step >= 0 and state.is_over:
            state.force(edits.RESUME)
        state.force(step)
    return state
