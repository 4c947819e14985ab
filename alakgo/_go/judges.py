"""Networks as the judges of Go positions, and the players that consult one."""

import functools
from collections.abc import Sequence

import numpy as np

from alakgo._players.models import Models
from alakgo._players.specs import Spec
from alakgo._shipped import shipped_model
from go.game import Go, area_komi
from go.judging.counting import Count, judged
from go.judging.forecast import (
    FAIR_KOMI,
    Forecast,
    Forecaster,
    at_fair_komi,
    chance_of,
    log_odds,
    spread,
    with_forecasts,
)
from go.judging.passing import Passing
from go.judging.players import JudgingPlayer, JudgingSearchPlayer
from go.judging.settling import settled_margin
from go.rules import edits
from mcts.contract.game import Game, State
from mcts.players.player import Player
from mcts.players.searching import SearchPlayer
from mcts.search.decision import Decision, win_rate
from mcts.support.errors import InputError
from training.models.katago.model import KataGoModel
from training.models.own_model import OwnModel
from training.models.stored_model import StoredModel
from training.models.tasks import Prior
from training.policies.outlook import Outlook, has_outlook

# For each level of `az`: its simulations, and the most points that a move may give away.
LEVELS = [
    *((2, slack) for slack in (14.0, 8.5, 5.0, 1.6)),
    *((simulations, 0.0) for simulations in (4, 12, 34, 100, 280, 800)),
]


def _learned_komi(model: StoredModel | OwnModel) -> float:
    """Return the komi, in terms of area, that a network without komi planes takes for granted."""
    rules = model.card["rules"] if isinstance(model, StoredModel) else {}
    return rules.get("komi", FAIR_KOMI) + rules.get("handicap", 0)


class NetworkForecaster:
    def __init__(self, model: StoredModel) -> None:
        assert model.task.encoding is not None
        self._outlook, shares = Outlook(model), model.task.encoding.head_starts
        most = sum(share for share in shares if share > 0) * model.task.game.cell_count
        self._seen_komi = (-most, most) if most else (_learned_komi(model),) * 2  # least, and most

    def __call__(self, state: State, is_thorough: bool = False) -> Forecast:
        """A pass is hidden from the network, which learned that two leave every stone alive.

        The lead is asked at a fair komi, since a network gives points to the side that komi
        favours, and would so count it twice. Komi that the network cannot see shifts its odds.
        """
        going_on, sign, komi = state.copy(), 1 - 2 * state.to_move, area_komi(state)
        going_on.force(edits.RESUME)
        fair, seen = np.clip([FAIR_KOMI, komi], *self._seen_komi).tolist()
        result, _, ownership = self._outlook(at_fair_komi(going_on), is_thorough)
        area, points = sign * float(ownership.sum()), spread(ownership)
        if self._outlook.has_outcome:  # which judges a close game better than a sum of owners
            correction = fair + points * log_odds(win_rate(sign * result)) - area
            area += float(np.clip((1 - result**2) * correction, -points, points))
        if seen != fair:
            result = self._outlook(going_on, is_thorough)[0]
        chance = chance_of(log_odds(win_rate(sign * result)) + (seen - komi) / points)
        return Forecast(chance, area - komi, sign * ownership)


def _as_it_says(outlook: Outlook, state: State, is_thorough: bool = False) -> Forecast:
    """Forecast by a network that sees the rules and komi, and whose figures need no mending."""
    going_on, sign = state.copy(), 1 - 2 * state.to_move
    going_on.force(edits.RESUME)
    result, lead, ownership = outlook(going_on, is_thorough)
    return Forecast(win_rate(sign * result), sign * lead, sign * ownership, is_calibrated=True)


@functools.cache
def _shipped_forecaster(size: int) -> Forecaster:
    return NetworkForecaster(shipped_model(Go(size), Prior, "selfplay"))


def shipped_forecast(state: State, is_thorough: bool = False) -> Forecast:
    return _shipped_forecaster(state.game.board_shape[0])(state, is_thorough)


def final_count(state: State) -> Count:
    """Count a position without the stones that the shipped network takes for dead."""
    return judged(state, shipped_forecast)


def final_margin(state: State, players: Sequence[Player]) -> float | None:
    """Count a refereed game, or return None if it has been resumed to settle a dispute."""
    return settled_margin(state, players, shipped_forecast)


def _at_any_komi(learned: float, state: State, decision: Decision, count: int) -> Decision:
    """Away from the komi that a network has `learned`, the shipped one gives the win rates."""
    is_known = area_komi(state) == learned
    return decision if is_known else with_forecasts(shipped_forecast, state, decision, count)


def with_judgement(
    player: Player, game: Game, spec: Spec, models: Models, leaves_dead_stones: bool
) -> Player:
    """Have a player pass by its own network's ownership.

    One without any plays as it would. Only under territory scoring, where it could not end a game
    well, does a search or a prior borrow the shipped network's.
    """
    model, scoring = models.get("model"), game.rules["scoring"]
    slack = LEVELS[spec["level"] - 1][1] if spec.name == "az" and spec["level"] else 0.0
    is_territory = scoring == "territory"
    forecaster: Forecaster = shipped_forecast
    if isinstance(model, KataGoModel):
        forecaster = functools.partial(_as_it_says, Outlook(model, spec["runtime"]))
    elif isinstance(model, StoredModel) and has_outlook(model) and scoring != "captures":
        forecaster = NetworkForecaster(model)
    elif slack:
        raise InputError(
            f"'{spec.text}' needs a network from selfplay, and area or territory scoring; "
            "leave level out"
        )
    elif not (is_territory and (spec.searches or spec.name == "policy")):
        valued = models.get("prior") if spec.name == "mcts" and spec["mix"] < 1 else model
        sees_komi = isinstance(valued, KataGoModel)
        if valued and isinstance(valued.task, Prior) and scoring == "area" and not sees_komi:
            player.adviser = functools.partial(_at_any_komi, _learned_komi(valued))
        return player
    passing = Passing(forecaster, leaves_dead_stones or is_territory)
    if isinstance(player, SearchPlayer):
        return JudgingSearchPlayer(player, passing, slack)
    return JudgingPlayer(player, passing)
