"""Adds to the source of one game, and leaves every other byte of it as it is."""

import bisect
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sgfmill import sgf_grammar

from go.sgf.parsing import VALUE, Node
from go.sgf.record import MOVE, events_of
from go.sgf.writing import text_value

_TOKEN = re.compile(rb"([A-Za-z][A-Za-z0-9]*+)\s*+((?:%b\s*+)++)|[;()]" % VALUE, re.DOTALL)
_VALUES = re.compile(VALUE, re.DOTALL)
_LOWER_CASE = bytes(range(ord("a"), ord("z") + 1))  # which FF[3] allows in names


@dataclass
class _Node:
    """A node of the main line, and where its parts are."""

    start: int
    end: int
    opening: int | None  # of the variation that it begins
    depth: int
    values: Node = field(default_factory=dict)
    places: dict[str, slice] = field(default_factory=dict)  # of the values, less the outer brackets


class _Splice(NamedTuple):
    start: int
    end: int
    text: bytes


def property_text(name: str, values: Sequence[bytes]) -> bytes:
    return name.encode() + b"".join(b"[%b]" % value for value in values)


class Draft:
    """A game that is known to parse, with changes to its main line."""

    def __init__(self, source: bytes, columns: int, rows: int) -> None:
        self._source = source
        self._splices: list[_Splice] = []
        self._nodes: list[_Node] = []
        self._closings: dict[int, int] = {}  # by depth, of the variations that hold the main line
        self._scan()
        self.node_of_ply: list[int] = []
        for index, node in enumerate(self._nodes):
            events = events_of(node.values, columns, rows, has_begun=bool(self.node_of_ply))
            self.node_of_ply += [index for event in events if event.kind == MOVE]

    def _scan(self) -> None:
        depth, opening = 0, None
        for token in _TOKEN.finditer(self._source):
            if token[0] == b"(":
                depth, opening = depth + 1, token.start()
            elif token[0] == b")":
                self._closings.setdefault(depth, token.start())
                depth -= 1
            elif self._closings:  # the main line ends at the first of them
                continue
            elif token[0] == b";":
                self._nodes.append(_Node(token.start(), token.end(), opening, depth))
                opening = None
            else:
                node, name = self._nodes[-1], token[1].translate(None, _LOWER_CASE).decode()
                for value in _VALUES.finditer(self._source, *token.span(2)):
                    node.values.setdefault(name, []).append(value[0][1:-1])
                    node.end = value.end()
                node.places.setdefault(name, slice(token.start(2) + 1, node.end - 1))

    def _insert(self, at: int, text: bytes) -> None:
        self._splices.append(_Splice(at, at, text))

    def fact(self, name: str) -> list[bytes]:
        """Return the values of a property of the whole game, if it has any."""
        return next((node.values[name] for node in self._nodes if name in node.values), [])

    def comments(self) -> dict[int, str]:
        """Return the main line's comments, by the number of moves that have been played."""
        found = defaultdict(list)
        for index, node in enumerate(self._nodes):
            for value in filter(bytes.strip, node.values.get("C", ())):
                text = sgf_grammar.text_value(value).decode(errors="replace").strip()
                found[bisect.bisect_right(self.node_of_ply, index)].append(text)
        return {ply: "\n\n".join(texts) for ply, texts in found.items()}

    def set_facts(self, facts: Mapping[str, Sequence[bytes]]) -> None:
        """Add properties to the root, or replace their values if the game has them."""
        for name, values in facts.items():
            places = (node.places[name] for node in self._nodes if name in node.values)
            if place := next(places, None):
                self._splices.append(_Splice(place.start, place.stop, b"][".join(values)))
            else:
                self._insert(self._nodes[0].end, property_text(name, values))

    def comment(self, index: int, text: str) -> None:
        """Add a paragraph to the comment of a node, unless it is there already."""
        node, (value,) = self._nodes[index], text_value(text)
        if "C" not in node.values:
            self._insert(node.end, property_text("C", [value]))
        elif value not in self._source[node.places["C"]]:
            self._insert(node.places["C"].stop, b"\n\n" + value)

    def extend(self, nodes: bytes) -> None:
        """Add nodes at the end of the main line."""
        self._insert(self._closings[self._nodes[-1].depth], nodes)

    def lacks_variation(self, index: int, nodes: bytes) -> bool:
        """Whether these nodes are new to the game, and can stand in place of a node's move."""
        is_move_alone = self._nodes[index].values.keys().isdisjoint(("AB", "AW", "AE"))
        return index > 0 and is_move_alone and b"(%b)" % nodes not in self._source

    def fork(self, index: int, nodes: bytes, leads: bool) -> None:
        """Add a variation beside a node that is not the root; if it `leads`, as the main line."""
        node, variation = self._nodes[index], b"(%b)" % nodes
        closing = self._closings[node.depth]
        if node.opening is not None:
            self._insert(node.opening if leads else closing + 1, variation)
        else:
            self._insert(node.start, variation * leads + b"(")
            self._insert(closing, b")" + variation * (not leads))

    def result(self) -> bytes:
        """Return the changed source. Changes at one place keep the order of their making."""
        parts, at = [], 0
        for start, end, text in sorted(self._splices, key=lambda splice: splice.start):
            parts += [self._source[at:start], text]
            at = end
        return b"".join([*parts, self._source[at:]])
