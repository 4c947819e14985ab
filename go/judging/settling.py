"""How a referee settles the dead stones of a game, as a server does."""

from abc import abstractmethod
from collections.abc import Sequence

from go.board.layout import CAPTURES, TERRITORY
from go.judging.counting import count, judged
from go.judging.forecast import Forecaster
from go.judging.shapes import Points
from go.rules import edits
from mcts.contract.game import State
from mcts.players.player import Player


class Claimant(Player):
    """A player that may pass over dead stones, and expects them to be taken off."""

    @abstractmethod
    def dead_stones(self, state: State) -> Points | None:
        """Return the stones that it takes for dead in a finished game, if it can say."""

    @abstractmethod
    def agrees_to_clean_up(self) -> bool:
        """Ask it to capture all dead stones before it passes again; return whether it will."""


def settled_margin(state: State, players: Sequence[Player], forecaster: Forecaster) -> float | None:
    """Return Black's margin in a finished game; or resume the game, and return None.

    By area, our own players play for the board as it stands, so they claim nothing. Stones come off
    if both players claim them, or if one does and the forecaster agrees. After any other claim the
    game goes on, once, and what is then left lives. Where it cannot, the forecaster decides.
    """
    scoring = state.record["scoring"]
    if scoring == CAPTURES or (scoring != TERRITORY and edits.RESUME in state.steps):
        return state.margin
    claimants = [player for player in players if isinstance(player, Claimant)]
    claims = [claimant.dead_stones(state) for claimant in claimants]
    if scoring != TERRITORY and all(claim == set() for claim in claims):
        return state.margin
    if len(claims) == 2 and claims[0] is not None and claims[0] == claims[1]:
        return count(state, claims[0]).margin
    counted = judged(state, forecaster)
    is_disputed = any(claim not in (None, counted.dead) for claim in claims)
    can_resume = scoring != TERRITORY and state.record["passes"] >= 2
    if is_disputed and can_resume and all(each.agrees_to_clean_up() for each in claimants):
        state.force(edits.RESUME)
        return None
    return counted.margin
