"""A fixed rule's answers for every position of a small game, so that it runs compiled."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from mcts.compiled.jit import Array, Record, implement, kernel, unsigned
from mcts.compiled.randomness import Stream
from mcts.contract import verbs
from mcts.contract.game import Game
from mcts.search.leaf import Leaf
from mcts.search.playouts import Policy, play_out
from mcts.support.errors import InputError
from training.models.tasks.task import softmax
from training.policies.policy_tables import ROOM, PolicyTables, can_tabulate, packed
from training.policies.sampling_tables import TABLE_ENTRIES
from training.support.progress import progress

Answer = TypeVar("Answer")
_ASKED_TWICE, _POSITIONS_IN_A_SLICE = 300, 4096
_MIDPOINTS = (np.arange(TABLE_ENTRIES) + 0.5) / TABLE_ENTRIES


class ValueTable(NamedTuple):
    """A playout that looks a leaf's value up, and may mix in a share of another's result."""

    values: Array  # float32, by `verbs.position_number`
    playout: Policy
    share: float


def _look_up(
    table: ValueTable, state: Record, stream: Stream, cutoff: int, scratch: verbs.Scratch
) -> tuple[float, int]:
    value = table.values[unsigned(verbs.position_number(state))]
    result, plies = play_out(table.playout, state, stream, cutoff * (table.share > 0), scratch)
    return value + table.share * (result - value), plies


implement(play_out, ValueTable, _look_up)


@kernel
def _number(states: Array, numbers: Array) -> None:
    for index in range(len(states)):
        numbers[index] = verbs.position_number(states[index])


def _every_answer(
    game: Game, ask: Callable[[Leaf], Answer], name: str
) -> tuple[np.ndarray, list[Answer]]:
    """Return each position's number, and what a rule says of it."""
    if not can_tabulate(game):
        raise InputError(f"{game.name} has too many positions for a table; leave tabulate out")
    states, leaf, answers = (
        game.every_position(),
        Leaf(game, game.scratch().trail, list),
        list[Answer](),
    )

    def answer(index: int) -> Answer:
        leaf.show(states[index])
        return ask(leaf)

    tried = np.random.default_rng(0).integers(len(states), size=_ASKED_TWICE).tolist()
    if [*map(answer, tried)] != [*map(answer, tried)]:
        raise InputError(
            f"{name} is no fixed rule, since it gave two answers for one position; where it "
            "draws a move, return the list to draw from, or else leave tabulate out"
        )
    with progress(f"positions for {name}", len(states)) as advance:
        for first in range(0, len(states), _POSITIONS_IN_A_SLICE):
            answers += map(answer, range(len(states))[first : first + _POSITIONS_IN_A_SLICE])
            advance(len(answers) - first)
    _number(states, numbers := np.zeros(len(states), np.int64))
    return numbers, answers


def values_of(game: Game, value: Callable[[Leaf], float], name: str) -> np.ndarray:
    (numbers, answers), values = (
        _every_answer(game, value, name),
        np.zeros(game.position_numbers, "f4"),
    )
    values[numbers] = answers
    return values


def moves_of(game: Game, moves: Callable[[Leaf], Sequence[int]], name: str) -> PolicyTables:
    """Return the tables of a rule that lists the moves to draw from."""

    def row(leaf: Leaf) -> bytes:
        if len(found := moves(leaf)) > TABLE_ENTRIES:
            raise InputError(f"{name} lists over {TABLE_ENTRIES} moves; list each only once")
        return bytes([len(found), *found])

    numbers, rows = _every_answer(game, row, name)
    return packed(
        game, numbers, np.array(rows, f"S{1 + ROOM}").view(np.uint8).reshape(len(rows), -1)
    )


def prior_of(game: Game, logits: Callable[[Leaf], np.ndarray], name: str) -> PolicyTables:
    """Return the tables of a prior, in which each move is listed as often as its share."""

    def moves(leaf: Leaf) -> list[int]:
        totals = softmax(logits(leaf)[leaf.shown_moves]).cumsum()
        return leaf.shown_moves[totals.searchsorted(_MIDPOINTS)].tolist()

    return moves_of(game, moves, name)
