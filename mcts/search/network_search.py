"""The search loop that waits for a network. Players and self-play both run it.

Each slot of a batch holds one simulation. A player's slots share its tree, and in self-play each
has a game of its own.
"""

from typing import Any, NamedTuple

import numpy as np

from mcts.compiled.jit import Array, Record, called, general_kernel, inline, signed
from mcts.compiled.randomness import Stream
from mcts.contract import verbs
from mcts.contract.verbs import Scratch
from mcts.search.evaluator import UNKNOWN, Batch, collect, is_waiting, request, run_compiled
from mcts.search.hooks import OPEN, Outcome, Rule, Variants, Walk
from mcts.search.playouts import Policy, play_out
from mcts.search.simulation import find_leaf, learn
from mcts.search.tree import Tree, with_path


class Valuation(NamedTuple):
    """What counts in a leaf's value, beside the network's opinion or the game's result."""

    playout: Policy
    playout_share: float = 0.0
    cutoff: int = 0
    margin_share: float = 0.0  # of a finished game's value
    margin_scale: float = 1.0


@inline
def final_value(valuation: Valuation, result: float, margin: float) -> float:
    """Return a finished game's value for whoever `result` and `margin` are for, or many games'."""
    return result + valuation.margin_share * (np.tanh(margin / valuation.margin_scale) - result)


@called
def _learn(
    variants: Variants, tree: Tree, outcome: Outcome, rule: Rule, trail: Array, logits: Array
) -> None:
    """Back a value up, in code that all games share: beside a network, a call costs nothing."""
    learn(variants, tree, outcome, rule, trail, logits)


@inline
def advance(
    variants: Variants,
    tree: Tree,
    root: Record,
    walk: Walk,
    valuation: Valuation,
    scratch: Scratch,
    batch: Batch,
    slot: int,
    count: int,
) -> int:
    """Finish the simulation that waits in `slot`, and run up to `count` more, until one must wait.

    Return how many were begun. The network must have run since the last call.
    """
    state, begun = walk.state, 0
    while begun < count or is_waiting(batch, slot):
        depth, entry, value, plies = batch.requests[slot].depth, UNKNOWN, OPEN, 0
        if is_waiting(batch, slot):
            entry = collect(batch, slot)
        else:
            begun += 1
            verbs.copy_state(state, root)
            depth, value = find_leaf(variants, tree, 0, walk, None, True)
            if value == OPEN:
                entry = request(batch, slot, state, depth)
                if entry == UNKNOWN:
                    break
        player, logits = signed(verbs.to_move(state)), batch.cache[0][:0]
        if entry != UNKNOWN:
            logits, value = batch.cache[entry], batch.cache[entry, -1]
            if valuation.playout_share:
                result, plies = play_out(
                    valuation.playout, state, walk.stream, valuation.cutoff, scratch
                )
                value += valuation.playout_share * (result - value)
        elif valuation.margin_share and verbs.is_over(state):
            value = final_value(valuation, value, verbs.margin(state) * (1 - 2 * player))
        outcome = Outcome(depth, player, value, entry == UNKNOWN)
        _learn(variants, tree, outcome, walk.rule, scratch.trail[:plies], logits)
    return begun


@general_kernel
def simulate_with_network(
    variants: Variants,
    tree: Tree,
    roots: Array,
    leaves: Array,
    paths: Array,
    rule: Rule,
    valuation: Valuation,
    stream: Stream,
    scratch: Scratch,
    batch: Batch,
    network: Any,
    count: int,
) -> tuple[int, bool]:
    """Run `count` simulations in one tree. Return those not begun, and whether the network is due.

    They go in rounds: every slot finishes its last one, and then every slot begins one. A compiled
    `network` runs from here, so it is never due. The root comes as an array of one, since NumPy
    takes microseconds to hand over a bare record.
    """
    slots = len(leaves)
    while True:
        is_due = False
        for step in range(2 * slots):
            slot, wanted = (step, 0) if step < slots else (step - slots, min(count, 1))
            own, walk = (
                with_path(tree, paths[slot]),
                Walk(leaves[slot], rule, stream, scratch.moves),
            )
            count -= advance(variants, own, roots[0], walk, valuation, scratch, batch, slot, wanted)
            is_due |= is_waiting(batch, slot)
        if not (run_compiled(network, batch) if is_due else count > 0):
            return count, is_due
