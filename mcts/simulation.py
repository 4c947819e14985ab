"""One simulation: descend to a leaf, value it, and back the value up.

`simulate` does it all in compiled code. When a network or a Python playout must see the leaf,
the same steps are split in two, `find_leaf` and `finish_leaf`, and the caller works in between.
"""

import numpy as np

from mcts import verbs
from mcts.jit import Array, Record, inline, kernel, signed, unsigned
from mcts.playouts import Policy, play_out
from mcts.randomness import Stream, below
from mcts.selection import Rule, select_child
from mcts.tree import NOBODY, ROOT, Tree, add_children, children
from mcts.verbs import Scratch


@inline
def _expand(tree: Tree, node: int, state: Record, rule: Rule, stream: Stream, moves: Array) -> bool:
    count = verbs.candidate_moves(state, moves) if rule.prunes else verbs.legal_moves(state, moves)
    for index in range(1, count):  # shuffled, since selection takes the first of equals
        other = unsigned(below(stream, index + 1))
        moves[index], moves[other] = moves[other], moves[index]
    return add_children(tree, node, moves, count)


@inline
def _descend(
    tree: Tree, state: Record, rule: Rule, stream: Stream, moves: Array, grows: bool
) -> int:
    """Play `state` down to a leaf, noting the way in `tree.path`; return the depth.

    With `grows`, a leaf gets its children on its second visit. Most leaves never have one.
    """
    node, depth = unsigned(ROOT), 0
    while True:
        if tree.child_count[node] == 0:
            is_new = tree.visits[node] == 0 and depth > 0
            if is_new or not grows or verbs.is_over(state):
                return depth
            if not _expand(tree, node, state, rule, stream, moves):
                return depth
        player = verbs.to_move(state)
        node = select_child(tree, node, player, rule)
        tree.mover[node] = player
        verbs.play(state, signed(tree.move[node]))
        depth += 1
        tree.path[depth] = node


@inline
def _back_up(tree: Tree, depth: int, player: int, value: float) -> None:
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


@kernel
def simulate(
    tree: Tree,
    root: Record,
    state: Record,
    rule: Rule,
    policy: Policy,
    cutoff: int,
    stream: Stream,
    scratch: Scratch,
    count: int,
) -> None:
    for _ in range(count):
        verbs.copy_state(state, root)
        depth = _descend(tree, state, rule, stream, scratch.moves, True)
        player = verbs.to_move(state)
        if verbs.is_over(state):
            value, plies = verbs.result(state), 0
        else:
            value, plies = play_out(policy, state, stream, cutoff, scratch)
        _back_up(tree, depth, player, value)
        if rule.rave_equivalence:
            _back_up_rave(tree, depth, player, value, scratch.trail, plies, rule)


@kernel
def find_leaf(
    tree: Tree, root: Record, state: Record, rule: Rule, stream: Stream, moves: Array
) -> tuple[int, int, bool, float]:
    """Leave `state` at a new leaf, and give that its children.

    Returns the depth, the player to move, whether the game is over there, and if so its result.
    """
    verbs.copy_state(state, root)
    depth = _descend(tree, state, rule, stream, moves, False)
    player = signed(verbs.to_move(state))
    if verbs.is_over(state):
        return depth, player, True, verbs.result(state)
    _expand(tree, tree.path[depth], state, rule, stream, moves)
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
    """Back up the value of the leaf that was found last.

    Its priors become the softmax of `logits` (one for each move of the game, or none at all)
    over its children alone: illegal moves are zeroed and the rest renormalised.
    """
    leaf = tree.path[depth]
    if len(logits):
        top, total = np.float32(-1e30), np.float32(0)
        for child in children(tree, leaf):
            top = max(top, logits[tree.move[child]])
        for child in children(tree, leaf):
            tree.prior[child] = np.exp(logits[tree.move[child]] - top)
            total += tree.prior[child]
        for child in children(tree, leaf):
            tree.prior[child] /= total
    _back_up(tree, depth, player, value)
    if rule.rave_equivalence:
        _back_up_rave(tree, depth, player, value, trail, plies, rule)
