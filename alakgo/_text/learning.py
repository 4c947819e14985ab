"""Self-play runs and their networks, as text."""

import math

from alakgo._text.matches import tally
from alakgo._text.stored import game_with_rules, int8_line
from alakgo._text.tables import Summary, interval, number, table

_MOST_ROWS = 12


def _amounts(summary: Summary) -> str:
    return (
        f"{summary['core_hours']:.2f} core-hours, {summary['games']:,} games, "
        f"{summary['positions']:,} searched positions, {summary['samples']:,} samples"
    )


def run(summary: Summary) -> str:
    log = [row for row in summary["log"] if "exam_games" in row] or summary["log"]
    shown = log[:: -math.ceil(len(log) / _MOST_ROWS)][
        ::-1
    ]  # evenly thinned, and ending in the last
    forms = {"minutes": ".1f", "games": ",", "policy_loss": ".3f", "value_loss": ".3f"}
    forms |= {name: ".1%" for name in log[-1] if name.startswith(("vs ", "grade"))}
    rows = ([number(row.get(name), form) for name, form in forms.items()] for row in shown)
    lines = [
        f"Run {summary['path']}: {summary['minutes']:.1f} minutes of {game_with_rules(summary)}",
        f"  {_amounts(summary)}",
        "",
        table([name.replace("_loss", " loss") for name in forms], rows, 0),
        "",
    ]
    if games := log[-1].get("exam_games"):
        lines.append(f"Scores are the bare policy's, over {games} games or more: a rough guide.")
    return "\n".join([*lines, f"Its player is az:model={summary['path']}"])


def model(summary: Summary) -> str:
    behind = summary["selfplay"]
    lines = [
        f"Model {summary['path']}: prior for {game_with_rules(summary)}, from self-play",
        f"  network   {summary['architecture']} {summary['layers']}"
        + ", for any board size" * summary["any_size"],
        f"  trained   {_amounts(behind)}, on {behind['processor']}",
        *(f"  command   {command}" for command in behind["commands"]),
        *(f"  int8      {line}" for line in int8_line(summary)),
    ]
    return "\n".join(lines)


def results(summary: Summary) -> str:
    """The matches that a shipped model's card records."""
    rows = (
        [pair["a"], pair["b"], tally(pair), f"{pair['score']:.1%}", interval(pair["interval"])]
        for pair in summary["results"]
    )
    return table(["player", "opponent", "W-D-L", "score", "95%"], rows, 2)
