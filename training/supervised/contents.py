"""What a dataset can teach: its targets, who made them, and how many of its positions repeat."""

import copy
from collections import Counter

import numpy as np
import pyarrow as pa

from training.data.columns import identities, matrix
from training.data.dataset import StoredGames
from training.data.manifest import DatasetSummary, Target
from training.data.settling import unsettled
from training.data.shards import Shard
from training.data.source import Source
from training.models.tasks import Prior
from training.models.tasks.targets import OUTCOMES
from training.supervised.stream import Replay

_MOST_HASHES = 2**20  # beyond that, repeats are counted in a sample of the different positions
_LABELS = {
    "policy": "policy",
    "value": "value",
    "score": "score",
    "outcome": "chances",
    "ownership": "ownership",
}


def rows_with_targets(rows: pa.Table) -> Counter[str]:
    """Count the rows of a prior's `Replay` that have each target."""
    counts = Counter({"policy": len(rows)})
    for name, column in {"value": "return", "score": "score"}.items():
        counts[name] = int(np.isfinite(rows[column].to_numpy()).sum())
    counts["outcome"] = int(matrix(rows["chances"], len(OUTCOMES)).any(axis=1).sum())
    if "ownership" in rows.column_names:
        counts["ownership"] = len(rows) - rows["ownership"].null_count
    return counts


def _maker(source: Source, shard: Shard, target: str) -> str:
    rows, column = shard.rows, _LABELS[target]
    if source.facts.labelled_by and rows[column].null_count < len(rows):
        return f"the labels of {source.facts.labelled_by}"
    players = ", ".join(source.facts.players) or "the records' players"
    if "candidates" in rows.column_names and target in ("policy", "value"):
        return f"what {players} thought" + ", and the results" * (target == "value")
    return f"the moves of {players}" if target == "policy" else "the games' ends"


def with_contents(data: StoredGames) -> DatasetSummary:
    """Return a dataset's summary, with what a pass over all its rows finds.

    A position repeats if an earlier row has the same board, under any symmetry. In a large dataset
    the different boards are counted in a sample, by their hashes.
    """
    summary, counts, rows, to_judge = copy.copy(data._summary), Counter[str](), 0, 0
    step, hashes = 1 + len(data) // _MOST_HASHES, [np.zeros(0)]
    makers: dict[str, dict[str, None]] = {name: {} for name in _LABELS}
    for source, games in data._on(data._boards()):
        for stored in source.shards():
            for game in games:
                own, shard = source.own_game(game), source.on_board(game, stored)
                found = identities(own, matrix(shard.rows["board"], own.cell_count))
                hashes.append(np.unique(found[found % step == 0]))
                rows += len(found)
                taught = +rows_with_targets(Replay.of(Prior.for_network(own), own, shard).rows)
                if own.has_ownership and taught["ownership"] < taught["policy"]:
                    rest = Replay.of(
                        Prior.for_network(own), own, shard.only(unsettled(own, shard.games))
                    ).rows
                    to_judge += rest["ownership"].null_count
                counts += taught
                for name in taught:
                    makers[name][_maker(source, shard, name)] = None
    if to_judge:  # which would take too long to do here
        counts["ownership"] += to_judge
        makers["ownership"][
            f"for up to {to_judge:,} of them, a network's view of the dead stones"
        ] = None
    summary.targets = {
        name: Target(counts[name], "; ".join(makers[name])) for name in _LABELS if counts[name]
    }
    different = step * len(np.unique(np.concatenate(hashes)))
    summary.repeated_positions = max(1 - different / rows, 0) if rows else None
    return summary
