"""The commands that play and judge."""

from typing import Annotated, Any

import typer
from typer import Argument, Option

import alakgo
from alakgo._cli import options as shared
from alakgo._cli.data import Encoding
from alakgo._cli.options import passed, reporting, with_rules

app = typer.Typer()
_USUAL = "by default az in Go, and else mcts"
Sims = Annotated[int | None, Option(help="Simulations a move, for a player that names none.")]
Time = Annotated[float | None, Option(help="Seconds a move, likewise.")]
Resign = Annotated[float, Option(help="The win rate to resign under in Go; 0 plays on.")]


@app.command()
@reporting
def arena(
    game: shared.Game,
    players: Annotated[
        list[str],
        Argument(help="Two or more; see the players command.", autocompletion=shared.players),
    ],
    games: Annotated[int, Option("-n", "--games", help="Games for each two players.")] = 100,
    against: Annotated[
        list[str] | None,
        Option(
            help="A gauntlet: the players meet only these; may be repeated.",
            autocompletion=shared.players,
        ),
    ] = None,
    anchor: Annotated[str | None, Option(help="The player whose Elo is 0.")] = None,
    sims: Annotated[int | None, Option(help="Equal simulations a move.")] = None,
    time: Annotated[float | None, Option(help="Equal seconds a move.")] = None,
    openings: shared.Openings = None,
    sprt: Annotated[
        float | None,
        Option(help="Stop a match once one is shown this many Elo stronger or weaker."),
    ] = None,
    output: Annotated[
        str | None, Option("-o", "--output", help="Store every game here; resume, or add to it.")
    ] = None,
    overwrite: shared.Overwrite = False,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    comments: shared.Comments = False,
    move_timeout: shared.MoveTimeout = 60.0,
    ray: shared.Ray = None,
    **rules: Any,
) -> Any:
    """Play a match, a round robin or a gauntlet."""
    return alakgo.arena(game, *players, **passed(locals(), "game", "players"))


@app.command()
@reporting
def compare(
    runs: Annotated[list[str], Argument(help="Folders from selfplay, best with --keep.")],
    anchors: Annotated[
        list[str] | None,
        Option(
            "--anchor",
            help="A fixed player, the first at 0 Elo; may be repeated. By default random.",
            autocompletion=shared.players,
        ),
    ] = None,
    player: Annotated[str, Option(help="How each network plays: az or policy.")] = "az:sims=32",
    games: Annotated[int, Option("-n", "--games", help="Games for each pair.")] = 20,
    plot: Annotated[
        str | None, Option(help="Draw the curves in this PNG, SVG or PDF file.")
    ] = None,
    by: Annotated[str, Option(help="What the curves run along: games or core_hours.")] = "games",
    openings: shared.Openings = None,
    output: Annotated[
        str | None, Option("-o", "--output", help="Store every game here; resume, or add to it.")
    ] = None,
    overwrite: shared.Overwrite = False,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    move_timeout: shared.MoveTimeout = 60.0,
    ray: shared.Ray = None,
    **rules: Any,
) -> Any:
    """Rate the kept networks of self-play runs."""
    return alakgo.compare(*runs, **passed(locals(), "runs"))


@app.command()
@reporting
def play(
    game: shared.Game,
    first: Annotated[str, Option(help="Who moves first.", autocompletion=shared.players)] = "human",
    second: Annotated[
        str | None, Option(help=f"Who moves second; {_USUAL}.", autocompletion=shared.players)
    ] = None,
    playouts: Annotated[
        int | None, Option("-p", "--playouts", help="Simulations a move; --second is then mcts.")
    ] = None,
    sims: Sims = None,
    time: Time = None,
    resign: Resign = 0.03,
    verbose: Annotated[
        bool, Option("-v", "--verbose", help="Show a kill before and after the removal.")
    ] = False,
    seed: Annotated[int | None, Option(help="By default each game differs.")] = None,
    resume: Annotated[str | None, Option(help="Go on from this SGF file.")] = None,
    encoding: Encoding = None,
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
        list[str] | None, Argument(help="Alak boards, SGF files or folders, or moves with commas.")
    ] = None,
    player: Annotated[
        str | None, Option(help=f"Whose opinion; {_USUAL}.", autocompletion=shared.players)
    ] = None,
    sims: Sims = None,
    time: Time = None,
    to_move: shared.ToMove = None,
    seed: shared.Seed = 0,
    move: Annotated[int | None, Option(help="Stop after this many moves of the game.")] = None,
    encoding: Encoding = None,
    all_moves: Annotated[bool, Option("--all-moves", help="Review whole games.")] = False,
    mistakes: Annotated[int, Option(help="How many of the largest to list.")] = 5,
    colour: Annotated[
        str | None, Option("--colour", "--color", help="Review only this side: black or white.")
    ] = None,
    moves: Annotated[str | None, Option(help="Review only these moves: 20-60.")] = None,
    output: Annotated[
        str | None,
        Option("-o", "--output", help="Write the review as SGF; of many games, into this folder."),
    ] = None,
    html: Annotated[str | None, Option(help="Write the review as a page.")] = None,
    overwrite: shared.Overwrite = False,
    jobs: shared.Jobs = None,
    move_timeout: shared.MoveTimeout = 60.0,
    **rules: Any,
) -> Any:
    """Show what a player thinks of positions, or review games."""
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
        Option(help="By default az.", autocompletion=shared.players),
    ] = None,
    sims: Sims = None,
    time: Time = None,
    resign: Resign = 0.03,
    capture_all_dead: Annotated[
        bool, Option("--capture-all-dead", help="Pass only when no dead stone is left.")
    ] = False,
    protocol: Annotated[
        str, Option(help="gtp, or katago for KataGo's JSON analysis protocol.")
    ] = "gtp",
    seed: Annotated[int | None, Option(help="By default each game differs.")] = None,
    move_timeout: shared.MoveTimeout = 60.0,
    **rules: Any,
) -> None:
    """Be a Go engine on standard input and output."""
    alakgo.gtp(**passed(locals()))


@app.command()
@reporting
def players() -> Any:
    """List the players and their options."""
    return alakgo.players()
