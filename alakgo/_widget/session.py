"""A game in a notebook: who sits where, whose turn it is, and what the analyst thinks."""

from typing import Any

from alakgo._arguments import seed_or_random
from alakgo._games import make_game
from alakgo._pictures import scenes
from alakgo._players.building import entrant
from alakgo._players.specs import Spec, parse
from alakgo._profile import profile_of
from alakgo._results.positions import explained
from alakgo._widget.lines import Lines
from mcts.compiled.randomness import new_stream
from mcts.contract.game import State
from mcts.players.player import Player
from mcts.search.decision import Decision
from mcts.support.errors import InputError
from training.arena.played_game import state_of
from training.arena.referee import must_move
from training.support.manifests import Rules

_HUMAN = "human"
_USUAL_PLAYERS = _HUMAN, "random", "greedy", "g2g", "policy", "mcts", "az"
NOTHING, MOVES, OWNERSHIP = "nothing", "the engine's moves", "ownership"


class Session:
    def __init__(
        self, source: Any, rules: Rules, first: Any, second: Any, analyst: Any, seed: int | None
    ) -> None:
        """Begin the game that `source` names, or study a position or a played game."""
        if is_new := isinstance(source, str):
            source = make_game(source, **rules).start()
        elif rules:
            raise InputError(f"a position has its own rules; leave out {', '.join(rules)}")
        self.game = state_of(source).game
        if not scenes.has_board(self.game):
            raise InputError(
                f"the widget is for alak and go, not {self.game.name}; use alakgo.play"
            )
        profile = profile_of(self.game.name)
        self.lines, engine = (
            (profile.widget_lines() or Lines)(source),
            profile.widget_engine(self.game),
        )
        usual = map(parse, (*_USUAL_PLAYERS, *profile.own_players))
        self.specs = [spec for spec in usual if not spec.is_outside]
        seated = parse(first), parse(second or (engine if is_new else _HUMAN))
        self.seats = [self._place_of(spec) for spec in seated]
        thinkers = [spec for spec in seated if spec.searches or spec.name == "policy"]
        self._analyst = self._place_of(parse(analyst or (*thinkers, engine)[0]))
        self.overlays, self.overlay = [NOTHING, MOVES, *[OWNERSHIP] * self.lines.has_ownership], 0
        self._players: dict[tuple[int, bool], Player] = {}
        self._seed = seed_or_random(seed)
        self._stream = new_stream(self._seed)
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
        with must_move(self.specs[place].label):
            player = self._player(place, is_analysing)
            decision = player.choose(self.state, stream)
            return explained(player, self.state, decision) if is_analysing else decision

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
        self.lines.click(self.game.parse_move(move) if isinstance(move, str) else move)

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

    def thoughts(self) -> tuple[scenes.Json, str]:
        """Return what to draw over the board, and the same in words."""
        if owned := self.lines.territory(self.overlays[self.overlay] == OWNERSHIP):
            return owned
        if self.overlays[self.overlay] == NOTHING or self.state.is_over:
            return {}, ""
        decision = self._decision(self._analyst, is_analysing=True)
        rate = "" if decision.win_rate is None else f", win rate {decision.win_rate:.0%}"
        words = f"{self.specs[self._analyst].label} would play {self.game.move_text(decision.move)}"
        unit = "its visits" if decision.is_searched else "its prior"
        moves = scenes.likely_moves(self.game, decision)
        marks = {"moves": moves, "chosen": scenes.cells_of(self.game, decision.move)}
        return (
            marks,
            f"{words}{' (ringed)' * bool(marks['chosen'])}{rate}. Numbers are % of {unit}.",
        )
