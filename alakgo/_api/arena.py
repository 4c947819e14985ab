"""`arena`."""

from typing import Any

from alakgo._api import arguments
from alakgo._api.arguments import PathLike, path_of
from alakgo._games import make_game
from alakgo._player_specs import parse
from alakgo._players import entrant
from mcts.errors import InputError, check_number, check_whole
from training.arena import Schedule, run
from training.jobs import job_count
from training.tournament import Tournament


def arena(
    game: str,
    *players: str,
    games: int = 100,
    sims: int | None = None,
    time: float | None = None,
    openings: int | None = None,
    sprt: float | None = None,
    output: PathLike | None = None,
    overwrite: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    **rules: Any,
) -> Tournament:
    """Play `games` games between every two players.

    `sims` or `time` is the budget of each searching player that names none of its own. With an
    `output` folder every game is stored, and the same call resumes.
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
    entrants = [entrant(chosen, parse(spec).with_budget(sims, time)) for spec in specs]
    folder = None if output is None else path_of(output)
    return run(chosen, entrants, schedule, job_count(jobs), folder, overwrite)
