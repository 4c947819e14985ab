"""The public functions that open what is stored, and those about the program itself."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

from alakgo._api import parameters as shared
from alakgo._api.parameters import PathLike, Source, argument
from training.support.settings import Setting, checked, number, whole

if TYPE_CHECKING:
    from alakgo._report import Report


@checked
def load(path: Source | Sequence[Source]) -> Any:
    """Open a dataset, a model, a self-play run, a tournament or the report of a pipeline.

    A model may also be a `.keras`, `.onnx` or `.skops` file, or the name of a shipped one. A list
    of datasets opens as a view of them all.
    """
    from alakgo import _stored

    return _stored.load(path)


@checked
def info(
    *paths: Annotated[Source, argument("Folders or files.")], encoding: shared.Encoding = None
) -> "Report":
    """Describe stored folders, and the games in SGF files, folders and archives.

    Bad ones are named and skipped, unless none is good. `encoding` is that of the SGF files.
    """
    from alakgo._tools.info import info

    return info(paths, encoding)


_PAGE = Setting("The file; by default report.html in the folder.", flags=shared.OUTPUT)


@checked
def report(
    path: Annotated[Source | Any, argument("A pipeline, run, tournament, model or dataset.")],
    output: Annotated[PathLike | None, _PAGE] = None,
    *,
    overwrite: shared.Overwrite = False,
) -> "Report":
    """Write the HTML page of a pipeline, run, tournament, model or dataset.

    That of a pipeline or a run goes into its folder, unless `output` names a file.
    """
    from alakgo import _stored
    from alakgo._arguments import optional_path

    return _stored.report(path, optional_path(output), overwrite)


@checked
def notebooks(
    folder: Annotated[PathLike, Setting("Where they go.", flags=shared.OUTPUT)] = "notebooks",
    *,
    copy_only: Annotated[bool, Setting("Do not start JupyterLab.")] = False,
    options: Annotated[Sequence[str], argument("For JupyterLab, after --.")] = (),
) -> "Report":
    """Put the notebooks that `folder` lacks there, and run JupyterLab on it with `options`."""
    from alakgo._arguments import path_of
    from alakgo._tools.notebooks import notebooks

    return notebooks(path_of(folder), copy_only, options)


@checked
def check(game: shared.GameName, *, seed: shared.Seed = 0, **rules: Any) -> "Report":
    """Try a game against every law of the contract. Raises InputError at the first it breaks."""
    from alakgo._tools.check import check

    return check(game, rules, seed)


@checked
def bench(
    *names: Annotated[str, argument("Benchmarks; by default all.", default=())],
    repeats: Annotated[int, Setting("Timed runs, after the warm-up.", check=whole(2, 1000))] = 5,
    seconds: Annotated[float, Setting("The length of each.", check=number(0.001, 3600))] = 1.0,
    jobs: Annotated[int, Setting("Threads.", flags=("-j", "--jobs"))] = 1,
    seed: shared.Seed = 0,
    liberties: Annotated[str, Setting("Go's board: pseudo or exact.")] = "pseudo",
) -> "Report":
    """Time each benchmark (by default, all): a warm-up, then `repeats` runs of `seconds` each."""
    from alakgo._bench.timing import bench

    return bench(names, repeats, seconds, jobs, seed, liberties)


@checked
def doctor() -> "Report":
    """Report what this installation has, and in `problems` what is wrong with it."""
    from alakgo._tools.doctor import doctor

    return doctor()
