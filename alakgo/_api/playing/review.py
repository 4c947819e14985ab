"""A whole game, judged move by move."""

from collections.abc import Mapping, Sequence
from typing import Any

from alakgo._text.positions import thoughts
from alakgo._thoughts import describe
from mcts.contract.game import State
from mcts.search.decision import Decision, win_rate
from mcts.support.errors import InputError


def review(
    states: Sequence[State], decisions: Sequence[Decision], mistakes: int, player: str
) -> dict[str, Any]:
    """`states` has the position before each move and the last; a finished one has no decision.

    A move's *loss* is how far its maker's win rate falls from before it to after it.
    """
    rates = []  # the first player's
    for state, decision in zip(states, decisions, strict=False):
        if decision.value is None:
            raise InputError(f"'{player}' gives no win rates; use mcts, az or policy")
        rates.append(win_rate(-decision.value if state.to_move else decision.value))
    if len(rates) < len(states):
        rates.append(win_rate(states[-1].result or 0))
    positions = []
    for index, move in enumerate(states[-1].moves):
        state, fall = states[index], rates[index] - rates[index + 1]
        positions.append(
            {
                "number": index + 1,
                "played": state.game.move_text(move),
                **describe(state, decisions[index]),
                "win_rate_before": rates[index],
                "win_rate_after": rates[index + 1],
                "loss": -fall if state.to_move else fall,
            }
        )
    errors = [each for each in positions if each["loss"] > 0 and each["played"] != each["move"]]
    worst = sorted(errors, key=lambda each: -each["loss"])[:mistakes]
    keys = "number", "to_move", "played", "move", "loss"
    return {
        "first_player": states[0].game.player_names[0],
        "positions": positions,
        "mistakes": [{key: each[key] for key in keys} for each in worst],
    }


def annotations(reviewed: Mapping[str, Any]) -> dict[int, str]:
    """A comment for each ply."""
    worst = {each["number"] for each in reviewed["mistakes"]}
    comments = {}
    for each in reviewed["positions"]:
        rates = f"{each['win_rate_before']:.1%} before, {each['win_rate_after']:.1%} after"
        blame = f"One of the largest mistakes: it loses {each['loss']:.1%}.\n" * (
            each["number"] in worst
        )
        comments[each["number"] - 1] = (
            f"{blame}Win rate of {reviewed['first_player']}: {rates}.\n"
            f"In the engine's view, {thoughts(each)}"
        )
    return comments
