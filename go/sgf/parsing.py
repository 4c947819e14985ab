"""From text to the main line of each game, with sgfmill's grammar."""

import re
from collections.abc import Iterator

import numpy as np
from sgfmill import sgf_grammar

from mcts.compiled.jit import Array, kernel
from mcts.support.errors import InputError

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
_SWALLOWED_MOVE = re.compile(rb";\s*[BW]\[(?:[a-z]{2})?$")
_OPEN, _CLOSE, _OPEN_VALUE, _CLOSE_VALUE, _ESCAPE, _NODE = b"()[]\\;"


@kernel
def _find_end(text: Array, start: int) -> tuple[int, int, int]:
    """Where the tree that opens at `start` closes (0 if it never does), its depth and its parts."""
    depth = deepest = parts = 0
    in_value, at = False, start
    while at < len(text):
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
                return at, deepest, parts
    return 0, deepest, parts


def find_games(content: bytes) -> Iterator[slice | InputError]:
    """Where each game tree lies in UTF-8 text, from just after its opening; or why it cannot be
    had. Text between them is passed over."""
    marks, at = np.frombuffer(content, np.uint8), 0
    while opening := _GAME_START.search(content, at):
        at, depth, parts = _find_end(marks, opening.start())
        if depth > MOST_NESTING:
            yield InputError(f"variations nest {depth:,} deep, and the limit is {MOST_NESTING:,}")
        elif parts > MOST_PARTS:
            yield InputError(f"it has {parts:,} nodes and values, and the limit is {MOST_PARTS:,}")
        elif not at:
            yield InputError("it is cut short: a closing bracket or parenthesis is missing")
        elif b"[" in content[opening.end() : at] or not content[opening.end() : at - 1].strip():
            yield slice(opening.end(), at)  # or else it was only a wink (;-)
        if not at:
            return


def split_games(text: str) -> Iterator[bytes | InputError]:
    """The source of each game tree, or why it cannot be had."""
    content = text.encode("utf-8", "replace")
    for place in find_games(content):
        yield OPENING + content[place] if isinstance(place, slice) else place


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
            "or name the file's --encoding"
        )
    return found[0]


def parsed_main_line(source: bytes) -> list[Node]:
    """`main_line`, by the whole grammar."""
    folded = _FOLDED.sub(_fold, source)
    try:
        return list(sgf_grammar.main_sequence_iter(sgf_grammar.parse_sgf_game(folded)))
    except ValueError as error:
        stop = sgf_grammar.tokenise(folded)[1]
        rest = folded[stop : stop + 60].partition(b";" + PLAIN_MOVES.encode())[0]
        near = rest.decode(errors="replace").strip()[:20]
        remedy = "" if source.isascii() else "; mend it, or name the file's --encoding"
        raise InputError(
            f"it is not valid SGF ({f'at {near!r}' if near else error}){remedy}"
        ) from None


def main_line(source: bytes) -> list[Node]:
    """The nodes of the first variation at every fork."""
    if not (plain := _PLAIN_GAME.fullmatch(source)):
        return parsed_main_line(source)
    root: Node = {}
    for name, value in _PLAIN_PROPERTY.findall(plain[1]):
        root.setdefault(name.decode(), []).append(value)
    return [root, {PLAIN_MOVES: [_moves_of(plain[2])]}]


def text_of(value: bytes) -> str:
    plain = sgf_grammar.simpletext_value(value) if _NEEDS_UNESCAPING.search(value) else value
    return plain.decode(errors="replace").strip()
