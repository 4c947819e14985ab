"""All that a game of your own needs. It is public, as far as docs/own-game.md describes it."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from mcts.compiled.jit import inline
from mcts.compiled.randomness import below
from mcts.contract import verbs
from mcts.contract.encoding import Symmetry, square_symmetries
from mcts.contract.game import Game, State
from mcts.contract.python_game import PythonGame
from mcts.contract.verbs import NOTHING, UNDECIDED

__all__ = [
    "NOTHING",
    "UNDECIDED",
    "Game",
    "PythonGame",
    "State",
    "Symmetry",
    "below",
    "inline",
    "register",
    "square_symmetries",
]

_registrations: Counter[str] = Counter()


def register(fields: Any, *functions: Callable[..., Any]) -> np.dtype:
    """Compile `functions` as the rules for states with these NumPy `fields`; return the dtype."""
    # A record's type picks the rules, so it gets a field that no other has. That holds for a
    # notebook cell that is run again, too.
    module = functions[0].__module__ if functions else ""
    _registrations[module] += 1
    given, tag = np.dtype(fields), f"_{module}_{_registrations[module]}".replace(".", "_")
    if given.names is None or given.hasobject:
        raise TypeError("the fields of a state are a list of (name, number type[, shape])")
    dtype = np.dtype([*((name, given[name]) for name in given.names), (tag, np.int8)], align=True)
    verbs.register(dtype, *functions)
    return dtype
