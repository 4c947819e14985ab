"""The laws of the contract. Each is tried on seeded random games, and its docstring states it."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mcts.compiled.jit import Array, Record, kernel
from mcts.compiled.randomness import new_stream
from mcts.contract import verbs
from mcts.contract.free_order import FreeOrder
from mcts.contract.game import Game, State
from mcts.contract.python_game import PythonGame
from mcts.contract.records import clone, value_for
from mcts.contract.stepwise import Stepwise
from mcts.players.searching import resample
from mcts.search.playouts import Light, choose_move, run_playouts
from mcts.support.errors import InputError

Games = list[list[State]]  # each game's states, from the first to the last
_SLACK = 1000  # spare room in every buffer, so that an overrun is seen and does no harm
_UNWRITTEN = 99
_NAMED_MOVES = 2000
_MOVES_LOOKED_AT = 3_000_000  # which bounds the games played, in a game with many
_MOST_GAMES = 30
_REPLAYED_PLIES, _MOVES_AS_A_PLY = 1500, 100  # listing so many moves costs as much as a ply


class Broken(Exception):
    """How a law is broken, and in which position."""

    def __init__(self, how: str, state: State | None = None) -> None:
        if state is not None:
            played = ", ".join(map(state.game.move_text, state.moves))
            how += f", after the moves {played}" if played else ", in the initial position"
        super().__init__(how)


@kernel
def _list_moves(state: Record, which: int, moves: Array) -> int:
    return verbs.list_moves(state, which, moves)


@kernel
def _write_views(state: Record, layout: Array, board: Array, planes: Array) -> None:
    verbs.write_board(state, board)
    verbs.write_planes(state, layout, planes)


@kernel
def _observe(state: Record, move: int, player: int) -> int:
    return verbs.observe(state, move, player)


def _listed(state: State, which: int) -> np.ndarray:
    game, name = state.game, ("legal_moves", "candidate_moves", "casual_moves")[which]
    moves = np.full(max(game.most_legal_moves, game.move_count) + _SLACK, -1, np.int32)
    before = state.record.tobytes()
    count = _list_moves(state.record, which, moves)
    if state.record.tobytes() != before:
        raise Broken(f"{name} changes the state, which only play may", state)
    if count < 1:
        raise Broken(f"{name} gives no move, but is_over is False", state)
    if count > game.most_legal_moves:
        raise Broken(f"{name} gives {count}, over most_legal_moves, {game.most_legal_moves}", state)
    moves = moves[:count]
    if strays := moves[(moves < 0) | (moves >= game.move_count)].tolist():
        raise Broken(f"{name} gives {strays[0]}, outside 0 to {game.move_count - 1}", state)
    if np.bincount(moves).max() > 1:
        raise Broken(f"{name} gives a move twice", state)
    return moves


def _views(state: State) -> tuple[np.ndarray, np.ndarray]:
    game, encoding = state.game, state.game.encoding()
    board = np.full(game.cell_count + _SLACK, _UNWRITTEN, np.int8)
    planes = np.zeros((game.cell_count + _SLACK, encoding.channels), np.uint8)
    _write_views(state.record, encoding.layout, board[: game.cell_count], planes[: game.cell_count])
    if (board[game.cell_count :] != _UNWRITTEN).any() or planes[game.cell_count :].any():
        raise Broken(f"more than board_shape's {game.cell_count} cells are written", state)
    return board[: game.cell_count], planes[: game.cell_count]


def _unfinished(games: Games) -> Iterator[State]:
    return (state for states in games for state in states[:-1])


def play_games(game: Game, seed: int) -> Games:
    """Every game ends within max_plies, and until then has legal moves, each listed once."""
    generator, games = np.random.default_rng(seed), []
    count = _MOVES_LOOKED_AT // (game.typical_legal_moves * game.typical_plies)
    for _ in range(min(max(count, 1), _MOST_GAMES)):
        games.append(states := [game.start()])
        while not (state := states[-1]).is_over:
            if len(states) > game.max_plies:
                raise Broken(f"the game is not over at max_plies, {game.max_plies}", state)
            if state.to_move not in (0, 1):
                raise Broken(f"to_move gives {state.to_move}, and not 0 or 1", state)
            legal, candidates, casual = (_listed(state, which) for which in range(3))
            if not (np.isin(casual, candidates).all() and np.isin(candidates, legal).all()):
                raise Broken("casual moves must be candidates, and candidates legal", state)
            states.append(state.copy())
            states[-1].force(generator.choice(casual))
    if len(games[0]) == 1:
        raise Broken("is_over is True in the initial position")
    return games


def results(game: Game, games: Games) -> None:
    """A result is +1, 0 or -1, and an estimate lies between."""
    for state in itertools.chain(*games):
        value = value_for(state.record, state.to_move)
        if state.is_over and (value not in (-1, 0, 1) or state.to_move not in (0, 1)):
            raise Broken(f"result gives {value:g} for player {state.to_move}", state)
        if not -1 <= value <= 1:
            raise Broken(f"estimate gives {value:g}", state)


def only_play_changes(game: Game, games: Games) -> None:
    """Only play changes a state."""
    for state in itertools.chain(*games):
        before = state.record.tobytes()
        repr(state), state.legal_moves(), state.key, _views(state)
        if state.record.tobytes() != before:
            raise Broken("looking at the state has changed it", state)


def _outward(state: State) -> tuple[Any, ...]:
    """Return all that can be seen of a position; last its sorted moves, as bytes of int32."""
    moves = b"" if state.is_over else np.sort(state.legal_moves()).tobytes()
    return state.key, state.to_move, state.result, state.board().tobytes(), moves


def replays(game: Game, games: Games | None = None) -> None:
    """The same moves always give the same position: no rule draws on chance or on other games."""
    generator, plies_left = np.random.default_rng(0), _REPLAYED_PLIES * (1 if games is None else 5)
    while plies_left > 0:
        line = [_outward(state := game.start())]
        while (moves := line[-1][-1]) and len(line) <= min(game.max_plies, plies_left):
            state.force(generator.choice(np.frombuffer(moves, np.int32)))
            line.append(_outward(state))
        plies_left -= len(line) * (1 + game.typical_legal_moves // _MOVES_AS_A_PLY)
        if isinstance(game, PythonGame):
            game.forget_positions()
        again = game.start()
        for move, before in zip([*state.moves, None], line, strict=True):
            if _outward(again) != before:
                raise Broken("a replay gives another position; no rule may draw on chance", again)
            if move is not None:
                again.force(move)


def boards(game: Game, games: Games) -> None:
    """write_board fills every cell, and planes hold zeros and ones."""
    for state in itertools.chain(*games):
        board, planes = _views(state)
        if (board == _UNWRITTEN).any():
            raise Broken(f"write_board leaves cell {board.argmax()} unwritten", state)
        if planes.max() > 1:
            raise Broken(f"write_planes writes {planes.max()}", state)


def keys(game: Game, games: Games) -> None:
    """Equal keys mean equal boards; and with key_is_complete, equal moves too."""
    seen: dict[int, Any] = {}
    for state in _unfinished(games):
        moves = np.sort(state.legal_moves()).tobytes() if game.key_is_complete else None
        facts = state.board().tobytes(), hash(moves)
        if seen.setdefault(state.key, facts) != facts:
            raise Broken("a different position has had this key", state)


def notation(game: Game, games: Games) -> None:
    """parse_move reads what move_text writes, and raises InputError on anything else."""
    spread = np.linspace(0, game.move_count - 1, min(game.move_count, _NAMED_MOVES))
    for move in spread.round().astype(int).tolist():
        text = game.move_text(move)
        if not isinstance(text, str) or not text.strip() or "," in text:
            raise Broken(f"move {move} is written {text!r}; give a text without a comma")
        if (read := game.parse_move(text)) != move:
            raise Broken(f"move {move} is written '{text}', which is read as move {read}")
    try:
        game.parse_move("?!")
    except InputError:
        return
    raise Broken("'?!' is read as a move")


def symmetries(game: Game, games: Games) -> None:
    """A symmetry that keeps the initial board turns every game into a game with the same result."""
    start = game.start().board().ravel()
    for number, symmetry in enumerate(game.symmetries()):
        for order, count in ((symmetry.cells, game.cell_count), (symmetry.moves, game.move_count)):
            if not np.array_equal(np.sort(order) if number else order, np.arange(count)):
                wanted = "name every cell and move once" if number else "be the identity"
                raise Broken(f"symmetry {number} must {wanted}")
        if not number or (start[symmetry.cells] != start).any():
            continue
        image, image_of = game.start(), np.argsort(symmetry.moves)
        for state in games[0]:
            if state.moves:
                image.force(image_of[state.moves[-1]])
            is_alike = (_views(image)[1] == _views(state)[1][symmetry.cells]).all()
            moves = np.sort(image.legal_moves()), np.sort(image_of[state.legal_moves()])
            if not (is_alike and np.array_equal(*moves) and image.result == state.result):
                raise Broken(f"symmetry {number} gives other planes or moves than its game", state)


def playouts(game: Game, games: Games) -> None:
    """A random move is one of the casual moves, and a playout ends with a result."""
    scratch, stream = game.scratch(), new_stream(0)
    for state in _unfinished(games):
        if choose_move(Light(), state.record, stream, scratch.moves) not in state.casual_moves():
            raise Broken("random_move gives another move", state)
        tools = clone(state.record), stream, game.max_plies, scratch
        if (value := run_playouts(Light(), state.record, *tools, 1)[0]) not in (-1, 0, 1):
            raise Broken(f"a playout gives {value:g}", state)


def parts(game: Game, games: Games) -> None:
    """Every move splits into choices that join into it, and any choices make a legal move."""
    stepwise, generator = (
        (FreeOrder if len(game.part_names) > 1 else Stepwise)(game),
        np.random.default_rng(0),
    )
    for state, after in itertools.chain(*map(itertools.pairwise, games[:3])):
        spelled, steps = stepwise.state_of(state), stepwise.state_of(state)
        stepwise.make_move(spelled, after.steps[-1])
        for step in spelled.steps:
            if step not in _listed(steps, verbs.LEGAL):
                raise Broken("split_move gives a part that part_choices does not offer", after)
            steps.force(step)
        if steps.record["last_move"] != after.steps[-1]:
            raise Broken("join_parts does not undo split_move", after)
        steps = stepwise.state_of(state)
        while stepwise.steps_left(steps) > 1:
            steps.force(generator.choice(_listed(steps, verbs.LEGAL)))
        move = stepwise.move_ending_with(steps, generator.choice(_listed(steps, verbs.LEGAL)))
        if move not in state.legal_moves():
            raise Broken(f"part_choices leads to the illegal move {game.move_text(move)}", state)


def secrets(game: Game, games: Games) -> None:
    """resample keeps all that the mover sees, and uses nothing else."""

    def resampled(state: State, seed: int) -> State:
        other = state.copy()
        resample(other.record, new_stream(seed))
        return other

    def seen(state: State) -> tuple[Any, ...]:
        views = [view.tobytes() for view in (*_views(state), state.legal_moves())]
        return state.to_move, state.is_over, game.render_for(state, state.to_move), *views

    for state in _unfinished(games):
        guess = resampled(state, 0)
        if seen(guess) != seen(state):
            raise Broken("the mover's board, moves or turn differ after resample", state)
        if resampled(guess, 1).record != resampled(state, 1).record:
            raise Broken("what resample draws depends on what is hidden", state)
        for move, player in itertools.product(state.legal_moves().tolist(), (0, 1)):
            if not verbs.NOTHING <= _observe(state.record, move, player) < game.observation_count:
                raise Broken("observe gives neither NOTHING nor a number under the count", state)


def laws_for(game: Game) -> list[Callable[[Game, Games], None]]:
    usual = [results, boards, only_play_changes, replays, keys, notation, symmetries, playouts]
    return [*usual, *[parts] * game.has_parts, *[secrets] * game.hides]
