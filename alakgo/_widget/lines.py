"""The game that a board was given, and the line of play that it shows."""

from alakgo._pictures import scenes
from alakgo._players.go_judges import final_count
from alakgo._records import reopened
from alakgo._text.counts import count_words
from go.game import Go
from go.judging.counting import Count, toggled
from go.sgf.writing import result_text
from mcts.contract.game import State
from training.arena.played_game import PlayedGame, every_position, verdict
from training.arena.referee import GameLog

_HOW_TO_CORRECT = "Click a stone to change it between dead and alive."


class Lines:
    """The given game never changes. `shown` is that, or a line that leaves it or adds to it."""

    def __init__(self, source: State | PlayedGame) -> None:
        *earlier, end = every_position(scenes.state_of(source))
        self.game, self._record = end.game, source if isinstance(source, PlayedGame) else None
        if isinstance(self.game, Go):  # a record may go on after two passes
            earlier = list(map(reopened, earlier))
        self._given = [*earlier, end]
        self._given_frames = scenes.frames(self._given)
        self.shown, self.frames, self.ply = self._given, self._given_frames, len(earlier)
        self._branch: int | None = None  # the last ply that `shown` shares with the given game
        self._counted: tuple[list[int], Count] | None = None  # the last end: its steps, its count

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
        if not self._record:
            return ""
        log = self._record._log
        if log.result is None or not isinstance(self.game, Go):
            return self._record._caption
        return f"{self._record._caption[:-1]} ({result_text(log.result, log.margin, log.ending)})."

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
        if not state.is_over:
            return ""
        ending = self.game.ending(len(state.moves), state.result or 0)
        counted = self.count()
        found = counted or state
        words = verdict(self.game, GameLog([], found.result, ending, ("", ""), found.margin))
        return f"{words} {count_words(state, counted)} {_HOW_TO_CORRECT}" if counted else words

    def count(self) -> Count | None:
        """Return the count of a game of Go that has ended here, unless its record has a result."""
        state = self.state
        if not (isinstance(self.game, Go) and state.is_over) or self._is_at_stated_result:
            return None
        if self.game.scoring == "captures":
            return None
        if self._counted is None or self._counted[0] != state.steps:
            self._counted = state.steps, final_count(state)
        return self._counted[1]

    def toggle(self, counted: Count, point: int) -> None:
        """Change a chain of the finished game between dead and alive."""
        self._counted = self.state.steps, toggled(self.state, counted, point)
