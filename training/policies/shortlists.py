"""G2G's shortlists in many positions at once, with few calls of the classifier."""

import numpy as np

from mcts.compiled.jit import Array, kernel, signed
from mcts.contract import verbs
from training.data import encoders
from training.data.encoders import KILL_CLASSES
from training.models.runtimes import Network
from training.models.tasks.task import Task, log_softmax
from training.policies import g2g
from training.policies.g2g import DEFAULT_THRESHOLD, make_shortlist

_POSITIONS_AT_ONCE = 256


@kernel
def _play_each(states: Array, owners: Array, moves: Array, after: Array, replies: Array) -> None:
    for row in range(len(moves)):
        replies[row] = g2g.lets_opponent_reply(states[owners[row]], signed(moves[row]), after[row])


@kernel
def _note_most_kills(chances: Array, owners: Array, threshold: float, most: Array) -> None:
    for row in range(len(owners)):
        most[owners[row]] = max(most[owners[row]], g2g.sure_kills(chances[row], threshold))


@kernel
def _defend(chances: Array, threats: Array, moves: Array, threshold: float) -> int:
    """Bring the best exchanges to the front of `moves`; return how many. It spoils `threats`."""
    for row in range(len(moves)):
        threats[row] = g2g.gain(g2g.sure_kills(chances[row], threshold), threats[row])
    return g2g.keep_best(threats, moves, len(moves))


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
