"""The games that `analyze` is given. A game that has records adds to these classes."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple

from alakgo._analysis.review import Reviewed
from alakgo._problems import Problems
from alakgo._profile import profile_of
from mcts.contract.game import Game, State
from mcts.support.errors import InputError, check_whole
from mcts.support.files import readable
from training.arena.played_game import PlayedGame, every_position, state_of
from training.support.manifests import Rules

Given = str | State | PlayedGame


class Opening(NamedTuple):
    """How a source becomes a position."""

    game: Game
    rules: Rules  # as they were given, which override a record's
    to_move: str | None
    move: int | None  # stop after so many
    encoding: str | None


class Source:
    """One game: a text, a position or a played game."""

    is_record: ClassVar[bool] = False

    def __init__(self, given: Given, place: Path = Path()) -> None:
        self.given, self.place = given, place  # of its review in a folder, but for the ending
        self.players = given._log.players if isinstance(given, PlayedGame) else ("", "")

    @property
    def name(self) -> str:
        if isinstance(self.given, str):
            return readable(self.given)
        state = state_of(self.given)
        return ",".join(map(state.game.move_text, state.moves))

    def position(self, opening: Opening) -> State:
        game, move = opening.game, opening.move
        if isinstance(self.given, str):
            state = game.position(self.given, opening.to_move)
            if move is None:
                return state
            return state.rewound(check_whole("`move`", move, 0, len(state.steps)))
        if (state := state_of(self.given)).game.name != game.name:
            raise InputError(f"that is a position of {state.game.name}, not of {game.name}")
        states = every_position(state)
        return states[-1 if move is None else check_whole("`move`", move, 0, len(states) - 1)]

    def notes(self, end: State) -> tuple[dict[str, str], dict[int, str]]:
        """Return what it says of the whole game, and its comments by the moves played."""
        return {name: str(rule) for name, rule in end.game.rules.items()}, {}

    def is_at(self, path: Path) -> bool:
        """Return whether it was read from this file."""
        return False

    def record_in(self, folder: Path) -> Path:
        """Return the file in a folder of reviews that its annotated record goes to."""
        return folder / f"{self.place}.sgf"


class Sources:
    """Lists every game that was given. Those that cannot be read are `problems`."""

    can_annotate: ClassVar[bool] = False

    def __init__(self, givens: Sequence[Given], opening: Opening, output: Path | None) -> None:
        self.problems, self.games, self.has_folder = Problems(), list[Source](), False
        for number, given in enumerate(givens, 1):
            try:
                found = self._records(given, opening, output)
            except InputError as error:
                self.problems.add(str(given), str(error))
            else:
                self.games += [Source(given, Path(f"game-{number}"))] if found is None else found
        if not self.games:
            self.problems.refuse()

    @staticmethod
    def single(text: str, opening: Opening) -> Source:
        """Return the one game that a text stands for."""
        return Source(text)

    def _records(self, given: Given, opening: Opening, output: Path | None) -> list[Source] | None:
        """Return the games in the files that `given` names, or None if it names none."""
        return None

    def check_target(self, source: Source, sgf: Path | None, html: Path | None) -> None:
        """Refuse outputs for a game's review that would lose anything of a file that is read."""

    def annotate(self, source: Source, reviewed: Reviewed, file: Path, adds: bool) -> None:
        """Write a game with its review, after what the file holds if it `adds`."""
        raise NotImplementedError


def sources_for(game: Game) -> type[Sources]:
    return profile_of(game.name).sources() or Sources
