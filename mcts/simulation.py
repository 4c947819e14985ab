"""One simulation: descend to a leaf, value it, and back the value up.

`simulate` does it all in compiled code, and `simulate_with_network` returns to Python only for the
network. For a playout written in Python the same steps are split in two, `find_leaf` and
`finish_leaf`.
"""

import numpy as np

from mcts import verbs
from mcts.evaluator import UNKNOWN, Desk, ask, take_reply
from mcts.features import Table, write_logits
from mcts.jit import Array, Record, inline, kernel, signed, unsigned
from mcts.playouts import Policy, play_out
from mcts.randomness import Stream, below
from mcts.selection import Rule, select_child
from mcts.tree import NOBODY, ROOT, Tree, add_children, children, set_priors
from mcts.verbs import Scratch

NO_LEAF = -1


@inline
def expand(
    tree: Tree,
    node: int,
    state: Record,
    rule: Rule,
    table: Table | None,
    stream: Stream,
    moves: Array,
) -> bool:
    """Give a leaf its children, with priors from `table` or else equal ones."""
    count = verbs.list_moves(state, rule.breadth, moves)
    for index in range(1, count):  # shuffled, since selection takes the first of equals
        other = unsigned(below(stream, index + 1))
        moves[index], moves[other] = moves[other], moves[index]
    if not add_children(tree, node, moves, count):
        return False
    if table is not None:
        write_logits(table, state, moves, count)
        set_priors(tree, node, table.logits)
    return True


@inline
def step_down(tree: Tree, state: Record, depth: int, child: int) -> int:
    """Play a child's move and note it in `tree.path`; return the new depth."""
    tree.mover[child] = verbs.to_move(state)
    verbs.play(state, signed(tree.move[child]))
    tree.path[depth + 1] = child
    return depth + 1


@inline
def descend(tree: Tree, state: Record, rule: Rule, depth: int) -> int:
    """Go on from `tree.path[depth]` down to a leaf; return its depth."""
    while tree.child_count[tree.path[depth]]:
        child = select_child(tree, tree.path[depth], verbs.to_move(state), rule)
        depth = step_down(tree, state, depth, child)
    return depth


@inline
def back_up(tree: Tree, depth: int, player: int, value: float) -> None:
    for level in range(depth + 1):
        node = tree.path[level]
        tree.visits[node] += 1
        gain = value if tree.mover[node] == player else -value
        tree.value[node] += (gain - tree.value[node]) / tree.visits[node]


@inline
def _back_up_rave(
    tree: Tree, depth: int, player: int, value: float, trail: Array, plies: int, rule: Rule
) -> None:
    """Credit each move on the way as if it had been played at once ("all moves as first")."""
    first_player = tree.first_player
    for move in range(len(first_player)):
        first_player[move] = NOBODY
    for back in range(plies):  # backwards, so that the earliest play of a move has the last word
        entry = np.uint32(trail[unsigned(plies - 1 - back)])
        first_player[entry >> np.uint32(1)] = entry & 1
    for level in range(depth, 0, -1):
        chosen = tree.path[level]
        mover = tree.mover[chosen]
        first_player[tree.move[chosen]] = mover
        if rule.pass_move >= 0:
            first_player[rule.pass_move] = NOBODY
        parent = tree.path[level - 1]
        first = tree.first_child[parent]
        for child in children(tree, parent):  # apart, so that the next loop is vectorised
            tree.scores[child - first] = first_player[tree.move[child]] == mover
        gain = np.float32(value if mover == player else -value)
        for child in children(tree, parent):
            played = tree.scores[child - first]
            visits = tree.rave_visits[child] + played
            tree.rave_visits[child] = visits
            tree.rave_value[child] += played * (gain - tree.rave_value[child]) / visits


@inline
def _learn(
    tree: Tree, depth: int, player: int, value: float, trail: Array, plies: int, rule: Rule
) -> None:
    back_up(tree, depth, player, value)
    if rule.rave_equivalence:
        _back_up_rave(tree, depth, player, value, trail, plies, rule)


@kernel
def simulate(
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
    """A leaf gets its children on its second visit. Most leaves never have one."""
    for _ in range(count):
        verbs.copy_state(state, root)
        depth = 0
        while True:
            depth = descend(tree, state, rule, depth)
            leaf = tree.path[depth]
            if (tree.visits[leaf] == 0 and leaf != ROOT) or verbs.is_over(state):
                break
            if not expand(tree, leaf, state, rule, table, stream, scratch.moves):
                break
        player = verbs.to_move(state)
        if verbs.is_over(state):
            value, plies = verbs.result(state), 0
        else:
            value, plies = play_out(policy, state, stream, cutoff, scratch)
        _learn(tree, depth, player, value, scratch.trail, plies, rule)


@kernel
def simulate_with_network(
    tree: Tree,
    root: Record,
    state: Record,
    rule: Rule,
    desk: Desk,
    policy: Policy,
    playout_share: float,
    cutoff: int,
    stream: Stream,
    scratch: Scratch,
    depth: int,
    count: int,
) -> tuple[int, int]:
    """Stop early if the network must be asked. Return the leaf's depth, and the count still to do.

    `depth` is NO_LEAF at first, and after that what the last call returned.
    """
    while count:
        entry, value, plies = UNKNOWN, 0.0, 0
        if depth != NO_LEAF:
            entry = take_reply(desk, 0)
        else:
            verbs.copy_state(state, root)
            depth = descend(tree, state, rule, 0)
            if verbs.is_over(state):
                value = verbs.result(state)
            else:
                expand(tree, tree.path[depth], state, rule, None, stream, scratch.moves)
                entry = ask(desk, 0, state)
                if entry == UNKNOWN:
                    return depth, count
        player = verbs.to_move(state)
        if entry != UNKNOWN:
            set_priors(tree, tree.path[depth], desk.answers[entry])
            value = desk.answers[entry, -1]
            if playout_share:
                outcome, plies = play_out(policy, state, stream, cutoff, scratch)
                value += playout_share * (outcome - value)
        _learn(tree, depth, player, value, scratch.trail, plies, rule)
        depth, count = NO_LEAF, count - 1
    return NO_LEAF, 0


@kernel
def find_leaf(
    tree: Tree,
    root: Record,
    state: Record,
    rule: Rule,
    table: Table | None,
    stream: Stream,
    moves: Array,
) -> tuple[int, int, bool, float]:
    """Leave `state` at a new leaf, and give that its children.

    Returns the depth, the player to move, whether the game is over there, and if so its result.
    """
    verbs.copy_state(state, root)
    depth = descend(tree, state, rule, 0)
    player = signed(verbs.to_move(state))
    if verbs.is_over(state):
        return depth, player, True, verbs.result(state)
    expand(tree, tree.path[depth], state, rule, table, stream, moves)
    return depth, player, False, 0.0


@kernel
def finish_leaf(
    tree: Tree,
    depth: int,
    player: int,
    value: float,
    logits: Array,
    rule: Rule,
    trail: Array,
    plies: int,
) -> None:
    """Back up the value of the leaf that was found last. `logits` may be empty."""
    if len(logits):
        set_priors(tree, tree.path[depth], logits)
    _learn(tree, depth, player, value, trail, plies, rule)
