"""Go records at the front door: positions from SGF files, and games with thoughts into them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from alakgo._games import make_game
from alakgo._text.positions import thoughts
from alakgo._thoughts import describe
from go.game import Go
from go.rules import edits
from go.sgf.continuing import Continuation, Played
from go.sgf.decoding import check_encoding
from go.sgf.originals import Original
from go.sgf.replay import state_of
from go.sgf.writing import result_text, write_game
from mcts.contract.game import Game, State
from mcts.search.decision import Decision
from mcts.support.errors import InputError, check_whole
from mcts.support.files import write_bytes
from training.arena.played_game import PlayedGame
from training.arena.referee import GameLog
from training.support.progress import log


def as_go(game: Game, what: str) -> Go:
    if not isinstance(game, Go):
        raise InputError(f"{what} is for go, whose games SGF can hold, and not for {game.name}")
    return game


def is_file_name(position: str) -> bool:
    """Moves have no dot or slash, so `E5` stays a move even beside a file of that name."""
    return any(mark in position for mark in "./\\")


def open_record(original: Original, moves: int | None, rules: Mapping[str, Any]) -> State:
    """Return a record's position after `moves` moves, or its last. Given rules override its own."""
    record, path = original.record, original.name
    given = {name: value for name, value in rules.items() if value is not None}
    if given.get("size", record.rows) != record.rows or given.keys() & {
        "handicap",
        "free_handicap",
    }:
        raise InputError(
            f"'{path}' has its own board and handicap; leave out `size` and `handicap`"
        )
    if moves is not None:
        check_whole(f"`move`, for '{path}',", moves, 0, record.move_count)
    try:
        state = state_of(record, moves, **given)
    except InputError as error:
        raise InputError(f"'{path}': {error}") from None
    if record.komi is None and "komi" not in given:
        log.warning(f"'{path}' names no komi, so {state.game.rules['komi']:g} is used; see `komi`")
    return state


def recorded_game(path: Path, rules: Mapping[str, Any], encoding: str | None) -> PlayedGame:
    """Return the first game of a file, with its players and the result that it states."""
    check_encoding(encoding)
    make_game("go", **rules)  # refuses an option that is not Go's
    end = open_record(original := Original(path, encoding), None, rules)
    result, margin, ending = original.record.outcome
    return PlayedGame(end.game, GameLog(end.steps, result, ending, original.record.players, margin))


def reopened(state: State) -> State:
    """The same position with a move to make, even if the players have both passed."""
    if state.is_over:
        state = state.copy()
        state.force(edits.RESUME)
    return state


def comments_on(game: Go, steps: list[int], decisions: Mapping[int, Decision]) -> dict[int, str]:
    state, comments, ply = game.start(), {}, 0
    for step in steps:
        if step >= 0 and ply in decisions and decisions[ply].candidates:
            comments[ply] = thoughts(describe(state, decisions[ply]))
        ply += step >= 0
        state.force(step)
    return comments


def sgf_of(
    game: Go, game_log: GameLog, komi: float | None, with_comments: bool, knows_rules: bool = True
) -> bytes:
    comments = comments_on(game, game_log.steps, game_log.decisions) if with_comments else {}
    result = result_text(game_log.result, game_log.margin, game_log.ending)
    return write_game(game, game_log.steps, game_log.players, result, komi, comments, knows_rules)


def save_continued(
    continuation: Continuation, game: Go, game_log: GameLog, with_comments: bool, file: Path
) -> None:
    """Write a resumed game with all that its record held, into that record's file or another."""
    original = continuation.original
    comments = comments_on(game, game_log.steps, game_log.decisions) if with_comments else {}
    result = result_text(game_log.result, game_log.margin, game_log.ending).strip("?")
    played = Played(game_log.steps, result, comments)
    if original.is_at(file):
        continuation.check_rewritable()
        original.rewrite(continuation.source(played, is_copy=False))
        return
    try:
        source = continuation.source(played, is_copy=True) + b"\n"
    except InputError:  # the moves do not fit into the record's tree, and must not be lost
        source = write_game(
            game, played.steps, original.record.players, result, game.komi, comments
        )
    write_bytes(file, source)
