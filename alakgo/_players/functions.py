"""A user's functions of a position: as a player, or as a search's playout, value or prior."""

import functools
import inspect
import math
import operator
import threading
from collections.abc import Callable
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from alakgo._user_code import imported, told
from mcts.compiled.randomness import Stream, draw_below
from mcts.contract.game import Game, State
from mcts.contract.records import clone
from mcts.players.player import Player
from mcts.players.searching import resample
from mcts.search.decision import Decision
from mcts.search.leaf import ILLEGAL, Leaf
from mcts.support.errors import InputError
from training.models.predicting import inputs_of
from training.models.tasks import Prior

_ONE_AT_A_TIME = threading.RLock()  # a function need not expect threads, and may call another
_NUMBERS = {int, np.int32, np.int64}
_REMEDIES = {
    "move": "return one of position.legal_moves()",
    "value": "return a number from -1 to 1, for the player to move",
    "prior": "return a weight of 0 or more for each of position.legal_moves(), and not all 0",
}


def _player_in(file: Path) -> Any:
    """Return a file's `player` or `move`, or else the only player or public function it has."""
    module = imported(file, "the player", "mend that")
    found = {
        name: each
        for name, each in vars(module).items()
        if hasattr(each, "with_budget")
        or (inspect.isroutine(each) and each.__module__ == module.__name__ and name[0] != "_")
    }
    for name in "player", "move", *[*found][: len(found) == 1]:
        if name in found:
            return found[name]
    raise InputError(f"'{file}' has no player; define move(position), or player = alakgo.player()")


class Function:
    """A function, a regressor or a player. One that is only named is imported at its first use."""

    def __init__(self, source: Any, role: str = "the player") -> None:
        self._source, self._role = source, role
        inner = source.func if isinstance(source, functools.partial) else source
        own_name = getattr(inner, "__name__", type(inner).__name__).strip("<>")
        self.is_named = isinstance(source, str | Path)
        self.name = str(source) if self.is_named else own_name
        self.tables: dict[Any, Any] = {}  # that have been made of it

    @functools.cached_property
    def call(self) -> Any:
        if isinstance(self._source, Path):
            return _player_in(self._source)
        if not self.is_named:
            return self._source
        is_player = self._role == "the player"
        remedy = "give module:function" + ", or see the players command" * is_player
        found = imported(self._source, self._role, remedy)
        is_other = hasattr(found, "with_budget") if is_player else self._role == "the value"
        if inspect.isclass(found) or not (callable(found) or is_other):
            raise InputError(f"'{self.name}' is not a function; name one as {self._role}")
        return found

    def __repr__(self) -> str:
        return self.name


def _position_text(state: State) -> str:
    """Name a position as `alakgo.position` takes it, or else by its board."""
    state = state.as_shown() if isinstance(state, Leaf) else state
    game, moves = state.game, ",".join(map(state.game.move_text, state.moves))
    if state.moves != state.steps or game.after_steps(state.steps).key != state.key:
        board = " / ".join(" ".join(line.split()) for line in repr(state).splitlines())
        return f"the position [{board}], {game.player_names[state.to_move]} to move"
    return f"the position after '{moves}'" if moves else "the initial position"


class Asked:
    """Asks a function about positions, and names both if it fails or its answer is no good."""

    def __init__(self, call: Callable[[State], Any], label: str) -> None:
        self._call, self._label = call, label

    def _failure(self, error: BaseException, state: State) -> InputError:
        place = _position_text(state)
        return InputError(f"{self._label} failed in {place} with {told(error)}; mend that")

    def _answer(self, shown: State, state: State) -> Any:
        try:
            with _ONE_AT_A_TIME:
                return self._call(shown)
        except (Exception, SystemExit) as error:
            raise self._failure(error, state) from error

    def _refusal(self, answer: object, state: State, kind: str, fault: object = "") -> InputError:
        given = f"{self._label} gave {' '.join(repr(answer).split())[:40]}"
        but = f", but {fault}" if fault else ""
        return InputError(f"{given} in {_position_text(state)}{but}; {_REMEDIES[kind]}")

    def _checked_moves(self, answer: Any, state: State) -> list[int]:
        """Return the legal moves that an answer names: one, or several that are as good."""
        is_many = isinstance(answer, list | tuple) or np.ndim(answer) == 1
        judge, moves = state.as_shown() if isinstance(state, Leaf) else state, []
        try:
            for move in answer if is_many and len(answer) else [answer]:
                if isinstance(move, bool) or not (
                    isinstance(move, str) or hasattr(move, "__index__")
                ):
                    raise InputError(f"a {type(move).__name__} is not a move")
                moves.append(judge.check(move if isinstance(move, str) else operator.index(move)))
        except (InputError, TypeError) as error:
            raise self._refusal(answer, state, "move", error) from None
        return moves

    def moves(self, shown: State, state: State) -> list[int]:
        return self._checked_moves(self._answer(shown, state), state)

    def shown_moves(self, leaf: Leaf) -> list[int]:
        """As `moves`, but far sooner for legal moves that are given as numbers."""
        answer = self._answer(leaf, leaf)
        moves = answer if type(answer) is list else [answer]
        is_plain = {*map(type, moves)} <= _NUMBERS and {*moves} <= {*leaf.shown_moves.tolist()}
        return moves if moves and is_plain else self._checked_moves(answer, leaf)

    def play_out(self, leaf: Leaf, cutoff: int, stream: Stream) -> None:
        count, call, advance = leaf.show(), self._call, leaf.advance
        with _ONE_AT_A_TIME:
            for _ in range(cutoff if count else 0):
                try:
                    answer = move = call(leaf)
                except (Exception, SystemExit) as error:
                    raise self._failure(error, leaf) from error
                if type(answer) is list and answer:
                    move = answer[draw_below(stream, len(answer))]
                kind = type(move)
                is_number = kind is np.int32 or (kind in _NUMBERS and -1 < move < 2**31)
                if (count := advance(move) if is_number else ILLEGAL) == ILLEGAL:
                    moves = self._checked_moves(answer, leaf)  # which may be text
                    count = advance(moves[draw_below(stream, len(moves)) if moves[1:] else 0])
                if not count:
                    return

    def value(self, leaf: Leaf) -> float:
        value = self._answer(leaf, leaf)
        is_number = type(value) is float or (isinstance(value, Real) and type(value) is not bool)
        if not (is_number and -1 <= value <= 1):
            raise self._refusal(value, leaf, "value")
        return float(value)

    def logits(self, leaf: Leaf) -> np.ndarray:
        """Return a prior's logits, from its weights. A dict of them may leave out those of 0."""
        given = answer = self._answer(leaf, leaf)
        moves = leaf.shown_moves
        if isinstance(answer, dict):
            known = dict(zip(self._checked_moves([*answer], leaf), answer.values(), strict=True))
            given = [known.get(move, 0) for move in moves.tolist()]
        try:
            weights = np.array(given, np.float64)
        except (ValueError, TypeError):
            raise self._refusal(answer, leaf, "prior") from None
        if weights.shape != moves.shape:
            raise self._refusal(answer, leaf, "prior", f"{len(moves)} moves are legal")
        if (logits := leaf.logits_of(weights)) is None:
            raise self._refusal(answer, leaf, "prior")
        return logits


def value_of(regressor: Any, game: Game, name: str) -> Callable[[State], float]:
    """Return the function that asks a regressor about a prior's flat inputs, within -1 to 1."""
    if not hasattr(regressor, "predict") or hasattr(regressor, "predict_proba"):
        raise InputError(f"'{name}' is no value; give a function or a scikit-learn regressor")
    if game.hides or game.has_parts:
        raise InputError(f"no regressor sees {game.name}'s positions; give a function as the value")
    tasks = Prior.for_network(game), Prior(game, game.selfplay_encoding())
    by_size = {math.prod(task.input_shape): task for task in reversed(tasks)}
    taken = getattr(regressor, "n_features_in_", usual := math.prod(tasks[0].input_shape))
    if taken not in by_size:
        raise InputError(
            f"as a value for {game.name}, this {name} must take {usual} features, as "
            f'Dataset.to_numpy("prior", flat=True) gives, not {taken}'
        )

    def value(state: State) -> float:
        inputs = inputs_of(state, by_size[taken]).reshape(1, -1).astype(np.float32)
        return float(np.clip(regressor.predict(inputs).item(), -1, 1))

    return value


class FunctionPlayer(Player):
    """Gives a function a copy of each position, with whatever it may not see drawn anew."""

    def __init__(self, function: Function, label: str) -> None:
        self._asked = Asked(function.call, f"'{label}'")

    def warm_up(self, game: Game) -> None:
        """Do nothing, since a user's function is asked only for moves that count."""

    def _shown(self, state: State, stream: Stream) -> State:
        if not state.game.hides:
            return state.copy()
        resample(guess := clone(state.record), stream)
        return State(state.game, guess)

    def choose(self, state: State, stream: Stream) -> Decision:
        moves = self._asked.moves(self._shown(state, stream), state)
        return Decision(moves[draw_below(stream, len(moves)) if moves[1:] else 0])
