"""Networks as the judges of Go positions, and the players that consult one."""

import functools
from typing import NamedTuple

from alakgo._players.levels import slack_of
from alakgo._players.models import Models
from alakgo._players.specs import Spec
from alakgo._shipped import shipped_model
from go.game import Go, area_komi
from go.judging.counting import Count, judged
from go.judging.forecast import Forecast, Forecaster, at_fair_komi
from go.judging.passing import Passing
from go.judging.players import JudgingPlayer, JudgingSearchPlayer
from go.rules import edits
from mcts.contract.game import Game, State
from mcts.players.player import Player
from mcts.players.searching import SearchPlayer
from mcts.search.decision import win_rate
from mcts.support.errors import InputError
from training.models.stored_model import StoredModel
from training.models.tasks import Prior
from training.policies.outlook import Outlook, has_outlook


class NetworkForecaster(NamedTuple):
    outlook: Outlook

    def __call__(self, state: State, is_thorough: bool = False) -> Forecast:
        """A pass is hidden from the network, which learned that two leave every stone alive.

        Ownership is asked at a fair komi, since a network gives points to the side that komi
        favours, and would so count it twice.
        """
        going_on, sign = state.copy(), 1 - 2 * state.to_move
        going_on.force(edits.RESUME)
        result, ownership = self.outlook(going_on, is_thorough)
        komi, fair = area_komi(state), at_fair_komi(going_on)
        if komi != area_komi(fair):
            _, ownership = self.outlook(fair, is_thorough)
        lead = sign * float(ownership.sum()) - komi
        return Forecast(win_rate(sign * result), lead, sign * ownership)


@functools.cache
def _shipped_forecaster(size: int) -> Forecaster:
    return NetworkForecaster(Outlook(shipped_model(Go(size), Prior, "selfplay")))


def shipped_forecast(state: State, is_thorough: bool = False) -> Forecast:
    return _shipped_forecaster(state.game.board_shape[0])(state, is_thorough)


def final_count(state: State) -> Count:
    """Count a position without the stones that the shipped network takes for dead."""
    return judged(state, shipped_forecast)


def final_margin(state: State) -> float:
    return final_count(state).margin


def with_judgement(
    player: Player, game: Game, spec: Spec, models: Models, leaves_dead_stones: bool
) -> Player:
    """Have a player pass by its own network's ownership.

    One without any plays as it would. Only under territory scoring, where it could not end a game
    well, does a search or a prior borrow the shipped network's.
    """
    model, scoring = models.get("model"), game.rules["scoring"]
    is_territory = scoring == "territory"
    forecaster: Forecaster = shipped_forecast
    if isinstance(model, StoredModel) and has_outlook(model) and scoring != "captures":
        forecaster = NetworkForecaster(Outlook(model))
    elif slack_of(spec):
        raise InputError(
            f"'{spec.text}' needs a network from selfplay, and area or territory scoring; "
            "leave level out"
        )
    elif not (is_territory and (spec.searches or spec.name == "policy")):
        return player
    passing = Passing(forecaster, leaves_dead_stones or is_territory)
    if isinstance(player, SearchPlayer):
        return JudgingSearchPlayer(player, passing, slack_of(spec))
    return JudgingPlayer(player, passing)
