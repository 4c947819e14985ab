"""The commands. Each hands its arguments to the function of the same name in `alakgo`."""

from typing import Annotated, Any

import typer
from typer import Argument, Option

import alakgo
from alakgo._cli import options as shared
from alakgo._cli.options import passed, reporting, with_rules
from mcts.errors import InputError

app = typer.Typer(
    rich_markup_mode=None,  # plain help starts in a fraction of the time
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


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
    jobs: shared.Jobs = None,
    overwrite: shared.Overwrite = False,
) -> Any:
    """Make a dataset from Go records."""
    return alakgo.import_sgf(**passed(locals()))


@app.command()
@reporting
def export(
    data: Annotated[str, Argument(help="A dataset.")],
    output: Annotated[str, Option("-o", "--output", help="A .csv, .npz, .pkl, .sgf or .zip file.")],
    overwrite: shared.Overwrite = False,
    game: Annotated[int | None, Option(help="SGF: only the game with this number.")] = None,
    comments: shared.Comments = False,
) -> Any:
    """Write a dataset in another format."""
    return alakgo.export(**passed(locals()))


@app.command()
@reporting
def info(paths: Annotated[list[str], Argument(help="Folders or files.")]) -> Any:
    """Describe datasets, models, runs, tournaments, pipelines and SGF files."""
    return alakgo.info(*paths)


def _widths(text: str | None) -> list[int] | None:
    try:
        return None if text is None else [int(width) for width in text.split(",")]
    except ValueError:
        raise InputError(f"--layers takes numbers and commas, like 64,32, not '{text}'") from None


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
    history: Annotated[int | None, Option(help="Go planes: positions shown, 1 to 8; 2.")] = None,
    liberty_planes: Annotated[bool | None, Option(help="Go planes: liberties; on.")] = None,
    ko_plane: Annotated[bool | None, Option(help="Go planes: the ko point; on.")] = None,
    legal_plane: Annotated[bool | None, Option(help="Go planes: legal points; on.")] = None,
    seed: shared.Seed = 0,
    overwrite: shared.Overwrite = False,
) -> Any:
    """Fit a kill classifier, a policy prior or a playout table."""
    return alakgo.train(**passed(locals(), "layers"), layers=_widths(layers))


@app.command()
@reporting
def evaluate(
    model: Annotated[str, Argument(help="A model.")],
    data: Annotated[str, Argument(help="A dataset.")],
    max_rows: shared.MaxRows = None,
) -> Any:
    """Score a model on other data."""
    return alakgo.evaluate(**passed(locals()))


@app.command()
@reporting
def selfplay(
    game: shared.Game,
    output: shared.Output,
    minutes: Annotated[
        float | None, Option(help="The whole run's time, resumed or not; 15.")
    ] = None,
    config: Annotated[str | None, Option(help="A TOML file of these options.")] = None,
    init: Annotated[str | None, Option(help="A model or another run to start from.")] = None,
    search: Annotated[str | None, Option(help="gumbel (default), or puct as in AlphaZero.")] = None,
    sims: Annotated[int | None, Option(help="Simulations a move: 16, or 800 for puct.")] = None,
    layers: shared.Layers = None,
    batch_size: shared.BatchSize = None,
    learning_rate: Annotated[float | None, Option(help="It falls over the second half.")] = None,
    reuse: Annotated[float | None, Option(help="The most samples for each position.")] = None,
    window: Annotated[int | None, Option(help="The most positions to train from.")] = None,
    openings: Annotated[int | None, Option(help="The most random plies at the start.")] = None,
    cutoff: Annotated[int | None, Option(help="Score a game after this many more plies.")] = None,
    parallel_games: Annotated[int | None, Option(help="Games in step on each thread.")] = None,
    runtime: Annotated[str | None, Option(help="auto (default), float32, int8 or keras.")] = None,
    disk: Annotated[float | None, Option(help="Megabytes of games to keep; 1000.")] = None,
    opponents: Annotated[
        list[str] | None, Option("--opponent", help="A player to measure against; may be repeated.")
    ] = None,
    exam_games: Annotated[int | None, Option(help="Games against each: 20; 0 for none.")] = None,
    seed: Annotated[int | None, Option(help="For the first weights and the games; 0.")] = None,
    jobs: shared.Jobs = None,
    overwrite: shared.Overwrite = False,
    ray: shared.Ray = None,
    **rules: Any,
) -> Any:
    """Learn a game from zero. The same command resumes."""
    return alakgo.selfplay(**passed(locals(), "layers"), layers=_widths(layers))


@app.command()
@reporting
def arena(
    game: shared.Game,
    players: Annotated[
        list[str],
        Argument(help="Two or more; see the players command.", autocompletion=shared.players),
    ],
    games: Annotated[int, Option("-n", "--games", help="Games for each two players.")] = 100,
    sims: Annotated[int | None, Option(help="Equal simulations a move.")] = None,
    time: Annotated[float | None, Option(help="Equal seconds a move.")] = None,
    openings: shared.Openings = None,
    sprt: Annotated[
        float | None,
        Option(help="Stop a match once one is shown this many Elo stronger or weaker."),
    ] = None,
    output: Annotated[
        str | None, Option("-o", "--output", help="Store every game here, and resume from it.")
    ] = None,
    overwrite: shared.Overwrite = False,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    comments: shared.Comments = False,
    move_timeout: shared.MoveTimeout = 60.0,
    ray: shared.Ray = None,
    **rules: Any,
) -> Any:
    """Play a match or a round robin."""
    return alakgo.arena(game, *players, **passed(locals(), "game", "players"))


@app.command()
@reporting
def play(
    game: shared.Game,
    first: Annotated[str, Option(help="Who moves first.", autocompletion=shared.players)] = "human",
    second: Annotated[
        str, Option(help="Who moves second.", autocompletion=shared.players)
    ] = "mcts",
    playouts: Annotated[int | None, Option("-p", "--playouts", help="Simulations a move.")] = None,
    verbose: Annotated[
        bool, Option("-v", "--verbose", help="Show a kill before and after the removal.")
    ] = False,
    seed: Annotated[int | None, Option(help="By default each game differs.")] = None,
    resume: Annotated[str | None, Option(help="Go on from this SGF file.")] = None,
    save: Annotated[str | None, Option(help="Write this SGF file after every move.")] = None,
    comments: shared.Comments = False,
    overwrite: shared.Overwrite = False,
    move_timeout: shared.MoveTimeout = 60.0,
    **rules: Any,
) -> Any:
    """Play or watch in the terminal."""
    return alakgo.play(**passed(locals()))


@app.command()
@reporting
def analyze(
    game: shared.Game,
    positions: Annotated[
        list[str] | None, Argument(help="Alak boards, SGF files, or moves separated by commas.")
    ] = None,
    player: Annotated[str, Option(help="Whose opinion.", autocompletion=shared.players)] = "mcts",
    to_move: shared.ToMove = None,
    seed: shared.Seed = 0,
    move: Annotated[int | None, Option(help="Stop after this many moves of the game.")] = None,
    all_moves: Annotated[bool, Option("--all-moves", help="Go through a whole game.")] = False,
    mistakes: Annotated[int, Option(help="How many of the largest to list.")] = 5,
    output: Annotated[
        str | None,
        Option("-o", "--output", help="Write an annotated SGF file; implies --all-moves."),
    ] = None,
    overwrite: shared.Overwrite = False,
    jobs: shared.Jobs = None,
    move_timeout: shared.MoveTimeout = 60.0,
    **rules: Any,
) -> Any:
    """Show what a player thinks of positions."""
    return alakgo.analyze(game, *positions or (), **passed(locals(), "game", "positions"))


@app.command()
@reporting
def solve(
    game: Annotated[str, Argument(help="alak.")],
    positions: Annotated[list[str] | None, Argument(help="Boards, or moves with commas.")] = None,
    to_move: shared.ToMove = None,
    **rules: Any,
) -> Any:
    """Give the exact value of Alak positions."""
    return alakgo.solve(game, *positions or (), **passed(locals(), "game", "positions"))


@app.command()
@reporting
def grade(
    game: Annotated[str, Argument(help="alak.")],
    player: Annotated[
        str, Argument(help="See the players command.", autocompletion=shared.players)
    ],
    positions: Annotated[int, Option("-n", "--positions", help="Positions to try.")] = 1000,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    **rules: Any,
) -> Any:
    """Measure a player against the exact solver."""
    return alakgo.grade(**passed(locals()))


@app.command()
@with_rules
def gtp(
    player: Annotated[
        str | None,
        Option(help="By default mcts, at 10,000 simulations.", autocompletion=shared.players),
    ] = None,
    resign: Annotated[float, Option(help="The win rate to resign under; 0 plays on.")] = 0.03,
    seed: Annotated[int | None, Option(help="By default each game differs.")] = None,
    move_timeout: shared.MoveTimeout = 60.0,
    **rules: Any,
) -> None:
    """Be a Go engine on standard input and output."""
    alakgo.gtp(**passed(locals()))


@app.command()
@reporting
def check(game: shared.Game, seed: shared.Seed = 0, **rules: Any) -> Any:
    """Hold a game of your own to the contract."""
    return alakgo.check(**passed(locals()))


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
def doctor() -> Any:
    """Check this installation: versions, cache, GPU and engines."""
    return alakgo.doctor()


@app.command()
@reporting
def players() -> Any:
    """List the players and their options."""
    return alakgo.players()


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
