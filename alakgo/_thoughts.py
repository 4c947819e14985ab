"""A player's decision as plain data, in the game's own notation."""

from typing import Any

from mcts.contract.game import State
from mcts.players.player import Player
from mcts.search.decision import Decision

_EXPLAINED_PRIORS = 8


def explained(player: Player, state: State, decision: Decision) -> Decision:
    """Return a player's last decision, with all that it can say of the moves that it weighed."""
    count = len(decision.candidates) if decision.is_searched else _EXPLAINED_PRIORS
    return player.explain(state, decision, count)


def describe(state: State, decision: Decision) -> dict[str, Any]:
    text = state.game.move_text
    candidates = [
        {
            "move": text(candidate.move),
            "visits": candidate.visits,
            "value": candidate.value,
            "win_rate": candidate.win_rate,
            "lead": candidate.lead,
            "prior": candidate.prior,
        }
        for candidate in decision.candidates
    ]
    return {
        "to_move": state.game.player_names[state.to_move],
        "move": text(decision.move),
        "value": decision.value,
        "win_rate": decision.win_rate,
        "lead": decision.lead,
        "candidates": candidates,
        "line": [text(move) for best in decision.candidates[:1] for move in best.line],
    }
