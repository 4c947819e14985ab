"""`scale_c`: less exploration where a game has more moves. It has not been seen to gain."""

import math

from mcts.contract.game import Game

_USUAL_MOVES = 6  # the typical number of moves at which the exploration stays as it is


def scaled(exploration: float, game: Game) -> float:
    """UCB1 spends about c squared visits on each bad move; this keeps their total the same."""
    return exploration * math.sqrt(_USUAL_MOVES / game.typical_legal_moves)
