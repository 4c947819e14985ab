"""The rule sets that records and controllers name, as options of `Go`, and fixed handicaps."""

import functools
import re
import unicodedata
from typing import Any, NamedTuple

from mcts.support.errors import InputError

MOST_UNSTATED_STONES = 9  # more of Black's moves in a row are a position that is being set up


class RuleSet(NamedTuple):
    scoring: str
    compensation: str  # White's points for n handicap stones, under area scoring
    repetition: str
    suicide: bool
    komi: float  # the usual one


_RULE_SETS = {
    r"ancient|stone": None,  # which tax each group
    r"^(jp|ko|kr)$|japan|korea|territory|日本|韩国|韓國|일본|한국": RuleSet(
        "territory", "n", "simple", False, 6.5
    ),
    r"^[ab]ga|french": RuleSet("area", "n-1", "situational", False, 7.5),
    r"^nz$|zealand": RuleSet("area", "0", "situational", True, 7.0),
    r"^tt$|tromp": RuleSet("area", "0", "positional", True, 7.5),
    r"^(goe|ing)$": RuleSet("area", "n", "positional", True, 7.5),
    r"chinese.?(ogs|kgs)": RuleSet("area", "n", "positional", False, 7.5),
    r"^cn$|chin|area|中国|中國|중국": RuleSet("area", "n", "simple", False, 7.5),
}


@functools.lru_cache(maxsize=1024)  # a collection repeats a few spellings
def read_rule_set(name: str) -> RuleSet | None:
    """Return the rules of this name, if they are known."""
    words = unicodedata.normalize("NFKC", name[:200]).strip().lower()
    return next((rules for pattern, rules in _RULE_SETS.items() if re.search(pattern, words)), None)


def named_rules(name: str) -> dict[str, Any]:
    """Return the options that a rule set's name selects in a game; none if it is unknown.

    The ko rule is not among them: what positional superko allows is legal under any rules.
    """
    rules, names = read_rule_set(name), ("scoring", "compensation", "suicide")
    return {option: getattr(rules, option) for option in names} if rules else {}


def most_fixed_stones(size: int) -> int:
    if size < 7:
        return 0
    return 9 if size % 2 and size > 7 else 4


def fixed_moves(size: int, stones: int) -> list[int]:
    """Return where fixed handicap stones go, as the Go Text Protocol lays down."""
    most = most_fixed_stones(size)
    if not 2 <= stones <= most:
        allowed = f"2 to {most}" if most else "a free one (`free_handicap`)"
        raise InputError(
            f"a {size}x{size} board has no fixed handicap of '{stones}'; use {allowed}"
        )
    top = left = 3 if size >= 13 else 2
    bottom = right = size - 1 - top
    middle = size // 2
    corners = [(bottom, left), (top, right), (top, left), (bottom, right)]
    sides = [(middle, left), (middle, right), (bottom, middle), (top, middle)]
    has_centre = stones > 4 and stones % 2
    places = [*corners, *sides][: stones - has_centre] + [(middle, middle)] * has_centre
    return [row * size + column for row, column in places]
