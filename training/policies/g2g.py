"""Greedy-to-greedy: the most kills that the classifier is sure of.

G2G that *defends* also asks the classifier, after each move, what the opponent would kill next. It
keeps the moves whose kills exceed that threat by the most.
"""

import numpy as np

from mcts.compiled.jit import Array, Record, inline, kernel, signed
from mcts.contract import verbs
from training.data import encoders
from training.data.encoders import KILL_CLASSES
from training.models.runtimes import Network
from training.models.tasks.task import Task, log_softmax

DEFAULT_THRESHOLD = 0.8
ROUNDING = 1e-6  # eight votes of ten trees reach 0.8, even by way of a float32 logarithm
_POSITIONS_AT_ONCE = 256


@inline
def shortlist(chances: Array, moves: Array, count: int, threshold: float) -> int:
    """Bring the moves to choose from to the front of `moves`, the surest first; return how many.

    `chances[i, k]` is the probability that `moves[i]` kills k. The list is the moves that reach
    the threshold at the highest k that any does. If none does at any k, it is the one move with
    the highest probability of any class.
    """
    fallback, fallback_chance = moves[0], -1.0
    for kills in range(chances.shape[1] - 1, -1, -1):
        passed, surest, surest_chance = 0, 0, -1.0
        for index in range(count):
            chance = chances[index, kills]
            if chance >= threshold - ROUNDING:
                if chance > surest_chance:
                    surest, surest_chance = passed, chance
                moves[passed] = moves[index]
                passed += 1
            elif chance > fallback_chance:
                fallback, fallback_chance = moves[index], chance
        if passed:
            moves[0], moves[surest] = moves[surest], moves[0]
            return passed
    moves[0] = fallback
    return 1


@kernel
def make_shortlist(chances: Array, moves: Array, threshold: float) -> int:
    return shortlist(chances, moves, len(moves), threshold)


@inline
def sure_kills(chances: Array, threshold: float) -> int:
    """Return the most kills whose probability, in one move's `chances`, reaches the threshold."""
    most = 0
    for kills in range(1, len(chances)):
        if chances[kills] >= threshold - ROUNDING:
            most = kills
    return most


@inline
def most_sure_kills(chances: Array, count: int, threshold: float) -> int:
    most = 0
    for index in range(count):
        most = max(most, sure_kills(chances[index], threshold))
    return most


@inline
def lets_opponent_reply(state: Record, move: int, after: Record) -> bool:
    """Make the move on a copy, `after`. A limit on plies is not a part of the position."""
    verbs.copy_state(after, state)
    verbs.play(after, move)
    is_decided = verbs.is_over(after) and verbs.result(after) != 0
    return verbs.to_move(after) != verbs.to_move(state) and not is_decided


@inline
def gain(kills: int, threat: int) -> int:
    """Rank a move by its kills less the opponent's reply, and then by its kills."""
    return 8 * (kills - threat) + kills


@inline
def keep_best(gains: Array, moves: Array, count: int) -> int:
    """Bring the moves with the highest gain to the front of `moves`, and return how many."""
    best, kept = gains[0], 0
    for index in range(count):
        if gains[index] > best:
            best, kept = gains[index], 0
        if gains[index] == best:
            moves[kept] = moves[index]
            kept += 1
    return kept


@kernel
def _play_each(states: Array, owners: Array, moves: Array, after: Array, replies: Array) -> None:
    for row in range(len(moves)):
        replies[row] = lets_opponent_reply(states[owners[row]], signed(moves[row]), after[row])


@kernel
def _note_most_kills(chances: Array, owners: Array, threshold: float, most: Array) -> None:
    for row in range(len(owners)):
        most[owners[row]] = max(most[owners[row]], sure_kills(chances[row], threshold))


@kernel
def _defend(chances: Array, threats: Array, moves: Array, threshold: float) -> int:
    """Bring the best exchanges to the front of `moves`; return how many. It spoils `threats`."""
    for row in range(len(moves)):
        threats[row] = gain(sure_kills(chances[row], threshold), threats[row])
    return keep_best(threats, moves, len(moves))


def _classified(task: Task, network: Network, states: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return, for every move of every state: the state's index, the move, and its chances."""
    game = task.game
    owners, moves = np.nonzero(encoders.legal_masks(game, states, verbs.CASUAL))
    owners, moves = np.ascontiguousarray(owners), moves.astype(np.int32)
    chances = np.zeros((len(moves), KILL_CLASSES))
    chances[:, 0] = 1
    asked = moves != game.pass_move  # which is on the list only when nothing else is
    if not asked.any():
        return owners, moves, chances
    if task.encoding:
        logits = network(encoders.planes(game, task.encoding, states))
        logits = logits.reshape(len(states), -1, KILL_CLASSES)[owners[asked], moves[asked]]
    else:
        logits = network(encoders.views(game, states[owners[asked]], moves[asked]))
    chances[asked] = np.exp(log_softmax(logits))
    return owners, moves, chances


def _threats(
    task: Task, network: Network, states: np.ndarray, owners: Array, moves: Array, threshold: float
) -> np.ndarray:
    """Return the most that the opponent is sure to kill after each move."""
    after, has_reply = np.zeros(len(moves), states.dtype), np.zeros(len(moves), bool)
    _play_each(states, owners, moves, after, has_reply)
    threats, replied = np.zeros(len(moves), np.int64), np.flatnonzero(has_reply)
    for first in range(0, len(replied), _POSITIONS_AT_ONCE):
        rows = replied[first : first + _POSITIONS_AT_ONCE]
        repliers, _, chances = _classified(task, network, after[rows])
        _note_most_kills(chances, rows[repliers], threshold, threats)
    return threats


def shortlists(
    task: Task,
    network: Network,
    states: np.ndarray,
    threshold: float = DEFAULT_THRESHOLD,
    defends: bool = False,
) -> list[np.ndarray]:
    """Return each position's shortlist; a plain one has the surest move first. None may be over."""
    found: list[np.ndarray] = []
    step = _POSITIONS_AT_ONCE // (16 if defends else 1)
    for part in (states[first : first + step] for first in range(0, len(states), step)):
        owners, moves, chances = _classified(task, network, part)
        threats = _threats(task, network, part, owners, moves, threshold) if defends else None
        starts = np.searchsorted(owners, np.arange(len(part) + 1))
        for own in map(slice, starts, starts[1:]):
            if threats is None:
                count = make_shortlist(chances[own], moves[own], threshold)
            else:
                count = _defend(chances[own], threats[own], moves[own], threshold)
            found.append(moves[own][:count])
    return found
