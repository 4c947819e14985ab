"""A game in a notebook: who sits where, the moves so far, and the one that is looked at."""

from collections.abc import Sequence
from typing import Any

from alak.game import Alak
from alak.rules import CELLS
from alakgo._pictures import scenes
from alakgo._players.building import entrant
from alakgo._players.specs import Spec, parse
from alakgo._records import reopened
from go.dead_stones import mean_ownership
from go.game import Go
from mcts.compiled.randomness import new_stream
from mcts.contract.game import Game, State
from mcts.players.player import Forfeit, Player, Resigned
from mcts.search.decision import Decision, win_rate
from mcts.support.errors import InputError
from training.arena.played_game import every_position, verdict
from training.arena.referee import GameLog

_HUMAN = "human"
_USUAL_PLAYERS = _HUMAN, "random", "greedy", "g2g", "policy", "mcts", "az"
NOTHING, MOVES, OWNERSHIP = "nothing", "the engine's moves", "ownership"


def usual_engine(game: Game) -> str:
    """Return `az`, unless no network is shipped for this board."""
    return "mcts" if isinstance(game, Alak) and game.size != CELLS else "az"


class Session:
    def __init__(self, end: State, seated: Sequence[Spec], analyst: Spec | None, seed: int) -> None:
        self.game, self.line = end.game, every_position(end)
        self.ply = len(self.line) - 1
        is_go = isinstance(self.game, Go)
        usual = map(parse, (*_USUAL_PLAYERS, *["perfect"] * (not is_go)))
        self.specs = list(usual)
        self.seats = [self._place_of(spec) for spec in seated]
        thinkers = [spec for spec in seated if spec.searches or spec.name == "policy"]
        self._analyst = self._place_of(analyst or (*thinkers, parse(usual_engine(self.game)))[0])
        self.overlays, self.overlay = [NOTHING, MOVES, *[OWNERSHIP] * is_go], 0
        self._players: dict[tuple[int, bool], Player] = {}
        self._seed, self._stream = seed, new_stream(seed)
        for side, place in enumerate(self.seats):
            self.seat(side, place)

    def _place_of(self, spec: Spec) -> int:
        if spec not in self.specs:
            self.specs.append(spec)
        return self.specs.index(spec)

    @property
    def state(self) -> State:
        return self.line[self.ply]

    def _is_human(self, side: int) -> bool:
        return self.specs[self.seats[side]].name == _HUMAN

    def _player(self, place: int, is_analysing: bool = False) -> Player:
        """Build a player once. Analysis has its own, so that looking changes no move."""
        if (place, is_analysing) not in self._players:
            self._players[place, is_analysing] = entrant(self.game, self.specs[place]).build()
        return self._players[place, is_analysing]

    def _decision(self, place: int, is_analysing: bool = False) -> Decision:
        stream = new_stream(self._seed) if is_analysing else self._stream
        try:
            return self._player(place, is_analysing).choose(self.state, stream)
        except (Forfeit, Resigned) as stop:
            raise InputError(f"{self.specs[place].label}: {str(stop) or 'it resigns'}") from None

    def close(self) -> None:
        while self._players:
            self._players.popitem()[1].close()

    def seat(self, side: int, place: int) -> None:
        if self.specs[place].name != _HUMAN:
            self._player(place)  # refuses one that cannot play this game
        self.seats[side] = place

    def play(self, move: int) -> None:
        """Play from the position shown. Later moves go, unless this is the next of them."""
        after = self.state.copy()
        after.play(move)
        is_next = self.line[self.ply + 1 :] and self.line[self.ply + 1].steps == after.steps
        self.ply += 1
        if not is_next:
            self.line[self.ply :] = [after]

    def play_at(self, cells: list[int]) -> None:
        moves = (m for m in range(self.game.move_count) if scenes.cells_of(self.game, m) == cells)
        self.play(next(moves, -1))

    @property
    def is_reply_due(self) -> bool:
        """Whether an engine is to answer a human. Two engines move only when they are asked."""
        side = self.state.to_move
        is_at_end = self.ply == len(self.line) - 1 and not self.state.is_over
        return is_at_end and not self._is_human(side) and self._is_human(1 - side)

    def move(self) -> None:
        """Play the move of the side's own player, or the analyst's in a human's place."""
        if self.state.is_over:
            raise InputError("the game is over")
        side = self.state.to_move
        self.play(self._decision(self._analyst if self._is_human(side) else self.seats[side]).move)

    def undo(self) -> None:
        """Go back to the last position in which a human was to move."""
        earlier = range(self.ply - 1, -1, -1)
        turns = (ply for ply in earlier if self._is_human(self.line[ply].to_move))
        self.ply = next(turns, max(self.ply - 1, 0))
        del self.line[self.ply + 1 :]

    def restart(self) -> None:
        self.line, self.ply = self.line[:1], 0
        for player in self._players.values():
            player.new_game()

    def situation(self) -> str:
        state = self.state
        if state.is_over:
            ending = self.game.ending(len(state.moves), state.result or 0)
            log = GameLog(state.steps, state.result, ending, ("", ""), state.margin)
            return verdict(self.game, log)
        has_passed = bool(state.moves) and state.moves[-1] == self.game.pass_move
        return f"{self.game.player_names[state.to_move]} to move{', after a pass' * has_passed}."

    def thoughts(self) -> tuple[dict[str, Any], str]:
        """Return what to draw over the board, and the same in words."""
        if self.overlays[self.overlay] == OWNERSHIP:
            owners = mean_ownership(reopened(self.state))
            lead = owners.sum() - self.game.rules["komi"]
            words = (
                f"By playouts, {self.game.player_names[int(lead < 0)]} leads by {abs(lead):.1f}."
            )
            return {"owners": owners.round(2).tolist()}, words
        if self.overlays[self.overlay] == NOTHING or self.state.is_over:
            return {}, ""
        decision = self._decision(self._analyst, is_analysing=True)
        rate = "" if decision.value is None else f", win rate {win_rate(decision.value):.0%}"
        words = f"{self.specs[self._analyst].label} would play {self.game.move_text(decision.move)}"
        unit = "its visits" if decision.is_searched else "its prior"
        moves = list(scenes.likely_moves(self.game, decision))
        return {"moves": moves}, f"{words}{rate}. Numbers are % of {unit}."
