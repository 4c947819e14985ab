"""A game in a notebook: who sits where, whose turn it is, and what the analyst thinks."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from alak.game import Alak
from alak.rules import CELLS
from alakgo._pictures import scenes
from alakgo._players.building import entrant
from alakgo._players.specs import Spec, parse
from alakgo._records import reopened
from alakgo._thoughts import explained
from alakgo._widget.lines import Lines
from go.game import Go
from go.judging.playouts import mean_ownership
from mcts.compiled.randomness import new_stream
from mcts.contract.game import Game, State
from mcts.players.player import Forfeit, Player, Resigned
from mcts.search.decision import Decision
from mcts.support.errors import InputError
from training.arena.played_game import PlayedGame

_HUMAN = "human"
_USUAL_PLAYERS = _HUMAN, "random", "greedy", "g2g", "policy", "mcts", "az"
NOTHING, MOVES, OWNERSHIP = "nothing", "the engine's moves", "ownership"


def usual_engine(game: Game) -> str:
    """Return `az`, unless no network is shipped for this board."""
    return "mcts" if isinstance(game, Alak) and game.size != CELLS else "az"


class Session:
    def __init__(
        self, source: State | PlayedGame, seated: Sequence[Spec], analyst: Spec | None, seed: int
    ) -> None:
        self.lines = Lines(source)
        self.game = self.lines.game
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
        return self.lines.state

    def _is_human(self, side: int) -> bool:
        return self.specs[self.seats[side]].name == _HUMAN

    def _player(self, place: int, is_analysing: bool = False) -> Player:
        """Build a player once. Analysis has its own, so that looking changes no move."""
        if (place, is_analysing) not in self._players:
            recipe = entrant(self.game, self.specs[place], leaves_dead_stones=True)
            self._players[place, is_analysing] = recipe.build()
        return self._players[place, is_analysing]

    def _decision(self, place: int, is_analysing: bool = False) -> Decision:
        stream = new_stream(self._seed) if is_analysing else self._stream
        try:
            player = self._player(place, is_analysing)
            decision = player.choose(self.state, stream)
            return explained(player, self.state, decision) if is_analysing else decision
        except (Forfeit, Resigned) as stop:
            raise InputError(f"{self.specs[place].label}: {str(stop) or 'it resigns'}") from None

    def close(self) -> None:
        while self._players:
            self._players.popitem()[1].close()

    def seat(self, side: int, place: int) -> None:
        if self.specs[place].name != _HUMAN:
            self._player(place)  # refuses one that cannot play this game
        self.seats[side] = place

    def _seated(self, side: int) -> str:
        return self.specs[self.seats[side]].label

    def play(self, move: int | str) -> None:
        """Play a human's move, which is never one for an engine's side."""
        side = self.state.to_move
        if not self._is_human(side) and not self.state.is_over:
            name = self.game.player_names[side]
            raise InputError(f"Not played: {name} is {self._seated(side)}'s side")
        number = self.game.parse_move(move) if isinstance(move, str) else move
        if (counted := self.lines.count()) and number in np.flatnonzero(self.state.board()):
            self.lines.toggle(counted, number)
        else:
            self.lines.play(number)

    def play_at(self, cells: list[int]) -> None:
        moves = (m for m in range(self.game.move_count) if scenes.cells_of(self.game, m) == cells)
        self.play(next(moves, -1))

    @property
    def is_reply_due(self) -> bool:
        """Whether an engine is to answer a human. Two engines move only when they are asked."""
        side = self.state.to_move
        return not self.state.is_over and not self._is_human(side) and self._is_human(1 - side)

    @property
    def is_in_play(self) -> bool:
        """Whether the position is the last of a game that goes on, and not one that is studied."""
        return self.lines.is_at_end and not self.lines.outcome()

    def move(self) -> None:
        """Play the move of the side's own player, or the analyst's in a human's place."""
        if self.state.is_over:
            raise InputError("the game is over")
        side = self.state.to_move
        place = self._analyst if self._is_human(side) else self.seats[side]
        self.lines.play(self._decision(place).move)

    def undo(self) -> None:
        """Go back to the last position in which a human was to move."""
        lines = self.lines
        earlier = range(lines.ply - 1, -1, -1)
        turns = (ply for ply in earlier if self._is_human(lines.shown[ply].to_move))
        lines.go_to(next(turns, lines.ply - 1))
        lines.cut()

    def restart(self) -> None:
        self.lines.go_to(0)
        self.lines.cut()
        for player in self._players.values():
            player.new_game()

    def situation(self) -> str:
        state, side = self.state, self.state.to_move
        has_passed = bool(state.moves) and state.moves[-1] == self.game.pass_move
        turn = f"{self.game.player_names[side]} to move{', after a pass' * has_passed}."
        if not self._is_human(side):
            turn += f" That is {self._seated(side)}'s turn: press Engine move"
            turn += ", or step to yours." if self._is_human(1 - side) else "."
        return f"{self.lines.outcome() or turn} {self.lines.variation()}".rstrip()

    def thoughts(self) -> tuple[dict[str, Any], str]:
        """Return what to draw over the board, and the same in words."""
        if self.overlays[self.overlay] == OWNERSHIP:
            owners, words = scenes.territory(self.state, mean_ownership(reopened(self.state)))
            return {"owners": owners.round(2).tolist()}, f"By playouts, {words}."
        if counted := self.lines.count():
            owners = np.where(counted.owners == scenes.stones(self.state), 0, counted.owners)
            return {"owners": owners.tolist()}, ""
        if self.overlays[self.overlay] == NOTHING or self.state.is_over:
            return {}, ""
        decision = self._decision(self._analyst, is_analysing=True)
        rate = "" if decision.win_rate is None else f", win rate {decision.win_rate:.0%}"
        words = f"{self.specs[self._analyst].label} would play {self.game.move_text(decision.move)}"
        unit = "its visits" if decision.is_searched else "its prior"
        moves = list(scenes.likely_moves(self.game, decision))
        return {"moves": moves}, f"{words}{rate}. Numbers are % of {unit}."
