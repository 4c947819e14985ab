"""One thread's part in a search: its own working space, and its sources of values and priors."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from mcts.compiled.jit import entry_of
from mcts.compiled.randomness import Stream
from mcts.contract.features import Table
from mcts.contract.game import Game, State
from mcts.contract.records import clone, value_for
from mcts.contract.verbs import Scratch
from mcts.search.evaluator import Evaluator
from mcts.search.hooks import Outcome, Variants
from mcts.search.leaf import Functions, Leaf
from mcts.search.network_search import Valuation, simulate_with_network
from mcts.search.playouts import Light, Policy, run_playouts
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
    functions: Functions = Functions()  # each stands in for what the others would give


class Worker:
    def __init__(self, game: Game, settings: Settings, variants: Variants, guides: Guides) -> None:
        self._variants = variants
        self._playout: Any = guides.playout
        self.evaluator = guides.prior if isinstance(guides.prior, Evaluator) else None
        self._table: Any = None if self.evaluator else guides.prior
        self._plays_in_python = isinstance(guides.playout, PythonPlayout)
        self.is_in_python = self._plays_in_python or any(guides.functions)
        self._rule, share = settings.rule(game), float(settings.playout_share)
        self._cutoff = game.max_plies if settings.cutoff is None else settings.cutoff
        self.scratch, self._leaf = game.scratch(), clone(game.initial_record())
        self._spare, self._depth = clone(self._leaf), 0
        self._functions, self._hides = guides.functions, game.hides
        if any(guides.functions):
            self._shown = Leaf(game, self.scratch.trail, self._history)
            self._leaf = self._shown.real
        self._valuation = Valuation(guides.playout, share, self._cutoff)
        self._leaves = np.array([self._leaf] * settings.batch)  # for a network's batch
        self._paths = np.zeros((settings.batch, game.max_plies + 1), np.uint32)
        self.rate, self.largest_slice = 1.0, 1
        self._entries: dict[Any, Callable[..., Any]] = {}

    def move_to(self, tree: Tree, root: State, stream: Stream) -> None:
        """Search `tree` from now on. `root` is its position, whose record comes from `clone`."""
        self._tree, self._stream, self._root = tree, stream, root
        self._position = self._variants, tree, root.record, self._leaf, self._rule
        if any(self._functions):
            self._shown.origin = root.origin

    def _history(self) -> list[int]:
        """Return the steps to the leaf, unless they would give away what is hidden."""
        path = self._tree.move[self._tree.path[1 : self._depth + 1]]
        return [] if self._hides else self._root.steps + path.tolist()

    def _call(self, kernel: Any, *arguments: Any) -> Any:
        """Call a kernel quickly. It must be given the same types each time."""
        if kernel not in self._entries:
            self._entries[kernel] = entry_of(kernel, *arguments)
        return self._entries[kernel](*arguments)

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
        evaluator.abandon_leaves()
        count, is_due = self._call(simulate_with_network, *arguments, count)
        while is_due:
            evaluator.run()
            count, is_due = self._call(simulate_with_network, *arguments, count)

    def _play_out(self, player: int) -> tuple[float, int]:
        leaf, tools = self._leaf, (self._stream, self._cutoff, self.scratch)
        if self._functions.playout:
            self._functions.playout(self._shown, self._cutoff, self._stream)
            return self._call(value_for, leaf, player), self._shown.plies
        if self._plays_in_python:
            return self._playout.play_out(leaf, *tools)
        value, _, plies = self._call(run_playouts, self._playout, leaf, self._spare, *tools, 1)
        return value, plies

    def _simulate_in_python(self) -> None:
        tools = self._table, self._stream, self.scratch.moves
        self._depth, player, value, is_exact = self._call(open_leaf, *self._position, *tools)
        logits, plies, (_, valued, prior) = _NO_LOGITS, 0, self._functions
        if not is_exact:
            value, share = 0.0, self._valuation.playout_share if self.evaluator or valued else 1.0
            if self.evaluator:
                logits, value = self.evaluator(self._leaf)
            if prior:
                self._shown.show()
                logits = prior(self._shown)
            if valued:
                self._shown.show()
                value = valued(self._shown)
            if share:
                result, plies = self._play_out(player)
                value += share * (result - value)
        learned = (
            Outcome(self._depth, player, value, is_exact),
            self._rule,
            self.scratch.trail[:plies],
        )
        self._call(close_leaf, self._variants, self._tree, *learned, logits)
