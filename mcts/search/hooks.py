"""The moments of a simulation at which a variant of the search can step in.

A variant is a named tuple, like a playout policy, and `implement`s the hooks that it needs. The
plain search passes None, for which every hook compiles to nothing. `Both` makes one of two.
"""

from typing import Any, NamedTuple, TypeAlias

from mcts.compiled.jit import Array, Record, generic, implement, unsigned
from mcts.compiled.randomness import Stream, below
from mcts.contract import verbs
from mcts.search.tree import Tree, reserve

Variants: TypeAlias = Any
OPEN = 2.0  # in place of a value that is not known for sure


class Rule(NamedTuple):
    """The constants of selection, as compiled code receives them."""

    exploration: float
    uses_priors: bool  # PUCT instead of UCB1
    rave_equivalence: float  # visits at which RAVE and real values weigh the same; 0 is off
    pass_move: int  # or -1. When a pass was played says all about it, so RAVE leaves it alone
    breadth: int  # the moves that are considered: `verbs.LEGAL`, `CANDIDATE` or `CASUAL`
    fpu_reduction: float  # first-play urgency: an untried move is this much below its position


class Walk(NamedTuple):
    """What a simulation carries down the tree."""

    state: Record
    rule: Rule
    stream: Stream
    moves: Array  # working space


class Outcome(NamedTuple):
    depth: int  # of the leaf
    player: int  # who is to move there
    value: float  # for that player
    is_exact: bool


@generic
def restart(variants: Variants, ply: int) -> None:
    """The tree has been emptied, for a position after so many plies."""


@generic
def begin(variants: Variants) -> None:
    """A simulation is about to read the tree."""


@generic
def arrive(variants: Variants, tree: Tree, depth: int, walk: Walk) -> float:
    """At `tree.path[depth]`. OPEN goes on; a value, for the player to move, ends the descent."""
    return OPEN


@generic
def adjust_scores(variants: Variants, tree: Tree, node: int) -> None:
    """The selection rule has left a score for each child in `tree.scores`."""


@generic
def list_children(variants: Variants, walk: Walk) -> int:
    """Write the moves that a leaf gets, shuffled, since selection takes the first of equals."""
    moves = walk.moves
    count = verbs.list_moves(walk.state, walk.rule.breadth, moves)
    for index in range(1, count):
        other = unsigned(below(walk.stream, index + 1))
        moves[index], moves[other] = moves[other], moves[index]
    return count


@generic
def make_room(variants: Variants, tree: Tree, count: int) -> int:
    """The first of `count` nodes for a leaf's children, or FULL."""
    return reserve(tree, count)


@generic
def expanded(variants: Variants, tree: Tree, depth: int) -> None:
    """`tree.path[depth]` has just been given its children."""


@generic
def depart(variants: Variants, tree: Tree, depth: int) -> None:
    """The leaf is found, and the simulation leaves the tree to value it."""


@generic
def come_back(variants: Variants, tree: Tree, depth: int) -> None:
    """The value is about to be backed up."""


@generic
def backed_up(variants: Variants, tree: Tree, outcome: Outcome, rule: Rule) -> None:
    """The path's visits and means are up to date."""


@generic
def conclude(variants: Variants, tree: Tree, policy: Array) -> None:
    """The search is over. Visits have given the root's children `tree.scores` and a `policy`."""


class Both(NamedTuple):
    """Each hook goes to one and then the other; but only `first` can provide the room."""

    first: Variants
    second: Variants


def _for_both(hook: Any) -> Any:
    def one_and_the_other(both: Both, *arguments: Any) -> None:
        hook(both.first, *arguments)
        hook(both.second, *arguments)

    return one_and_the_other


def _arrive(both: Both, tree: Tree, depth: int, walk: Walk) -> float:
    return min(arrive(both.first, tree, depth, walk), arrive(both.second, tree, depth, walk))


def _make_room(both: Both, tree: Tree, count: int) -> int:
    return make_room(both.first, tree, count)


def hook_up(variant: type, *bodies: Any) -> None:
    """Implement, for a variant, each hook by the function of that name after an underscore."""
    for body in bodies:
        implement(globals()[body.__name__.removeprefix("_")], variant, body)


hook_up(Both, _arrive, _make_room)
for _hook in restart, begin, adjust_scores, expanded, depart, come_back, backed_up, conclude:
    implement(_hook, Both, _for_both(_hook))
