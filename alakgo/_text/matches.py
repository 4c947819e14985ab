"""Matches and grades, as text."""

import math
from collections.abc import Sequence

from alakgo._text.tables import Summary, Table, interval, number, printable

_MOST_COLUMNS = 12


def tally(counts: Summary) -> str:
    return f"{counts['wins']}-{counts['draws']}-{counts['losses']}"


def _times(pair: Summary) -> str:
    times = (number(seconds and seconds * 1000, ".2f") for seconds in pair["seconds_per_move"])
    return " and ".join(times)


def _notes(pair: Summary) -> list[str]:
    names = {
        "opening_plies": "random opening plies",
        "forfeits": "forfeited",
        "disputed": "disputed",
    }
    notes = [f"{pair[key]} {name}" for key, name in names.items() if pair[key]]
    if pair["stronger"]:
        notes.append(f"the sequential test finds {pair[pair['stronger']]} stronger")
    return notes


def _pair(pair: Summary) -> str:
    notes = [f"{pair['distinct_games']:,} distinct games of {pair['games']:,}", *_notes(pair)]
    return (
        f"{printable(pair['a'])}  against  {printable(pair['b'])}\n"
        f"  score {pair['score']:.1%} (95%: {interval(pair['interval'])}); won-drawn-lost "
        f"{tally(pair)}, moving first {tally(pair['as_first'])}, "
        f"second {tally(pair['as_second'])}\n"
        f"  {'; '.join(notes)}; ms a move {_times(pair)}"
    )


def pairs_table(pairs: Sequence[Summary]) -> Table:
    """Tabulate matches, with their budgets if they are a pipeline's."""
    keys = ["a", "b", *["budget"] * any(pair.get("budget") for pair in pairs)]
    rows = [
        [
            *(pair.get(key, "") for key in keys),
            tally(pair),
            f"{pair['score']:.1%}",
            interval(pair["interval"]),
            number(pair["distinct_games"], "d"),
        ]
        for pair in pairs
    ]
    header = ["player", "opponent", *keys[2:], "W-D-L", "score", "95%", "distinct"]
    return Table(header, rows, len(keys))


def elo_cells(rating: Summary) -> list[str]:
    low, high = (f"{round(end):+}" for end in rating["interval"])
    return [f"{round(rating['elo']):+}", f"{low} to {high}"]


def cross_table(summary: Summary) -> Table:
    """A gauntlet has columns only for its baselines, and a large field has none."""
    scores, count = summary["cross_table"], len(summary["players"])
    is_round_robin = len(summary["pairs"]) == math.comb(count, 2)
    shown = [
        b for b in range(count) if is_round_robin or any(row[b] is not None for row in scores[:b])
    ]
    shown *= len(shown) <= _MOST_COLUMNS
    rows = [
        [
            f"{a + 1} {rating['player']}",
            *(number(scores[a][b], ".1%") for b in shown),
            *elo_cells(rating),
        ]
        for a, rating in enumerate(summary["ratings"])
    ]
    header = ["score against" if shown else "player", *(str(b + 1) for b in shown), "Elo", "95%"]
    return Table(header, rows)


def options_table(summary: Summary) -> Table | None:
    """Tabulate the options in which a tournament's players really differ, tuning included."""
    from training.arena.tournament import differences  # late, since `--help` loads this module

    own = zip(summary["players"], differences(summary.get("options") or [{}]), strict=False)
    rows = [[name, options.replace(",", ", ")] for name, options in own if options]
    return Table(["player", "options that set it apart"], rows, 2) if rows else None


def options_note(summary: Summary) -> str:
    """Return what a reader must know of a tournament that does not state its players' options."""
    has_search = any(name.partition(":")[0] == "mcts" for name in summary["players"])
    is_old = has_search and summary["game"] in ("alak", "go") and not summary.get("options")
    return "In these games only the playouts g2g and prior were tuned." * is_old


def tournament(summary: Summary) -> str:
    parts = _results(summary), options_table(summary), options_note(summary)
    return "\n\n".join(str(part) for part in parts if part)


def _results(summary: Summary) -> str:
    pairs = summary["pairs"]
    if len(pairs) == 1:
        ratings = [str(cross_table(summary))] if summary.get("anchor") else []
        return "\n\n".join([_pair(pairs[0]), *ratings])
    header, rows, text_columns, _ = pairs_table(pairs)
    timed = [[*row, _times(pair)] for row, pair in zip(rows, pairs, strict=True)]
    head, *lines = str(Table([*header, "ms a move"], timed, text_columns)).split("\n")
    noted = (
        f"{line}  {printable('; '.join(_notes(pair)))}".rstrip()
        for line, pair in zip(lines, pairs, strict=True)
    )
    return "\n".join([head, *noted, "", str(cross_table(summary))])


def curves_table(summary: Summary) -> Table:
    rows = [
        [
            each["group"],
            each["seeds"],
            f"{each['games']:,.0f}",
            f"{each['core_hours']:.4f}",
            *elo_cells(each),
        ]
        for each in summary["curves"]
    ]
    rows += [[each["player"], "", "", "", *elo_cells(each)] for each in summary["anchors"]]
    return Table(["group", "seeds", "games", "core-hours", "Elo", "95%"], rows)


def comparison_note(summary: Summary) -> str:
    return (
        f"{len(summary['networks'])} networks as {summary['player']}; {summary['games']:,} games, "
        f"{summary['distinct_games']:,} distinct. The interval of several seeds covers their "
        "spread; that of one covers only the luck of its matches."
    )


def comparison(summary: Summary) -> str:
    return f"{curves_table(summary)}\n\n{printable(comparison_note(summary))}"


def grade(summary: Summary) -> str:
    return (
        f"{summary['player']} keeps the exact value in {summary['optimal_rate']:.1%} "
        f"(95%: {interval(summary['interval'])}) of {summary['positions']:,} decisive positions"
        + (f"\n  with {printable(summary['options'])}" if summary.get("options") else "")
    )
