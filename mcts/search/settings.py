"""What a search can be told, which of it goes together, and the memory that follows."""

import math
from dataclasses import dataclass

from mcts.contract import verbs
from mcts.contract.game import Game
from mcts.search.hooks import Rule
from mcts.search.tree import BYTES_PER_NODE
from mcts.support.errors import InputError
from mcts.support.memory import physical_memory

MAX_SIMULATIONS = 2**31 - 1
MAX_NODES = 2**31
_NODES_WITHOUT_A_BUDGET = 2**23  # for a search that only a clock or a request stops
_UCB1_EXPLORATION, _RAVE_EXPLORATION, _PUCT_EXPLORATION = 1.4, 0.1, 1.5
_RAVE_EQUIVALENCE = 1000.0  # the visits at which RAVE's values weigh as much as the real ones
_MOST_MOVES_WITH_RAVE = 2**16  # its table of all the game's moves is wiped for each simulation
_USUAL_MOVES = 6  # the typical number of moves at which a scaled exploration stays as it is
_NODES_A_WIDENING = 4  # a child, and its share of the places that its siblings have outgrown
_BLOCKS_WITH_OBSERVERS = 5  # a simulation opens nodes for moves and observations, in two trees

# Options that exclude one another, and why.
_CLASHES = (
    ("nodes", "transpositions", "only a position with one parent can be recycled"),
    ("nodes", "widen", "recycled children need places of one size"),
    ("threads batch", "transpositions uncertainty", "it overwrites the values of virtual losses"),
    ("gumbel", "ponder", "Gumbel search shares out a number of simulations that it must know"),
    ("threads transpositions", "widen", "widening moves nodes that another path may be on"),
    ("transpositions", "uncertainty", "each has its own way to back values up"),
    ("solver uncertainty", "widen", "a widening node never knows that it has seen every move"),
    ("prior", "widen", "widening draws its moves at random"),
    ("prior rave", "uncertainty", "it is defined for plain UCB1"),
    (
        "nodes threads transpositions solver uncertainty widen prior rave ponder",
        "hidden",
        "a node of its tree is not one position",
    ),
    ("ponder", "reuse=off", "what was pondered would be thrown away"),
)


@dataclass(frozen=True)
class Settings:
    """A search stops at whichever of `simulations` and `seconds` comes first."""

    simulations: int | None = 1000
    seconds: float | None = None
    mirrors: bool = False  # think no longer than the opponent did
    ponders: bool = False
    exploration: float | None = None  # None: the constant that suits the selection rule
    scales_exploration: bool = False  # by the game's typical number of moves
    uses_priors: bool = False
    rave: bool = False
    cutoff: int | None = None  # moves after which a playout is scored as it stands
    temperature: float = 0.0
    noise: float = 0.0  # the share of Dirichlet noise in the root's priors
    reuses_tree: bool = True
    prunes: bool = True  # consider only the game's candidate moves, and not every legal one
    fpu_reduction: float = 0.0
    plays_by_lcb: bool = False  # choose the move by the lower confidence bound of its value
    playout_share: float = 1.0  # of a leaf's value, when a network gives one too
    # Each of these has its file in `variants/`.
    nodes: int | None = None
    transposes: bool = False
    solves: bool = False
    tracks_uncertainty: bool = False
    blocks_loops: bool = False
    widening: float = 0.0
    observers: int = 0  # the trees of an information-set search
    uses_gumbel: bool = False  # its noise is scaled by `temperature`
    threads: int = 1
    batch: int = 1  # the leaves that a network evaluates at once, on each thread

    def _options(self) -> set[str]:
        """Return the options that are on, as a player's text names them."""
        switches = {
            "nodes": self.nodes,
            "transpositions": self.transposes,
            "solver": self.solves,
            "uncertainty": self.tracks_uncertainty,
            "widen": self.widening,
            "hidden": self.observers,
            "threads": self.threads > 1,
            "batch": self.batch > 1,
            "gumbel": self.uses_gumbel,
            "prior": self.uses_priors,
            "rave": self.rave,
            "ponder": self.ponders,
            "reuse=off": not self.reuses_tree,
        }
        return {name for name, is_on in switches.items() if is_on}

    def objection(self, game: Game) -> str | None:
        """Return why these settings cannot work in a game, if they cannot."""
        options = self._options()
        for these, those, reason in _CLASHES:
            one, other = (sorted(options & set(names.split())) for names in (these, those))
            if one and other:
                return f"{one[0]} and {other[0]} do not go together, since {reason}"
        if self.solves and self.transposes and not game.key_is_complete:
            return (
                f"solver and transpositions do not go together in {game.name}, where a proof may "
                "depend on the path"
            )
        if self.uses_gumbel and self.simulations is None:
            return "gumbel and time do not go together without sims, which it shares out"
        if self.rave and game.move_count > _MOST_MOVES_WITH_RAVE:
            return f"rave is for games of up to {_MOST_MOVES_WITH_RAVE:,} different moves"
        return None

    def rule(self, game: Game) -> Rule:
        exploration = self.exploration
        if exploration is None:
            without_priors = _RAVE_EXPLORATION if self.rave else _UCB1_EXPLORATION
            exploration = _PUCT_EXPLORATION if self.uses_priors else without_priors
        if self.scales_exploration:
            # UCB1 spends about c squared visits on each bad move; this keeps their total the same.
            exploration *= math.sqrt(_USUAL_MOVES / game.typical_legal_moves)
        return Rule(
            exploration=float(exploration),
            uses_priors=self.uses_priors,
            rave_equivalence=_RAVE_EQUIVALENCE if self.rave else 0.0,
            pass_move=-1 if game.pass_move is None else game.pass_move,
            breadth=verbs.CANDIDATE if self.prunes else verbs.LEGAL,
            fpu_reduction=float(self.fpu_reduction),
        )

    def nodes_a_simulation(self, game: Game) -> int:
        """The most nodes that one simulation adds."""
        if self.observers:
            return _BLOCKS_WITH_OBSERVERS * (game.move_count + game.observation_count)
        return _NODES_A_WIDENING if self.widening else game.most_legal_moves

    def usual_bytes(self, game: Game) -> int:
        """What a tree really comes to, which is far less than the room that is reserved."""
        nodes = (self.simulations or 0) * min(
            game.typical_legal_moves, self.nodes_a_simulation(game)
        )
        return BYTES_PER_NODE * min(nodes, self.nodes or nodes)

    def capacity(self, game: Game) -> int:
        """The number of nodes to allocate. Raises InputError if they cannot fit in memory."""
        trees = 2 if self.reuses_tree and self.nodes is None else 1
        unbounded = max(_NODES_WITHOUT_A_BUDGET, 2 * self.nodes_a_simulation(game) + 2)
        if self.nodes is not None:
            asked, nodes = f"nodes={self.nodes}", self.nodes
            if nodes <= game.most_legal_moves:
                raise InputError(
                    f"{asked} is too few: {game.name} needs over {game.most_legal_moves}"
                )
        elif self.simulations is not None:
            # As much again is kept from the last move.
            asked = f"sims={self.simulations}"
            nodes = (self.simulations + 1) * self.nodes_a_simulation(game) * trees
            nodes = max(nodes, unbounded * self.ponders)
        else:
            asked, nodes = "one position", unbounded
        most = min(MAX_NODES, physical_memory() // (BYTES_PER_NODE * trees))
        if nodes > most:
            raise InputError(
                f"{asked} may need {nodes:,} nodes, and this machine's memory holds {most:,}; "
                "ask for less, or bound the tree with nodes=N or widen=2"
            )
        return nodes
