"""Results as HTML: a fragment under a notebook's cell, or a whole page. Both import late."""

import sys
from pathlib import Path
from typing import Any

# By name, so that none of them is imported before it is used.
_SHOWN = (
    "alakgo._report.Report",
    "mcts.contract.game.State",
    "training.arena.played_game.PlayedGame",
    "training.arena.tournament.Tournament",
    "training.models.model.Model",
    "training.selfplay.run.Run",
    "alakgo._datasets.Dataset",
)


def paint(item: Any) -> dict[str, Any]:
    """Return a result's MIME bundle for Jupyter. Whatever has none is shown as its `repr`."""
    from alakgo._pages.rendering import bundle

    return bundle(item)


def register_with_ipython() -> None:
    """Have a notebook show our results with `paint`."""
    if "IPython" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
        for name in _SHOWN:
            shell.display_formatter.mimebundle_formatter.for_type(name, paint)


def write_html(html: str, file: Path) -> None:
    from mcts.support.files import readable, write_bytes
    from training.support.manifests import sealed_page

    write_bytes(file, sealed_page(readable(html).encode()))


def write_page(item: Any, file: Path) -> None:
    from alakgo._pages.rendering import page

    write_html(page(item), file)
