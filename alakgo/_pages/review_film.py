"""A review as plain data, for `review.js`."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from alakgo._pictures import scenes
from alakgo._text.counts import lead_words
from alakgo._text.positions import cost
from alakgo._text.tables import Summary
from mcts.contract.game import State
from mcts.search.decision import Decision

_LEAST_SHOWN_OWNERSHIP, _LEAST_TOLD_POINTS = 0.25, 0.5


def _verdict(summary: Summary, move: Summary) -> str:
    words = [f"Move {move['number']}: {move['to_move']} played {move['played']}."]
    if move["played"] == move["move"]:
        words.append("So would the engine.")
    else:
        is_costly = (
            move["loss"] > 0
            if move["points_lost"] is None
            else move["points_lost"] >= _LEAST_TOLD_POINTS
        )
        words.append(f"The engine prefers {move['move']}" + f", by {cost(move)}" * is_costly + ".")
    if move["lead_after"] is not None:
        words.append(f"Now {lead_words(list(summary['players']), move['lead_after'])}.")
    words.append(f"Win rate of {summary['first_player']}: {move['win_rate_after']:.0%}.")
    return " ".join(words)


def _tenths(state: State, ownership: np.ndarray) -> list[int]:
    """A stone that its own side is expected to keep gets no mark."""
    is_shown = (np.abs(ownership) >= _LEAST_SHOWN_OWNERSHIP) & (
        ownership * scenes.stones(state) <= 0
    )
    return np.rint(10 * ownership * is_shown).astype(int).tolist()


def _mistake(mistake: Summary, line: Sequence[State], before: dict[str, Any]) -> dict[str, Any]:
    frames = [before]
    for earlier, state in itertools.pairwise(line):
        frames.append(scenes.frame_after(earlier, state, frames[-1]))
    return {
        "number": mistake["number"],
        "played": "{number}: {to_move} {played}".format(**mistake),
        "cost": f"loses {cost(mistake)}",
        "better": f"better: {mistake['move']}",
        "words": f"Better than {mistake['played']}: {' '.join(mistake['line'])}.",
        "frames": frames[1:],
    }


def review_film(
    summary: Summary,
    states: Sequence[State],
    decisions: Mapping[int, Decision],
    lines: Sequence[Sequence[State]],
) -> dict[str, Any]:
    """`lines` are the better ones, for each mistake from the position before it."""
    frames = scenes.frames(states)
    owned = {ply: each.ownership for ply, each in decisions.items() if each.ownership is not None}
    verdicts = {each["number"]: _verdict(summary, each) for each in summary["positions"]}
    mistakes = zip(summary["mistakes"], lines, strict=True)
    return {
        **scenes.film(states[0].game, frames),
        "title": "",
        "verdicts": {0: "The start of the game."} | verdicts,
        "owners": {ply: _tenths(states[ply], each) for ply, each in owned.items()},
        "mistakes": [_mistake(each, line, frames[each["number"] - 1]) for each, line in mistakes],
    }
