"""Datasets, models and records, as text."""

from alakgo._text.tables import Summary, Table, counted, listed, number, table

KILL_NAMES = "0", "1", "2", "3", "4", "5+"


def game_with_rules(summary: Summary) -> str:
    rules = ", ".join(f"{name}={value}" for name, value in summary["rules"].items())
    return f"{summary['game']} ({rules})" if rules else summary["game"]


def dataset_facts(summary: Summary) -> dict[str, str]:
    rows = max(summary["rows"], 1)
    results = ", ".join(f"{name} {count:,}" for name, count in summary["results"].items() if count)
    kills = (
        f"{name}: {count / rows:.2%}"
        for name, count in zip(KILL_NAMES, summary["kills"], strict=True)
    )
    sizes = ", ".join(
        f"{size}x{size}: {count:,} rows" for size, count in summary.get("rows_by_size", {}).items()
    )
    players = ", ".join(summary["players"])
    komis = summary.get("games_by_komi", {}).items()
    facts = {
        # Imported records have a board and a komi each, and no other rule is kept.
        "game": summary["game"] if "skipped" in summary else game_with_rules(summary),
        "players": f"{players}, seed {summary['seed']}" if players else "",
        "left out": f"{summary['skipped']:,} unusable, {summary['filtered']:,} by filters"
        if "skipped" in summary
        else "",
        "boards": sizes,
        "komi": ", ".join(f"{komi}: {counted(count, 'game')}" for komi, count in komis),
        "winners": results,
        "kills": "  ".join(kills),
    }
    return {name: fact for name, fact in facts.items() if fact}


def dataset(summary: Summary) -> str:
    title = f"Dataset {summary['path']}: {counted(summary['games'], 'game')}, "
    title += counted(summary["rows"], "row")
    return listed(title, dataset_facts(summary))


def _row_sets(summary: Summary, title: str) -> dict[str, Summary]:
    sets = {"before": summary.get("before"), title: summary, "never in training": summary["unseen"]}
    return {name: scores for name, scores in sets.items() if scores}


def metrics_table(summary: Summary, title: str) -> Table:
    from training.models.tasks import TASKS  # late, since `--help` loads this module

    sets, labels = _row_sets(summary, title), TASKS[summary["task"]].metric_labels
    rows = [["rows", *(f"{scores['rows']:,}" for scores in sets.values())]]
    rows += [
        [label, *(number(scores[key], ".5f") for scores in sets.values())]
        for key, label in labels.items()
    ]
    if largest := summary.get("largest_kill"):
        rows += [
            ["positions with a kill", f"{largest['positions']:,}"],
            ["  where g2g takes the largest", number(largest["rate"], ".5f")],
            ["  and with draw=on", number(largest["rate_with_draw"], ".5f")],
        ]
        by_kills = zip(
            KILL_NAMES, largest["positions_by_kills"], largest["rate_by_kills"], strict=True
        )
        rows += [
            [f"  if that is {kills} ({count:,})", number(rate, ".5f")]
            for kills, count, rate in by_kills
            if count
        ]
    return Table(["", *sets], rows)


def metrics(summary: Summary, title: str) -> str:
    parts = [str(metrics_table(summary, title))]
    for name, scores in _row_sets(summary, title).items() if summary.get("recall") else ():
        by_class = zip(
            KILL_NAMES,
            scores["confusion_matrix"],
            scores["recall"],
            scores["precision"],
            strict=True,
        )
        header = ["kills", *(f"said {kills}" for kills in KILL_NAMES), "recall", "precision"]
        lines = (
            [kills, *counts, number(recall, ".4f"), number(precision, ".4f")]
            for kills, counts, recall, precision in by_class
        )
        parts.append(f"Confusion matrix, {name}:\n{table(header, lines)}")
    return "\n\n".join(parts)


def int8_facts(summary: Summary) -> dict[str, str]:
    if not (found := summary.get("int8")):
        return {}
    return {
        "int8": f"the same move in {found['same_move']:.1%} of {found['rows']} positions, values "
        f"{found['value_error']:.3f} apart; {'kept' if found['kept'] else 'too far, so not kept'}"
    }


def own_facts(summary: Summary) -> dict[str, str]:
    own, sources = summary["own"], ", ".join(each["name"] for each in summary["data"])
    compiled = f"compiled, as {own['compiled']}" if own["compiled"] else ""
    return {
        "model": f"{summary['backend']}, {own['title']} {list(summary['layers']) or ''}".strip(),
        "runs": compiled or f"from Python: {own['obstacle']}",
        "trained": f"by you, on {sources or 'data that it does not name'}",
    }


def model_facts(summary: Summary) -> dict[str, str]:
    if "own" in summary:
        return own_facts(summary)
    shape = summary["layers"] or summary["encoding"]["shape"]
    facts = {
        "network": f"{summary['backend']}, {summary['architecture']} {shape}",
        "trained": f"{counted(summary['epochs'], 'epoch')} on {summary['training_rows']:,} rows",
        "class weights": ", ".join(f"{each:.2f}" for each in summary.get("class_weights") or ()),
        **int8_facts(summary),
        "teacher": summary["teacher"]["name"] if summary.get("teacher") else "",
        "command": summary["command"],
    }
    return {name: fact for name, fact in facts.items() if fact}


def file_facts(summary: Summary) -> dict[str, str]:
    """A bare file has no card, but one of our ONNX exports says what it is for."""
    facts = {"model": f"{summary['backend']}, {summary['file']['title']}"}
    facts["takes"] = summary["file"]["takes"]
    return facts | ({"for": f"{summary['task']} in {summary['game']}"} if summary["game"] else {})


def model(summary: Summary) -> str:
    if "file" in summary:
        return listed(f"Model {summary['path']}", file_facts(summary))
    title = f"Model {summary['path']}: {summary['task']} for {game_with_rules(summary)}"
    scores = [metrics(summary, "held out")] if "rows" in summary else []
    return "\n\n".join([listed(title, model_facts(summary)), *scores])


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
