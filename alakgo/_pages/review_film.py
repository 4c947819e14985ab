"""A review as plain data, for `review.js`."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from alakgo._pictures import scenes
from alakgo._pictures.scenes import Json
from alakgo._results.positions import Mistake, Review, ReviewedMove, cost, lead_words
from mcts.contract.game import State
from mcts.search.decision import Decision

_LEAST_SHOWN_OWNERSHIP, _LEAST_TOLD_POINTS = 0.25, 0.5


def _fall(review: Review, move: ReviewedMove) -> float:
    """Return how far a move takes its maker down the review's main curve."""
    if move.lead_before is None or move.lead_after is None:
        return move.loss
    return _sign(review, move) * (move.lead_before - move.lead_after)


def _sign(review: Review, move: ReviewedMove) -> int:
    return 1 if move.to_move == review.first_player else -1


def _large_falls(review: Review) -> list[int]:
    """Return the moves that are not listed, though their falls are as large as a mistake."""
    losses = {m.number: m.loss if m.points_lost is None else m.points_lost for m in review.mistakes}
    least = min(losses.values(), default=math.inf)
    own = (each for each in review.positions if review.colour in (None, each.to_move))
    return [m.number for m in own if m.number not in losses and _fall(review, m) >= least]


def _verdict(review: Review, move: ReviewedMove) -> str:
    words, points = [f"Move {move.number}: {move.to_move} played {move.played}."], move.points_lost
    if move.played == move.move:
        words.append("So would the engine.")
    else:
        is_costly = move.loss > 0 if points is None else points >= _LEAST_TOLD_POINTS
        words.append(f"The engine prefers {move.move}" + f", by {cost(move)}" * is_costly + ".")
    if points is not None and (unseen := _fall(review, move) - points) >= _LEAST_TOLD_POINTS:
        words.append(f"The curve falls {unseen:.1f} {'more' if points else 'points'},")
        words.append("which the engine only now sees, and could not have saved.")
    if move.lead_after is not None:
        words.append(f"Now {lead_words(list(review.players), move.lead_after)}.")
    words.append(f"Win rate of {review.first_player}: {move.win_rate_after:.0%}.")
    return " ".join(words)


def _curves(review: Review) -> list[Json]:
    """Describe the win rate and any lead. On the one that ranks the mistakes, `saved` has the
    figure after each better move, so that it is just the listed loss away from the curve."""
    by_number, first = {each.number: each for each in review.positions}, review.first_player
    rates, leads = map(review.course, ("win_rate", "lead"))
    saved = {
        each.number: (leads if review.has_leads else rates)[each.number]
        + _sign(review, by_number[each.number]) * (each.points_lost or each.loss)
        for each in review.mistakes
    }
    ticks: list[Any] = [[0, "0%"], [0.5, "50%"], [1, "100%"]]
    found: list[Json] = [
        {"title": f"Win rate of {first}", "values": rates, "ticks": ticks, "saved": saved}
    ]
    if review.has_leads:
        most = 5 * math.ceil(max(map(abs, [1, *leads.values(), *saved.values()])) / 5)
        ticks = [[-most, f"-{most}"], [0, "0"], [most, f"+{most}"]]
        lead = {"title": f"Lead of {first}, in points", "values": leads, "ticks": ticks}
        found = [lead | {"saved": saved}, found[0] | {"saved": {}}]
    return found if review.positions else []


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
        "played": f"Move {mistake.number}: {mistake.to_move} {mistake.played}",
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
    comments: Mapping[int, str],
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
        "comments": comments,
        "curves": _curves(review),
        "falls": _large_falls(review),
        "owners": {ply: _tenths(states[ply], each) for ply, each in owned.items()},
        "mistakes": [_mistake(each, line, frames[each.number - 1]) for each, line in mistakes],
    }
