"""The constants of selection, as compiled code receives them."""

from typing import NamedTuple


class Rule(NamedTuple):
    exploration: float
    uses_priors: bool  # PUCT instead of UCB1
    rave_equivalence: float  # visits at which RAVE and real values weigh the same; 0 is off
    pass_move: int  # or -1. When a pass was played says all about it, so RAVE leaves it alone
    breadth: int  # the moves that are considered: `verbs.LEGAL`, `CANDIDATE` or `CASUAL`
    fpu_reduction: float  # first-play urgency: an untried move is this much below its position
