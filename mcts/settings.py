"""What a search can be told, and the memory that follows from it."""

import os
from dataclasses import dataclass

from mcts import verbs
from mcts.errors import InputError
from mcts.game import Game
from mcts.selection import Rule
from mcts.tree import BYTES_PER_NODE

MAX_SIMULATIONS = 2**31 - 1
MAX_NODES = 2**31
_NODES_WITHOUT_A_BUDGET = 2**23  # for a search that only a clock stops
_UCB1_EXPLORATION, _RAVE_EXPLORATION, _PUCT_EXPLORATION = 1.4, 0.1, 1.5
_RAVE_EQUIVALENCE = 1000.0


def physical_memory() -> int:
    try:
        return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    except (AttributeError, ValueError):  # Windows does not say
        return 16 * 2**30


@dataclass(frozen=True)
class Settings:
    """A search stops at whichever of `simulations` and `seconds` comes first."""

    simulations: int | None = 1000
    seconds: float | None = None
    exploration: float | None = None  # None: the constant that suits the selection rule
    uses_priors: bool = False
    rave: bool = False
    cutoff: int | None = None  # moves after which a playout is scored as it stands
    temperature: float = 0.0
    noise: float = 0.0  # the share of Dirichlet noise in the root's priors
    nodes: int | None = None  # a full tree stops growing, and the search goes on
    reuses_tree: bool = True
    prunes: bool = True  # consider only the game's candidate moves, and not every legal one
    caution: float = 0.0
    playout_share: float = 1.0  # of a leaf's value, when a network gives one too

    def rule(self, game: Game) -> Rule:
        exploration = self.exploration
        if exploration is None:
            without_priors = _RAVE_EXPLORATION if self.rave else _UCB1_EXPLORATION
            exploration = _PUCT_EXPLORATION if self.uses_priors else without_priors
        return Rule(
            exploration=float(exploration),
            uses_priors=self.uses_priors,
            rave_equivalence=_RAVE_EQUIVALENCE if self.rave else 0.0,
            pass_move=-1 if game.pass_move is None else game.pass_move,
            breadth=verbs.CANDIDATE if self.prunes else verbs.LEGAL,
            caution=float(self.caution),
        )

    def capacity(self, game: Game) -> int:
        """The number of nodes to allocate. Raises InputError if they cannot fit in memory."""
        if self.nodes is not None:
            asked, nodes = f"nodes={self.nodes}", self.nodes
            if nodes <= game.most_legal_moves:
                raise InputError(
                    f"{asked} is too few: {game.name} needs over {game.most_legal_moves}"
                )
        elif self.simulations is not None:
            # A simulation expands one node at most; as much again is kept from the last move.
            asked = f"sims={self.simulations}"
            nodes = (self.simulations + 1) * game.most_legal_moves * (1 + self.reuses_tree)
        else:
            return _NODES_WITHOUT_A_BUDGET
        most = min(MAX_NODES, physical_memory() // (BYTES_PER_NODE * (1 + self.reuses_tree)))
        if nodes > most:
            raise InputError(
                f"{asked} may need {nodes:,} nodes, and this machine's memory holds {most:,}; "
                "ask for less, or bound the tree with nodes=N"
            )
        return nodes
