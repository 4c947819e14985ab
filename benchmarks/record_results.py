"""Writes into a model's card the stored matches that it played, in place of any earlier ones.

python benchmarks/record_results.py MODEL TOURNAMENT...
"""

import sys
from pathlib import Path

import alakgo
from training.arena.storage import TOURNAMENT
from training.models.model import MODEL, Model
from training.models.model_files import ModelFiles

KEPT = "a", "b", "games", "wins", "draws", "losses", "distinct_games", "score", "interval"


def results_of(model: Model, folder: Path) -> list[dict]:
    job = TOURNAMENT.read(folder)["job"]
    if not any(ModelFiles(model).fingerprint in models for models in job["models"]):
        sys.exit(f"'{model.path}' did not play in '{folder}'")
    terms = {"rules": job["rules"], "seed": job["seed"]}
    return [{key: pair[key] for key in KEPT} | terms for pair in alakgo.load(folder).pairs]


if __name__ == "__main__":
    model = Model(Path(sys.argv[1]))
    results = [row for folder in sys.argv[2:] for row in results_of(model, Path(folder))]
    MODEL.amend(model.path, results=results)
