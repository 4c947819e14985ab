"""A self-play run: its log, and what that shows in sentences."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from alakgo._results.stored import amounts, game_with_rules
from alakgo._results.tables import Table, counted, number, printable
from training.arena.intervals import wilson_interval
from training.arena.results import UNCLEAR, interval_text, side_of
from training.selfplay.run_log import (
    AGAINST_EARLIER,
    EVALUATION_GAMES,
    Row,
    RunSummary,
    progress_matches,
)

_MOST_ROWS = 12


def _measured(row: Mapping[str, Any], column: str, more: str = "") -> tuple[int, str]:
    """Return the side and the words of a logged score. A log keeps no draws, which widens it."""
    distinct = row.get(f"distinct {column}")  # which not every log has
    score, games = min(max(row[column], 0), 1), max(int(distinct or row[EVALUATION_GAMES]), 1)
    played = counted(games, "distinct game") if distinct else counted(games, "game") + more
    bounds = wilson_interval(score, games)
    return side_of(bounds), f"{score:.1%} (95%: {interval_text(bounds)}; {played})"


def _minutes(minutes: float) -> str:
    return f"{minutes:.1f} minutes" if minutes >= 1 else f"{60 * minutes:.2g} seconds"


def _against(opponent: str, rows: Sequence[Row]) -> str:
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


def _progress(rows: Sequence[Row]) -> str:
    if not (matches := progress_matches(rows)):
        return "It has not yet played a clearly earlier network, to see whether it still improves."
    row, rival_minutes = matches[-1]
    side, score = _measured(row, AGAINST_EARLIER, " or more")
    when = f"after {_minutes(row['minutes'])}"
    verdict = {
        1: f"It was still improving {when}, so a longer run should help",
        -1: f"It had got worse {when}",
        0: f"There are {UNCLEAR} whether it was still improving {when}",
    }[side]
    return f"{verdict}: against its network of {_minutes(rival_minutes)} it scores {score}."


def conclusions(log: Sequence[Row]) -> list[str]:
    """Return what the evaluations in a run's log show."""
    if not (rows := [row for row in log if EVALUATION_GAMES in row]):
        return [
            "No network of this run was evaluated, so its strength is not known: losses do not "
            "show it. Play it in the arena."
        ]
    last = rows[-1]
    columns = [key for key in last if key.startswith("vs ") and key != AGAINST_EARLIER]
    lines = [*(_against(column.removeprefix("vs "), rows) for column in columns), _progress(rows)]
    if "grade" in last:
        lines.append(
            f"With a short search, it keeps the solver's exact value in {last['grade']:.1%} of "
            "decisive positions."
        )
    return lines


class RunResult(RunSummary):
    def log_table(self) -> Table:
        """Tabulate the log, evenly thinned and ending in its last row."""
        log = [row for row in self.log if EVALUATION_GAMES in row] or self.log
        shown = reversed(log[:: -math.ceil(len(log) / _MOST_ROWS)])
        forms = {"minutes": ".1f", "games": ",", "policy_loss": ".3f", "value_loss": ".3f"}
        forms |= {name: ".1%" for row in log for name in row if name.startswith(("vs ", "grade"))}
        rows = [[number(row.get(name), form) for name, form in forms.items()] for row in shown]
        return Table([name.replace("_loss", " loss") for name in forms], rows, 0)

    @property
    def note(self) -> str:
        if not (games := [row[EVALUATION_GAMES] for row in self.log if EVALUATION_GAMES in row]):
            return ""
        return f"Scores are the bare policy's, over {min(games)} games or more: a rough guide."

    def __str__(self) -> str:
        game = game_with_rules(self.game, self.rules)
        lines = [f"Run {self.path}: {self.minutes:.1f} minutes of {game}", f"  {amounts(self)}", ""]
        lines += [str(self.log_table()), "", *filter(None, [self.note])]
        lines += [f"Its player is az:model={self.path}", "", *map(printable, conclusions(self.log))]
        return "\n".join(lines)
