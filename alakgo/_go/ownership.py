"""Who owns the points of a Go board, for the widget and for pictures."""

from typing import Any

import numpy as np

from alakgo._arguments import model_source
from alakgo._go.counts import count_words
from alakgo._go.judges import final_count
from alakgo._named_models import in_game
from alakgo._pictures import scenes
from alakgo._profile import profile_of
from alakgo._widget.lines import Lines
from go.game import Go, handicap_points
from go.judging.counting import Count, toggled
from go.judging.playouts import mean_ownership
from go.sgf.writing import result_text
from mcts.contract.game import State
from mcts.support.errors import InputError
from training.models.predicting import inputs_of
from training.models.stored_model import StoredModel
from training.models.tasks import Prior

_LEAST_OWNERSHIP = 0.3  # under which a point stays with its stone, or else is drawn as unsettled
_HOW_TO_CORRECT = "Click a stone to change it between dead and alive."


def territory(state: State, owners: np.ndarray) -> tuple[np.ndarray, str]:
    """Return the ownership to draw over a Go board, and the count of just that picture in words.

    `owners` runs from +1 for Black to -1 for White. A point in doubt stays with its stone, if any.
    """
    board, names = scenes.stones(state), state.game.player_names
    counted = np.where(np.abs(owners) < _LEAST_OWNERSHIP, board, np.sign(owners))
    black, white, unsettled = (int(np.sum(counted == side)) for side in (1, -1, 0))
    komi, handicap = state.game.rules["komi"], handicap_points(state)
    lead = black - white - komi - handicap
    words = f"{names[0]} has {black} points and {names[1]} {white}"
    words += f", with {unsettled} unsettled" * (unsettled > 0)
    words += f"; after komi {komi:g}" + f" and handicap {handicap}" * (handicap > 0)
    words += f", {names[int(lead < 0)]} leads by {abs(lead):g}" if lead else ", they are level"
    words += " in area"
    return np.where(counted == board, 0, owners), words


def ownership(state: State, model: Any = None) -> tuple[np.ndarray, str]:
    """Return the `territory` of a position: by playouts, or by a network that has learned it."""
    if not isinstance(state.game, Go):
        raise InputError(f"only go has ownership, not {state.game.name}; give a Go position")
    going_on = profile_of(state.game.name).reopened(state)
    if model is None:
        return territory(state, mean_ownership(going_on))
    network = in_game(model_source(model), state.game, Prior)
    if not isinstance(network, StoredModel) or not network.has_learned("ownership"):
        raise InputError(
            f"'{getattr(network, 'path', model)}' never learned ownership; give a self-play network"
        )
    (owners,) = network.every_head()(inputs_of(going_on, network.task))["ownership"]
    return territory(state, np.tanh(owners) * (1 - 2 * state.to_move))


class GoLines(Lines):
    """A game of Go, whose end is counted without its dead stones."""

    has_ownership = True
    _counted: tuple[list[int], Count] | None = None  # the last end: its steps, and its count

    def _count(self) -> Count | None:
        """Return the count of a game that has ended here, unless its record has a result."""
        state = self.state
        if (
            not state.is_over
            or self._is_at_stated_result
            or self.game.rules["scoring"] == "captures"
        ):
            return None
        if self._counted is None or self._counted[0] != state.steps:
            self._counted = state.steps, final_count(state)
        return self._counted[1]

    def title(self) -> str:
        if not self._record or (log := self._record._log).result is None:
            return super().title()
        return f"{super().title()[:-1]} ({result_text(log.result, log.margin, log.ending)})."

    def outcome(self) -> str:
        if not (counted := self._count()):
            return super().outcome()
        words = self._ending(counted.result, counted.margin)
        return f"{words} {count_words(self.state, counted)} {_HOW_TO_CORRECT}"

    def click(self, move: int) -> None:
        """Play a move; or, in a finished game, change a chain between dead and alive."""
        if (counted := self._count()) and move in np.flatnonzero(self.state.board()):
            self._counted = self.state.steps, toggled(self.state, counted, move)
        else:
            self.play(move)

    def territory(self, is_asked_for: bool) -> tuple[scenes.Json, str] | None:
        if counted := self._count():
            owners = np.where(counted.owners == scenes.stones(self.state), 0, counted.owners)
            return {"owners": owners.tolist()}, ""
        if is_asked_for:
            owners, words = ownership(self.state)
            return {"owners": owners.round(2).tolist()}, f"By playouts, {words}."
        return None
