"""What the figures of a pipeline or of a self-play run show, in sentences."""

from collections.abc import Iterator, Sequence

from alakgo._text.matches import elo_cells
from alakgo._text.ranking import (
    LIGHT,
    budget_of,
    graded_name,
    is_heavy,
    is_one_sided,
    is_timed,
    ranking,
)
from alakgo._text.stored import KILL_NAMES
from alakgo._text.tables import Summary, counted, interval, joined
from training.arena.verdicts import UNCLEAR, is_level, score_words, side_of

_MOSTLY, _CLEARLY_SLOWER = 0.5, 1.2


def _strongest(pipeline: Summary) -> Iterator[str]:
    budget, ratings, rivals, unranked = ranking(pipeline)
    if not ratings or is_one_sided(pipeline):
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


def _equal(match: Summary) -> str:
    return f"equal {'time' if is_timed(match) else 'simulations'} ({budget_of(match)})"


def _why_not(match: Summary, duels: Sequence[Summary]) -> str:
    """Return what the matches show of why a heavy playout has not paid in one of them."""
    if (drawn := match["draws"] / max(match["games"], 1)) >= _MOSTLY:
        return (
            f" {drawn:.0%} of the games were drawn: both searches are good enough to hold the "
            "draw, which leaves a model little to add."
        )
    twin = next((each for each in duels if each["a"] == match["a"] and not is_timed(each)), match)
    heavy, light = twin.get("seconds_per_move") or (None, None)
    if is_timed(match) and heavy and light and heavy > _CLEARLY_SLOWER * light:
        return (
            f" Each of its simulations takes {heavy / light:.1f} times as long, so it makes fewer."
        )
    if side_of(twin["interval"]) < 0 or is_level(twin):
        return " Even in equal numbers, its simulations find no better moves than light ones."
    return ""


def _heavy(match: Summary, duels: Sequence[Summary], how: str) -> str:
    source = "the kill classifier" if "playout=g2g" in match["a"] else "the prior"
    subject, side = f"heavy playouts from {source}", side_of(match["interval"])
    if side > 0:
        verdict = f"{subject} paid" + ", but by little" * is_level(match)
    elif side < 0 or is_level(match):
        verdict = f"{subject} did not pay"
    else:
        verdict = f"there are {UNCLEAR} whether {subject} paid"
    why = _why_not(match, duels) if side <= 0 else ""
    score = f"they scored {score_words(match)} against light ones"
    return f"{how}, at {_equal(match)}, {verdict}: {score}.{why}"


def _comparisons(pipeline: Summary) -> Iterator[str]:
    """Yield a verdict on each heavy playout: alone, and with both sides tuned."""
    best = [each for each in pipeline["matches"] if is_heavy(each["a"]) and each["b"] == LIGHT]
    if is_one_sided(pipeline):
        yield (
            "These matches are from before the light search was tuned too, so they cannot say "
            "whether heavy playouts paid; the same pipeline command plays fair ones."
        )
        return
    untuned = pipeline.get("playout_matches", ())
    alone = [each for each in untuned if is_heavy(each["a"])] or best
    for match in sorted(alone, key=is_timed):
        yield _heavy(match, alone, "With only the playout changed")
    for match in (each for each in untuned if each["a"] == LIGHT and is_timed(each)):
        yield (
            f"Tuning alone, with no model, scored {score_words(match)} against the untuned "
            f"search at {_equal(match)}."
        )
    for match in sorted(best, key=is_timed) if untuned else ():
        yield _heavy(match, best, "With each side at its best")


def _when_time_is_short(pipeline: Summary) -> Iterator[str]:
    """Yield a line for each heavy search that, on less time, clearly outdoes the light one."""
    shorter = () if is_one_sided(pipeline) else pipeline.get("time_matches", ())
    light = {each["seconds"]: each for each in shorter if each["a"] == LIGHT}
    ahead = {
        each["a"]: (each, light[each["seconds"]])
        for each in shorter
        if each["seconds"] in light and each["interval"][0] > light[each["seconds"]]["interval"][1]
    }
    for name, (heavy, plain) in ahead.items():
        yield (
            f"Where time is short, {name} pays: with {budget_of(heavy)} it scored "
            f"{score_words(heavy)}, and the light search only {plain['score']:.1%}."
        )


def _graded(pipeline: Summary) -> Iterator[str]:
    """Yield what the solver says of each heavy search, beside the light one."""
    grades = {graded_name(each): each for each in pipeline["grades"]}
    light = None if is_one_sided(pipeline) else grades.get(LIGHT)
    if not light:
        return
    for name, heavy in ((name, grades[name]) for name in filter(is_heavy, grades)):
        (low, high), (lights_low, lights_high) = heavy["interval"], light["interval"]
        side = (low > lights_high) - (high < lights_low)
        verdict = {1: "less often than", -1: "more often than", 0: "about as often as"}[side]
        errors, lights = (f"{1 - each['optimal_rate']:.2%}" for each in (heavy, light))
        yield (
            f"By the solver, at equal simulations {name} errs {verdict} {LIGHT}: in {errors} of "
            f"{heavy['positions']:,} decisive positions, against {lights}."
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
    lines = [*_strongest(pipeline), *_comparisons(pipeline), *_when_time_is_short(pipeline)]
    lines += _graded(pipeline)
    classifier = pipeline["stages"].get("kills")
    return [*lines, _classifier(classifier)] if classifier else lines


def _measured(row: Summary, column: str, more: str = "") -> tuple[int, str]:
    """Return the side and the words of a logged score. A log keeps no draws, which widens it."""
    from training.arena.intervals import wilson_interval  # late, since `--help` loads this module

    distinct = row.get(f"distinct {column}")  # which not every log has
    score, games = min(max(row[column], 0), 1), max(int(distinct or row["exam_games"]), 1)
    played = counted(games, "distinct game") if distinct else counted(games, "game") + more
    bounds = wilson_interval(score, games)
    return side_of(bounds), f"{score:.1%} (95%: {interval(bounds)}; {played})"


def _minutes(minutes: float) -> str:
    return f"{minutes:.1f} minutes" if minutes >= 1 else f"{60 * minutes:.2g} seconds"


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
    before = f" After {_minutes(first['minutes'])} it scored {first[column]:.1%}." * bool(later)
    return f"{verdict}: after {_minutes(last['minutes'])} it scores {score}.{before}"


def _progress(rows: Sequence[Summary]) -> str:
    from training.selfplay import run_log  # late, since `--help` loads this module

    if not (matches := run_log.progress_matches(rows)):
        return "It has not yet played a clearly earlier network, to see whether it still improves."
    row, rival_minutes = matches[-1]
    side, score = _measured(row, run_log.AGAINST_EARLIER, " or more")
    when = f"after {_minutes(row['minutes'])}"
    verdict = {
        1: f"It was still improving {when}, so a longer run should help",
        -1: f"It had got worse {when}",
        0: f"There are {UNCLEAR} whether it was still improving {when}",
    }[side]
    return f"{verdict}: against its network of {_minutes(rival_minutes)} it scores {score}."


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
    lines.append(_progress(rows))
    if "grade" in last:
        lines.append(
            f"With a short search, it keeps the solver's exact value in {last['grade']:.1%} of "
            "decisive positions."
        )
    return lines
