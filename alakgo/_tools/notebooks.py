"""Copies the teaching notebooks, and starts JupyterLab on them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from alakgo._report import Report
from alakgo._shipped import shipped_folder
from mcts.support.errors import InputError
from mcts.support.files import write_bytes
from training.support.claims import check_output
from training.support.progress import in_notebook

_NEWS = "@jupyterlab/apputils-extension:announcements"
# Left to itself, JupyterLab asks a package index about extensions, and offers news and updates.
_OFFLINE = {
    "--LabApp.extension_manager": "readonly",
    "--LabApp.news_url": "None",
    "--LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
}


class Notebooks(Struct, tag_field="kind", tag="notebooks"):
    path: str
    copied: list[str]

    def __str__(self) -> str:
        return f"The notebooks are in {self.path}."


def _no_news(handler: object, page: dict[str, Any]) -> dict[str, Any]:
    """Turn off the part of JupyterLab's page that asks whether to fetch news."""
    return page | {"disabledExtensions": [*page.get("disabledExtensions", ()), _NEWS]}


def notebooks(place: Path, copy_only: bool, options: Sequence[str]) -> Report:
    copied = []
    if place.exists() and not place.is_dir():
        raise InputError(f"'{place}' is a file; name a folder")
    check_output(place / "any.ipynb")
    place.mkdir(parents=True, exist_ok=True)
    for source in sorted(shipped_folder("notebooks").glob("*.ipynb")):
        if not (place / source.name).exists():
            write_bytes(place / source.name, source.read_bytes())
            copied.append(source.name)
    if not copy_only and not in_notebook():
        from jupyterlab.labapp import LabApp

        given = {word.partition("=")[0] for word in options}
        settings = {**_OFFLINE, "--ServerApp.root_dir": place.resolve()}
        ours = [f"{flag}={value}" for flag, value in settings.items() if flag not in given]
        LabApp.serverapp_config |= {"tornado_settings": {"page_config_hook": _no_news}}
        LabApp.launch_instance([*ours, *options])
    return Report(Notebooks(str(place), copied))
