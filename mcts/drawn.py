"""Lets an object draw itself in a notebook, though only the front door knows how."""

from collections.abc import Callable
from typing import Any, ClassVar


class Drawn:
    paint: ClassVar[Callable[[Any], dict[str, Any]]] = lambda _: {}  # `import alakgo` sets it

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> dict[str, Any]:
        return Drawn.paint(self)
