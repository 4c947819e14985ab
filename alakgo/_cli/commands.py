"""The program. Each command hands its arguments to the function of its name in `alakgo`."""

from typing import Annotated

import typer
from typer import Option

import alakgo
from alakgo._cli.declared import add_command

app = typer.Typer(
    rich_markup_mode=None,  # plain help starts in a fraction of the time
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_COMMANDS: dict[str, tuple[object, str]] = {
    "pipeline": (alakgo.pipeline, "The main job: generate, train, pit and report."),
    "generate": (alakgo.generate, "Play games into a Parquet dataset."),
    "import": (alakgo.import_sgf, "Make a dataset from Go records."),
    "label": (alakgo.label, "Give a dataset's positions a player's targets."),
    "export": (alakgo.export, "Write a dataset or a model in another format."),
    "train": (alakgo.train, "Fit a kill classifier, a policy prior or a playout table."),
    "evaluate": (alakgo.evaluate, "Score a model on other data."),
    "selfplay": (alakgo.selfplay, "Learn a game from zero. The same command resumes."),
    "arena": (alakgo.arena, "Play a match, a round robin or a gauntlet."),
    "tune": (alakgo.tune, "Search for a player's best options."),
    "compare": (alakgo.compare, "Rate the kept networks of self-play runs."),
    "grade": (alakgo.grade, "Measure a player against the exact solver."),
    "play": (alakgo.play, "Play or watch in the terminal."),
    "analyze": (alakgo.analyze, "Show what a player thinks of positions, or review games."),
    "solve": (alakgo.solve, "Give the exact value of Alak positions."),
    "gtp": (alakgo.gtp, "Be a Go engine on standard input and output."),
    "players": (alakgo.players, "List the players and their options."),
    "info": (alakgo.info, "Describe datasets, models, runs, tournaments, pipelines and SGF files."),
    "report": (alakgo.report, "Write a result as one HTML page."),
    "notebooks": (alakgo.notebooks, "Open the teaching notebooks in JupyterLab."),
    "check": (alakgo.check, "Hold a game of your own to the contract."),
    "bench": (alakgo.bench, "Time the engine on this machine."),
    "doctor": (alakgo.doctor, "Check this installation: versions, cache, GPU and engines."),
}
for name, (function, summary) in _COMMANDS.items():
    add_command(app, name, function, summary)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"alakgo {alakgo.__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Learned policies and Monte Carlo tree search for Go and Alak.

    Start with: alakgo pipeline alak -o out
    """
