"""The program. Each command hands its arguments to the function of its name in `alakgo`."""

from typing import Annotated

import typer
from typer import Option

import alakgo
from alakgo._cli import data, playing, tools
from alakgo._cli.declared import add_command

app = typer.Typer(
    rich_markup_mode=None,  # plain help starts in a fraction of the time
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_COMMANDS = {
    "train": (alakgo.train, "Fit a kill classifier, a policy prior or a playout table."),
    "evaluate": (alakgo.evaluate, "Score a model on other data."),
    "selfplay": (alakgo.selfplay, "Learn a game from zero. The same command resumes."),
    "generate": (alakgo.generate, "Play games into a Parquet dataset."),
    "import": (alakgo.import_sgf, "Make a dataset from Go records."),
    "export": (alakgo.export, "Write a dataset or a model in another format."),
}
for name, (function, summary) in _COMMANDS.items():
    add_command(app, name, function, summary)
for family in (data, playing, tools):
    app.add_typer(family.app)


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
