"""A player's decision as plain data, in the game's own notation."""

from typing import Any

from mcts.contract.game import State
from mcts.search.decision import Decision, win_rate


def describe(state: State, decision: Decision) -> dict[str, Any]:
    text = state.game.move_text
    candidates = [
        {
            "move": text(candidate.move),
            "visits": candidate.visits,
            "value": candidate.value,
            "win_rate": None if candidate.value is None else win_rate(candidate.value),
            "prior": candidate.prior,
        }
        for candidate in decision.candidates
    ]
    return {
        "to_move": state.game.player_names[state.to_move],
        "move": text(decision.move),
        "value": decision.value,
        "candidates": candidates,
        "line": [text(move) for best in decision.candidates[:1] for move in best.line],
    }
