"""The commands that train."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import typer
from typer import Argument, Option

import alakgo
from alakgo._cli import options as shared
from alakgo._cli.options import passed, reporting
from mcts.support.errors import InputError
from training.selfplay.settings import SelfPlaySettings
from training.supervised.settings import TrainSettings
from training.support.settings import declared

app = typer.Typer()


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


_EXAMPLES = {"layers": "64,32", "sizes": "9,13,19"}  # of the settings that are numbers in a row


def _with_settings(struct: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Give a command a flag for each setting in a struct. Whole numbers in a row come as text."""
    options = {}
    for name, each in declared(struct).items():
        kind = str if name in _EXAMPLES else struct.__annotations__[name]
        flags = () if kind == bool | None else each.flags  # Typer adds a switch's --no- form
        options[name] = Annotated[kind | None, Option(*flags, help=each.help)]
    return partial(shared.with_options, options=options)


def _read(settings: dict[str, Any]) -> dict[str, Any]:
    """Return the settings with each row of numbers as a list."""
    for name in (name for name in _EXAMPLES if settings.get(name) is not None):
        try:
            settings[name] = [int(width) for width in settings[name].split(",")]
        except ValueError:
            raise InputError(
                f"--{name} takes numbers and commas, like {_EXAMPLES[name]}, not '{settings[name]}'"
            ) from None
    return settings


@app.command()
@reporting
@_with_settings(TrainSettings)
def train(
    task: Annotated[str, Argument(help="kills, prior or playout.", autocompletion=shared.tasks)],
    data: Annotated[list[str], Argument(help="Datasets or runs; for playout, or a network.")],
    output: shared.Output,
    init: Annotated[str | None, Option(help="A model to start from.")] = None,
    teacher: Annotated[str | None, Option(help="playout: the network to distil.")] = None,
    overwrite: shared.Overwrite = False,
    **settings: Any,
) -> Any:
    """Fit a kill classifier, a policy prior or a playout table."""
    models = {"init": init, "teacher": teacher}
    return alakgo.train(task, data, output, **models, overwrite=overwrite, **_read(settings))


@app.command()
@reporting
def evaluate(
    model: Annotated[str, Argument(help="A model: its folder, file or shipped name.")],
    data: Annotated[str, Argument(help="A dataset.")],
    max_rows: shared.MaxRows = None,
) -> Any:
    """Score a model on other data."""
    return alakgo.evaluate(**passed(locals()))


@app.command()
@reporting
@_with_settings(SelfPlaySettings)
def selfplay(
    game: shared.Game,
    output: shared.Output,
    config: Annotated[str | None, Option(help="A TOML file of these options.")] = None,
    init: Annotated[str | None, Option(help="A model or another run to start from.")] = None,
    overwrite: shared.Overwrite = False,
    **rules: Any,
) -> Any:
    """Learn a game from zero. The same command resumes."""
    return alakgo.selfplay(
        game, output, config=config, init=init, overwrite=overwrite, **_read(rules)
    )
