"""Brings a manifest that an earlier release wrote up to today's form, as it is read.

Nothing is written back, and no other code needs to know how old a folder is. Each function takes
a manifest that has been validated, and leaves alone the keys that it has.
"""

import shlex
from typing import Any

from training.support.manifests import Manifest

_SELFPLAY = "selfplay"
_UNEVENLY_TUNED = "alak", "go"  # the first two releases tuned only their heavy playouts


def _unkeyed_data(card: Manifest) -> list[dict[str, Any]]:
    """Return what a model may have learned from, if it kept no keys of its games."""
    found = [
        {key: each[key] for key in ("players", "seed", "fingerprint")} for each in card["data"]
    ]
    if teacher := card.get("teacher") or {}:
        found.append({"fingerprint": "the teacher's"})
    if card["job"].get("init") or _SELFPLAY in teacher.get("command", ""):
        found.append({"players": [_SELFPLAY]})
    elif _SELFPLAY in card:
        found.append({"players": [_SELFPLAY], "seed": card.get("seed")})
    return found


def _card(card: Manifest) -> Manifest:
    words = [] if "init" in card else shlex.split(card["command"])
    helping_heads = ["score", "ownership", "outcome"] * (_SELFPLAY in card)
    older = {
        "init": words[words.index("--init") + 1] if "--init" in words[:-1] else None,
        "pooled_heads": ["outcome"] * card.get("outcome", False),
        "taught": ["policy", "value", *helping_heads] if card["task"] == "prior" else [],
        "samples": card.get(_SELFPLAY, {}).get("samples")
        or card.get("epochs", 0) * card.get("training_rows", 0),
        "unkeyed_data": _unkeyed_data(card),
    }
    if "own" in card and "unkeyed_data" not in card:  # its copy may ignore a layer's settings
        older["copy_is_unproven"] = True
    return older | card


def _run(run: Manifest) -> Manifest:
    return run | {"datasets": run.get("datasets") or ["games"] * bool(run["counts"]["games"])}


def _tournament(tournament: Manifest) -> Manifest:
    game, players = tournament["job"]["game"], tournament["job"]["players"]
    has_search = any(name.partition(":")[0] == "mcts" for name in players)
    is_one_sided = has_search and game in _UNEVENLY_TUNED and not tournament.get("options")
    return {"has_records": game == "go", "is_one_sided": is_one_sided} | tournament


def _pipeline(pipeline: Manifest) -> Manifest:
    report = pipeline["report"]
    for match in report["matches"] + report.get("playout_matches", []):
        match["budget"] = "1 sim" if match["budget"] == "1 sims" else match["budget"]
    if report["game"] in _UNEVENLY_TUNED and "playout_matches" not in report:
        report["is_one_sided"] = True
    return pipeline


_OF_FINISHED = {"model": _card, "run": _run, "tournament": _tournament, "pipeline": _pipeline}
_OF_UNFINISHED = {"tournament": _tournament}


def migrated(kind: str, manifest: Manifest) -> Manifest:
    migrations = _OF_FINISHED if manifest.get("complete") else _OF_UNFINISHED
    return migrations[kind](manifest) if kind in migrations else manifest
