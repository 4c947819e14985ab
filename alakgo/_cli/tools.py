"""The commands about the program itself."""

from typing import Annotated, Any

import typer
from typer import Argument, Option

import alakgo
from alakgo._cli import options as shared
from alakgo._cli.options import passed, reporting

app = typer.Typer()


@app.command()
@reporting
def notebooks(
    options: Annotated[list[str] | None, Argument(help="For JupyterLab, after --.")] = None,
    folder: Annotated[str, Option("-o", "--output", help="Where they go.")] = "notebooks",
    copy_only: Annotated[bool, Option("--copy-only", help="Do not start JupyterLab.")] = False,
) -> Any:
    """Open the teaching notebooks in JupyterLab."""
    options = options or []
    return alakgo.notebooks(**passed(locals()))


@app.command()
@reporting
def check(game: shared.Game, seed: shared.Seed = 0, **rules: Any) -> Any:
    """Hold a game of your own to the contract."""
    return alakgo.check(**passed(locals()))


@app.command()
@reporting
def bench(
    names: Annotated[list[str] | None, Argument(help="Benchmarks; by default all.")] = None,
    repeats: Annotated[int, Option(help="Timed runs, after the warm-up.")] = 5,
    seconds: Annotated[float, Option(help="The length of each.")] = 1.0,
    jobs: Annotated[int, Option("-j", "--jobs", help="Threads.")] = 1,
    seed: shared.Seed = 0,
    liberties: Annotated[str, Option(help="Go's board: pseudo or exact.")] = "pseudo",
) -> Any:
    """Time the engine on this machine."""
    return alakgo.bench(*names or (), **passed(locals(), "names"))


@app.command()
@reporting
def doctor() -> Any:
    """Check this installation: versions, cache, GPU and engines."""
    return alakgo.doctor()
