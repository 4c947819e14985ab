"""A position as a model sees it, and what the model says of one, or of an array of inputs."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mcts.contract.game import Game, State
from mcts.contract.stepwise import Stepwise
from mcts.support.errors import InputError
from training.arena.played_game import PlayedGame
from training.data import encoders
from training.data.encoders import KILL_CLASSES
from training.models.architectures import Own
from training.models.own_model import OwnModel
from training.models.runtimes import FLOAT32
from training.models.stored_model import EveryHead, StoredModel, by_head
from training.models.tasks import Kills, PlayoutTable, Prior, Task
from training.models.tasks.prior import OUTCOME
from training.models.tasks.targets import OUTCOMES
from training.models.tasks.task import IMPOSSIBLE, Examples, log_softmax, spans

if TYPE_CHECKING:
    import pandas as pd

LEGAL_PLANE = "legal"  # in a game whose moves are cells, where the planes have it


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


def _kill_logits(state: State, task: Task, heads: EveryHead) -> np.ndarray:
    """Return each legal move's logits. The pass, which no classifier is taught, kills nothing."""
    moves, is_on_board = state.legal_moves(), _is_on_board(state)
    outputs = heads(inputs_of(state, task))["kills"].reshape(-1, KILL_CLASSES)
    logits = np.tile(np.where(np.arange(KILL_CLASSES), IMPOSSIBLE, 0), (len(moves), 1))
    logits[is_on_board] = outputs[moves[is_on_board] if task.encoding else is_on_board]
    return logits


def _policy_inputs(state: State, task: Task) -> np.ndarray:
    if not isinstance(task, PlayoutTable):
        return inputs_of(state, task)
    states = encoders.records_of([state])
    is_legal = encoders.legal_masks(task.game, states)
    return task.features_by_move(states, np.where(is_legal, 0, -1).astype("f4"))


def _frame(state: State, task: Task, heads: EveryHead) -> pd.DataFrame:
    import pandas as pd

    index = pd.Index(state.legal_moves(text=True), name="move")
    if isinstance(task, Kills):
        return pd.DataFrame(np.exp(log_softmax(_kill_logits(state, task, heads))), index)
    logits = {name: each[0] for name, each in heads(_policy_inputs(state, task)).items()}
    frame = pd.DataFrame(
        {"policy": np.exp(log_softmax(logits["policy"][state.legal_moves()]))}, index
    )
    if isinstance(task, Prior):
        frame.attrs["value"] = float(np.tanh(logits["value"][0])) if "value" in logits else 0.0
    if OUTCOME.name in logits:
        frame.attrs |= zip(
            OUTCOMES, np.exp(log_softmax(logits[OUTCOME.name])).tolist(), strict=True
        )
    return frame


def learned_heads(model: StoredModel | OwnModel, runtime: str) -> EveryHead:
    """Return, for one thread, a function from inputs to the logits of each learned head."""
    task = model.task
    helping = [head.name for head in task.taught_heads if head not in task.heads]
    if isinstance(model, StoredModel) and any(map(model.has_learned, helping)):
        with suppress(InputError):  # its files have only the heads that play
            return model.every_head(runtime)
    columns = spans({head.name: head.size for head in task.heads} or {"policy": task.output_size})
    if isinstance(shape := model.architecture, Own) and shape.interface.value is None:
        columns.pop("value", None)
    return partial(by_head, model.network(runtime), columns)


class _Loaded(NamedTuple):
    game: Game
    task: Task
    heads: EveryHead


class Predictor:
    """Asks a model about positions or inputs, and keeps it loaded for the last game.

    A user's model is run by its own library, so that the predictions are its very own.
    """

    def __init__(self, in_game: Callable[[Game], StoredModel | OwnModel]) -> None:
        self._in_game, self._lock = in_game, threading.Lock()
        self._loaded: _Loaded | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Predictor, (self._in_game,)

    def _load(self, game: Game) -> _Loaded:
        last = self._loaded
        if last is None or (last.game.name, last.game.rules) != (game.name, game.rules):
            model = self._in_game(game)
            shape = model.architecture
            runtime = shape.interface.library if isinstance(shape, Own) else FLOAT32
            self._loaded = last = _Loaded(game, model.task, learned_heads(model, runtime))
        return last

    def of_position(self, position: Any) -> pd.DataFrame:
        state = as_seen(position)
        if state.is_over:
            raise InputError("the game is over; give a position with a move to make")
        with self._lock:
            return _frame(state, *self._load(state.game)[1:])

    def of_inputs(self, game: Game, inputs: np.ndarray) -> Examples:
        """Return each head's predictions, in the shapes of its targets."""
        with self._lock:
            _, task, heads = self._load(game)
            planes = _checked_inputs(task, inputs)
            logits = heads(planes)
        if task.encoding and LEGAL_PLANE in task.encoding.names and "policy" in logits:
            is_legal = planes[..., task.encoding.names.index(LEGAL_PLANE)] > 0
            logits["policy"][:, : game.cell_count][~is_legal] = -np.inf
        return {h.name: h.prediction(logits[h.name]) for h in task.taught_heads if h.name in logits}


def _checked_inputs(task: Task, inputs: np.ndarray) -> np.ndarray:
    if not task.is_network:
        raise InputError("a playout table takes no planes; give it a position")
    if inputs.shape[1:] not in (
        task.spatial_shape,
        task.input_shape,
        (math.prod(task.input_shape),),
    ):
        raise InputError(
            f"this model takes rows of shape {task.spatial_shape}, not an array of shape "
            f"{inputs.shape}; give it as `model` to batches or to_numpy"
        )
    if inputs.dtype.kind not in "buif" or not ((inputs == 0) | (inputs == 1)).all():
        raise InputError("inputs are zeros and ones; give them as batches or to_numpy does")
    return inputs.astype(np.uint8).reshape(len(inputs), *task.input_shape)
