"""`arena`."""

from functools import partial
from typing import Any

from alakgo._api import arguments
from alakgo._api.arguments import PathLike, path_of
from alakgo._games import make_game
from alakgo._players.building import entrant
from alakgo._players.specs import MOVE_TIMEOUT, Spec, parse
from alakgo._ray import jobs_to_play
from alakgo._records import sgf_of
from go.game import Go
from mcts.support.errors import InputError, check_number, check_whole
from training.arena.round_robin import Schedule, run
from training.arena.storage import MatchGame
from training.arena.tournament import Tournament


def _record(game: Go, comments: bool, played: MatchGame) -> bytes:
    return sgf_of(game, played.log, game.komi, comments)


def arena(
    game: str,
    *players: str | Spec,
    games: int = 100,
    sims: int | None = None,
    time: float | None = None,
    openings: int | None = None,
    sprt: float | None = None,
    output: PathLike | None = None,
    comments: bool = False,
    overwrite: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    move_timeout: float = MOVE_TIMEOUT,
    ray: str | None = None,
    **rules: Any,
) -> Tournament:
    """Play `games` games between every two players.

    `sims` or `time` is the budget of each searching player that names none of its own. With an
    `output` folder every game is stored, Go's as SGF too, and the same call resumes.
    """
    chosen = make_game(game, **rules)
    specs = [spec for each in players for spec in arguments.as_list(each)]
    if len(specs) < 2:
        raise InputError(f"an arena needs 2 players or more, not {len(specs)}; name another")
    schedule = Schedule(
        check_whole("--games", games, 1, arguments.MAX_GAMES),
        arguments.check_seed(seed),
        arguments.check_openings(chosen, openings),
        None if sprt is None else check_number("--sprt", sprt, 1, 1000),
    )
    entrants = [
        entrant(chosen, parse(spec).with_budget(sims, time), move_timeout) for spec in specs
    ]
    folder = None if output is None else path_of(output)
    if comments and not (folder and isinstance(chosen, Go)):
        raise InputError("--comments go into Go's SGF files; play go, and give -o FOLDER")
    writer = partial(_record, chosen, comments) if isinstance(chosen, Go) else None
    with jobs_to_play(entrants, jobs, ray) as workers:
        return run(chosen, entrants, schedule, workers, folder, overwrite, writer, comments)
