"""A query of KataGo's JSON analysis protocol, and the positions that it asks about."""

import re
from typing import Annotated, Any, Literal

import msgspec

from go.board.layout import BLACK, TERRITORY
from go.game import Go, colours, handicap_points, obstacle
from go.rules import edits, rules
from go.rules.avoiding import Avoided
from go.rules.rule_sets import RuleSet, read_rule_set
from mcts.contract.game import State
from mcts.support.errors import InputError

Colour = Annotated[str, msgspec.Meta(pattern="(?i)^(b|w|black|white)$")]
View = Annotated[str, msgspec.Meta(pattern="(?i)^(b|w|black|white|sidetomove)$")]
Bonus = Literal["0", "N", "N-1"]
Positive = Annotated[int, msgspec.Meta(ge=1)]
Seconds = Annotated[float, msgspec.Meta(gt=0)]


class FieldError(InputError):
    """A query is refused for one of its fields."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


class Rules(msgspec.Struct, rename="camel"):
    """Rules that are spelled out. What is left out is as in Tromp-Taylor."""

    scoring: Literal["AREA", "TERRITORY"] = "AREA"
    ko: Literal["SIMPLE", "POSITIONAL", "SITUATIONAL", "SPIGHT"] = "POSITIONAL"
    tax: Literal["NONE", "SEKI"] = "NONE"
    suicide: bool = True
    white_handicap_bonus: Bonus = "0"
    komi: float | None = None


class Limit(msgspec.Struct, rename="camel"):
    player: Colour
    moves: list[str]
    until_depth: Positive


class Overrides(msgspec.Struct, rename="camel"):
    max_time: Seconds | None = None
    max_visits: Positive | None = None
    report_analysis_winrates_as: View = "BLACK"


class Query(msgspec.Struct, rename="camel"):
    """Fields that are not here are ignored."""

    id: str
    moves: list[tuple[Colour, str]]
    board_x_size: int
    board_y_size: int
    rules: str | Rules = "chinese"
    white_handicap_bonus: Bonus | None = None
    komi: float | None = None
    initial_stones: list[tuple[Colour, str]] = []
    initial_player: Colour | None = None
    analyze_turns: list[int] | None = None
    max_visits: Positive | None = None
    line_length: Positive | None = msgspec.field(default=None, name="analysisPVLen")
    include_ownership: bool = False
    include_moves_ownership: bool = False
    include_policy: bool = False
    avoid_moves: list[Limit] = []
    allow_moves: list[Limit] = []
    override_settings: Overrides = msgspec.field(default_factory=Overrides)
    report_during_search_every: Seconds | None = None
    priority: int = 0
    priorities: list[int] | None = None


def _player(colour: Colour) -> int:
    return "BW".index(colour[0].upper())


def _move(state: State, field: str, vertex: str) -> int:
    """Read a vertex, or `(x,y)` from the top left."""
    size = state.game.board_shape[0]
    if found := re.fullmatch(r"\( *(\d{1,2}) *, *(\d{1,2}) *\)", vertex):
        column, row = map(int, found.groups())
        if max(column, row) < size:
            return row * size + column
    try:
        return state.game.parse_move(vertex)
    except InputError as error:
        raise FieldError(field, str(error)) from None


def _rule_set(given: str | Rules) -> RuleSet:
    if isinstance(given, str) and given.lstrip().startswith("{"):
        given = msgspec.json.decode(given, type=Rules)
    if isinstance(given, Rules):
        usual = Go(scoring=given.scoring.lower())
        komi = usual.komi if given.komi is None else given.komi
        ko = given.ko.lower().replace("spight", "positional")
        return RuleSet(usual.scoring, given.white_handicap_bonus, ko, given.suicide, komi)
    if not (named := read_rule_set(given)):
        message = f"the rules '{given[:40]}' are not known; give chinese or japanese"
        raise FieldError("rules", message)
    return named._replace(compensation="0") if named.scoring == "territory" else named


def _handicap(stones: list[int], moves: list[tuple[Colour, str]]) -> int:
    """Count Black's initial `stones` and first moves, which White's passes do not interrupt.

    They are only a position if White has initial stones too, or then moves twice in a row.
    """
    count, players = len(stones), [_player(colour) for colour, _ in moves]
    for turn, (_, vertex) in enumerate(moves):
        if players[turn : turn + 2] == [1, 1]:
            count = len(stones)
            break
        if vertex.lower() != "pass":
            if players[turn]:
                break
            count += 1
    return count if count > 1 and set(stones) <= {BLACK} else 0


def _with_handicap(state: State, stones: int) -> State:
    """Return a copy in which White is paid for so many stones; if asked, by territory too."""
    paid = state.copy()
    for _ in range(stones):
        paid.force(edits.HANDICAP_POINT)
    if paid.record["scoring"] == TERRITORY:
        paid.record["komi"] += handicap_points(paid)
    return paid


def _start(query: Query) -> State:
    if query.board_x_size != query.board_y_size:
        shape = f"{query.board_x_size}x{query.board_y_size}"
        raise FieldError("boardYSize", f"the board is {shape}; give a square")
    given = {"komi": query.komi, "compensation": query.white_handicap_bonus}
    options: dict[str, Any] = _rule_set(query.rules)._asdict() | {
        name: value for name, value in given.items() if value is not None
    }
    state = (game := Go(query.board_x_size, **options)).start()
    for colour, vertex in query.initial_stones:
        if (move := _move(state, "initialStones", vertex)) == game.pass_move:
            raise FieldError("initialStones", "a pass is no initial stone; leave it out")
        state.force(edits.set_up_step(move, BLACK + _player(colour)))
    return state


def _play(state: State, number: int, colour: Colour, vertex: str) -> None:
    """Replay a move as a record's is: a suicide removes its stones, and a ko violation stands."""
    if state.to_move != _player(colour):
        state.force(edits.turn_step(_player(colour)))
    move = _move(state, "moves", vertex)
    if obstacle(state, move) == rules.OCCUPIED:
        raise FieldError("moves", f"Illegal move {number}: {vertex}")  # KaTrain looks for the words
    state.force(move)
    if state.is_over:
        state.force(edits.RESUME)


def avoided(query: Query, state: State) -> list[Avoided]:
    """Return the moves that a query keeps out of its searches."""
    found = []
    for field, limits in ("avoidMoves", query.avoid_moves), ("allowMoves", query.allow_moves):
        for limit in limits:
            moves = {_move(state, field, each) for each in limit.moves}
            is_allowed = field == "allowMoves"
            found.append(Avoided(_player(limit.player), moves, limit.until_depth, is_allowed))
    return found


def positions(query: Query) -> list[tuple[int, int, State]]:
    """Return the positions to search, each after its turn's number and its priority."""
    last = len(query.moves)
    turns = [last] if query.analyze_turns is None else query.analyze_turns
    if not turns or not all(0 <= turn <= last for turn in turns):
        raise FieldError("analyzeTurns", f"analyzeTurns must list turns from 0 to {last}")
    priorities = [query.priority] * len(turns) if query.priorities is None else query.priorities
    if len(priorities) != len(turns):
        raise FieldError("priorities", "priorities must have one for each of analyzeTurns")
    state, wanted, found = _start(query), dict(zip(turns, priorities, strict=True)), []
    stones = [colour for colour in colours(state) if colour]
    usual = query.moves[0][0] if query.moves else "BW"[_handicap(stones, []) > 0]
    state.force(edits.turn_step(_player(query.initial_player or usual)))
    for turn in range(last + 1):
        if turn in wanted:
            handicap = _handicap(stones, query.moves[:turn])
            found.append((turn, wanted[turn], _with_handicap(state, handicap)))
        if turn < last:
            _play(state, turn, *query.moves[turn])
    return found
