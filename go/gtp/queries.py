"""A query of KataGo's JSON analysis protocol, and the positions that it asks about."""

from typing import Annotated, Any, Literal

import msgspec

from go.board.layout import BLACK
from go.game import Go, colours, obstacle
from go.rules import edits, rules
from go.rules.avoiding import Avoided, avoiding
from go.rules.rule_sets import counting_rules
from mcts.contract.game import State
from mcts.support.errors import InputError

Colour = Literal["B", "W", "b", "w"]
Positive = Annotated[int, msgspec.Meta(ge=1)]
Seconds = Annotated[float, msgspec.Meta(gt=0)]
_WITH_SUICIDE = "tromp-taylor", "new-zealand"  # these two also give White nothing for a handicap


class Limit(msgspec.Struct, rename="camel"):
    player: Colour
    moves: list[str]
    until_depth: Positive


class Overrides(msgspec.Struct, rename="camel"):
    max_time: Seconds | None = None
    max_visits: Positive | None = None
    report_analysis_winrates_as: Literal["BLACK", "WHITE", "SIDETOMOVE"] = "BLACK"


class Query(msgspec.Struct, rename="camel"):
    """Fields that are not here are ignored."""

    id: str
    moves: list[tuple[Colour, str]]
    board_x_size: int
    board_y_size: int
    rules: str | dict[str, Any] = "chinese"
    komi: float | None = None
    initial_stones: list[tuple[Colour, str]] = []
    initial_player: Colour | None = None
    analyze_turns: list[int] | None = None
    max_visits: Positive | None = None
    include_ownership: bool = False
    include_moves_ownership: bool = False
    include_policy: bool = False
    avoid_moves: list[Limit] = []
    allow_moves: list[Limit] = []
    override_settings: Overrides = msgspec.field(default_factory=Overrides)
    report_during_search_every: Seconds | None = None
    priority: int = 0


def _player(colour: Colour) -> int:
    return "BW".index(colour.upper())


def _rule_name(query: Query) -> str:
    name = query.rules if isinstance(query.rules, str) else str(query.rules.get("scoring", "area"))
    return name.lower().replace("_", "-").replace(" ", "-")


def _game(query: Query) -> Go:
    """Every rule set gets positional superko, which `_play` lets a given move break."""
    if query.board_x_size != query.board_y_size:
        raise InputError(f"the board is {query.board_x_size}x{query.board_y_size}; give a square")
    name = _rule_name(query)
    if not (scoring := counting_rules(name).get("scoring")):
        raise InputError(f"the rules '{name[:40]}' are not known; give chinese or japanese")
    suicide = name in _WITH_SUICIDE or (
        isinstance(query.rules, dict) and query.rules.get("suicide")
    )
    return Go(query.board_x_size, query.komi, scoring, suicide=bool(suicide))


def _start(query: Query, game: Go) -> State:
    """Two or more stones that are all black are a handicap."""
    state = game.start()
    for colour, vertex in query.initial_stones:
        if (move := game.parse_move(vertex)) == game.pass_move:
            raise InputError("a pass is no initial stone; leave it out")
        state.force(edits.set_up_step(move, BLACK + _player(colour)))
    stones = [colour for colour in colours(state) if colour]
    is_handicap = len(stones) > 1 and set(stones) == {BLACK}
    for _ in stones if is_handicap and _rule_name(query) not in _WITH_SUICIDE else ():
        state.force(edits.HANDICAP_POINT)
    first = query.moves[0][0] if query.moves else query.initial_player
    state.force(edits.turn_step(_player(first) if first else is_handicap))
    return state


def _play(state: State, number: int, colour: Colour, vertex: str) -> None:
    if state.to_move != _player(colour):
        state.force(edits.turn_step(_player(colour)))
    move = state.game.parse_move(vertex)
    if obstacle(state, move) not in (rules.LEGAL, rules.REPETITION):
        raise InputError(f"Illegal move {number}: {vertex}")  # KaTrain looks for these words
    state.force(move)
    if state.is_over:
        state.force(edits.RESUME)


def _limits(query: Query, game: Go) -> list[Avoided]:
    found = []
    for limits, is_allowed in (query.avoid_moves, False), (query.allow_moves, True):
        for limit in limits:
            moves = set(map(game.parse_move, limit.moves))
            found.append(Avoided(_player(limit.player), moves, limit.until_depth, is_allowed))
    return found


def positions(query: Query) -> dict[int, State]:
    """Return the positions to search, by the number of moves before each."""
    game, last = _game(query), len(query.moves)
    turns = set([last] if query.analyze_turns is None else query.analyze_turns)
    if not turns or not all(0 <= turn <= last for turn in turns):
        raise InputError(f"analyzeTurns must list turns from 0 to {last}")
    state, limits, found = _start(query, game), _limits(query, game), {}
    for turn in range(last + 1):
        if turn in turns:
            found[turn] = avoiding(state.copy(), *limits)
        if turn < last:
            _play(state, turn, *query.moves[turn])
    return found
