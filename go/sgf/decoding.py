"""From bytes to text. This must come before parsing.

In Shift-JIS, GBK and Big5 the second byte of a character can be a backslash or a bracket, so a
parser of bytes can swallow a move without a sign.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mcts.support.errors import InputError

_DECLARATION = re.compile(rb"C(?<![A-Z]C)[a-z]*+A[a-z]*+\s*+\[\s*+([\w.: -]{1,40}?)\s*\]")

# In no encoding does a character go on after a byte below "0", if that ends a word of four.
_WHOLE_CHARACTERS = re.compile(rb"(?:....)*...[\0-/]|", re.DOTALL)
_LAST_BYTES = 4096


class Decoded(NamedTuple):
    text: str
    encoding: str
    byte_order_mark: bytes


def check_encoding(name: str | None) -> str | None:
    try:
        if name is not None:
            "(;)".encode(name)
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"unknown `encoding` '{name}'; give one such as utf-8, gbk, big5, shift_jis or euc-kr"
        ) from None
    return name


def decode(content: bytes, encoding: str | None = None) -> Decoded:
    """Decode by a byte-order mark, or else `encoding`; without one, UTF-8, `CA`, or a guess."""
    import bs4.dammit  # late, since most commands read no record

    content = content or b"\n"  # of no bytes the library warns that it replaced some
    declared = [found[1].decode()] if (found := _DECLARATION.search(content)) else []
    read = bs4.dammit.UnicodeDammit(
        content, user_encodings=[encoding] if encoding else ["utf-8", *declared]
    )
    if encoding and read.markup and len(read.tried_encodings) > 1:
        raise InputError(f"it is not written in {encoding}; give another `encoding`, or none")
    mark = content[: len(content) - len(read.markup)]
    return Decoded(read.unicode_markup or "", read.original_encoding or "utf-8", mark)


def decode_blocks(blocks: Iterable[bytes], encoding: str | None = None) -> Iterator[str]:
    """Decode a file of any length a block at a time, cut where no character is."""
    pending = b""
    for block in blocks:
        if pending:
            head = max(len(pending) - _LAST_BYTES, 0) // 4 * 4
            cut = _WHOLE_CHARACTERS.match(pending, head).end() or len(pending)  # type: ignore[union-attr]
            decoded, pending = decode(pending[:cut], encoding), pending[cut:]
            if decoded.encoding.startswith(("utf-16", "utf-32")):  # only the first has a mark
                encoding = decoded.encoding
            yield decoded.text
        pending += block
    yield decode(pending, encoding).text
