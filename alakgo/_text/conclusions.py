"""What the figures of a pipeline or of a self-play run show, in sentences."""

from collections.abc import Iterator, Sequence

from alakgo._text.matches import elo_cells
from alakgo._text.ranking import LIGHT, budget_of, is_heavy, is_timed, ranking
from alakgo._text.stored import KILL_NAMES
from alakgo._text.tables import Summary, counted, interval, joined

UNCLEAR = "too few games to tell"


def _side(bounds: Sequence[float]) -> int:
    """Return +1 if an interval is all above an even score, -1 if all below, and else 0."""
    return (bounds[0] > 0.5) - (bounds[1] < 0.5)


def _strongest(pipeline: Summary) -> Iterator[str]:
    budget, ratings, rivals, unranked = ranking(pipeline)
    if not ratings:
        return
    first, (elo, bounds) = ratings[0]["player"], elo_cells(ratings[0])
    when = f"At {budget} a move" + f", leaving out {joined(unranked)}" * bool(unranked)
    if rivals:
        yield (
            f"{when}, {first} ranks first, but there are {UNCLEAR} whether it is the strongest, "
            f"or {joined(rivals, 'or')}."
        )
    elif first == LIGHT:
        yield f"{when}, the strongest player is {LIGHT}, the search with light playouts."
    else:
        yield (
            f"{when}, the strongest player is {first}: {elo} Elo (95%: {bounds}) against {LIGHT}, "
            "the search with light playouts."
        )


def _heavy(match: Summary) -> str:
    source = "the kill classifier" if match["a"].endswith("g2g") else "the prior"
    subject = f"heavy playouts from {source}"
    verdict = {
        1: f"{subject} paid",
        -1: f"{subject} did not pay",
        0: f"there are {UNCLEAR} whether {subject} paid",
    }[_side(match["interval"])]
    return (
        f"At equal {'time' if is_timed(match) else 'simulations'} ({budget_of(match)}), {verdict}: "
        f"{match['a']} scored {match['score']:.1%} against light ones (95%: "
        f"{interval(match['interval'])}; {counted(match['distinct_games'] or 0, 'distinct game')})."
    )


def _classifier(model: Summary) -> str:
    rows = model.get("confusion_matrix") or []
    totals, right = list(map(sum, rows)), [row[kills] for kills, row in enumerate(rows)]
    if not (moves := sum(totals)):
        return f"No move was held out, so there are {UNCLEAR} how good the kill classifier is."
    worst = min((k for k, total in enumerate(totals) if total), key=lambda k: right[k] / totals[k])
    words = (
        f"The kill classifier is right on {sum(right):,} of {counted(moves, 'held-out move')} "
        f"({sum(right) / moves:.2%}); always saying 0 kills gets {totals[0] / moves:.2%}."
    )
    if right[worst] < totals[worst]:
        words += (
            f" It does worst on moves that kill {KILL_NAMES[worst]}, with {right[worst]:,} right "
            f"of {totals[worst]:,}."
        )
    return words


def of_pipeline(pipeline: Summary) -> list[str]:
    duels = [each for each in pipeline["matches"] if is_heavy(each["a"]) and each["b"] == LIGHT]
    lines = [*_strongest(pipeline), *map(_heavy, sorted(duels, key=is_timed))]
    classifier = pipeline["stages"].get("kills")
    return [*lines, _classifier(classifier)] if classifier else lines


def _measured(row: Summary, column: str, more: str = "") -> tuple[int, str]:
    """Return the side and the words of a logged score. A log keeps no draws, which widens it."""
    from training.arena.intervals import wilson_interval  # late, since `--help` loads this module

    distinct = row.get(f"distinct {column}")  # which not every log has
    score, games = min(max(row[column], 0), 1), max(int(distinct or row["exam_games"]), 1)
    played = counted(games, "distinct game") if distinct else counted(games, "game") + more
    bounds = wilson_interval(score, games)
    return _side(bounds), f"{score:.1%} (95%: {interval(bounds)}; {played})"


def _against(opponent: str, rows: Sequence[Summary]) -> str:
    column = f"vs {opponent}"
    first, *later = (row for row in rows if column in row)
    last = (first, *later)[-1]
    side, score = _measured(last, column)
    verdict = {
        1: f"Without a search, the network beats {opponent}",
        -1: f"Without a search, the network loses to {opponent}",
        0: f"There are {UNCLEAR} whether the network, without a search, beats {opponent}",
    }[side]
    before = f" After {first['minutes']:.1f} minutes it scored {first[column]:.1%}." * bool(later)
    return f"{verdict}: after {last['minutes']:.1f} minutes it scores {score}.{before}"


def of_run(run: Summary) -> list[str]:
    from training.selfplay.run_log import AGAINST_EARLIER  # late, since `--help` loads this module

    rows = [row for row in run["log"] if "exam_games" in row]
    if not rows:
        return [
            "No network of this run was evaluated, so its strength is not known: losses do not "
            "show it. Play it in the arena."
        ]
    last = rows[-1]
    columns = [key for key in last if key.startswith("vs ") and key != AGAINST_EARLIER]
    lines = [_against(column.removeprefix("vs "), rows) for column in columns]
    if AGAINST_EARLIER in last:
        side, score = _measured(last, AGAINST_EARLIER, " or more")
        verdict = {
            1: "It was still improving at the end, so a longer run should help",
            -1: "It got worse at the end",
            0: f"There are {UNCLEAR} whether it was still improving at the end",
        }[side]
        lines.append(f"{verdict}: against an earlier network of the run it scores {score}.")
    if "grade" in last:
        lines.append(
            f"With a short search, it keeps the solver's exact value in {last['grade']:.1%} of "
            "decisive positions."
        )
    return lines
