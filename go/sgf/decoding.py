"""From bytes to text. This must come before parsing.

In Shift-JIS, GBK and Big5 the second byte of a character can be a backslash or a bracket, so a
parser of bytes, or the wrong codec, can swallow a move without a sign. Files also misstate their
encoding. So each likely codec is tried in turn, and the first that leaves the brackets sound wins.
"""

import codecs
import re
from collections.abc import Iterator

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16, whose mark it starts with
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_WIDE_CODECS = "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"
# Files that declare one of these are often written in its larger relative.
_SUPERSETS = {
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "big5": "cp950",
    "iso8859-1": "cp1252",
    "ascii": "utf-8",
}
_EASTERN = "gb18030", "cp932", "cp949", "cp950", "euc_jp"
_LEGACY = *_EASTERN, "cp1252", "cp1251"
_SYNTAX = "(;B[ab]C[\\]~+-])\n"
_DECLARATION = re.compile(rb"(?<![A-Z])C[a-z]*A[a-z]*\s*\[\s*([\w.: -]{1,40}?)\s*\]")
_VALUE = re.compile(r"\[(?:[^\\\]]++|\\.)*+\]?", re.DOTALL)
_RUN_ON = re.compile(r"\\\]\s*[;()]*\s*[A-Z]+\[[^\]]*\]$")  # ends in what looks like a property
_SAMPLE_BYTES = 4096
_CHECKED_CHARACTERS = 2**19


def _declared(content: bytes) -> str | None:
    """The codec that `CA` names, if Python has it and the file could be written in it."""
    if not (found := _DECLARATION.search(content)):
        return None
    try:
        name = codecs.lookup(found[1].decode()).name
        return (
            _SUPERSETS.get(name, name)
            if _SYNTAX.encode().decode(name, "replace") == _SYNTAX
            else None
        )
    except (LookupError, ValueError):
        return None


def _guesses(content: bytes) -> list[str]:
    """The legacy codecs, the likeliest first."""
    from charset_normalizer import from_bytes

    words = re.findall(rb"[A-Za-z]{0,20}[\x80-\xff][^\]\n]{0,200}", content[: 64 * _SAMPLE_BYTES])
    matches = from_bytes(b" ".join(words)[:_SAMPLE_BYTES], cp_isolation=list(_LEGACY))
    likely = [match.encoding for match in matches]
    if not re.search(rb"[\x80-\xff]{3}", content):  # lone accents are no Eastern text
        likely.insert(0, "cp1252")
    return list(dict.fromkeys([*likely, *_LEGACY]))


def _attempt(content: bytes, codec: str) -> Iterator[str]:
    try:
        yield content.decode(codec)
    except ValueError:
        return


def _readings(content: bytes) -> Iterator[str]:
    declared = _declared(content)
    for text in _attempt(content, "utf-8"):
        # Text that is valid UTF-8 is UTF-8, whatever it declares; but for a few Eastern
        # characters, which pass for two-byte sequences by chance.
        if declared in _EASTERN and max(text) < "\u0800":
            yield from _attempt(content, declared)
        yield text
    if declared:
        yield from _attempt(content, declared)
    patched = content.decode("utf-8", "replace")
    if 4 * patched.count("\ufffd") < sum(mark > "\x7f" for mark in patched[:100_000]):
        yield patched  # UTF-8 with a character cut short
    for codec in _guesses(content):
        yield from _attempt(content, codec)
    if declared:
        yield content.decode(declared, "replace")
    yield content.decode("latin-1")


def _flaws(text: str) -> int:
    """Signs of a wrong codec: values that run on, and text that has spilled out of its value."""
    games = text[text.find("(") : text.rfind(")")][:_CHECKED_CHARACTERS]
    run_ons = sum(
        bool(_RUN_ON.search(value[-200:])) for value in _VALUE.findall(games) if "\\]" in value
    )
    return run_ons + _VALUE.sub("", games).count("]")


def decode(content: bytes, encoding: str | None = None) -> str:
    if encoding:
        return content.decode(encoding, "replace")
    for mark, codec in _MARKS.items():
        if content.startswith(mark):
            return content.decode(codec, "replace")
    if content.startswith(codecs.BOM_UTF8):
        return content.decode("utf-8-sig", "replace")
    if b"\0" in content:
        for codec in _WIDE_CODECS:
            at = content.find("[".encode(codec))
            if at >= 0 and at % len("[".encode(codec)) == 0 and ";".encode(codec) in content:
                return content.decode(codec, "replace")
    if content.isascii():
        shifted = _declared(content) if b"\x1b" in content else None  # ISO-2022 has only 7 bits
        return content.decode(shifted or "ascii", "replace")
    best = None
    for text in _readings(content):
        flaws = _flaws(text)
        if not flaws:
            return text
        if best is None or flaws < best[0]:
            best = flaws, text
    assert best is not None
    return best[1]
