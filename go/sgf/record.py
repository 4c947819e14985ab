"""One game of an SGF file: its facts, and what happens on its main line."""

import functools
import itertools
import re
import string
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from go.board.layout import BLACK, EDGE, EMPTY, LARGEST, SMALLEST, WHITE
from go.rules.notation import Point
from go.rules.rule_sets import MOST_UNSTATED_STONES, fixed_moves, named_rules
from go.sgf import properties
from go.sgf.parsing import PLAIN_MOVES, Node, text_of
from go.sgf.properties import Outcome
from mcts.support.errors import InputError

MOVE, SET_UP, TURN = range(3)
MOST_EVENTS = 20_000
RULES_PROPERTY = "XRULES"  # ours: the rule options that SGF has no word for
RULE_NAMES = "scoring", "repetition", "suicide", "compensation"
_COUNT = re.compile("[0-9]{1,3}")
_PLAIN_MOVE = re.compile(b"[BW]..")
_MOVES = {"B": BLACK, "W": WHITE}
_SET_UPS = {"AE": EMPTY, "AB": BLACK, "AW": WHITE}
_EVENTFUL = frozenset(["", "PL", *_MOVES, *_SET_UPS])
_TURNS = {b"B": BLACK, b"1": BLACK, b"W": WHITE, b"2": WHITE}


class Event(NamedTuple):
    kind: int
    colour: int
    point: Point | None = None  # None for a pass, or a change of turn


@dataclass
class GameRecord:
    columns: int
    rows: int
    main_line: list[Event] | bytes  # or, of most games, just their moves in turn: `BpdWdp`
    komi: float | None
    handicap: int
    outcome: Outcome
    players: tuple[str, str]
    ranks: tuple[str, str]
    rules: dict[str, Any]
    date: str = ""  # as it is written

    @functools.cached_property
    def events(self) -> list[Event]:
        if isinstance(self.main_line, bytes):
            return _read_events([{PLAIN_MOVES: [self.main_line]}], self.columns, self.rows)
        return self.main_line

    @property
    def move_count(self) -> int:
        if isinstance(self.main_line, bytes):
            return len(self.main_line) // len(b"Bpd")
        return [kind for kind, _, _ in self.events].count(MOVE)

    @property
    def colour_to_move(self) -> int:
        for kind, colour, _ in reversed(self.events):
            if kind != SET_UP:
                return colour ^ EDGE if kind == MOVE else colour
        return WHITE if self.handicap else BLACK

    @property
    def is_playable(self) -> bool:
        return self.columns == self.rows and SMALLEST <= self.rows <= LARGEST

    def check_playable(self) -> None:
        if not self.is_playable:
            raise InputError(
                f"its {self.columns}x{self.rows} board can be described by info, but playing and "
                f"training need a square one of {SMALLEST} to {LARGEST} lines"
            )


def occupied(number: int, vertex: str) -> InputError:
    return InputError(f"move {number}: {vertex} already has a stone")


def smothered(number: int) -> InputError:
    return InputError(f"before move {number}: set-up stones leave a chain with no liberty")


def _point(value: bytes, columns: int, rows: int) -> Point:
    text = value.decode(errors="replace")
    letters = "".join(text.split()).lower()
    if len(letters) == 2:
        column, row = (string.ascii_lowercase.find(letter) for letter in letters)
        if 0 <= column < columns and 0 <= row < rows:
            return row, column
    raise InputError(f"'{text[:20]}' is not a point of the {columns}x{rows} board")


class _Moves(dict[bytes, Event]):
    """The event for a colour's letter and a value, as in `Bpd`, worked out once for each board."""

    def __init__(self, columns: int, rows: int) -> None:
        self._shape = columns, rows

    def __missing__(self, token: bytes) -> Event:
        colour, value = BLACK if token[:1] == b"B" else WHITE, token[1:].strip().lower()
        is_pass = value in (b"", b"pass") or (value == b"tt" and max(self._shape) <= LARGEST)
        event = Event(MOVE, colour, None if is_pass else _point(token[1:], *self._shape))
        return self.setdefault(token, event) if len(token) <= len(b"Bpd") else event


_fact_text = functools.lru_cache(maxsize=1024)(text_of)
_moves_on = functools.lru_cache(maxsize=32)(_Moves)


@functools.lru_cache(maxsize=256)
def _stones(value: bytes, colour: int, columns: int, rows: int) -> tuple[Event, ...]:
    """Return the set-up stones of a value, in which `aa:bb` is a rectangle between two corners."""
    corners = [_point(corner, columns, rows) for corner in value.split(b":", 1)]
    ranges = (range(min(axis), max(axis) + 1) for axis in zip(*corners, strict=True))
    return tuple(Event(SET_UP, colour, (row, column)) for row, column in itertools.product(*ranges))


def events_of(node: Node, columns: int, rows: int, has_begun: bool) -> Iterator[Event]:
    """Yield a node's events. Until play `has_begun`, a list of moves is a position, as on OGS."""
    if "" in node:  # sgfmill drops lower-case letters from a name, and this one had no others
        raise InputError("a property's name is in lower case; write B, W, AB and so on in capitals")
    is_position = not has_begun and any(len(node.get(name, ())) > 1 for name in _MOVES)
    for name, stone in (_SET_UPS | _MOVES if is_position else _SET_UPS).items():
        for value in filter(bytes.strip, node.get(name, ())):
            yield from _stones(value.strip()[:40], stone, columns, rows)
    for name, values in node.items():
        if name in _MOVES and not is_position:
            yield from (_moves_on(columns, rows)[name.encode() + value[:40]] for value in values)
    # Beside a move, PL only says who makes it.
    if "PL" in node and (is_position or node.keys().isdisjoint(_MOVES)):
        colour = _TURNS.get(node["PL"][0].strip().upper()[:1])
        yield from [Event(TURN, colour)] if colour else []


def _read_events(nodes: list[Node], columns: int, rows: int) -> list[Event]:
    events: list[Event] = []
    has_begun = False
    try:
        for node in nodes:
            if PLAIN_MOVES in node:
                tokens = _PLAIN_MOVE.findall(node[PLAIN_MOVES][0])
                found: Iterator[Event] = map(_moves_on(columns, rows).__getitem__, tokens)
            elif _EVENTFUL.isdisjoint(node):
                continue
            else:
                found = events_of(node, columns, rows, has_begun)
            known = len(events)
            events.extend(itertools.islice(found, MOST_EVENTS + 1 - known))
            has_begun = has_begun or (len(events) > known and events[-1].kind == MOVE)
            if len(events) > MOST_EVENTS:
                raise InputError(f"a game may have {MOST_EVENTS:,} moves and set-up stones")
    except InputError as error:
        number = 1 + sum(event.kind == MOVE for event in events)
        raise InputError(f"move {number}: {error}") from None
    return events


def _unstated_handicap(events: list[Event]) -> int:
    """Count Black's first moves, if there are several and White answers with just one."""
    count = 0
    while count < len(events) and events[count][:2] == (MOVE, BLACK) and events[count].point:
        count += 1
    if not 2 <= count <= MOST_UNSTATED_STONES:
        return 0
    following = [event[:2] for event in events[count : count + 2]]
    return count if following == [(MOVE, WHITE), (MOVE, BLACK)][: len(following)] else 0


def _settle_handicap(events: list[Event], stated: int, columns: int, rows: int) -> int:
    """Count the handicap stones, and add to `events` the standard ones that `HA` only implies."""
    if stated < 2:
        return _unstated_handicap(events)
    moves = [event for event in events if event.kind == MOVE][:stated]
    before = events[: events.index(moves[0])] if moves else events
    placed = [event.colour for event in before if event.kind == SET_UP]
    if BLACK in placed:
        return min(stated, placed.count(BLACK)) if WHITE in placed else placed.count(BLACK)
    if moves and moves[0].colour == BLACK:  # then they are written as moves, if at all
        return stated if all(move.colour == BLACK for move in moves[:stated]) else 0
    try:
        points = [
            divmod(move, rows) for move in fixed_moves(rows if rows == columns else 0, stated)
        ]
    except InputError:
        raise InputError(
            f"HA[{stated}] has no standard points on this board; list them with AB"
        ) from None
    events[:0] = [Event(SET_UP, BLACK, point) for point in points]
    return stated


@functools.lru_cache(maxsize=32)
def _moves_in_turn(columns: int, rows: int) -> re.Pattern[bytes]:
    point = b"[a-%c][a-%c]" % (ord("a") + columns - 1, ord("a") + rows - 1)
    return re.compile(b"(?:B%bW%b){0,%d}+(?:B%b)?" % (point, point, MOST_EVENTS // 2 - 1, point))


def _read_main_line(
    nodes: list[Node], stated: int, columns: int, rows: int
) -> tuple[list[Event] | bytes, int]:
    """Return what happens on a main line, and the handicap."""
    if len(nodes) == 2 and stated < 2 and PLAIN_MOVES in nodes[1]:
        moves = nodes[1][PLAIN_MOVES][0]
        if _EVENTFUL.isdisjoint(nodes[0]) and _moves_in_turn(columns, rows).fullmatch(moves):
            return moves, 0
    events = _read_events(nodes, columns, rows)
    return events, _settle_handicap(events, stated, columns, rows)


def read_record(nodes: list[Node]) -> GameRecord:
    facts: Node = {}
    for node in reversed(nodes):  # some programs put them in the second node
        facts.update(node)

    def fact(name: str) -> str:
        return _fact_text(facts[name][0][:1000]) if name in facts else ""

    if fact("GM") not in ("", "1"):
        raise InputError(f"GM[{fact('GM')[:20]}] is another game than Go")
    columns, rows = properties.read_size(fact("SZ"))
    stated = int(fact("HA")) if _COUNT.fullmatch(fact("HA")) else 0
    main_line, handicap = _read_main_line(nodes, stated, columns, rows)
    program = " ".join(map(text_of, facts.get("AP", [])))[:1000]
    komi = fact("KM") or (fact("KO") if "KO" in nodes[0] else "")  # as Cyberoro names it
    rules = named_rules(fact("RU"))
    if RULES_PROPERTY in facts:  # which names all that is unusual; `RU` is then only the nearest
        rules |= {"compensation": "n", "suicide": False}
    rules.update(text_of(value).partition(":")[::2] for value in facts.get(RULES_PROPERTY, []))
    return GameRecord(
        columns,
        rows,
        main_line,
        properties.read_komi(komi, program),
        handicap,
        properties.read_result(fact("RE"), program, fact("RU")),
        players=(fact("PB"), fact("PW")),
        ranks=(fact("BR"), fact("WR")),
        rules=rules,
        date=fact("DT"),
    )
