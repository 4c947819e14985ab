"""How often g2g takes the largest kill, over every Alak position that has a kill.

python benchmarks/largest_kill.py [MODEL...]
"""

import sys

import numpy as np

import alakgo
from alak import retrograde
from alak.game import Alak
from alakgo._shipped import shipped_model
from training.data import encoders
from training.models.stored_model import StoredModel
from training.models.tasks import Kills
from training.models.tasks.task import log_softmax
from training.policies.g2g import DEFAULT_THRESHOLD, make_shortlist


def count_largest_kills(model: str | None) -> tuple[int, int]:
    """The player's own network and rule, on many positions a call."""
    game, taken, total = Alak(), 0, 0
    network = (
        StoredModel(alakgo.load(model), game, Kills) if model else shipped_model(game, Kills)
    ).network()
    for masks in np.array_split(retrograde.all_positions(), 200):
        states = np.repeat(np.array([game.initial_record()]), len(masks))
        states["own"], states["enemy"] = masks.T
        kills = encoders.kills_of_every_move(game, states)
        states, kills = states[kills.max(axis=1) > 0], kills[kills.max(axis=1) > 0]
        owners, moves = (each.astype(np.int32) for each in np.nonzero(kills >= 0))
        chances = np.exp(log_softmax(network(encoders.views(game, states[owners], moves))))
        starts = np.searchsorted(owners, np.arange(len(states) + 1))
        for first, last in zip(starts[:-1].tolist(), starts[1:].tolist(), strict=True):
            make_shortlist(chances[first:last], moves[first:last], DEFAULT_THRESHOLD)
        chosen = kills[np.arange(len(states)), moves[starts[:-1]]]
        taken, total = taken + int(np.sum(chosen == kills.max(axis=1))), total + len(states)
    return taken, total


if __name__ == "__main__":
    for path in sys.argv[1:] or [None]:
        taken, total = count_largest_kills(path)
        print(f"{path or 'shipped'}: {taken:,} of {total:,} positions, {taken / total:.4%}")
