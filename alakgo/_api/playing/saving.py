"""Where a game of Go in the terminal comes from, and where it is saved."""

from pathlib import Path
from typing import Any

from alakgo import _records as records
from alakgo._arguments import check_new_file
from go.sgf.continuing import Continuation
from go.sgf.originals import Original
from mcts.contract.game import Game, State
from mcts.support.files import write_bytes
from training.arena.referee import GameLog
from training.support.claims import check_output
from training.support.locks import real


class Saver:
    """Replaces only the files that it has written or was told to. It adds to a resumed record."""

    def __init__(self, game: Game, comments: bool) -> None:
        self._game, self._comments = records.as_go(game, "saving or resuming"), comments
        self._continuation: Continuation | None = None
        self._own: set[Path] = set()

    def resume(self, path: Path, rules: dict[str, Any], encoding: str | None) -> State:
        state = records.open_record(original := Original(path, encoding), None, rules)
        self._game = records.as_go(state.game, "resuming")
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
        if self._continuation:
            records.save_continued(self._continuation, self._game, log, self._comments, file)
        else:
            write_bytes(file, records.sgf_of(self._game, log, self._game.komi, self._comments))
