"""What players and the solver say of positions, as text."""

from alakgo._text.tables import Summary, number, printable, table

_SHOWN_CANDIDATES = 8


def thoughts(position: Summary) -> str:
    """Describe a player's move, and the candidates behind it."""
    rate = "" if position["win_rate"] is None else f", win rate {position['win_rate']:.1%}"
    has_leads = position["lead"] is not None
    rate += f", lead {position['lead']:+.1f}" if has_leads else ""
    head = f"{position['to_move']} plays {position['move']}{rate}"
    rows = [
        [
            candidate["move"],
            number(candidate["visits"], ","),
            number(candidate["win_rate"], ".1%"),
            *[number(candidate["lead"], "+.1f")] * has_leads,
            number(candidate["prior"], ".1%"),
        ]
        for candidate in position["candidates"][:_SHOWN_CANDIDATES]
    ]
    header = ["move", "visits", "win rate", *["lead"] * has_leads, "prior"]
    parts = [head, table(header, rows) if rows else ""]
    return "\n".join(
        filter(None, [*parts, position["line"] and f"main line: {' '.join(position['line'])}"])
    )


def analysis(summary: Summary) -> str:
    return "\n\n".join(
        f"{position['board']}\n{thoughts(position)}" for position in summary["positions"]
    )


def cost(move: Summary) -> str:
    """Say what a move of a review loses: in points if they are known, or else in win rate."""
    return (
        f"{move['loss']:.1%}"
        if move["points_lost"] is None
        else f"{move['points_lost']:.1f} points"
    )


def opponents(summary: Summary) -> str:
    named = (f"{name} ({side})" if name else side for side, name in summary["players"].items())
    return printable(" against ".join(named))


def _mistakes(summary: Summary) -> list[str]:
    form = "  move {number}: {to_move} played {played} and lost {0}; better was {move}"
    return [form.format(cost(each), **each) for each in summary["mistakes"]] or ["  none"]


def review(summary: Summary) -> str:
    first, rows = summary["first_player"], []
    has_leads = any(each["lead_after"] is not None for each in summary["positions"])
    for each in summary["positions"]:
        row = [each[key] for key in ("number", "to_move", "played", "move")]
        row.append(f"{each['win_rate_after']:.1%}")
        if has_leads:
            row += [f"{each['lead_after']:+.1f}", f"{each['points_lost']:.1f}"]
        else:
            row.append(f"{each['loss']:+.1%}")
        rows += [row] * (summary["colour"] in (None, each["to_move"]))
    header = ["move", "by", "played", "engine's", f"{first} wins"]
    header += [f"{first} leads", "points lost"] if has_leads else ["loss"]
    parts = [table(header, rows, 4), "", "The largest mistakes:", *_mistakes(summary)]
    return "\n".join([opponents(summary), ""] * any(summary["players"].values()) + parts)


def reviews(summary: Summary) -> str:
    return "\n\n".join(
        "\n".join([f"{printable(each['file'])}: {opponents(each)}", *_mistakes(each)])
        for each in summary["reviews"]
    )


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
