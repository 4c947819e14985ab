"""A manifest is the JSON file that says what a stored folder holds, and which job made it."""

import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, NoReturn

import msgspec

CHECKSUM = "checksum"
PAGE_END = b"</html>"
_CHECKSUM_FORM = re.compile("sha256:[0-9a-f]{16}")
_SEALED_PAGE = re.compile(rb"(.*)<!-- sha256:([0-9a-f]{16}) -->" + PAGE_END, re.DOTALL)

# What the declarations of manifests are made of.
Count = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
Number = Annotated[float, msgspec.Meta(ge=-1e30, le=1e30)]
Amount = Annotated[float, msgspec.Meta(ge=0, le=1e30)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Interval = Annotated[list[Number], msgspec.Meta(min_length=2, max_length=2)]  # of 95%
FileName = Annotated[str, msgspec.Meta(pattern=r"^\w[\w.-]{0,99}\Z")]
Rules = dict[str, Any]
Manifest = dict[str, Any]  # as JSON, before it is read into its struct


class Head(msgspec.Struct):
    """What every manifest says, finished or not."""

    format: str
    version: Annotated[int, msgspec.Meta(ge=1)]
    job: dict[str, Any]
    complete: bool = False


def plain(result: Any) -> Any:
    """Return a struct as JSON's own types. What is no struct gives its own, as `plain`."""
    return msgspec.to_builtins(
        result, enc_hook=lambda each: each.tolist() if hasattr(each, "tolist") else each.plain
    )


def digest_of(*contents: bytes) -> str:
    digest = hashlib.sha256()
    for content in contents:
        digest.update(content)
    return digest.hexdigest()[:16]


def file_digest(path: Path) -> str | None:
    return digest_of(path.read_bytes()) if path.is_file() else None


def _checksum(facts: Mapping[str, Any]) -> str:
    return f"sha256:{digest_of(json.dumps(facts, sort_keys=True).encode())}"


def sealed(facts: Mapping[str, Any]) -> dict[str, Any]:
    """Return `facts` with a checksum, which does not depend on how their JSON is laid out."""
    plain = json.loads(json.dumps(facts, allow_nan=False))
    plain.pop(CHECKSUM, None)
    return {**plain, CHECKSUM: _checksum(plain)}


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a number")


def unsealed(text: bytes) -> tuple[dict[str, Any], bool | None]:
    """Return a JSON object without its checksum, and whether that holds; None if it has none."""
    try:
        facts = json.loads(text, parse_constant=_refuse_constant)
    except (RecursionError, UnicodeError, json.JSONDecodeError):
        raise ValueError("it is not JSON") from None
    if not isinstance(facts, dict):
        raise ValueError("it is not a JSON object")
    if CHECKSUM in facts:
        return facts, facts.pop(CHECKSUM) == _checksum(facts)
    is_renamed = any(isinstance(v, str) and _CHECKSUM_FORM.fullmatch(v) for v in facts.values())
    return facts, False if is_renamed else None


def sealed_page(page: bytes) -> bytes:
    """Give a page a checksum of its own, since `report` may write it while a run is going on."""
    body = page.removesuffix(PAGE_END)
    return body + f"<!-- sha256:{digest_of(body)} -->".encode() + PAGE_END


def page_checksum_holds(page: bytes) -> bool | None:
    """Return whether the checksum of a page holds, or None if it has none."""
    found = _SEALED_PAGE.fullmatch(page)
    return digest_of(found[1]) == found[2].decode() if found else None
