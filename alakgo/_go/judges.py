"""Networks as the judges of Go positions, and the players that consult one."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from alakgo._players.models import Models
from alakgo._players.specs import Spec
from alakgo._shipped import shipped_model
from go.game import Go, area_komi
from go.judging.counting import Count, judged
from go.judging.forecast import Forecast, Forecaster, chance_by_lead, with_forecasts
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
from training.models.runtimes import FLOAT32
from training.models.stored_model import StoredModel
from training.models.tasks import Prior
from training.policies.outlook import Outlook, has_outlook

_USUAL_KOMI = 7.5  # taken for that of a model with no card
# For each level of `az`: its simulations, and the most points that a move may give away.
LEVELS = [
    *((2, slack) for slack in (14.0, 8.5, 5.0, 1.6)),
    *((simulations, 0.0) for simulations in (4, 12, 34, 100, 280, 800)),
]


def _komi_range(model: StoredModel | OwnModel) -> tuple[float, float]:
    """Return the least and the most komi, in terms of area, that a network takes into account."""
    if isinstance(model, KataGoModel):
        return -math.inf, math.inf
    shares = model.task.encoding.head_starts if model.task.encoding else ()
    if most := sum(share for share in shares if share > 0) * model.task.game.cell_count:
        return -most, most
    rules = model.card["rules"] if isinstance(model, StoredModel) else {}
    return (rules.get("komi", _USUAL_KOMI) + rules.get("handicap", 0),) * 2


class NetworkForecaster:
    def __init__(self, model: StoredModel, runtime: str = FLOAT32) -> None:
        self._outlook, self._komi_range = Outlook(model, runtime), _komi_range(model)
        self._is_calibrated = isinstance(model, KataGoModel)

    def __call__(self, state: State, is_thorough: bool = False) -> Forecast:
        """Forecast as the network does, and take off the lead any komi that it cannot see.

        A pass is hidden from it, since it learned that two leave every stone alive.
        """
        going_on, sign, komi = state.copy(), 1 - 2 * state.to_move, area_komi(state)
        going_on.force(edits.RESUME)
        result, lead, ownership = self._outlook(going_on, is_thorough)
        unseen = komi - float(np.clip(komi, *self._komi_range))
        lead, has_chance = sign * lead - unseen, self._outlook.has_outcome and not unseen
        chance = win_rate(sign * result) if has_chance else chance_by_lead(lead, ownership)
        return Forecast(chance, lead, sign * ownership, self._is_calibrated)


def shipped_judge(game: Game) -> StoredModel:
    return shipped_model(game, Prior, "distilled")


@functools.cache
def _shipped_forecaster(size: int) -> Forecaster:
    return NetworkForecaster(shipped_judge(Go(size)))


def shipped_forecast(state: State, is_thorough: bool = False) -> Forecast:
    return _shipped_forecaster(state.game.board_shape[0])(state, is_thorough)


def final_count(state: State) -> Count:
    """Count a position without the stones that the shipped network takes for dead."""
    return judged(state, shipped_forecast)


def final_margin(state: State, players: Sequence[Player]) -> float | None:
    """Count a refereed game, or return None if it has been resumed to settle a dispute."""
    return settled_margin(state, players, shipped_forecast)


def _at_any_komi(
    known: tuple[float, float], state: State, decision: Decision, count: int
) -> Decision:
    """Outside the `known` range of komi, the shipped network gives the win rates."""
    is_known = known[0] <= area_komi(state) <= known[1]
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
        forecaster = NetworkForecaster(model, spec["runtime"])
    elif isinstance(model, StoredModel) and has_outlook(model) and scoring != "captures":
        forecaster = NetworkForecaster(model)
    elif slack:
        raise InputError(
            f"'{spec.text}' needs a network that has learned ownership, and area or territory "
            "scoring; leave level out"
        )
    elif not (is_territory and (spec.searches or spec.name == "policy")):
        valued = models.get("prior") if spec.name == "mcts" and spec["mix"] < 1 else model
        if valued and isinstance(valued.task, Prior) and scoring == "area":
            player.adviser = functools.partial(_at_any_komi, _komi_range(valued))
        return player
    passing = Passing(forecaster, leaves_dead_stones or is_territory)
    if isinstance(player, SearchPlayer):
        return JudgingSearchPlayer(player, passing, slack)
    return JudgingPlayer(player, passing)
