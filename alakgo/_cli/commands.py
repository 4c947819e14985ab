"""The program. Each command hands its arguments to the function of its name in `alakgo`."""

from typing import Annotated

import typer
from typer import Option

import alakgo
from alakgo._cli import data, learning, playing, tools

app = typer.Typer(
    rich_markup_mode=None,  # plain help starts in a fraction of the time
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for family in (learning, data, playing, tools):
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
