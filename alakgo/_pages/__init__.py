"""Results as HTML: a fragment under a notebook's cell, or a whole page. Both import late."""

from pathlib import Path
from typing import Any


def paint(item: Any) -> dict[str, Any]:
    """Jupyter's MIME bundle. Whatever has none is shown as its `repr`."""
    from alakgo._pages.rendering import bundle

    return bundle(item)


def write_page(item: Any, file: Path) -> None:
    from alakgo._pages.rendering import page
    from mcts.files import readable, write_bytes

    write_bytes(file, readable(page(item)).encode())
