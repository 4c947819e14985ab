"""Self-play runs and their networks, as text."""

import math

from alakgo._text.stored import game_with_rules, int8_facts
from alakgo._text.tables import Summary, Table, listed, number

_MOST_ROWS = 12


def amounts(summary: Summary) -> str:
    return (
        f"{summary['core_hours']:.2f} core-hours, {summary['games']:,} games, "
        f"{summary['positions']:,} searched positions, {summary['samples']:,} samples"
    )


def log_table(run: Summary) -> Table:
    """Tabulate a run's log, evenly thinned and ending in its last row."""
    log = [row for row in run["log"] if "exam_games" in row] or run["log"]
    shown = reversed(log[:: -math.ceil(len(log) / _MOST_ROWS)])
    forms = {"minutes": ".1f", "games": ",", "policy_loss": ".3f", "value_loss": ".3f"}
    forms |= {name: ".1%" for row in log for name in row if name.startswith(("vs ", "grade"))}
    rows = [[number(row.get(name), form) for name, form in forms.items()] for row in shown]
    return Table([name.replace("_loss", " loss") for name in forms], rows, 0)


def evaluation_note(run: Summary) -> str:
    games = [row["exam_games"] for row in run["log"] if "exam_games" in row]
    if not games:
        return ""
    return f"Scores are the bare policy's, over {min(games)} games or more: a rough guide."


def run(summary: Summary) -> str:
    title = f"Run {summary['path']}: {summary['minutes']:.1f} minutes of {game_with_rules(summary)}"
    notes = evaluation_note(summary), f"Its player is az:model={summary['path']}"
    return "\n".join(
        [title, f"  {amounts(summary)}", "", str(log_table(summary)), "", *filter(None, notes)]
    )


def model_facts(summary: Summary) -> dict[str, str]:
    behind, sizes = summary["selfplay"], ", for any board size" * summary["any_size"]
    return {
        "network": f"{summary['architecture']} {summary['layers']}{sizes}",
        "trained": f"{amounts(behind)}, on {behind['processor']}",
        "command": " && ".join(behind["commands"]),
        **int8_facts(summary),
    }


def model(summary: Summary) -> str:
    title = f"Model {summary['path']}: prior for {game_with_rules(summary)}, from self-play"
    return listed(title, model_facts(summary))
