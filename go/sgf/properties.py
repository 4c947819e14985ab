"""Sizes, komi, results and ranks, in the spellings that records really use."""

import functools
import re
import unicodedata
from typing import NamedTuple

from mcts.support.errors import InputError

LARGEST_DESCRIBED = 25  # vertices have no more letters
VOID = "void"  # the ending of a game that is recorded to have no result
_NUMBER = r"[-+]?\d{1,6}(?:[.,]\d{1,6})?|[-+]?[.,]\d{1,6}"
_DRAW = re.compile(r"^(0|draw|jigo|d|tie)$|^(draw|jigo)\b|和棋|和局|平局|持碁|ジゴ|무승부|ничья")
_COLOURS = {
    1: r"\b(b|black|noir|schwarz)\b|黑|黒|흑|ч[её]рн",
    -1: r"\b(w|white|blanc|wei(ss|ß))\b|白|백|бел",
}
_WINS = re.compile(r"\b(wins?|won|gewinnt|gagne)\b|胜|勝|승|побед|выигр")
_BEATS = re.compile(r"\b(beats?|defeats|defeated|bat|schlägt)\b")
_TURNS_ROUND = re.compile(r"\b(not|defeated by|nicht|pas)\b|未|不[胜勝]|\?")
_ENDINGS = {
    "resignation": r"\+ ?r|resign|中盘|中盤|中押|불계",
    "time": r"\+ ?t|time|时|時|시간",
    "forfeit": r"\+ ?f|forfeit|反則|반칙",
}
_NUMERALS = re.compile(
    "([二三이삼]?)([十십]?)([初초一二三四五六七八九일이삼사오육칠팔구]?)(?=[级級급段단])"
)
_DIGITS = dict(zip("初초一二三四五六七八九일이삼사오육칠팔구", "11" + 2 * "123456789", strict=True))
_IS_PROFESSIONAL = re.compile(r"(?<![a-z])pro(fessional)?(?![a-z])|프로|职业|職業|专业|專業|プロ")
_STATUS = re.compile(rf"{_IS_PROFESSIONAL.pattern}|ama(teur)?|아마(추어)?|业余|業餘|アマ(チュア)?")
_PROFESSIONAL = 9  # 1p ranks just above 9d
_remembered = functools.lru_cache(maxsize=1024)  # a collection repeats a few spellings


def _plain(text: str) -> str:
    """Return a text in lower case, with ordinary digits and letters for full-width ones."""
    return unicodedata.normalize("NFKC", text[:200]).strip().lower()


@_remembered
def read_size(text: str) -> tuple[int, int]:
    """Return a board's columns and rows."""
    found = re.fullmatch(r"(\d{1,9})(?:\s*[:x*]\s*(\d{1,9}))?", _plain(text) or "19")
    columns, rows = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
    if not (1 <= columns <= LARGEST_DESCRIBED and 1 <= rows <= LARGEST_DESCRIBED):
        raise InputError(f"the board size '{text[:40]}' is not from 1 to {LARGEST_DESCRIBED}")
    return columns, rows


@_remembered
def read_komi(text: str, program: str) -> float | None:
    """Return komi in points, or None if it is unknown. `program` is what `AP` says."""
    found = re.fullmatch(rf"({_NUMBER})\s*(?:目|点|집|points?|pts?|moku)?(半|반)?", _plain(text))
    if not found:
        return None
    komi = float(found[1].replace(",", ".")) + 0.5 * bool(found[2])
    if "alakgo" in program:
        return komi
    # Chinese servers count in stones, of two points each, or in hundredths of either.
    if komi in range(225, 401, 25):
        return komi / 50
    if komi in range(450, 801, 50) or (komi == 50 and "fox" in program.lower()):
        return komi / 100
    return 2 * komi if komi in (2.25, 2.75, 3.25, 3.75) else komi


class Outcome(NamedTuple):
    result: int | None  # +1 if Black won; None if unknown, or if there was no result
    margin: float | None
    ending: str


def _in_points(margin: float, program: str, rule_set: str) -> float:
    """Return a margin in points, where Chinese rules may have counted in stones of two each.

    Fox writes those; from other programs, only a quarter gives them away.
    """
    is_in_stones = "fox" in program.lower() or ("alakgo" not in program and margin % 0.5 == 0.25)
    return 2 * margin if is_in_stones and _plain(rule_set) == "chinese" else margin


def _winner_named(words: str) -> int:
    """Return +1 or -1 if a sentence plainly says that Black or White wins, and else 0."""
    named = [sign for sign, pattern in _COLOURS.items() if re.search(pattern, words)]
    if len(named) == 1:
        return named[0] if _WINS.search(words) else 0
    # With both colours, the winner stands just before the verb, as in "黑超时,白胜".
    verb = _BEATS.search(words) or _WINS.search(words)
    subject = re.split("[,;、。]", words[: verb.start()])[-1] if verb else ""
    named = [sign for sign, pattern in _COLOURS.items() if re.search(pattern, subject)]
    return named[0] if len(named) == 1 and not _TURNS_ROUND.search(words) else 0


@_remembered
def read_result(text: str, program: str = "", rule_set: str = "") -> Outcome:
    """Read a result. Anything short of one colour that is plainly said to win is unknown."""
    words = _plain(text)
    if _DRAW.search(words):
        return Outcome(0, 0.0, "finished")
    if standard := re.match(r"(b|w|black|white) ?\+", words):
        result = 1 if standard[1][0] == "b" else -1
    else:
        if not (result := _winner_named(words)):
            return Outcome(None, None, VOID if words == VOID else "unknown")
    if score := re.fullmatch(r"[a-z]+ ?\+ ?(\d{1,4}(?:[.,]\d{1,4})?)", words):
        margin = _in_points(float(score[1].replace(",", ".")), program, rule_set)
        return Outcome(result, result * margin, "finished")
    ending = next((name for name, pattern in _ENDINGS.items() if re.search(pattern, words)), None)
    return Outcome(result, None, ending or "unknown")


def _in_digits(number: re.Match[str]) -> str:
    """Return a Chinese or Korean numeral of up to 39 in digits."""
    tens, ten, units = (_DIGITS.get(each, each) for each in number.groups())
    return f"{tens or 1}{units or 0}" if ten else tens + units


@_remembered
def read_rank(text: str) -> int | None:
    """Return a rank as a number, or None if it is unknown: 1k is 0, 1d is 1 and 1p is 10."""
    is_professional = bool(_IS_PROFESSIONAL.search(words := _plain(text)))
    words = _NUMERALS.sub(_in_digits, _STATUS.sub("", words)).strip()
    found = re.match(r"(p ?)?(\d{1,2})[ -]?(k|级|級|급|d|段|단|p)", words)
    if not found:
        return None
    level = int(found[2])
    if found[3] in "k级級급":
        return 1 - level
    return level + _PROFESSIONAL * (found[3] == "p" or bool(found[1]) or is_professional)
