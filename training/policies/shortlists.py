"""G2G's shortlists in many positions at once, with one call of the classifier."""

import numpy as np

from mcts.contract import verbs
from training.data import encoders
from training.data.encoders import KILL_CLASSES
from training.models.runtimes import Network
from training.models.tasks.task import Task, log_softmax
from training.policies.g2g import DEFAULT_THRESHOLD, make_shortlist

_POSITIONS_AT_ONCE = 256


def _shortlists(task: Task, network: Network, states: np.ndarray) -> list[np.ndarray]:
    game = task.game
    owners, moves = np.nonzero(encoders.legal_masks(game, states, verbs.CASUAL))
    moves, chances = moves.astype(np.int32), np.ones((len(moves), KILL_CLASSES))
    asked = moves != game.pass_move  # which is on the list only when nothing else is
    if task.encoding:
        logits = network(encoders.planes(game, task.encoding, states))
        logits = logits.reshape(len(states), -1, KILL_CLASSES)[owners[asked], moves[asked]]
    else:
        logits = network(encoders.views(game, states[owners[asked]], moves[asked]))
    if asked.any():
        chances[asked] = np.exp(log_softmax(logits))
    starts = np.searchsorted(owners, np.arange(1, len(states)))
    return [
        listed[: make_shortlist(own, listed, DEFAULT_THRESHOLD)]
        for own, listed in zip(np.split(chances, starts), np.split(moves, starts), strict=True)
    ]


def shortlists(task: Task, network: Network, states: np.ndarray) -> list[np.ndarray]:
    """Return each position's shortlist, the surest move first. No game may be over."""
    parts = (
        states[at : at + _POSITIONS_AT_ONCE] for at in range(0, len(states), _POSITIONS_AT_ONCE)
    )
    return [moves for part in parts for moves in _shortlists(task, network, part)]
