"""One ranking of a pipeline's players, from those of its matches that have like budgets."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from alakgo._text.tables import Summary

LIGHT = "mcts"  # the search with light playouts, which is the baseline and has Elo 0
TEXTBOOK = f"{LIGHT}:tuned=off"
_MOST_WEIGHT = 10**7


class Ranking(NamedTuple):
    budget: str  # of every player that searches
    ratings: list[dict[str, Any]]  # the strongest first
    rivals: list[str]  # those whom the games do not show to be weaker than the first
    unranked: list[str]


def budget_of(match: Summary) -> str:
    """Return a match's budget. One simulation was once stored in the plural."""
    return "1 sim" if match["budget"] == "1 sims" else match["budget"]


def is_timed(match: Summary) -> bool:
    return match["budget"].endswith(" ms")


def is_heavy(player: str) -> bool:
    return player.startswith(f"{LIGHT}:playout=")


def is_one_sided(pipeline: Summary) -> bool:
    """Return whether a stored pipeline gave tuning to its heavy playouts alone, if to any."""
    return pipeline["game"] in ("alak", "go") and "playout_matches" not in pipeline


def graded_name(grade: Summary) -> str:
    """Return a graded player's name as the matches have it."""
    return re.sub(r"[:,](model|sims)=[^,]*", "", grade["player"])


def _linked(matches: Sequence[Summary]) -> list[str]:
    """Return the baseline, and the players that a chain of matches joins to it."""
    players = [LIGHT]
    for player in players:
        met = (each[key] for each in matches if player in (each["a"], each["b"]) for key in "ab")
        players += [name for name in dict.fromkeys(met) if name not in players]
    return players


def _budget(pipeline: Summary) -> str:
    """Return equal time, if all played at that; or else the heavy playouts' simulations."""
    timed = [each for each in pipeline.get("ranking_matches", ()) if is_timed(each)]
    counted = [each for each in pipeline["matches"] if is_heavy(each["a"]) and not is_timed(each)]
    return next(map(budget_of, timed + counted), "")


def ranking(pipeline: Summary) -> Ranking:
    """Fit Elo ratings as the arena does: jointly, with a match weighing as its distinct games."""
    import numpy as np  # late, since `--help` loads this module

    from training.arena.ratings import fit_ratings

    budget, every = _budget(pipeline), [*pipeline["matches"], *pipeline.get("ranking_matches", ())]
    alike = [each for each in every if budget_of(each) in ("", budget) and each["distinct_games"]]
    players = _linked(alike)
    unranked = [name for name in dict.fromkeys(each["a"] for each in every) if name not in players]
    if len(players) < 2:
        return Ranking(budget, [], [], unranked)
    points, alike = np.zeros((len(players),) * 2), [each for each in alike if each["a"] in players]
    for each in alike:
        a, b = players.index(each["a"]), players.index(each["b"])
        weight = min(each["distinct_games"], _MOST_WEIGHT)
        points[a, b] += weight * each["score"]
        points[b, a] += weight * (1 - each["score"])
    elos, widths = (values.tolist() for values in fit_ratings(points, anchor=0))
    first, *others = order = sorted(range(len(players)), key=lambda place: -elos[place])
    ratings = [
        {
            "player": players[n],
            "elo": elos[n],
            "interval": [elos[n] - widths[n], elos[n] + widths[n]],
        }
        for n in order
    ]
    # A clean sweep has a wide interval in the fit, so a match that is won clearly counts too.
    won = {(each["a"], each["b"]) for each in alike if each["interval"][0] > 0.5}
    won |= {(each["b"], each["a"]) for each in alike if each["interval"][1] < 0.5}
    highest = np.add(*fit_ratings(points, anchor=first))
    rivals = [players[n] for n in others if highest[n] >= 0]
    rivals = [name for name in rivals if (players[first], name) not in won]
    return Ranking(budget, ratings, rivals, unranked)
