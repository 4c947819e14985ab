"""Positions from SGF files, and games with their players' thoughts into them."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from alakgo._arguments import check_new_file
from alakgo._games import GAMES, make_game
from alakgo._results.positions import Thoughts
from go.game import Go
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
from training.support.claims import check_output
from training.support.locks import real
from training.support.manifests import Rules
from training.support.progress import log


def as_go(game: Game, what: str) -> Go:
    if not isinstance(game, Go):
        raise InputError(f"{what} is for go, whose games SGF can hold, and not for {game.name}")
    return game


def is_file_name(position: str) -> bool:
    """Return whether a text has a dot or a slash. So `E5` stays a move beside such a file."""
    return any(mark in position for mark in "./\\")


def names_a_record(game: object) -> bool:
    """Return whether something names a file, and not a game such as `my.module:Class`."""
    if not isinstance(game, str):
        return isinstance(game, os.PathLike)
    is_file = game not in GAMES and os.path.isfile(game)  # noqa: PTH113 (never raises)
    return is_file or (is_file_name(game) and not re.fullmatch(r"[\w.]+:\w+", game))


def open_record(original: Original, moves: int | None, rules: Rules) -> State:
    """Return a record's position after `moves` moves, or its last. Given rules override its own."""
    record, path = original.record, original.name
    given = {name: value for name, value in rules.items() if value is not None}
    has_handicap = given.keys() & {"handicap", "free_handicap"}
    if has_handicap or given.get("size", record.rows) != record.rows:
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


def recorded_game(path: Path, rules: Rules, encoding: str | None) -> PlayedGame:
    """Return the first game of a file, with its players and the result that it states."""
    check_encoding(encoding)
    make_game("go", **rules)  # refuses an option that is not Go's
    end = open_record(original := Original(path, encoding), None, rules)
    result, margin, ending = original.record.outcome
    return PlayedGame(end.game, GameLog(end.steps, result, ending, original.record.players, margin))


def comments_on(game: Go, steps: list[int], decisions: Mapping[int, Decision]) -> dict[int, str]:
    state, comments, ply = game.start(), {}, 0
    for step in steps:
        if step >= 0 and ply in decisions and decisions[ply].candidates:
            comments[ply] = str(Thoughts.of(state, decisions[ply]))
        ply += step >= 0
        state.force(step)
    return comments


def sgf_of(
    game: Go,
    game_log: GameLog,
    komi: float | None,
    with_comments: bool,
    knows_rules: bool = True,
    more: Mapping[str, str | None] | None = None,
) -> bytes:
    comments = comments_on(game, game_log.steps, game_log.decisions) if with_comments else {}
    result = result_text(game_log.result, game_log.margin, game_log.ending)
    return write_game(
        game, game_log.steps, game_log.players, result, komi, comments, knows_rules, more
    )


class Saver:
    """Saves a game, adding to a resumed record. It replaces only files it wrote or was told to."""

    def __init__(self, game: Game, comments: bool) -> None:
        self._game, self._comments = as_go(game, "saving"), comments
        self._continuation: Continuation | None = None
        self._own: set[Path] = set()

    def resume(self, path: Path, rules: Rules, encoding: str | None) -> State:
        state = open_record(original := Original(path, encoding), None, rules)
        self._game = as_go(state.game, "resuming")
        self._continuation = Continuation(original, state)
        return state

    def claim(self, file: Path, overwrite: bool = False) -> None:
        """Refuse a file that could not be saved to without a loss."""
        if self._continuation and self._continuation.original.is_at(file):
            check_output(file)
            self._continuation.check_rewritable()
        else:
            check_new_file(file, overwrite or real(file) in self._own)
            self._own.add(real(file))

    def save(self, log: GameLog, file: Path) -> None:
        self.claim(file)
        game, continuation = self._game, self._continuation
        if not continuation:
            return write_bytes(file, sgf_of(game, log, game.komi, self._comments))
        comments = comments_on(game, log.steps, log.decisions) if self._comments else {}
        result = result_text(log.result, log.margin, log.ending).strip("?")
        played, original = Played(log.steps, result, comments), continuation.original
        if original.is_at(file):
            return original.rewrite(continuation.source(played, is_copy=False))
        try:
            source = continuation.source(played, is_copy=True) + b"\n"
        except InputError:  # the moves do not fit into the record's tree, and must not be lost
            players = original.record.players
            source = write_game(game, played.steps, players, result, game.komi, comments)
        return write_bytes(file, source)
