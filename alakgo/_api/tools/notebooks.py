"""`notebooks`."""

from collections.abc import Sequence

from alakgo._arguments import PathLike, path_of
from alakgo._report import Report
from alakgo._shipped import shipped_folder
from mcts.support.errors import InputError
from mcts.support.files import write_bytes
from training.support.claims import check_output
from training.support.progress import in_notebook

# Left to itself, JupyterLab asks a package index about extensions, and offers news and updates.
_OFFLINE = {
    "--LabApp.extension_manager": "readonly",
    "--LabApp.news_url": "None",
    "--LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
}


def notebooks(
    folder: PathLike = "notebooks", *, copy_only: bool = False, options: Sequence[str] = ()
) -> Report:
    """Put the notebooks that `folder` lacks there, and run JupyterLab on it with `options`."""
    place, copied = path_of(folder), []
    if place.exists() and not place.is_dir():
        raise InputError(f"'{folder}' is a file; name a folder")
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
        LabApp.launch_instance([*ours, *options])
    return Report(kind="notebooks", path=str(place), copied=copied)
