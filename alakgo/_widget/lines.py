"""The game that a board was given, and the line of play that it shows."""

from typing import ClassVar

from alakgo._pictures import scenes
from alakgo._profile import profile_of
from mcts.contract.game import State
from training.arena.played_game import PlayedGame, every_position, state_of, verdict
from training.arena.referee import GameLog


class Lines:
    """A given game, which never changes, and the line that is `shown`, which may leave it."""

    has_ownership: ClassVar[bool] = False

    def __init__(self, source: State | PlayedGame) -> None:
        *earlier, end = every_position(state_of(source))
        self.game, self._record = end.game, source if isinstance(source, PlayedGame) else None
        self._given = [*map(profile_of(self.game.name).reopened, earlier), end]
        self._given_frames = scenes.frames(self._given)
        self.shown, self.frames, self.ply = self._given, self._given_frames, len(earlier)
        self._branch: int | None = None  # the last ply that `shown` shares with the given game

    @property
    def state(self) -> State:
        return self.shown[self.ply]

    @property
    def is_at_end(self) -> bool:
        return self.ply == len(self.shown) - 1

    @property
    def is_variation(self) -> bool:
        """Whether the moves that are shown are not the game's. A bare position may be added to."""
        if self._branch is None:
            return False
        return self._record is not None or self._branch < len(self._given) - 1

    def go_to(self, ply: int) -> None:
        self.ply = max(min(ply, len(self.shown) - 1), 0)

    def return_to_game(self) -> None:
        """Show the given moves again, from where they were left."""
        if self._branch is not None:
            self.ply = min(self.ply, self._branch)
        self.shown, self.frames, self._branch = self._given, self._given_frames, None

    def cut(self) -> None:
        """Drop the moves after the one that is looked at, except for the given game's."""
        if self._branch is None or self.ply <= self._branch:
            self.return_to_game()
        else:
            self.shown, self.frames = self.shown[: self.ply + 1], self.frames[: self.ply + 1]

    def play(self, move: int) -> None:
        """Play from the position that is looked at. An illegal move changes nothing."""
        following = self._given[self.ply + 1 : self.ply + 2]
        is_on_game = self._branch is None or self.ply <= self._branch
        if is_on_game and following and following[0].moves[-1] == move:
            self.return_to_game()
        else:
            after, kept = self.state.copy(), self.ply + 1
            after.play(move)
            frame = scenes.frame_after(self.state, after, self.frames[self.ply])
            self.shown, self.frames = [*self.shown[:kept], after], [*self.frames[:kept], frame]
            self._branch = self.ply if is_on_game else self._branch
        self.ply += 1

    def title(self) -> str:
        """Say whose game it is, and how it ended."""
        return self._record._caption if self._record else ""

    def variation(self) -> str:
        return f"A variation from move {self._branch}; the game is kept." * self.is_variation

    @property
    def _is_at_stated_result(self) -> bool:
        has_result = self._record is not None and self._record.result is not None
        return has_result and self.is_at_end and not self.is_variation

    def outcome(self) -> str:
        """Say how the game ends here, if it does. A record's own result comes before our count."""
        record, state = self._record, self.state
        if record and self._is_at_stated_result:
            return verdict(self.game, record._log)
        return self._ending(state.result, state.margin) if state.is_over else ""

    def _ending(self, result: int | None, margin: float | None) -> str:
        ending = self.game.ending(len(self.state.moves), self.state.result or 0)
        return verdict(self.game, GameLog([], result, ending, ("", ""), margin))

    def click(self, move: int) -> None:
        """Take a human's move."""
        self.play(move)

    def territory(self, is_asked_for: bool) -> tuple[scenes.Json, str] | None:
        """Return who owns each cell, to draw and in words, if that is to be shown."""
        return None
