"""One stored game, as people look at it."""

from mcts.contract.game import Game, State
from mcts.support.errors import InputError, check_whole
from training.arena.referee import GameLog


def every_position(end: State) -> list[State]:
    """Return the position before each move of a game, and its last."""
    walker, states = end.rewound(0), []
    for step in end.steps:
        states += [walker.copy()] if step >= 0 else []
        walker.force(step)
    return [*states, walker]


def verdict(game: Game, log: GameLog) -> str:
    if log.result is None:
        return "The game is left unfinished."
    how = "" if log.ending in ("finished", "unknown", "") else f" ({log.ending})"
    if log.result == 0:
        return f"A draw{how}."
    lead = "" if log.margin is None else f" by {abs(log.margin):g}"
    return f"{game.player_names[log.result < 0]} wins{lead}{how}."


class PlayedGame:
    """A game of a dataset or a tournament."""

    def __init__(self, game: Game, log: GameLog) -> None:
        self._log, self._end = log, game.after_steps(log.steps)

    @property
    def players(self) -> tuple[str, str]:
        """The names of the player who moved first, and of the other."""
        first, second = self._log.players
        return first or "?", second or "?"

    @property
    def moves(self) -> list[str]:
        return list(map(self._end.game.move_text, self._end.moves))

    @property
    def result(self) -> int | None:
        """+1 if the first player won, -1 if the second did, 0 if drawn; None if unknown."""
        return self._log.result

    def position(self, moves: int | None = None) -> State:
        """The position after so many moves; by default, at the end."""
        if moves is None:
            return self._end.copy()
        return every_position(self._end)[check_whole("moves", moves, 0, len(self._end.moves))]

    @property
    def _caption(self) -> str:
        game = self._end.game
        seats = zip(self.players, game.player_names, strict=True)
        names = " against ".join(f"{name} ({side})" for name, side in seats)
        unknown = "The game is void." if self._log.ending == "void" else "The result is unknown."
        ending = unknown if self.result is None else verdict(game, self._log)
        count = len(self._end.moves)
        return f"{names}, {count} move{'s' * (count != 1)}: {ending}"

    def __repr__(self) -> str:
        return f"{self._end!r}\n{self._caption}"


def state_of(position: object) -> State:
    """Return a position as it is, and for a played game its last position."""
    if isinstance(position, PlayedGame):
        return position.position()
    if not isinstance(position, State):
        raise InputError(
            f"a {type(position).__name__} is not a position; make one with alakgo.position, or "
            "take a game of a dataset or tournament"
        )
    return position
