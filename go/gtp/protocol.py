"""GTP's lines and words."""

import math
import re
from typing import NamedTuple

LONGEST_LINE = 2**16
COLOURS = "black", "white"


class Refusal(Exception):
    """A command fails, with this message."""


class Command(NamedTuple):
    number: str  # the id to echo, or nothing
    name: str
    words: list[str]


def parse_line(line: str) -> Command | None:
    """Return the command in a line, or None if it holds none."""
    cleaned = re.sub(r"[\x00-\x08\x0a-\x1f\x7f\ufeff]", "", line).partition("#")[0]
    words = [word for word in cleaned.replace("\t", " ").split(" ") if word]
    if not words:
        return None
    number = words.pop(0) if re.fullmatch("[0-9]+", words[0]) else ""
    return Command(number, words[0].lower() if words else "", words[1:])


def reply(is_success: bool, number: str, text: str) -> str:
    """Return a reply, without the empty lines that would end it early."""
    body = "\n".join(line for line in text.split("\n")[1:] if line.strip())
    first = text.partition("\n")[0]
    return f"{'=' if is_success else '?'}{number} {first}\n{body}{chr(10) if body else ''}\n"


def expect(words: list[str], fewest: int, most: int | None = None) -> list[str]:
    if not fewest <= len(words) <= (fewest if most is None else most):
        raise Refusal("syntax error")
    return words


def read_player(word: str) -> int:
    for player, colour in enumerate(COLOURS):
        if word.lower() in (colour, colour[0]):
            return player
    raise Refusal("syntax error")


def read_whole(word: str) -> int:
    if not re.fullmatch("[-+]?[0-9]{1,18}", word):
        raise Refusal("syntax error")
    return int(word)


def read_number(word: str) -> float:
    try:
        number = float(word)
    except ValueError:
        raise Refusal("syntax error") from None
    if not math.isfinite(number):
        raise Refusal("syntax error")
    return number
