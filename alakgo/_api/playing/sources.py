"""The games that `analyze` is given, and where the review of each one goes."""

from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from alakgo._arguments import path_of
from alakgo._problems import Problems
from alakgo._records import is_file_name
from go.sgf.archives import files_under
from go.sgf.originals import Original
from go.sgf.sources import Found, read_games
from mcts.contract.game import Game, State
from mcts.support.errors import InputError
from mcts.support.files import readable
from training.arena.played_game import PlayedGame
from training.support.locks import real

Given = str | State | PlayedGame


class Source(NamedTuple):
    """One game: a record of a file, or whatever else was given."""

    game: Given | Original
    place: Path  # of its review in an output folder, but for the ending
    home: Path = Path()  # the place there of the file that holds it

    @property
    def name(self) -> str:
        if isinstance(self.game, str | Original):
            return readable(self.game) if isinstance(self.game, str) else self.game.name
        state = self.game.position() if isinstance(self.game, PlayedGame) else self.game
        return ",".join(map(state.game.move_text, state.moves))


def _identities(path: Path) -> set[object]:
    """Return what another name of a file shares with this one, also after it is written anew."""
    return {real(path), *([(path.stat().st_dev, path.stat().st_ino)] if path.exists() else [])}


def _files_of(game: Game, given: Given, output: Path | None) -> list[tuple[Path, Path]] | None:
    """Return the files that `given` names, each with its place in `output`; or None for moves.

    What an output folder inside the given one holds are reviews, and no games.
    """
    if not isinstance(given, str) or game.name != "go" or not given:
        return None
    try:
        game.position(given)
    except InputError:
        are_moves = False
    else:
        are_moves = True
    if are_moves and not Path(given[:255]).is_dir():
        return None
    if not (path := path_of(given)).is_dir():
        return [(path, Path(path.name))] if is_file_name(given) else None
    files = [file for file, is_read in files_under(path) if is_read]
    if output and real(output) != real(path) and real(output).is_relative_to(real(path)):
        files = [file for file in files if not real(file).is_relative_to(real(output))]
    if not (files or are_moves):
        raise InputError(f"there is no .sgf file in '{given}'; name a folder of records")
    return [(file, file.relative_to(path)) for file in files] or None


def _place(found: Found, file: Path, home: Path) -> Path:
    """An archive or a collection becomes a folder, which no name in an archive can leave."""
    member = PurePosixPath(found.file.removeprefix(readable(str(file))).replace("\\", "/"))
    parts = [part.replace(":", "_") for part in member.parts if part.strip("./")]
    place = Path(home.with_suffix(""), *parts).with_suffix("") if parts else home.with_suffix("")
    return place / f"game-{found.game}" if found.game else place


class Sources:
    """Lists every game of every file, folder and archive; those that are broken are `problems`."""

    def __init__(
        self, game: Game, givens: Sequence[Given], output: Path | None, encoding: str | None
    ) -> None:
        self.problems, self.games, self._inputs = Problems(), list[Source](), set[object]()
        self.has_folder = False
        for number, given in enumerate(givens, 1):
            try:
                files = _files_of(game, given, output)
            except InputError as error:
                self.problems.add(str(given), str(error))
                continue
            if files is None:
                self.games.append(Source(given, Path(f"game-{number}")))
                continue
            self.has_folder |= path_of(given).is_dir()
            for file, home in files:
                self._inputs |= _identities(file)
                self.games += self._games_in(file, home, encoding)
        if not self.games:
            self.problems.refuse()

    def _games_in(self, file: Path, home: Path, encoding: str | None) -> Iterator[Source]:
        for found in read_games([file], encoding):
            if isinstance(found, Found):
                yield Source(Original(file, encoding, found), _place(found, file, home), home)
            else:
                self.problems.add(found.file, str(found))

    def check_target(self, source: Source, sgf: Path | None, html: Path | None) -> None:
        """Refuse to write over any file that is read, but for a record's own review into it."""
        is_in_place = sgf and isinstance(source.game, Original) and source.game.is_at(sgf)
        if sgf and not is_in_place and _identities(sgf) & self._inputs:
            raise InputError(
                f"the review of '{source.name}' would replace the record '{sgf}'; "
                "give `output` another place"
            )
        if html and (_identities(html) & self._inputs or (sgf and real(sgf) == real(html))):
            raise InputError(f"the page would replace the record '{html}'; name another file")
