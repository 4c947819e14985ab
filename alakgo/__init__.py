"""Learned policies and Monte Carlo tree search for Go and Alak.

Each command of the `alakgo` program is a function of the same name here. The names in `__all__`
and in `alakgo.contract` are the whole public API; every other module of this project is private.
"""

import importlib.util
from pathlib import Path

import lazy_loader

__version__ = "0.2.0"

# The stub's names are imported on first use, so that `--help` loads neither numba nor pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _start() -> None:
    home = Path(__file__).resolve().parent.parent
    for name in ("mcts", "alak", "go", "training"):  # plain names, which a user's file can hide
        spec = importlib.util.find_spec(name)
        if spec and spec.origin and Path(spec.origin).resolve().parent != home / name:
            raise ImportError(
                f"'{spec.origin}' hides alakgo's own package '{name}'; rename it, or run from "
                "another folder"
            )
    from alakgo._messages import print_messages
    from alakgo._pages import register_with_ipython

    register_with_ipython()
    print_messages()


_start()
