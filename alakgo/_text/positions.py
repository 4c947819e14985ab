"""What players and the solver say of positions, as text."""

from alakgo._text.tables import Summary, number, table

_SHOWN_CANDIDATES = 8


def thoughts(position: Summary) -> str:
    """Describe a player's move, and the candidates behind it."""
    value = position["value"]
    rate = "" if value is None else f", win rate {(value + 1) / 2:.1%}"
    head = f"{position['to_move']} plays {position['move']}{rate}"
    rows = [
        [
            candidate["move"],
            number(candidate["visits"], ","),
            number(candidate["win_rate"], ".1%"),
            number(candidate["prior"], ".1%"),
        ]
        for candidate in position["candidates"][:_SHOWN_CANDIDATES]
    ]
    parts = [head, table(["move", "visits", "win rate", "prior"], rows) if rows else ""]
    return "\n".join(
        filter(None, [*parts, position["line"] and f"main line: {' '.join(position['line'])}"])
    )


def analysis(summary: Summary) -> str:
    return "\n\n".join(
        f"{position['board']}\n{thoughts(position)}" for position in summary["positions"]
    )


def review(summary: Summary) -> str:
    rows = (
        [
            each["number"],
            each["to_move"],
            each["played"],
            each["move"],
            f"{each['win_rate_after']:.1%}",
            f"{each['loss']:+.1%}",
        ]
        for each in summary["positions"]
    )
    header = ["move", "by", "played", "engine's", f"{summary['first_player']} wins", "loss"]
    mistakes = (
        "  move {number}: {to_move} played {played} and lost {loss:.1%}; better was {move}".format(
            **each
        )
        for each in summary["mistakes"]
    )
    return "\n".join([table(header, rows, 4), "", "The largest mistakes:", *mistakes])


def solution(summary: Summary) -> str:
    rows = (
        [
            each["position"],
            each["to_move"],
            each["value"],
            number(each["plies"], "d"),
            " ".join(each["optimal"]),
        ]
        for each in summary["positions"]
    )
    text = table(["position", "to move", "value", "plies", "moves that keep the value"], rows, 5)
    if counts := summary["counts"]:
        shares = "wins {win:,}, draws {draw:,} and loses {loss:,}".format(**counts)
        text += f"\n\nOf all {counts['positions']:,} positions the player to move {shares}."
    return text
