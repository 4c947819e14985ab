"""Datasets, models and records, as text."""

from alakgo._text.tables import Summary, number, table

_KILL_NAMES = "0", "1", "2", "3", "4", "5+"


def game_with_rules(summary: Summary) -> str:
    rules = ", ".join(f"{name}={value}" for name, value in summary["rules"].items())
    return f"{summary['game']} ({rules})" if rules else summary["game"]


def dataset(summary: Summary) -> str:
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
        f"  game     {game_with_rules(summary)}",
        f"  players  {players}, seed {summary['seed']}" if players else "",
        f"  left out {summary['skipped']:,} that cannot be used, {summary['filtered']:,} by filters"
        if "skipped" in summary
        else "",
        f"  boards   {sizes}" if sizes else "",
        f"  winners  {results}",
        f"  kills    {'  '.join(kills)}",
    ]
    return "\n".join(filter(None, lines))


def metrics(summary: Summary, title: str) -> str:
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
        [label, *(number(scores[key], ".5f") for scores in sets.values())]
        for key, label in labels.items()
        if key in summary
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
            [kills, *counts, number(recall, ".4f"), number(precision, ".4f")]
            for kills, counts, recall, precision in by_class
        )
        parts.append(f"Confusion matrix, {name}:\n{table(header, lines)}")
    return "\n\n".join(parts)


def int8_line(summary: Summary) -> list[str]:
    if not (found := summary.get("int8")):
        return []
    return [
        f"the same move in {found['same_move']:.1%} of {found['rows']} positions, values "
        f"{found['value_error']:.3f} apart; {'kept' if found['kept'] else 'too far, so not kept'}"
    ]


def model(summary: Summary) -> str:
    shape = summary["layers"] or summary["encoding"]["shape"]
    weights = ", ".join(f"{weight:.2f}" for weight in summary.get("class_weights") or ())
    lines = [
        f"Model {summary['path']}: {summary['task']} for {game_with_rules(summary)}",
        f"  network        {summary['backend']}, {summary['architecture']} {shape}",
        f"  trained        {summary['epochs']} epochs on {summary['training_rows']:,} rows",
        *([f"  class weights  {weights}"] if weights else []),
        *(f"  int8           {line}" for line in int8_line(summary)),
        *([f"  teacher        {summary['teacher']['name']}"] if summary.get("teacher") else []),
        f"  command        {summary['command']}",
    ]
    return "\n".join([*lines, "", metrics(summary, "held out")])


def records(summary: Summary) -> str:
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
    parts = [table(header, rows, 3)]
    if not all(game["playable"] for game in summary["games"]):
        parts.append("* Only square boards of 2 to 19 lines can be imported, played or analysed.")
    return "\n\n".join(parts)
