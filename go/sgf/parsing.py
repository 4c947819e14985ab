"""From text to the main line of each game, with sgfmill's grammar."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from sgfmill import sgf_grammar

from mcts.compiled.jit import Array, kernel
from mcts.support.errors import InputError

LARGEST_GAME = 16 * 2**20  # bytes, in UTF-8
MOST_NESTING = 10_000
MOST_PARTS = 500_000  # nodes and values in a game, with all its variations
Node = dict[str, list[bytes]]  # raw values, in UTF-8
OPENING = b"(;"

# Most of a record is nodes that hold one move and nothing else. Each run of them is folded into
# a single property before parsing, which makes the parser several times faster.
PLAIN_MOVES = "PLAINMOVESXQ"
VALUE = rb"\[(?:[^\\\]]++|\\.)*+\]"
_RUN = rb"(?:;\s*+[BW]\[[a-z]{2}\]\s*+(?=[;()]))++"
_DIGITS_OF_A_NAME = rb"[0-9](?<=[A-Z].)[0-9]*+(?=\[)"  # Lizzie writes LZ2, which SGF forbids
_FOLDED = re.compile(rb"%b?|(%b)|(%b)" % (VALUE, _RUN, _DIGITS_OF_A_NAME), re.DOTALL)
# Most records are a root with one value to each property, and then one such run.
_PLAIN_GAME = re.compile(rb"\(;((?:\s*+[A-Z]{1,64}+\[[^\\\];]*+\])*+)\s*+(%b)\)" % _RUN)
_PLAIN_PROPERTY = re.compile(rb"([A-Z]++)\[([^\]]*+)\]")
_NEEDS_UNESCAPING = re.compile(rb"[\\\t-\r]")
_GAME_START = re.compile(rb"\(\s*+(?:;|(?=(?:GM|FF|SZ|CA|AP|EV|PB|PW|TE|RD)\[))")
# A first node with a fact about a whole game, which a variation seldom has.
_ROOT = re.compile(
    rb"\(\s{0,9};(?:\s{0,9}[A-Z]{0,9}+\[[^\\\]\[]{0,200}+\]){0,9}?"
    rb"\s{0,9}(?:GM|FF|SZ|CA|AP|EV|PB|PW|KM)\[[^\\\]\[]{0,200}+\]"
)
_LONGEST_ROOT = 2500  # that this can match
_SWALLOWED_MOVE = re.compile(rb";\s*[BW]\[(?:[a-z]{2})?$")
_OPEN, _CLOSE, _OPEN_VALUE, _CLOSE_VALUE, _ESCAPE, _NODE = b"()[]\\;"


@kernel
def _find_end(text: Array, start: int, stop: int) -> tuple[int, int, int, bool]:
    """Return where the tree that opens at `start` closes (0 if not by `stop`), its depth, the
    number of its parts, and whether `stop` is inside a value."""
    depth = deepest = parts = 0
    in_value, at = False, start
    while at < stop:
        mark = text[at]
        at += 1
        if in_value:
            at += mark == _ESCAPE
            in_value = mark != _CLOSE_VALUE
        elif mark == _OPEN_VALUE:
            in_value, parts = True, parts + 1
        elif mark == _NODE:
            parts += 1
        elif mark == _OPEN:
            depth += 1
            deepest = max(deepest, depth)
        elif mark == _CLOSE:
            depth -= 1
            if depth == 0:
                return at, deepest, parts, False
    return 0, deepest, parts, in_value


class GameTree(NamedTuple):
    source: bytes
    place: slice  # in the whole text, from just after the tree's opening


def _next_root(content: bytes, start: int) -> int:
    found = _ROOT.search(content, start)
    return found.start() if found else len(content)


def _objection(length: int, depth: int, parts: int, is_closed: bool) -> str | None:
    if length > LARGEST_GAME:
        return f"it is over the limit of {LARGEST_GAME // 2**20} MiB for one game"
    if depth > MOST_NESTING:
        return f"variations nest {depth:,} deep, and the limit is {MOST_NESTING:,}"
    if parts > MOST_PARTS:
        return f"it has {parts:,} nodes and values, and the limit is {MOST_PARTS:,}"
    return None if is_closed else "it is cut short: a closing bracket or parenthesis is missing"


def find_games(texts: Iterable[str]) -> Iterator[GameTree | InputError]:
    """Yield each game tree of a text that comes in pieces, or why it cannot be had.

    Text between the trees is passed over. One that never closes ends at the next game's root.
    """
    content, passed, at = b"", 0, 0
    has_begun = has_cut_game = is_in_cut_game = False
    for text, following in itertools.pairwise(itertools.chain(texts, [None])):
        content, passed = content[at:] + (text or "").encode(errors="replace"), passed + at
        marks, next_root = np.frombuffer(content, np.uint8), 0
        at = _next_root(content, 0) if is_in_cut_game else 0
        while opening := _GAME_START.search(content, at):
            start, has_begun = opening.start(), True
            next_root = next_root if next_root > start else _next_root(content, start + 1)
            end, depth, parts, in_value = _find_end(marks, start, next_root)
            is_last = next_root == len(content)
            if not end and (is_last or not (in_value or has_cut_game)):
                end, *whole, _ = _find_end(marks, start, len(content))  # that root is a variation?
                depth, parts = whole if end else (depth, parts)
                if not end and following is not None and len(content) - start <= LARGEST_GAME:
                    at, is_in_cut_game = start, False
                    break
            at, has_cut_game, is_in_cut_game = end or next_root, has_cut_game or not end, not end
            if objection := _objection(at - start, depth, parts, end > 0):
                yield InputError(objection)
            elif b"[" in (inner := content[opening.end() : at]) or not inner[:-1].strip():
                # Or else it was only a wink (;-)
                yield GameTree(OPENING + inner, slice(passed + opening.end(), passed + at))
        else:
            is_in_cut_game = is_in_cut_game and at == len(content)
            at = max(0 if is_in_cut_game else at, len(content) - _LONGEST_ROOT)
        if not has_begun and passed > LARGEST_GAME:
            return


def _moves_of(run: bytes) -> bytes:
    return run.translate(None, b";[] \t\r\n\f\v")


def _fold(found: re.Match[bytes]) -> bytes:
    if found[1]:
        return b";%b[%b]" % (PLAIN_MOVES.encode(), _moves_of(found[1]))
    if found[2]:
        return b"X"
    if _SWALLOWED_MOVE.search(found[0][-16:-1]):
        text = found[0][-40:].decode(errors="replace")
        raise InputError(
            f"the text '{text}' has swallowed a move; mend its closing bracket, "
            "or name the file's `encoding`"
        )
    return found[0]


def parsed_main_line(source: bytes) -> list[Node]:
    """Return a game's main line by the whole grammar, with no shortcut for plain games."""
    folded = _FOLDED.sub(_fold, source)
    try:
        return list(sgf_grammar.main_sequence_iter(sgf_grammar.parse_sgf_game(folded)))
    except ValueError as error:
        stop = sgf_grammar.tokenise(folded)[1]
        rest = folded[stop : stop + 60].partition(b";" + PLAIN_MOVES.encode())[0]
        near = rest.decode(errors="replace").strip()[:20]
        remedy = "" if source.isascii() else "; mend it, or name the file's `encoding`"
        raise InputError(
            f"it is not valid SGF ({f'at {near!r}' if near else error}){remedy}"
        ) from None


def main_line(source: bytes) -> list[Node]:
    """Return the nodes of the first variation at every fork."""
    if not (plain := _PLAIN_GAME.fullmatch(source)):
        return parsed_main_line(source)
    root: Node = {}
    for name, value in _PLAIN_PROPERTY.findall(plain[1]):
        root.setdefault(name.decode(), []).append(value)
    return [root, {PLAIN_MOVES: [_moves_of(plain[2])]}]


def text_of(value: bytes) -> str:
    plain = sgf_grammar.simpletext_value(value) if _NEEDS_UNESCAPING.search(value) else value
    return plain.decode(errors="replace").strip()
