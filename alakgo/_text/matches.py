"""Matches and grades, as text."""

from collections.abc import Sequence

from alakgo._text.tables import Summary, Table, interval, number, printable


def tally(counts: Summary) -> str:
    return f"{counts['wins']}-{counts['draws']}-{counts['losses']}"


def _pair(pair: Summary) -> str:
    times = (number(seconds and seconds * 1000, ".2f") for seconds in pair["seconds_per_move"])
    notes = [f"{pair['distinct_games']:,} distinct games of {pair['games']:,}"]
    notes += [
        f"{pair[key]} {name}"
        for key, name in (
            ("opening_plies", "random opening plies"),
            ("forfeits", "forfeited"),
            ("disputed", "disputed"),
        )
        if pair[key]
    ]
    if pair["stronger"]:
        notes.append(f"the sequential test finds {pair[pair['stronger']]} stronger")
    return (
        f"{printable(pair['a'])}  against  {printable(pair['b'])}\n"
        f"  score {pair['score']:.1%} (95%: {interval(pair['interval'])}); won-drawn-lost "
        f"{tally(pair)}, moving first {tally(pair['as_first'])}, "
        f"second {tally(pair['as_second'])}\n"
        f"  {'; '.join(notes)}; ms a move {' and '.join(times)}"
    )


def pairs_table(pairs: Sequence[Summary]) -> Table:
    """Tabulate matches, with their budgets if they are a pipeline's."""
    keys = ["a", "b", *["budget"] * ("budget" in pairs[0])]
    rows = [
        [
            *(pair[key] for key in keys),
            tally(pair),
            f"{pair['score']:.1%}",
            interval(pair["interval"]),
            number(pair["distinct_games"], "d"),
        ]
        for pair in pairs
    ]
    header = ["player", "opponent", *keys[2:], "W-D-L", "score", "95%", "distinct"]
    return Table(header, rows, len(keys))


def cross_table(summary: Summary) -> Table:
    places = range(1, len(summary["players"]) + 1)
    rows = [
        [
            f"{place} {rating['player']}",
            *(number(score, ".1%") for score in scores),
            f"{rating['elo']:+.0f}",
            "{:+.0f} to {:+.0f}".format(*rating["interval"]),
        ]
        for place, rating, scores in zip(
            places, summary["ratings"], summary["cross_table"], strict=True
        )
    ]
    return Table(["score against", *map(str, places), "Elo", "95%"], rows)


def tournament(summary: Summary) -> str:
    parts = [_pair(pair) for pair in summary["pairs"]]
    if len(summary["players"]) > 2:
        parts.append(str(cross_table(summary)))
    return "\n\n".join(parts)


def grade(summary: Summary) -> str:
    return (
        f"{summary['player']} keeps the exact value in {summary['optimal_rate']:.1%} "
        f"(95%: {interval(summary['interval'])}) of {summary['positions']:,} decisive positions"
    )
