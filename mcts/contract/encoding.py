"""The planes that a network sees of a position."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Encoding:
    """One way to turn positions into planes. A model's card stores the options."""

    channels: int
    options: Mapping[str, Any] = field(default_factory=dict)
    codes: tuple[int, ...] = ()  # the options as `verbs.write_planes` receives them
    names: tuple[str, ...] = ()  # of the planes, for pictures
