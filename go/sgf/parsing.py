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

# Most of a record is nodes that hold one move and nothing else. Each run of them is folded into
# a single property before parsing, which makes the parser several times faster.
PLAIN_MOVES = "PLAINMOVESXQ"
_VALUE_OR_RUN = re.compile(
    rb"\[(?:[^\\\]]++|\\.)*+\]?|((?:;\s*+[BW]\[[a-z]{2}\]\s*+(?=[;()]))++)", re.DOTALL
)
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


def split_games(text: str) -> Iterator[bytes | InputError]:
    """The source of each game tree, or why it cannot be had. Text between them is passed over."""
    content = text.encode("utf-8", "replace")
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
            yield b"(;" + content[opening.end() : at]  # or else it was only a wink (;-)
        if not at:
            return


def _fold(found: re.Match[bytes]) -> bytes:
    if found[1] is None:
        if _SWALLOWED_MOVE.search(found[0][-16:-1]):
            text = found[0][-40:].decode(errors="replace")
            raise InputError(f"the text '{text}' has swallowed a move; mend its closing bracket")
        return found[0]
    return b";%b[%b]" % (PLAIN_MOVES.encode(), found[1].translate(None, b";[] \t\r\n\f\v"))


def main_line(source: bytes) -> list[Node]:
    """The nodes of the first variation at every fork."""
    folded = _VALUE_OR_RUN.sub(_fold, source)
    try:
        return list(sgf_grammar.main_sequence_iter(sgf_grammar.parse_sgf_game(folded)))
    except ValueError as error:
        stop = sgf_grammar.tokenise(folded)[1]
        near = folded[stop : stop + 20].decode(errors="replace").strip()
        raise InputError(f"it is not valid SGF ({f'at {near!r}' if near else error})") from None


def text_of(value: bytes) -> str:
    return sgf_grammar.simpletext_value(value).decode(errors="replace").strip()
