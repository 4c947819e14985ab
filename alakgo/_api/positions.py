"""The public functions that open positions, and judge them."""

from typing import TYPE_CHECKING, Annotated, Any

from alakgo._api import parameters as shared
from alakgo._api.parameters import PathLike, Player, argument, player_names
from training.support.settings import Setting, checked, whole

if TYPE_CHECKING:
    from alakgo._report import Report
    from mcts.contract.game import State


@checked
def position(
    game: str,
    text: PathLike = "",
    *,
    to_move: str | None = None,
    move: int | None = None,
    encoding: str | None = None,
    **rules: Any,
) -> "State":
    """A position, written as for `analyze`; by default the initial one."""
    from alakgo._analysis.sources import Opening, sources_for
    from alakgo._games import make_game

    opening = Opening(make_game(game, **rules), rules, to_move, move, encoding)
    return sources_for(opening.game).single(str(text), opening).position(opening)


_POSITIONS = argument("Alak boards, SGF files or folders, or moves with commas.", default=())
_PLAYER = Setting("Whose opinion; by default az in Go, and else mcts.", choices=player_names)
_MISTAKES = Setting(
    "The most to list; by default all that are sure, or 5 by win rate.", check=whole(0, 1000)
)
_COLOUR = Setting("Review only this side: black or white.", flags=("--colour", "--color"))
_OUTPUT = Setting("Write the review as SGF; of many games, into this folder.", flags=shared.OUTPUT)


@checked
def analyze(
    game: shared.GameName,
    *positions: Annotated[PathLike | Any, _POSITIONS],
    player: Annotated[str | Player | None, _PLAYER] = None,
    sims: shared.Sims = None,
    time: shared.Time = None,
    to_move: shared.ToMove = None,
    move: Annotated[int | None, Setting("Stop after this many moves of the game.")] = None,
    encoding: shared.Encoding = None,
    all_moves: Annotated[bool, Setting("Review whole games.")] = False,
    mistakes: Annotated[int | None, _MISTAKES] = None,
    colour: Annotated[str | None, _COLOUR] = None,
    moves: Annotated[str | None, Setting("Review only these moves: 20-60.")] = None,
    output: Annotated[PathLike | None, _OUTPUT] = None,
    html: Annotated[PathLike | None, Setting("Write the review as a page.")] = None,
    overwrite: shared.Overwrite = False,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    move_timeout: shared.MoveTimeout = 60.0,
    **rules: Any,
) -> "Report":
    """What `player` thinks of each position; by default `az` in Go, and `mcts` in other games.

    With `all_moves` it reviews whole games, as it does for a folder, one `colour`, a range of
    `moves` such as "20-60", an `output` for an annotated SGF file, or an `html` page. Every game of
    a collection or an archive counts. An `output` with no ending is a folder, which gets both.
    `encoding` is that of the SGF files.
    """
    from alakgo._analysis import analyst, job, review, sources
    from alakgo._arguments import optional_path
    from alakgo._games import make_game
    from alakgo._players.specs import parse
    from alakgo._report import Report

    opening = sources.Opening(make_game(game, **rules), rules, to_move, move, encoding)
    asked = analyst.Analyst(
        None if player is None else parse(player), sims, time, seed, jobs, move_timeout
    )
    scope = review.scope_of(opening.game, mistakes, colour, moves)
    files = job.Outputs(optional_path(output), optional_path(html), overwrite)
    return Report(
        job.analyze(opening, positions, asked, scope, files, all_moves or bool(colour or moves))
    )


@checked
def solve(
    game: Annotated[str, argument("alak.")],
    *positions: Annotated[str, argument("Boards, or moves with commas.", default=())],
    to_move: shared.ToMove = None,
    **rules: Any,
) -> "Report":
    """The exact value of each position. With none: of the start, and a count over all positions."""
    from alakgo._alak import exact
    from alakgo._report import Report

    return Report(exact.solve(exact.solvable_game(game, rules), positions, to_move))
