"""A page has its own checksum, since `report` may write it while a run holds the folder."""

import re
from collections.abc import Iterator
from pathlib import Path

from training.support.folders import PAGE, Fault, Format, lost
from training.support.manifests import digest_of

_END = b"</html>"
_SEALED = re.compile(rb"(.*)<!-- sha256:([0-9a-f]{16}) -->" + _END, re.DOTALL)


def sealed_page(page: bytes) -> bytes:
    body = page.removesuffix(_END)
    return body + f"<!-- sha256:{digest_of(body)} -->".encode() + _END


def page_faults(kind: Format, folder: Path) -> Iterator[Fault]:
    """Where the manifest has no checksum the page need have none, and must only be whole."""
    page = (folder / PAGE).read_bytes() if (folder / PAGE).is_file() else b""
    if found := _SEALED.fullmatch(page):
        is_whole = digest_of(found[1]) == found[2].decode()
    else:
        is_whole = kind.parse(folder)[1] is None and page.endswith(_END)
    if not is_whole:
        yield lost(folder / PAGE, is_minor=True)
