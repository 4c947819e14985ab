"""A pipeline's tables, and the lines that explain its players and terms."""

import re

from alakgo._text import conclusions
from alakgo._text.matches import elo_cells, options_table, pairs_table
from alakgo._text.ranking import LIGHT, TEXTBOOK, Ranking, budget_of, graded_name, is_timed, ranking
from alakgo._text.tables import Summary, Table, counted, interval, joined, printable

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


def players(pipeline: Summary) -> dict[str, str]:
    names = {
        match[side]
        for match in (*pipeline["matches"], *pipeline.get("playout_matches", ()))
        for side in "ab"
    }
    return {name: line for name, line in _PLAYERS.items() if name in names}


def ranking_table(ranked: Ranking) -> Table:
    rows = [
        [each["player"], *(["0", "baseline"] if each["player"] == LIGHT else elo_cells(each))]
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


def match_tables(pipeline: Summary) -> list[Table]:
    """Tabulate the matches under titles, each with one kind of budget."""
    groups: dict[str, list[Summary]] = {
        "At equal time": [],
        "At equal simulations": [],
        "Without a search": [],
    }
    for match in (*pipeline["matches"], *pipeline.get("ranking_matches", ())):
        title = list(groups)[0 if is_timed(match) else 1 if match["budget"] else 2]
        groups[title].append({**match, "budget": budget_of(match)})
    untuned = pipeline.get("playout_matches", ())
    groups["Against the untuned search"] = [{**each, "budget": budget_of(each)} for each in untuned]
    groups[f"With less time than {LIGHT}"] = pipeline.get("time_matches", [])
    tables = {title: pairs_table(each) for title, each in groups.items() if each}
    searches = pipeline.get("options", {})
    if options := options_table({"players": [*searches], "options": [*searches.values()]}):
        tables["What the searches really are"] = options
    return [table._replace(caption=title) for title, table in tables.items()]


def by_thinking_time(pipeline: Summary) -> list[Summary]:
    """Return the matches of light and heavy searches against the baseline, with their `seconds`."""
    equal = [
        {**each, "seconds": float(found[1]) / 1000}
        for each in pipeline["matches"]
        if (found := re.fullmatch(r"([1-9]\d{0,5}) ms", each["budget"]))
    ]
    return [*pipeline.get("time_matches", ()), *equal]


def grades_table(pipeline: Summary) -> Table:
    """Tabulate the solver's grades, best first, under the names that the matches have."""
    rows = []
    for each in sorted(pipeline["grades"], key=lambda each: -each["optimal_rate"]):
        sims = re.search(r"\bsims=(\d{1,9})", each["player"])
        budget, rate = counted(int(sims[1]), "sim", "d") if sims else "", each["optimal_rate"]
        rows.append(
            [
                graded_name(each),
                budget,
                f"{rate:.1%}",
                interval(each["interval"]),
                each["positions"],
            ]
        )
    return Table(["player", "budget", "keeps the exact value", "95%", "positions"], rows, 2)


def results(pipeline: Summary) -> list[str]:
    """Return the paragraphs that end the terminal's text. The conclusions come last, in view."""
    parts = [f"{table.caption}:\n{table}" for table in match_tables(pipeline)]
    if pipeline["grades"]:
        parts.append(f"Single moves, against the exact solver:\n{grades_table(pipeline)}")
    if (ranked := ranking(pipeline)).ratings:
        parts.append(f"Ranking at {printable(ranked.budget)} a move:\n{ranking_table(ranked)}")
    return [*parts, "\n".join(map(printable, conclusions.of_pipeline(pipeline)))]
