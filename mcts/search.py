"""The driver: runs simulations in slices, keeps the tree between moves, and reads it."""

import math
import time
from typing import Protocol, runtime_checkable

import numpy as np

from mcts import interrupts
from mcts.decision import Candidate, Decision
from mcts.evaluator import Evaluator
from mcts.features import Table
from mcts.game import Game
from mcts.playouts import Light, Policy
from mcts.randomness import Stream, numpy_generator
from mcts.settings import MAX_SIMULATIONS, Settings
from mcts.simulation import NO_LEAF, find_leaf, finish_leaf, simulate, simulate_with_network
from mcts.state import State, clone
from mcts.tree import ROOT, clear, copy_subtree, new_tree
from mcts.verbs import Scratch

SLICE_SECONDS = 0.05  # Ctrl-C, clocks and progress bars all wait for a kernel to return
_NO_LOGITS = np.zeros(0, np.float32)
DIRICHLET_TOTAL = 10.0  # spread over the typical number of moves, as in AlphaZero


@runtime_checkable
class PythonPlayout(Protocol):
    """A playout that cannot be compiled. The method is that of `mcts.playouts.play_out`."""

    def play_out(
        self, record: np.void, stream: Stream, cutoff: int, scratch: Scratch
    ) -> tuple[float, int]: ...


class Search:
    """One tree. Leaves get values from `playout`, and perhaps priors from a network or a table."""

    def __init__(
        self,
        game: Game,
        settings: Settings,
        playout: Policy | PythonPlayout = Light(),  # noqa: B008 (an empty tuple)
        prior: Evaluator | Table | None = None,
    ) -> None:
        self.game, self.settings = game, settings
        self._playout = playout
        self.evaluator = prior if isinstance(prior, Evaluator) else None
        self._table = prior if isinstance(prior, Table) else None
        self._playout_is_python = isinstance(playout, PythonPlayout)
        self._rule = settings.rule(game)
        self._cutoff = game.max_plies if settings.cutoff is None else settings.cutoff
        self._capacity = settings.capacity(game)
        self.tree = new_tree(game, self._capacity)
        self._spare = new_tree(game, self._capacity if settings.reuses_tree else 0)
        self._scratch = game.scratch()
        self._leaf = game.initial_record()
        self._root: State | None = None
        self._slice = 1

    def forget(self) -> None:
        self._root = None

    def move_to(self, state: State, stream: Stream) -> None:
        """Make `state` the root. If it follows from the last root, its subtree is kept."""
        node = self._node_of(state) if self.settings.reuses_tree else None
        if node is None:
            clear(self.tree, state.to_move)
        else:
            limit = max(self._capacity // 2, self.game.most_legal_moves + 1)
            copy_subtree(self.tree, node, self._spare, limit)
            self.tree, self._spare = self._spare, self.tree
            if self.tree.mover[ROOT] != state.to_move:
                self.tree.mover[ROOT] = state.to_move
                self.tree.value[ROOT] *= -1
        self._root, self._stream = state.copy(), stream
        self._record = clone(state.record)
        if self.evaluator or self._playout_is_python or self.settings.noise:
            if not self.tree.child_count[ROOT]:
                self._simulate(1)
            self._add_noise()

    def _node_of(self, state: State) -> int | None:
        last = self._root
        if last is None or last.origin != state.origin:
            return None
        if state.steps[: len(last.steps)] != last.steps:
            return None
        node = ROOT
        for step in state.steps[len(last.steps) :]:
            block = self._children(node)
            matches = np.flatnonzero(
                (self.tree.move[block] == step) & (self.tree.visits[block] > 0)
            )
            if not len(matches):
                return None
            node = block.start + int(matches[0])
        return node

    def _children(self, node: int) -> slice:
        count = int(self.tree.child_count[node])
        first = int(self.tree.first_child[node]) if count else 0
        return slice(first, first + count)

    def _add_noise(self) -> None:
        if share := self.settings.noise:
            priors = self.tree.prior[self._children(ROOT)]
            alphas = np.full(len(priors), DIRICHLET_TOTAL / self.game.typical_legal_moves)
            priors += share * (numpy_generator(self._stream).dirichlet(alphas) - priors)

    def run(self, simulations: int | None = None, seconds: float | None = None) -> int:
        """Add to the tree until either budget is spent; return the simulations made (1 or more).

        How the work is sliced does not change the tree.
        """
        room = MAX_SIMULATIONS - int(self.tree.visits[ROOT])
        wanted = room if simulations is None else min(simulations, room)
        deadline = time.perf_counter() + (math.inf if seconds is None else seconds)
        done = 0
        count = self._slice if seconds is None else 1
        while done < wanted:
            interrupts.check()
            count = min(count, wanted - done)
            began = time.perf_counter()
            self._simulate(count)
            done += count
            now = time.perf_counter()
            if now >= deadline:
                break
            rate = count / max(now - began, 1e-6)
            self._slice = max(1, min(int(rate * SLICE_SECONDS), 8 * count))
            count = max(1, int(min(self._slice, rate * (deadline - now) * 0.7)))
        return done

    def _simulate(self, count: int) -> None:
        position = self.tree, self._record, self._leaf, self._rule
        tools = self._cutoff, self._stream, self._scratch
        if self._playout_is_python:
            for _ in range(count):
                self._simulate_in_python()
        elif self.evaluator:
            sources = self.evaluator.desk, self._playout, float(self.settings.playout_share)
            depth, count = simulate_with_network(*position, *sources, *tools, NO_LEAF, count)
            while count:
                self.evaluator.reply()
                depth, count = simulate_with_network(*position, *sources, *tools, depth, count)
        else:
            simulate(*position, self._table, self._playout, *tools, count)

    def _simulate_in_python(self) -> None:
        tree, leaf, stream, scratch = self.tree, self._leaf, self._stream, self._scratch
        depth, player, is_over, value = find_leaf(
            tree, self._record, leaf, self._rule, self._table, stream, scratch.moves
        )
        logits, plies, share = _NO_LOGITS, 0, 1.0
        if not is_over:
            if self.evaluator:
                (logits, value), share = self.evaluator(leaf), self.settings.playout_share
            outcome, plies = self._playout.play_out(leaf, stream, self._cutoff, scratch)
            value += share * (outcome - value)
        finish_leaf(tree, depth, player, value, logits, self._rule, scratch.trail, plies)

    def _ranked(self, node: int) -> np.ndarray:
        """The visited children, the most visited first and then the best."""
        block = self._children(node)
        visits = self.tree.visits[block]
        order = np.lexsort((-self.tree.value[block], -visits))
        return block.start + order[: np.count_nonzero(visits)]

    def _line(self, node: int) -> tuple[int, ...]:
        line = [int(self.tree.move[node])]
        while len(ranked := self._ranked(node)):
            node = int(ranked[0])
            line.append(int(self.tree.move[node]))
        return tuple(line)

    def decision(self, lines: int = 1) -> Decision:
        """The move to play, with the main line of the first `lines` candidates."""
        tree, ranked = self.tree, self._ranked(ROOT)
        fields = (tree.move, tree.visits, tree.value, tree.prior)
        candidates = list(map(Candidate, *(field[ranked].tolist() for field in fields)))
        for place, node in enumerate(ranked[:lines]):
            candidates[place] = candidates[place]._replace(line=self._line(int(node)))
        chosen = 0
        if temperature := self.settings.temperature:
            weights = (tree.visits[ranked] / tree.visits[ranked[0]]) ** (1 / temperature)
            chosen = numpy_generator(self._stream).choice(len(ranked), p=weights / weights.sum())
        return Decision(candidates[chosen].move, candidates[0].value, candidates)
