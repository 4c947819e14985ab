"""A review as plain data, for `review.js`."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np

from alakgo._pictures import scenes
from alakgo._pictures.scenes import Json
from alakgo._results.positions import Mistake, Review, ReviewedMove, cost, lead_words
from mcts.contract.game import State
from mcts.search.decision import Decision

_LEAST_SHOWN_OWNERSHIP, _LEAST_TOLD_POINTS = 0.25, 0.5


def _verdict(review: Review, move: ReviewedMove) -> str:
    words = [f"Move {move.number}: {move.to_move} played {move.played}."]
    if move.played == move.move:
        words.append("So would the engine.")
    else:
        points = move.points_lost
        is_costly = move.loss > 0 if points is None else points >= _LEAST_TOLD_POINTS
        words.append(f"The engine prefers {move.move}" + f", by {cost(move)}" * is_costly + ".")
    if move.lead_after is not None:
        words.append(f"Now {lead_words(list(review.players), move.lead_after)}.")
    words.append(f"Win rate of {review.first_player}: {move.win_rate_after:.0%}.")
    return " ".join(words)


def _tenths(state: State, ownership: np.ndarray) -> list[int]:
    """Return the ownership to draw, in tenths. A stone that is expected to live gets none."""
    is_shown = (np.abs(ownership) >= _LEAST_SHOWN_OWNERSHIP) & (
        ownership * scenes.stones(state) <= 0
    )
    return np.rint(10 * ownership * is_shown).astype(int).tolist()


def _mistake(mistake: Mistake, line: Sequence[State], before: Json) -> Json:
    frames = [before]
    for earlier, state in itertools.pairwise(line):
        frames.append(scenes.frame_after(earlier, state, frames[-1]))
    return {
        "number": mistake.number,
        "played": f"{mistake.number}: {mistake.to_move} {mistake.played}",
        "cost": f"loses {cost(mistake)}",
        "better": f"better: {mistake.move}",
        "words": f"Better than {mistake.played}: {' '.join(mistake.line)}.",
        "frames": frames[1:],
    }


def review_film(
    review: Review,
    states: Sequence[State],
    decisions: Mapping[int, Decision],
    lines: Sequence[Sequence[State]],
) -> Json:
    """Describe a review. `lines` are the better ones, each from the position before a mistake."""
    frames = scenes.frames(states)
    owned = {ply: each.ownership for ply, each in decisions.items() if each.ownership is not None}
    verdicts = {each.number: _verdict(review, each) for each in review.positions}
    mistakes = zip(review.mistakes, lines, strict=True)
    return {
        **scenes.film(states[0].game, frames),
        "title": "",
        "verdicts": {0: "The start of the game."} | verdicts,
        "owners": {ply: _tenths(states[ply], each) for ply, each in owned.items()},
        "mistakes": [_mistake(each, line, frames[each.number - 1]) for each, line in mistakes],
    }
