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
def generate(
    game: shared.Game,
    output: shared.Output,
    games: Annotated[int, Option("-n", "--games", help="Games to play.")] = 1000,
    player: Annotated[
        str, Option(help="Who plays; see the players command.", autocompletion=shared.players)
    ] = "random",
    opponent: Annotated[
        str | None, Option(help="Another player; colours alternate.", autocompletion=shared.players)
    ] = None,
    openings: shared.Openings = None,
    decisive_only: Annotated[
        bool, Option("--decisive-only", help="Leave out drawn games.")
    ] = False,
    keep_quiet: Annotated[float, Option(help="The share of moves without a kill to keep.")] = 1.0,
    export: Annotated[list[str] | None, Option(help="Also write this file; see export.")] = None,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    overwrite: shared.Overwrite = False,
    move_timeout: shared.MoveTimeout = 60.0,
    ray: shared.Ray = None,
    **rules: Any,
) -> Any:
    """Play games into a Parquet dataset."""
    export = export or []
    return alakgo.generate(**passed(locals()))


@app.command("import")
@reporting
def import_sgf(
    sources: Annotated[list[str], Argument(help="SGF files, folders, and zip or tar archives.")],
    output: shared.Output,
    size: Annotated[int | None, Option("-b", "--size", help="Only boards of this size.")] = None,
    min_rank: Annotated[str | None, Option(help="Both players at least this: 5k, 3d, 1p.")] = None,
    max_rank: Annotated[str | None, Option(help="Both players at most this.")] = None,
    result: Annotated[str | None, Option(help="known, decisive, black, white or draw.")] = None,
    encoding: Encoding = None,
    jobs: shared.Jobs = None,
    overwrite: shared.Overwrite = False,
) -> Any:
    """Make a dataset from Go records."""
    return alakgo.import_sgf(**passed(locals()))


@app.command()
@reporting
def export(
    data: Annotated[str, Argument(help="A dataset; for .onnx, a model.")],
    output: Annotated[
        str, Option("-o", "--output", help="A .csv, .npz, .pkl, .sgf, .zip or .onnx file.")
    ],
    overwrite: shared.Overwrite = False,
    game: Annotated[int | None, Option(help="SGF: only the game with this number.")] = None,
    comments: shared.Comments = False,
    size: Annotated[
        int | None, Option("-b", "--size", help="ONNX: a residual network's board.")
    ] = None,
) -> Any:
    """Write a dataset or a model in another format."""
    return alakgo.export(**passed(locals()))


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
