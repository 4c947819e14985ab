"""One position as a model sees it, and what the model says of it."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from mcts.contract.game import Game, State
from mcts.contract.stepwise import Stepwise
from mcts.support.errors import InputError
from training.arena.played_game import PlayedGame
from training.data import encoders
from training.data.encoders import KILL_CLASSES
from training.models.architectures import Own
from training.models.own_model import OwnModel
from training.models.runtimes import FLOAT32, Network
from training.models.stored_model import EveryHead, StoredModel
from training.models.tasks import Kills, PlayoutTable, Prior, Task
from training.models.tasks.prior import OUTCOME, OUTCOMES
from training.models.tasks.task import IMPOSSIBLE, log_softmax

if TYPE_CHECKING:
    import pandas as pd


def as_seen(position: Any) -> State:
    """Return a position as networks learn it: where a move has parts, before the first."""
    state = position.position() if isinstance(position, PlayedGame) else position
    if not isinstance(state, State):
        raise InputError(
            f"a {type(position).__name__} is not a position; make one with alakgo.position"
        )
    if state.game.hides:
        raise InputError(
            f"no network learns {state.game.name}, whose positions are partly hidden; use mcts"
        )
    return Stepwise(state.game).state_of(state) if state.game.has_parts else state


def _is_on_board(state: State) -> np.ndarray:
    """Which of the legal moves are not the pass."""
    return state.legal_moves() != state.game.pass_move


def inputs_of(state: State, task: Task) -> np.ndarray:
    """Return one row of planes, or a view for each legal move. The pass's view is all zeros."""
    states = encoders.records_of([state])
    if task.encoding:
        return encoders.planes(task.game, task.encoding, states)
    moves, is_on_board = state.legal_moves(), _is_on_board(state)
    views = np.zeros((len(moves), *task.input_shape), np.uint8)
    views[is_on_board] = encoders.views(task.game, states, moves[is_on_board])
    return views


def _kill_logits(state: State, task: Task, network: Network) -> np.ndarray:
    """No classifier is taught the pass, which kills nothing."""
    moves, is_on_board = state.legal_moves(), _is_on_board(state)
    outputs = network(inputs_of(state, task)).reshape(-1, KILL_CLASSES)
    logits = np.tile(np.where(np.arange(KILL_CLASSES), IMPOSSIBLE, 0), (len(moves), 1))
    logits[is_on_board] = outputs[moves[is_on_board] if task.encoding else is_on_board]
    return logits


def _policy_outputs(state: State, task: Task, network: Network) -> np.ndarray:
    if not isinstance(task, PlayoutTable):
        return network(inputs_of(state, task))[0]
    states = encoders.records_of([state])
    is_legal = encoders.legal_masks(task.game, states)
    return network(task.features_by_move(states, np.where(is_legal, 0, -1).astype("f4")))[0]


def _answers(state: State, task: Task, network: Network, heads: EveryHead | None) -> pd.DataFrame:
    import pandas as pd

    index = pd.Index(state.legal_moves(text=True), name="move")
    if isinstance(task, Kills):
        return pd.DataFrame(np.exp(log_softmax(_kill_logits(state, task, network))), index)
    outputs = _policy_outputs(state, task, network)
    frame = pd.DataFrame({"policy": np.exp(log_softmax(outputs[state.legal_moves()]))}, index)
    if isinstance(task, Prior):
        frame.attrs["value"] = float(np.tanh(outputs[-1]))
    if heads:
        chances = np.exp(log_softmax(heads(inputs_of(state, task))[OUTCOME.name][0]))
        frame.attrs |= zip(OUTCOMES, chances.tolist(), strict=True)
    return frame


def _every_head(model: StoredModel | OwnModel) -> EveryHead | None:
    """Return what gives the chances of a win, a loss and a draw too, if the model has them."""
    if isinstance(model, StoredModel) and model.has_learned(OUTCOME.name):
        return model.every_head()
    return None


class Predictor:
    """Asks a model about positions, and keeps it loaded for the last game that it was asked in.

    A user's model is run by its own library, so that the answers are its very own.
    """

    def __init__(self, in_game: Callable[[Game], StoredModel | OwnModel]) -> None:
        self._in_game, self._lock = in_game, threading.Lock()
        self._loaded: tuple[Any, Task, Network, EveryHead | None] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Predictor, (self._in_game,)

    def __call__(self, position: Any) -> pd.DataFrame:
        state = as_seen(position)
        if state.is_over:
            raise InputError("the game is over; give a position with a move to make")
        with self._lock:
            key = state.game.name, state.game.rules
            if self._loaded is None or self._loaded[0] != key:
                model = self._in_game(state.game)
                shape = model.architecture
                runtime = shape.interface.library if isinstance(shape, Own) else FLOAT32
                self._loaded = key, model.task, model.network(runtime), _every_head(model)
            return _answers(state, *self._loaded[1:])
