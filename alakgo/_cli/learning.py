"""The commands that train."""

from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer import Argument, Option

import alakgo
from alakgo._cli import options as shared
from alakgo._cli.options import passed, reporting
from mcts.support.errors import InputError
from training.selfplay.settings import SETTINGS, SelfPlaySettings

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


def _numbers(flag: str, example: str, text: str | None) -> list[int] | None:
    try:
        return None if text is None else [int(width) for width in text.split(",")]
    except ValueError:
        raise InputError(f"{flag} takes numbers and commas, like {example}, not '{text}'") from None


@app.command()
@reporting
def train(
    task: Annotated[str, Argument(help="kills, prior or playout.", autocompletion=shared.tasks)],
    data: Annotated[list[str], Argument(help="Datasets or runs; for playout, or a network.")],
    output: shared.Output,
    backend: Annotated[str | None, Option(help="keras (default) or sklearn.")] = None,
    epochs: shared.Epochs = None,
    layers: shared.Layers = None,
    batch_size: shared.BatchSize = None,
    learning_rate: Annotated[float | None, Option(help="At the start; it falls to 0.")] = None,
    class_weights: Annotated[bool, Option(help="Weigh rare kills up.")] = True,
    init: Annotated[str | None, Option(help="A model to start from.")] = None,
    max_rows: shared.MaxRows = None,
    size: Annotated[
        int | None, Option("-b", "--size", help="Go: which board, in mixed data.")
    ] = None,
    teacher: Annotated[str | None, Option(help="playout: the network to distil.")] = None,
    balance: Annotated[int, Option(help="playout: positions for simulation balancing.")] = 0,
    defend: Annotated[bool, Option("--defend", help="playout: teach G2G that defends.")] = False,
    history: Annotated[int | None, Option(help="Go planes: positions shown, 1 to 8; 2.")] = None,
    liberty_planes: Annotated[bool | None, Option(help="Go planes: liberties; on.")] = None,
    ko_plane: Annotated[bool | None, Option(help="Go planes: the ko point; on.")] = None,
    legal_plane: Annotated[bool | None, Option(help="Go planes: legal points; on.")] = None,
    seed: shared.Seed = 0,
    overwrite: shared.Overwrite = False,
) -> Any:
    """Fit a kill classifier, a policy prior or a playout table."""
    return alakgo.train(**passed(locals(), "layers"), layers=_numbers("--layers", "64,32", layers))


@app.command()
@reporting
def evaluate(
    model: Annotated[str, Argument(help="A model: its folder, file or shipped name.")],
    data: Annotated[str, Argument(help="A dataset.")],
    max_rows: shared.MaxRows = None,
) -> Any:
    """Score a model on other data."""
    return alakgo.evaluate(**passed(locals()))


def _with_settings(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command a flag for each setting of self-play. Whole numbers in a row come as text."""
    options = {}
    for name, kind in SelfPlaySettings.__annotations__.items():
        option = Option(*SETTINGS[name].flags, help=SETTINGS[name].help)
        options[name] = Annotated[(str if kind == tuple[int, ...] else kind) | None, option]
    return shared.with_options(command, options)


@app.command()
@reporting
@_with_settings
def selfplay(
    game: shared.Game,
    output: shared.Output,
    config: Annotated[str | None, Option(help="A TOML file of these options.")] = None,
    init: Annotated[str | None, Option(help="A model or another run to start from.")] = None,
    overwrite: shared.Overwrite = False,
    **rules: Any,
) -> Any:
    """Learn a game from zero. The same command resumes."""
    rules["layers"] = _numbers("--layers", "64,32", rules["layers"])
    rules["sizes"] = _numbers("--sizes", "9,13,19", rules["sizes"])
    return alakgo.selfplay(**passed(locals()))
