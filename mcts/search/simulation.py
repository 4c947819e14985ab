"""One simulation: descend to a leaf, value it, and back the value up.

`simulate` does it all in compiled code. For whatever is written in Python the same steps are split
in two, `open_leaf` and `close_leaf`.
"""

import numpy as np

from mcts.compiled.jit import (
    Array,
    Record,
    called,
    general_kernel,
    generic,
    inline,
    kernel,
    signed,
    unsigned,
)
from mcts.compiled.randomness import Stream
from mcts.contract import verbs
from mcts.contract.features import Table, write_logits
from mcts.contract.verbs import Scratch
from mcts.search import hooks
from mcts.search.hooks import OPEN, Outcome, Rule, Variants, Walk
from mcts.search.playouts import Policy, play_out
from mcts.search.selection import select_child
from mcts.search.tree import FULL, Tree, add_children, add_visit, children, set_priors


@generic
def give_priors(table: Table, tree: Tree, node: int, walk: Walk) -> None:
    """Set the priors of a node's new children, whose moves are in `walk.moves`.

    Any other source of priors that is as cheap as a `Table` can implement this, and stand for one.
    """
    write_logits(table, walk.state, walk.moves, signed(tree.child_count[node]))
    set_priors(tree, node, table.logits)


@inline
def expand(variants: Variants, tree: Tree, depth: int, walk: Walk, table: Table | None) -> bool:
    """Give a leaf its children, with priors from `table` or else equal ones, if there is room."""
    count = hooks.list_children(variants, walk)
    first = hooks.make_room(variants, tree, count)
    if first == FULL:
        return False
    add_children(tree, tree.path[depth], first, walk.moves, count)
    if table is not None:
        give_priors(table, tree, tree.path[depth], walk)
    hooks.expanded(variants, tree, depth)
    return True


@inline
def step_down(tree: Tree, state: Record, depth: int, child: int) -> int:
    """Play a child's move and note it in `tree.path`; return the new depth."""
    tree.mover[child] = verbs.to_move(state)
    verbs.play(state, signed(tree.move[child]))
    tree.path[depth + 1] = child
    return depth + 1


@generic
def find_leaf(
    variants: Variants, tree: Tree, depth: int, walk: Walk, table: Table | None, is_eager: bool
) -> tuple[int, float]:
    """Go on from `tree.path[depth]` to a leaf. Return its depth, and its exact value or OPEN.

    A leaf gets its children on its second visit, since most never have one; but a network's
    priors need a place at once, which `is_eager` gives them.
    """
    state = walk.state
    hooks.begin(variants)
    while True:
        node, value = tree.path[depth], hooks.arrive(variants, tree, depth, walk)
        if value != OPEN:
            break
        if not tree.child_count[node]:
            if verbs.is_over(state):
                value = verbs.result(state)
                break
            is_due = is_eager or tree.visits[node] > 0 or depth == 0
            if not (is_due and expand(variants, tree, depth, walk, table)) or is_eager:
                break
        child = select_child(tree, node, verbs.to_move(state), walk.rule, variants)
        depth = step_down(tree, state, depth, child)
    hooks.depart(variants, tree, depth)
    return depth, value


@inline
def _note_first(is_first: Array, entry: int) -> None:
    """Note who first played a move, as numbers: a branch on it would often be mispredicted."""
    is_first[unsigned(entry)], is_first[unsigned(entry ^ 1)] = 1, 0


@called
def back_up_rave(tree: Tree, outcome: Outcome, trail: Array, rule: Rule) -> None:
    """Credit each move of the path and the playout's `trail` as if it had been played at once.

    Threads need no lock here: a lost update does no harm.
    """
    is_first = tree.is_first
    for entry in range(len(is_first)):
        is_first[entry] = 0
    for back in range(len(trail)):  # backwards, so that a move's earliest play has the last word
        _note_first(is_first, trail[unsigned(len(trail) - 1 - back)])
    for level in range(outcome.depth, 0, -1):
        chosen = tree.path[level]
        mover = tree.mover[chosen]
        _note_first(is_first, 2 * tree.move[chosen] + mover)
        if rule.pass_move >= 0:
            is_first[2 * rule.pass_move + mover] = 0
        parent = tree.path[level - 1]
        first = tree.first_child[parent]
        for child in children(tree, parent):  # apart, so that the next loop is vectorised
            tree.scores[child - first] = is_first[unsigned(2 * tree.move[child] + mover)]
        gain = np.float32(outcome.value if mover == outcome.player else -outcome.value)
        for child in children(tree, parent):
            played = tree.scores[child - first]
            visits = tree.rave_visits[child] + played
            tree.rave_visits[child] = visits
            tree.rave_value[child] += played * (gain - tree.rave_value[child]) / visits


@inline
def learn(
    variants: Variants, tree: Tree, outcome: Outcome, rule: Rule, trail: Array, logits: Array | None
) -> None:
    """Back up the value of the leaf at the end of the path, and give it priors from `logits`."""
    if rule.rave_equivalence:
        back_up_rave(tree, outcome, trail, rule)
    hooks.come_back(variants, tree, outcome.depth)
    if logits is not None and len(logits):
        set_priors(tree, tree.path[outcome.depth], logits)
    for level in range(outcome.depth + 1):
        node = tree.path[level]
        add_visit(
            tree, node, outcome.value if tree.mover[node] == outcome.player else -outcome.value
        )
    hooks.backed_up(variants, tree, outcome, rule)


@kernel
def simulate(
    variants: Variants,
    tree: Tree,
    root: Record,
    state: Record,
    rule: Rule,
    table: Table | None,
    policy: Policy,
    cutoff: int,
    stream: Stream,
    scratch: Scratch,
    count: int,
) -> None:
    walk = Walk(state, rule, stream, scratch.moves)
    for _ in range(count):
        verbs.copy_state(state, root)
        depth, value = find_leaf(variants, tree, 0, walk, table, False)
        player, is_exact, plies = signed(verbs.to_move(state)), value != OPEN, 0
        if not is_exact:
            value, plies = play_out(policy, state, stream, cutoff, scratch)
        outcome = Outcome(depth, player, value, is_exact)
        learn(variants, tree, outcome, rule, scratch.trail[:plies], None)


@general_kernel
def open_leaf(
    variants: Variants,
    tree: Tree,
    root: Record,
    state: Record,
    rule: Rule,
    table: Table | None,
    stream: Stream,
    moves: Array,
) -> Outcome:
    """Leave `state` at a new leaf. Unless the outcome is exact, its value is still to be found."""
    verbs.copy_state(state, root)
    depth, value = find_leaf(variants, tree, 0, Walk(state, rule, stream, moves), table, True)
    return Outcome(depth, signed(verbs.to_move(state)), value, value != OPEN)


@kernel
def close_leaf(
    variants: Variants, tree: Tree, outcome: Outcome, rule: Rule, trail: Array, logits: Array
) -> None:
    """Back up the value of the leaf that was opened last. `logits` may be empty."""
    learn(variants, tree, outcome, rule, trail, logits)
