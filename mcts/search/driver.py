"""The driver: runs simulations in slices, on its threads, and keeps the tree between moves."""

from typing import Any

import numpy as np

from mcts.compiled.jit import kernel
from mcts.compiled.randomness import Stream, draw_below, numpy_generator
from mcts.contract.game import Game, State
from mcts.search import hooks
from mcts.search.budget import Budget, Request, never
from mcts.search.choosing import chosen_variants, combined
from mcts.search.decision import Decision
from mcts.search.hooks import OPEN, Variants
from mcts.search.reading import Reader, block_of, lower_confidence_bounds
from mcts.search.root import add_noise, draw_noise, rank_moves
from mcts.search.settings import Settings
from mcts.search.tree import ROOT, clear, copy_subtree, new_tree, with_own_working_space
from mcts.search.variants.gumbel import Gumbel
from mcts.search.variants.recycling import Pool, promote
from mcts.search.variants.sharing import lone_word
from mcts.search.variants.solver import Proofs
from mcts.search.worker import Guides, Worker
from mcts.support.errors import InputError
from mcts.support.interrupts import in_background

_MOST_VISITS = 2**30  # at which all counts are halved, so that a search can go on for ever
_NODES_KEPT_A_SECOND = 10**7  # of a move's time; copying that many takes a small part of it


@kernel
def _restart(variants: Variants, ply: int) -> None:
    hooks.restart(variants, ply)


class Search:
    """A search of one tree, with guides for each of its threads."""

    def __init__(self, game: Game, settings: Settings, *guides: Guides) -> None:
        if objection := settings.objection(game):
            raise InputError(f"{objection}; leave one out")
        self.game, self.settings = game, settings
        self._capacity = capacity = settings.capacity(game)
        self._variants = chosen_variants(game, settings, capacity)
        self._pool, self._solver, self._gumbel = map(self._variant, (Pool, Proofs, Gumbel))
        copied = capacity if settings.reuses_tree and not self._pool else 0
        self.tree, self._spare = (
            new_tree(game, size, settings.rave) for size in (capacity, copied)
        )
        self._origins = np.empty(copied + 1, np.uint32) if self._variants else None
        self.workers = [
            Worker(game, settings, combined(self._variants), each)
            for each in guides or [Guides()] * settings.threads
        ]
        self._root: State | None = None
        self.simulations = 0  # in all its searches

    def _variant(self, kind: type) -> Any:
        return next((variant for variant in self._variants if isinstance(variant, kind)), None)

    def forget(self) -> None:
        self._root = None

    def move_to(self, state: State, stream: Stream, seconds: float = np.inf) -> None:
        """Make `state` the root. If it follows from the last root, its subtree is kept: as much
        of it as suits a move of so many `seconds`."""
        state = state.game.for_search(state)
        node = self._node_of(state) if self.settings.reuses_tree else None
        if node is None:
            clear(self.tree, state.to_move)
            if self._variants:
                _restart(combined(self._variants), len(state.steps))
        else:
            self._keep_subtree(node, state, seconds)
        self._root, self._stream = (root := state.copy()), stream
        first, *helpers = self.workers
        first.move_to(self.tree, root, stream)
        for helper in helpers:
            own_stream = lone_word(np.uint64)
            own_stream[0] = draw_below(stream, 2**31)
            helper.move_to(with_own_working_space(self.tree), root, own_stream)
        if first.evaluator or first.is_in_python or self.settings.noise:
            if not self.tree.child_count[ROOT]:
                first.simulate(1)
            self._add_noise()

    def _node_of(self, state: State) -> int | None:
        last = self._root
        if last is None or last.origin != state.origin:
            return None
        if state.steps[: len(last.steps)] != last.steps:
            return None
        node = ROOT
        for step in state.steps[len(last.steps) :]:
            block = block_of(self.tree, node)
            matches = np.flatnonzero(
                (self.tree.move[block] == step) & (self.tree.visits[block] > 0)
            )
            if not len(matches):
                return None
            node = block.start + int(matches[0])
        return node

    def _keep_subtree(self, node: int, state: State, seconds: float) -> None:
        kept = 0
        if self._pool:
            promote(self._pool, self.tree, node)
        else:
            limit = int(min(self._capacity // 2, seconds * _NODES_KEPT_A_SECOND))
            copy_subtree(self.tree, node, self._spare, limit, self._origins)
            self.tree, self._spare, kept = self._spare, self.tree, self._spare.size[0]
        for variant in self._variants:
            if self._origins is not None and hasattr(variant, "follow"):
                variant.follow(self.tree, self._origins[:kept], len(state.steps))
        if self.tree.mover[ROOT] != state.to_move:
            self.tree.mover[ROOT] = state.to_move
            self.tree.value[ROOT] *= -1

    def _add_noise(self) -> None:
        if share := self.settings.noise:
            moves, generator = int(self.tree.child_count[ROOT]), numpy_generator(self._stream)
            add_noise(self.tree, draw_noise(self.game, generator, 1, moves)[0], float(share))

    @property
    def is_on_one_thread(self) -> bool:
        """Whether all its work is surely on the calling thread, as a library's need not be."""
        first, *helpers = self.workers
        asks_python = first.is_in_python or (first.evaluator and first.evaluator.compiled is None)
        return not (helpers or asks_python)

    @property
    def is_solved(self) -> bool:
        return self._solver is not None and self._solver.proofs[ROOT] != OPEN

    def run(
        self, simulations: int | None = None, seconds: float | None = None, until: Request = never
    ) -> int:
        return self.spend(Budget(simulations, seconds, until))

    def spend(self, budget: Budget) -> int:
        """Add to the tree until the budget is over; return the simulations made.

        On one thread, how the work is sliced does not change the tree.
        """
        if self._gumbel:
            self._gumbel.plan(budget.simulations or self.settings.simulations)
        before = budget.spent
        while not budget.is_over:
            if self.tree.visits[ROOT] >= _MOST_VISITS:
                visits = self.tree.visits[: self.tree.size[0]]
                visits -= visits // 2
            others = [in_background(self._work, each, budget) for each in self.workers[1:]]
            try:
                self._work(self.workers[0], budget)
            except BaseException:
                budget.cancel()
                self.forget()  # a simulation may have been left half done
                raise
            finally:
                for other in others:
                    other.result()
        self.simulations += budget.spent - before
        return budget.spent

    def _work(self, worker: Worker, budget: Budget) -> None:
        while (room := _MOST_VISITS - int(self.tree.visits[ROOT])) > 0:
            most = min(worker.largest_slice, room)
            count = budget.claim(worker.rate, most, len(self.workers), self.settings.batch)
            if not count:
                return
            worker.simulate(count)
            if self.is_solved and not budget.is_fixed:  # a fixed one must give the same tree always
                budget.cancel()

    def reader(self) -> Reader:
        proofs = self._solver.proofs if self._solver else None
        if self._gumbel:
            rank_moves(combined(self._variants), self.tree, np.empty_like(self.tree.scores))
            return Reader(self.tree, proofs, root_scores=self.tree.scores.copy())
        if self.settings.plays_by_lcb and not self._solver:
            bounds = lower_confidence_bounds(self.tree, self.settings.rule(self.game).exploration)
            return Reader(self.tree, root_scores=bounds)
        return Reader(self.tree, proofs, trusts_visits=not self.settings.tracks_uncertainty)

    def decision(self, lines: int = 1) -> Decision:
        """The move to play, with the main line of the first `lines` candidates."""
        while not np.count_nonzero(self.tree.visits[block_of(self.tree, ROOT)]):
            self.workers[0].simulate(1)
        lines = 0 if self.settings.observers else lines
        if not self._gumbel:
            return self.reader().decision(lines, self.settings.temperature, self._stream)
        moves, shares = self.tree.move[block_of(self.tree, ROOT)], np.empty_like(self.tree.scores)
        rank_moves(combined(self._variants), self.tree, shares)
        decision = self.reader().decision(lines, 0, self._stream)  # it has sampled already
        return decision._replace(policy=dict(zip(moves.tolist(), shares.tolist(), strict=False)))
