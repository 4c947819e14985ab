"""Our packages have plain names, so a user's own `training.py` can hide one. Say so at once."""

import importlib.util
from pathlib import Path

_PACKAGES = ("mcts", "alak", "go", "training")


def refuse_shadows() -> None:
    home = Path(__file__).resolve().parent.parent
    for name in _PACKAGES:
        spec = importlib.util.find_spec(name)
        if spec and spec.origin and Path(spec.origin).resolve().parent != home / name:
            raise ImportError(
                f"'{spec.origin}' hides alakgo's own package '{name}'; rename it, or run from "
                "another folder"
            )
