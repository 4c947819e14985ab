"""The rule sets that records and controllers name, as options of `Go`."""

import functools
import re
import unicodedata
from typing import Any, NamedTuple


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
