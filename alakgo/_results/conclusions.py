"""What the figures of a pipeline show, in sentences."""

from collections.abc import Iterator, Sequence

from alakgo._results.matches import PipelineMatch, elo_cells
from alakgo._results.ranking import LIGHT, Figures, graded_name, is_heavy, ranking
from alakgo._results.stored import KILL_NAMES, ModelResult
from alakgo._results.tables import counted, joined
from training.arena.results import UNCLEAR, side_of

_MOSTLY, _CLEARLY_SLOWER = 0.5, 1.2


def _strongest(pipeline: Figures) -> Iterator[str]:
    budget, ratings, rivals, unranked = ranking(pipeline)
    if not ratings or pipeline.is_one_sided:
        return
    first, (elo, bounds) = ratings[0].player, elo_cells(ratings[0])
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


def _equal(match: PipelineMatch) -> str:
    return f"equal {'time' if match.is_timed else 'simulations'} ({match.budget})"


def _why_not(match: PipelineMatch, duels: Sequence[PipelineMatch]) -> str:
    """Return what the matches show of why a heavy playout has not paid in one of them."""
    if (drawn := match.draws / max(match.games, 1)) >= _MOSTLY:
        return (
            f" {drawn:.0%} of the games were drawn: both searches are good enough to hold the "
            "draw, which leaves a model little to add."
        )
    twin = next((each for each in duels if each.a == match.a and not each.is_timed), match)
    heavy, light = (*twin.seconds_per_move, None, None)[:2]
    if match.is_timed and heavy and light and heavy > _CLEARLY_SLOWER * light:
        return (
            f" Each of its simulations takes {heavy / light:.1f} times as long, so it makes fewer."
        )
    if side_of(twin.interval) < 0 or twin.is_level:
        return " Even in equal numbers, its simulations find no better moves than light ones."
    return ""


def _heavy(match: PipelineMatch, duels: Sequence[PipelineMatch], how: str) -> str:
    source = "the kill classifier" if "playout=g2g" in match.a else "the prior"
    subject, side = f"heavy playouts from {source}", side_of(match.interval)
    if side > 0:
        verdict = f"{subject} paid" + ", but by little" * match.is_level
    elif side < 0 or match.is_level:
        verdict = f"{subject} did not pay"
    else:
        verdict = f"there are {UNCLEAR} whether {subject} paid"
    why = _why_not(match, duels) if side <= 0 else ""
    score = f"they scored {match.score_words} against light ones"
    return f"{how}, at {_equal(match)}, {verdict}: {score}.{why}"


def _comparisons(pipeline: Figures) -> Iterator[str]:
    """Yield a verdict on each heavy playout: alone, and with both sides tuned."""
    best = [each for each in pipeline.matches if is_heavy(each.a) and each.b == LIGHT]
    if pipeline.is_one_sided:
        yield (
            "These matches are from before the light search was tuned too, so they cannot say "
            "whether heavy playouts paid; the same pipeline command plays fair ones."
        )
        return
    untuned = pipeline.playout_matches
    alone = [each for each in untuned if is_heavy(each.a)] or best
    for match in sorted(alone, key=lambda each: each.is_timed):
        yield _heavy(match, alone, "With only the playout changed")
    for match in (each for each in untuned if each.a == LIGHT and each.is_timed):
        yield (
            f"Tuning alone, with no model, scored {match.score_words} against the untuned "
            f"search at {_equal(match)}."
        )
    for match in sorted(best, key=lambda each: each.is_timed) if untuned else ():
        yield _heavy(match, best, "With each side at its best")


def _when_time_is_short(pipeline: Figures) -> Iterator[str]:
    """Yield a line for each heavy search that, on less time, clearly outdoes the light one."""
    shorter = [] if pipeline.is_one_sided else pipeline.time_matches
    light = {each.seconds: each for each in shorter if each.a == LIGHT}
    ahead = {
        each.a: (each, light[each.seconds])
        for each in shorter
        if each.seconds in light and each.interval[0] > light[each.seconds].interval[1]
    }
    for name, (heavy, plain) in ahead.items():
        yield (
            f"Where time is short, {name} pays: with {heavy.budget} it scored "
            f"{heavy.score_words}, and the light search only {plain.score:.1%}."
        )


def _graded(pipeline: Figures) -> Iterator[str]:
    """Yield what the solver says of each heavy search, beside the light one."""
    grades = {graded_name(each): each for each in pipeline.grades}
    light = None if pipeline.is_one_sided else grades.get(LIGHT)
    if not light:
        return
    for name, heavy in ((name, grades[name]) for name in filter(is_heavy, grades)):
        (low, high), (lights_low, lights_high) = heavy.interval, light.interval
        side = (low > lights_high) - (high < lights_low)
        verdict = {1: "less often than", -1: "more often than", 0: "about as often as"}[side]
        errors, lights = (f"{1 - each.optimal_rate:.2%}" for each in (heavy, light))
        yield (
            f"By the solver, at equal simulations {name} errs {verdict} {LIGHT}: in {errors} of "
            f"{heavy.positions:,} decisive positions, against {lights}."
        )


def _classifier(rows: Sequence[Sequence[int]]) -> str:
    """Return what the confusion matrix of the kill classifier shows."""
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


def conclusions(pipeline: Figures) -> list[str]:
    lines = [*_strongest(pipeline), *_comparisons(pipeline), *_when_time_is_short(pipeline)]
    lines += _graded(pipeline)
    model = pipeline.stage_results().get("kills")
    scores = model.scores.of_kills if isinstance(model, ModelResult) and model.scores else None
    return [*lines, _classifier(scores.confusion_matrix)] if scores else lines
