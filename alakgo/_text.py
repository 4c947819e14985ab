"""Summaries as plain text. A summary is what `--json` prints, and its `kind` picks the layout."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

Summary = Mapping[str, Any]
_KILL_NAMES = "0", "1", "2", "3", "4", "5+"
_SHOWN_CANDIDATES = 8


def printable(text: object) -> str:
    """Control characters from users' files must not reach the terminal."""
    return "".join(mark if mark.isprintable() else " " for mark in str(text))


def table(header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> str:
    """The first `text_columns` are aligned left, and the rest right."""
    cells = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if place < text_columns else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in cells
    )


def _number(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def _interval(bounds: Sequence[float]) -> str:
    return f"{bounds[0]:.1%} to {bounds[1]:.1%}"


def _game(summary: Summary) -> str:
    rules = ", ".join(f"{name}={value}" for name, value in summary["rules"].items())
    return f"{summary['game']} ({rules})" if rules else summary["game"]


def _dataset(summary: Summary) -> str:
    rows = max(summary["rows"], 1)
    results = ", ".join(f"{name} {count:,}" for name, count in summary["results"].items() if count)
    kills = (
        f"{name}: {count / rows:.2%}"
        for name, count in zip(_KILL_NAMES, summary["kills"], strict=True)
    )
    sizes = ", ".join(
        f"{size}x{size}: {count:,} rows" for size, count in summary.get("rows_by_size", {}).items()
    )
    players = ", ".join(summary["players"])
    lines = [
        f"Dataset {summary['path']}: {summary['games']:,} games, {summary['rows']:,} rows",
        f"  game     {_game(summary)}",
        f"  players  {players}, seed {summary['seed']}" if players else "",
        f"  left out {summary['skipped']:,} that cannot be used, {summary['filtered']:,} by filters"
        if "skipped" in summary
        else "",
        f"  boards   {sizes}" if sizes else "",
        f"  winners  {results}",
        f"  kills    {'  '.join(kills)}",
    ]
    return "\n".join(filter(None, lines))


def _metrics(summary: Summary, title: str) -> str:
    sets = {title: summary} | (
        {"never in training": summary["unseen"]} if summary["unseen"] else {}
    )
    labels = {"cross_entropy": "cross-entropy", "auc": "AUC", "accuracy": "accuracy"}
    if summary["task"] == "kills":
        labels["baseline_accuracy"] = "  of always 0 kills"
    else:
        labels = {
            "cross_entropy": "policy cross-entropy",
            "baseline_cross_entropy": "  of a uniform policy",
            "accuracy": "favourite move found",
            "baseline_accuracy": "  by a uniform policy",
            "value_error": "value's squared error",
            "baseline_value_error": "  of always 0",
        }
    rows = [["rows", *(f"{scores['rows']:,}" for scores in sets.values())]]
    rows += [
        [label, *(_number(scores[key], ".5f") for scores in sets.values())]
        for key, label in labels.items()
    ]
    parts = [table(["", *sets], rows)]
    for name, scores in sets.items() if summary["task"] == "kills" else ():
        by_class = zip(
            _KILL_NAMES,
            scores["confusion_matrix"],
            scores["recall"],
            scores["precision"],
            strict=True,
        )
        header = ["kills", *(f"said {kills}" for kills in _KILL_NAMES), "recall", "precision"]
        lines = (
            [kills, *counts, _number(recall, ".4f"), _number(precision, ".4f")]
            for kills, counts, recall, precision in by_class
        )
        parts.append(f"Confusion matrix, {name}:\n{table(header, lines)}")
    return "\n\n".join(parts)


def _model(summary: Summary) -> str:
    weights = ", ".join(f"{weight:.2f}" for weight in summary["class_weights"] or ())
    lines = [
        f"Model {summary['path']}: {summary['task']} for {_game(summary)}",
        f"  network        {summary['backend']}, {summary['architecture']} {summary['layers']}",
        f"  trained        {summary['epochs']} epochs on {summary['training_rows']:,} rows",
        *([f"  class weights  {weights}"] if weights else []),
        f"  command        {summary['command']}",
    ]
    return "\n".join([*lines, "", _metrics(summary, "held out")])


def _tally(counts: Summary) -> str:
    return f"{counts['wins']}-{counts['draws']}-{counts['losses']}"


def _pair(pair: Summary) -> str:
    times = (_number(seconds and seconds * 1000, ".2f") for seconds in pair["seconds_per_move"])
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
        f"{pair['a']}  against  {pair['b']}\n"
        f"  score {pair['score']:.1%} (95%: {_interval(pair['interval'])}); won-drawn-lost "
        f"{_tally(pair)}, moving first {_tally(pair['as_first'])}, second {_tally(pair['as_second'])}\n"
        f"  {'; '.join(notes)}; ms a move {' and '.join(times)}"
    )


def _tournament(summary: Summary) -> str:
    parts = [_pair(pair) for pair in summary["pairs"]]
    if len(summary["players"]) > 2:
        places = range(1, len(summary["players"]) + 1)
        rows = (
            [
                f"{place} {rating['player']}",
                *(_number(score, ".1%") for score in scores),
                f"{rating['elo']:+.0f}",
                "{:+.0f} to {:+.0f}".format(*rating["interval"]),
            ]
            for place, rating, scores in zip(
                places, summary["ratings"], summary["cross_table"], strict=True
            )
        )
        parts.append(table(["score against", *map(str, places), "Elo", "95%"], rows))
    return "\n\n".join(parts)


def thoughts(position: Summary) -> str:
    """A player's move, and the candidates behind it."""
    value = position["value"]
    rate = "" if value is None else f", win rate {(value + 1) / 2:.1%}"
    head = f"{position['to_move']} plays {position['move']}{rate}"
    rows = [
        [
            candidate["move"],
            _number(candidate["visits"], ","),
            _number(candidate["win_rate"], ".1%"),
            _number(candidate["prior"], ".1%"),
        ]
        for candidate in position["candidates"][:_SHOWN_CANDIDATES]
    ]
    parts = [head, table(["move", "visits", "win rate", "prior"], rows) if rows else ""]
    return "\n".join(
        filter(None, [*parts, position["line"] and f"main line: {' '.join(position['line'])}"])
    )


def _analysis(summary: Summary) -> str:
    return "\n\n".join(
        f"{position['board']}\n{thoughts(position)}" for position in summary["positions"]
    )


def _review(summary: Summary) -> str:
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


def _info(summary: Summary) -> str:
    rows = [
        [
            game["file"] + (f" #{game['number']}" if game["number"] > 1 else ""),
            *(
                f"{game[f'{side}_player'] or '?'} {game[f'{side}_rank']}"
                for side in ("black", "white")
            ),
            "{}x{}".format(*game["size"]) + "*" * (not game["playable"]),
            "?" if game["komi"] is None else f"{game['komi']:g}",
            *(game["handicap"], game["moves"], game["result"] or "?"),
            f"{len(game['black'])}+{len(game['white'])}",
        ]
        for game in summary["games"]
    ]
    header = ["file", "black", "white", "size", "komi", "handicap", "moves", "result", "stones"]
    parts = [*map(render, summary["items"]), *([table(header, rows, 3)] if rows else [])]
    if not all(game["playable"] for game in summary["games"]):
        parts.append("* Only square boards of 2 to 19 lines can be imported, played or analysed.")
    return "\n\n".join(parts)


def _solution(summary: Summary) -> str:
    rows = (
        [
            each["position"],
            each["to_move"],
            each["value"],
            _number(each["plies"], "d"),
            " ".join(each["optimal"]),
        ]
        for each in summary["positions"]
    )
    text = table(["position", "to move", "value", "plies", "moves that keep the value"], rows, 5)
    if counts := summary["counts"]:
        text += "\n\nOf all {positions:,} positions the player to move wins {win:,}, draws {draw:,} and loses {loss:,}.".format(
            **counts
        )
    return text


def _grade(summary: Summary) -> str:
    return (
        f"{summary['player']} keeps the exact value in {summary['optimal_rate']:.1%} "
        f"(95%: {_interval(summary['interval'])}) of {summary['positions']:,} decisive positions"
    )


def _players(summary: Summary) -> str:
    rows = []
    for player in summary["players"]:
        rows.append([player["name"], player["plays"]])
        for option in player["options"]:
            default = {None: "", True: "on"}.get(option["default"], option["default"])
            rows.append([f"  {option['name']}={default}", f"  {option['help']}"])
    return table(["NAME or NAME:key=value,...", ""], rows, 2)


def _bench(summary: Summary) -> str:
    def notes(result: Summary) -> str:
        forms = {
            "moves_per_second": "{:,.0f} moves/s",
            "mean_moves": "{:.1f} moves each",
            "black_wins": "first player wins {:.1%}",
        }
        return ", ".join(form.format(result[key]) for key, form in forms.items() if key in result)

    rows = (
        [each["name"], f"{each['rate']:,.1f} +- {each['stdev']:,.1f}", each["unit"], notes(each)]
        for each in summary["results"]
    )
    head = f"{summary['processor']}; threads: {summary['jobs']}; repeats: {summary['repeats']}"
    return f"{head}\n{table(['benchmark', 'mean +- deviation', 'unit', ''], rows, 4)}"


def _pipeline(summary: Summary) -> str:
    rows = (
        [
            match["a"],
            match["b"],
            match["budget"],
            _tally(match),
            f"{match['score']:.1%}",
            _interval(match["interval"]),
            match["distinct_games"],
        ]
        for match in summary["matches"]
    )
    header = ["player", "opponent", "budget", "W-D-L", "score", "95%", "distinct"]
    parts = [*map(render, summary["stages"].values()), table(header, rows, 3)]
    parts += ["\n".join(map(_grade, summary["grades"]))] if summary["grades"] else []
    return "\n\n".join([*parts, f"Everything is in {summary['path']}."])


_LAYOUTS: dict[str, Callable[[Summary], str]] = {
    "dataset": _dataset,
    "model": _model,
    "evaluation": lambda summary: _metrics(summary, "scored"),
    "tournament": _tournament,
    "analysis": _analysis,
    "review": _review,
    "solution": _solution,
    "grade": _grade,
    "players": _players,
    "bench": _bench,
    "pipeline": _pipeline,
    "info": _info,
    "export": lambda summary: f"Wrote {summary['path']}.",
    "game": lambda summary: summary["verdict"],
}


def render(summary: Summary) -> str:
    return _LAYOUTS[summary["kind"]](summary)
