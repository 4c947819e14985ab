"""The commands that make and read stored data."""

from typing import Annotated, Any

import typer
from typer import Argument, Option

import alakgo
from alakgo._cli import options as shared
from alakgo._cli.options import passed, reporting

app = typer.Typer()
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="Of SGF files, such as big5; by default detected.")
]


@app.command()
@reporting
def info(
    paths: Annotated[list[str], Argument(help="Folders or files.")], encoding: Encoding = None
) -> Any:
    """Describe datasets, models, runs, tournaments, pipelines and SGF files."""
    return alakgo.info(*paths, encoding=encoding)


@app.command()
@reporting
def report(
    path: Annotated[str, Argument(help="A pipeline, run, tournament, model or dataset.")],
    output: Annotated[
        str | None, Option("-o", "--output", help="The file; by default report.html in the folder.")
    ] = None,
    overwrite: shared.Overwrite = False,
) -> Any:
    """Write a result as one HTML page."""
    return alakgo.report(**passed(locals()))


@app.command()
@reporting
def pipeline(
    game: shared.Game,
    output: shared.Output,
    games: Annotated[int | None, Option("-n", "--games", help="Random games.")] = None,
    search_games: Annotated[int | None, Option(help="Games for the prior to learn from.")] = None,
    match_games: Annotated[int | None, Option(help="Games in a match between searches.")] = None,
    sims: Annotated[int | None, Option(help="Simulations a move in those matches.")] = None,
    epochs: shared.Epochs = None,
    backend: Annotated[str, Option(help="The kill classifier's: keras or sklearn.")] = "keras",
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    overwrite: shared.Overwrite = False,
    **rules: Any,
) -> Any:
    """The main job: generate, train, pit and report."""
    return alakgo.pipeline(**passed(locals()))
