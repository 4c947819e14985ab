"""A pipeline's report: its tables, and the lines that explain its players and terms."""

import re
from pathlib import Path

from msgspec import field, structs

from alakgo._results.conclusions import conclusions
from alakgo._results.matches import PipelineMatch, elo_cells, options_table, pairs_table
from alakgo._results.ranking import LIGHT, TEXTBOOK, Figures, Ranking, graded_name, ranking
from alakgo._results.tables import Table, counted, joined, printable
from training.arena.results import Rating, interval_text

_PLAYERS = {
    "random": "plays any legal move.",
    "greedy": "takes the most kills by the rules, with no search.",
    "g2g": "greedy-to-greedy: takes the most kills that the kill classifier sees, with no search.",
    "policy": "plays the prior's favourite move, with no search.",
    LIGHT: "Monte Carlo tree search with light playouts: the baseline.",
    TEXTBOOK: "the textbook search, with none of the settings that were found to suit the game.",
    "mcts:playout=g2g": "the search with heavy playouts, whose moves the kill classifier picks.",
    "mcts:playout=prior": "the search with heavy playouts, whose moves are drawn from the prior.",
    "az": "a search as AlphaZero's, which asks the prior for moves and values and has no playouts.",
}
TERMS = {
    "playout": "a quick game from a leaf of the search, whose result judges that leaf.",
    "light, heavy": "light playouts move at random. Heavy ones ask a model, so each is better "
    "informed and takes longer.",
    "tuned": "in Alak and Go every search has the best settings known for its playout, unless it "
    "says tuned=off. A tuned heavy search also asks its model which moves to try first.",
    "budget": "what each search gets for a move: simulations (sims) or milliseconds (ms). A "
    "simulation is one descent of the tree, and its playout. Equal time is the fair test.",
    "kill classifier": "a network that says how many pieces a move kills, from random games.",
    "prior": "a network that says which move a search would play and who wins, from its games.",
    "held out": "of games that training never saw.",
    "score": "the share of the points, a draw being half. W-D-L is wins, draws and losses.",
    "95%": "the interval that holds the true figure 19 times in 20. If it covers a score of 50%, "
    "the match has no clear winner.",
    "distinct": "games that repeat no other, move for move. Only they narrow an interval.",
    "Elo": "strength on one scale: a lead of 100 scores 64%, and one of 400 scores 91%.",
}
GRADES_NOTE = (
    "This judges single moves and not games, so its order may differ from the ranking's. A "
    "position is decisive if some move throws its exact value away."
)


def match_folder(pipeline: Path, number: int) -> Path:
    return pipeline / "matches" / f"{number:02d}"


def ranking_table(ranked: Ranking) -> Table:
    rows = [
        [each.player, *(["0", "baseline"] if each.player == LIGHT else elo_cells(each))]
        for each in ranked.ratings
    ]
    return Table(["player", "Elo", "95%"], rows)


def ranking_note(ranked: Ranking) -> str:
    note = (
        f"One fit to every match in which each search had {ranked.budget} a move, and to those "
        f"without a search. Elo and its interval are counted from {LIGHT}."
    )
    if ranked.unranked:
        note += (
            f" No match at that budget ranks {joined(ranked.unranked)}; the same pipeline command "
            "plays the missing ones."
        )
    return note


class PipelineResult(Figures, kw_only=True, tag_field="kind", tag="pipeline"):
    """A pipeline's report. Text and pages work out `ranking` and `conclusions` afresh."""

    ranking: list[Rating] = field(default_factory=list)
    conclusions: list[str] = field(default_factory=list)
    commands: list[str]
    seconds: float | None = None

    def players(self) -> dict[str, str]:
        names = {name for each in self.matches + self.playout_matches for name in (each.a, each.b)}
        return {name: line for name, line in _PLAYERS.items() if name in names}

    def match_tables(self) -> list[Table]:
        """Tabulate the matches under titles, each with one kind of budget."""
        main = self.matches + self.ranking_matches
        groups = {
            "At equal time": [each for each in main if each.is_timed],
            "At equal simulations": [each for each in main if each.budget and not each.is_timed],
            "Without a search": [each for each in main if not each.budget],
            "Against the untuned search": self.playout_matches,
            f"With less time than {LIGHT}": self.time_matches,
        }
        tables = {title: pairs_table(each) for title, each in groups.items() if each}
        if options := options_table([*self.options], [*self.options.values()]):
            tables["What the searches really are"] = options
        return [table._replace(caption=title) for title, table in tables.items()]

    def by_thinking_time(self) -> list[PipelineMatch]:
        """Return the matches of light and heavy searches against the baseline, with `seconds`."""
        equal = [
            structs.replace(each, seconds=float(found[1]) / 1000)
            for each in self.matches
            if (found := re.fullmatch(r"([1-9]\d{0,5}) ms", each.budget))
        ]
        return [each for each in self.time_matches if each.seconds] + equal

    def grades_table(self) -> Table:
        """Tabulate the solver's grades, best first, under the names that the matches have."""
        rows = []
        for each in sorted(self.grades, key=lambda each: -each.optimal_rate):
            sims = re.search(r"\bsims=(\d{1,9})", each.player)
            row = [graded_name(each), counted(int(sims[1]), "sim", "d") if sims else ""]
            rows.append(
                [*row, f"{each.optimal_rate:.1%}", interval_text(each.interval), each.positions]
            )
        return Table(["player", "budget", "keeps the exact value", "95%", "positions"], rows, 2)

    def __str__(self) -> str:
        parts = list(map(str, self.stage_results().values()))
        parts += [f"{table.caption}:\n{table}" for table in self.match_tables()]
        if self.grades:
            parts.append(f"Single moves, against the exact solver:\n{self.grades_table()}")
        if (ranked := ranking(self)).ratings:
            parts.append(f"Ranking at {printable(ranked.budget)} a move:\n{ranking_table(ranked)}")
        parts.append("\n".join(map(printable, conclusions(self))))  # last, and so in view
        return "\n\n".join([*parts, f"Everything is in {self.path}; open its report.html."])
