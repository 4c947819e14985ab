"""One thread's part in a search: its own working space, and its sources of values and priors."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from mcts.compiled.jit import entry_of
from mcts.compiled.randomness import Stream
from mcts.contract.features import Table
from mcts.contract.game import Game
from mcts.contract.records import clone
from mcts.contract.verbs import Scratch
from mcts.search.evaluator import Evaluator
from mcts.search.hooks import Variants
from mcts.search.network_search import Valuation, simulate_with_network
from mcts.search.playouts import Light, Policy
from mcts.search.settings import Settings
from mcts.search.simulation import close_leaf, open_leaf, simulate
from mcts.search.tree import Tree

_NO_LOGITS = np.zeros(0, np.float32)
_GROWTH = 8  # a slice is at most this many times the last, whose timing may have been luck


@runtime_checkable
class PythonPlayout(Protocol):
    """A playout that cannot be compiled. The method is that of `mcts.search.playouts.play_out`."""

    def play_out(
        self, record: np.void, stream: Stream, cutoff: int, scratch: Scratch
    ) -> tuple[float, int]: ...


class Guides(NamedTuple):
    """Leaves get values from `playout`, and perhaps priors from a network or a table."""

    playout: Policy | PythonPlayout = Light()
    prior: Evaluator | Table | Any = None  # or whatever else implements `give_priors`


class Worker:
    def __init__(self, game: Game, settings: Settings, variants: Variants, guides: Guides) -> None:
        self._variants, self._playout = variants, guides.playout
        self.evaluator = guides.prior if isinstance(guides.prior, Evaluator) else None
        self._table: Any = None if self.evaluator else guides.prior
        self.is_in_python = isinstance(guides.playout, PythonPlayout)
        self._rule, share = settings.rule(game), float(settings.playout_share)
        self._cutoff = game.max_plies if settings.cutoff is None else settings.cutoff
        self.scratch, self._leaf = game.scratch(), clone(game.initial_record())
        self._valuation = Valuation(guides.playout, share, self._cutoff)
        self._leaves = np.array([self._leaf] * settings.batch)  # for a network's batch
        self._paths = np.zeros((settings.batch, game.max_plies + 1), np.uint32)
        self.rate, self.largest_slice = 1.0, 1
        self._step: Callable[..., tuple[int, bool]] | None = None

    def move_to(self, tree: Tree, root: np.void, stream: Stream) -> None:
        """Search `tree` from now on. `root` is its position, and must come from `clone`."""
        self._tree, self._stream = tree, stream
        self._position = self._variants, tree, root, self._leaf, self._rule

    def simulate(self, count: int) -> None:
        began, tools = time.perf_counter(), (self._cutoff, self._stream, self.scratch)
        if self.is_in_python:
            for _ in range(count):
                self._simulate_in_python()
        elif self.evaluator:
            self._simulate_with(self.evaluator, count)
        else:
            simulate(*self._position, self._table, self._playout, *tools, count)
        self.rate = count / max(time.perf_counter() - began, 1e-6)
        self.largest_slice = _GROWTH * count

    def _simulate_with(self, evaluator: Evaluator, count: int) -> None:
        variants, tree, root, _, rule = self._position
        position = variants, tree, root.base, self._leaves, self._paths, rule
        tools = self._valuation, self._stream, self.scratch, evaluator.batch, evaluator.compiled
        arguments = *position, *tools
        self._step = self._step or entry_of(simulate_with_network, *arguments, count)
        evaluator.abandon_leaves()
        count, is_due = self._step(*arguments, count)
        while is_due:
            evaluator.run()
            count, is_due = self._step(*arguments, count)

    def _simulate_in_python(self) -> None:
        leaf, stream, scratch = self._leaf, self._stream, self.scratch
        outcome = open_leaf(*self._position, self._table, stream, scratch.moves)
        logits, plies = _NO_LOGITS, 0
        if not outcome.is_exact:
            value, share = 0.0, 1.0
            if self.evaluator:
                (logits, value), share = self.evaluator(leaf), self._valuation.playout_share
            result, plies = self._playout.play_out(leaf, stream, self._cutoff, scratch)
            outcome = outcome._replace(value=value + share * (result - value))
        close_leaf(self._variants, self._tree, outcome, self._rule, scratch.trail[:plies], logits)
