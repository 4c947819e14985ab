"""Whether a game states its sizes, and whether its rules compile; and if not, why."""

import inspect
import linecache
import re
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from numba.core import errors, types

from mcts.compiled.jit import Array, Record, body_of, compile_alone, kernel, signed
from mcts.compiled.randomness import Stream
from mcts.contract import verbs
from mcts.contract.game import Game
from mcts.contract.python_game import MOST_PLIES, PythonGame
from mcts.support.errors import InputError

_MOST_MOVES = 2**30  # a playout's trail holds twice the move
_MOST_PLIES = 10**6
_SIZES = "move_count", "most_legal_moves", "typical_legal_moves", "typical_plies", "max_plies"
_WHOLE, _TRUTH = (types.Integer,), (types.Boolean,)
_NUMBER = types.Float, types.Integer
_KIND_NAMES = {_WHOLE: "a whole number", _TRUTH: "True or False", _NUMBER: "a number"}
_RETURNS = {
    _WHOLE: """legal_moves candidate_moves casual_moves random_move to_move key kills part_choices
        join_parts observe""",
    _TRUTH: "is_over",
    _NUMBER: "result estimate margin",
}
# What numba says, and what it means.
_REASONS = {
    r"Field '(\w+)' was not found|Unknown attribute '(\w+)' of type Record": (
        "the state has no field '{}'"
    ),
    r"Untyped global name '(\w+)'": (
        "it uses '{}', which is not a number, a tuple, a NumPy array or a function marked @inline"
    ),
    r"NameError: name '(\w+)'": "'{}' is not defined",
    r"NRT|Only accept returning of array|reflected (?:list|set)|Dict|unicode_type": (
        "it makes a list, an array, a dict or a string, and compiled rules cannot allocate"
    ),
    r"Cannot unify .* for '([A-Za-z_]+)": "'{}' holds values of different types",
    r"Can't unify return type": "its returns give values of different types",
    r">>> (?:set|get)item\(.*\), (?:float|Tuple\(float)": (
        "it uses a fraction as an index (/ gives one, and // does not)"
    ),
    r">>> (\w+\(.*\))": "numba has no operation {}",
}


def _is_whole(value: object, high: int) -> bool:
    return isinstance(value, Integral) and 1 <= int(value) <= high


def check_attributes(game: Game) -> None:
    if not isinstance(getattr(game, "dtype", None), np.dtype) or not body_of(
        verbs.play, game.dtype
    ):
        raise InputError("it has no rules; set dtype = register(fields, legal_moves, play, ...)")
    needed = [*_SIZES, *["choice_count"] * game.has_parts, *["observation_count"] * game.hides]
    longest = MOST_PLIES if isinstance(game, PythonGame) else _MOST_PLIES
    for name in needed:
        high = longest if name.endswith("plies") else _MOST_MOVES
        if not _is_whole(value := getattr(game, name, None), high):
            raise InputError(f"{name} is {value}; set it to a whole number from 1 to {high:,}")
    shape, names = getattr(game, "board_shape", None), game.player_names
    if not (isinstance(shape, tuple) and shape and all(_is_whole(side, 10**6) for side in shape)):
        raise InputError(f"board_shape is {shape}; set it to a tuple of sides, like (6, 7)")
    if len(set(names)) != 2 or not all(isinstance(name, str) and name for name in names):
        raise InputError(f"player_names is {names}; set it to two different names")
    if game.has_parts and not game.part_names:
        raise InputError("its moves have parts; set part_names to a tuple of their names")
    has_grid = len(shape) == 2
    if game.moves_are_cells and not (has_grid and game.move_count >= game.cell_count):
        raise InputError("moves_are_cells needs rows and columns, and a move for each cell")
    if game.choices_are_cells and not (has_grid and game.choice_count == game.cell_count):
        raise InputError("choices_are_cells needs rows and columns, and a choice for each cell")


@kernel
def _use_verbs(state: Record, stream: Stream, moves: Array, board: Array, is_real: bool) -> None:
    """It is compiled and never run. Each result is used as its kind of number would be."""
    if is_real:
        for which in range(3):
            moves[verbs.list_moves(state, which, moves)] = moves[verbs.to_move(state)]
        move = signed(moves[verbs.random_move(state, stream, moves)])
        moves[verbs.kills(state, move)] = verbs.key(state) >> np.uint64(verbs.is_over(state))
        moves[0] = verbs.value_for(state, 0) + verbs.margin(state)
        parts = stream.view(np.int64)
        moves[verbs.part_choices(state, parts, 0, moves)] = moves[verbs.join_parts(state, parts)]
        verbs.split_move(state, move, parts)
        verbs.resample(state, stream)
        verbs.play(state, moves[verbs.observe(state, move, 0)] + 0)
        verbs.write_board(state, board)
        verbs.write_owners(state, board)


def _arguments(game: Game) -> dict[str, Any]:
    """An example for each parameter of the verbs."""
    record, scratch = game.initial_record(), game.scratch()
    return {
        **dict.fromkeys(("state", "source", "target"), record),
        **dict.fromkeys(("moves", "choices"), scratch.moves),
        **dict.fromkeys(("board", "owners"), np.zeros(1, np.int8)),
        **dict.fromkeys(("planes", "view"), np.zeros((1, 1), np.uint8)),
        **dict.fromkeys(("layout", "parts"), np.zeros(1, np.int64)),
        **dict.fromkeys(("move", "part", "player", "cutoff", "step"), 0),
        "stream": np.zeros(1, np.uint64),
        "scratch": scratch,
    }


def _in_plain_words(error: Exception, file: str) -> str:
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    reason = next((line for line in text.splitlines() if line and "pipeline" not in line), "")
    for pattern, meaning in _REASONS.items():
        if found := re.search(pattern, text):
            reason = meaning.format(*filter(None, found.groups()))
            break
    lines = re.findall(rf'{re.escape(Path(file).name)}(?:", line | \()(\d+)', text)
    if not lines:
        return reason
    source = linecache.getline(file, int(lines[0])).strip()
    return f"{reason}, in line {lines[0]} of {Path(file).name}: {source}"


def _check_alone(verb: Any, body: Any, examples: dict[str, Any]) -> None:
    name, parameters = verb.__name__, list(inspect.signature(verb).parameters)
    if len(inspect.signature(body).parameters) != len(parameters):
        raise InputError(f"{name} must take ({', '.join(parameters)})")
    if not examples.keys() >= set(parameters):
        return
    try:
        returned = compile_alone(body, *(examples[each] for each in parameters))
    except KeyError as error:  # how numba meets a field that is not there, with no line to it
        raise InputError(f"{name} does not compile: the state has no field {error}") from None
    except (errors.NumbaError, errors.UnsupportedBytecodeError) as error:
        reason = _in_plain_words(error, body.__code__.co_filename)
        raise InputError(f"{name} does not compile: {reason}") from None
    for kinds, names in _RETURNS.items():
        if name in names.split() and not isinstance(returned, kinds):
            raise InputError(
                f"{name} must return {_KIND_NAMES[kinds]} on every path, not {returned}"
            )


def check_each_verb(game: Game) -> None:
    examples = _arguments(game)
    for verb in verbs.ALL:
        if body := body_of(verb, game.dtype):
            _check_alone(verb, body, examples)


def check_quickly(game: Game) -> None:
    """Enough to spare a user numba's pages of errors, and cached, so that every command can."""
    check_attributes(game)
    given = _arguments(game)
    try:
        _use_verbs(given["state"], given["stream"], given["moves"], given["board"], False)
    except (errors.NumbaError, errors.UnsupportedBytecodeError, KeyError):
        check_each_verb(game)
        raise
