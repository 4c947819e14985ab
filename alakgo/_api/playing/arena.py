"""`arena`."""

import itertools
from collections.abc import Sequence
from functools import partial
from typing import Any

from alakgo import _arguments as arguments
from alakgo._arguments import PathLike, path_of
from alakgo._games import make_game
from alakgo._players.building import entrant
from alakgo._players.specs import MOVE_TIMEOUT, Spec, parse, told_apart
from alakgo._ray import jobs_to_play
from alakgo._records import sgf_of
from go.game import Go
from mcts.contract.game import Game
from mcts.support.errors import InputError, check_choice, check_number, check_whole
from training.arena.round_robin import Schedule, run
from training.arena.storage import MatchGame, RecordWriter
from training.arena.tournament import Tournament


def _record(game: Go, comments: bool, played: MatchGame) -> bytes:
    return sgf_of(game, played.log, game.komi, comments)


def record_writer(game: Game, comments: bool = False) -> RecordWriter | None:
    return partial(_record, game, comments) if isinstance(game, Go) else None


def _anchor_place(anchor: str | Spec, given: Sequence[Spec], names: list[str]) -> int:
    """An anchor may be named as it was given, or as results name it, with its budget."""
    name, labels = (
        anchor if isinstance(anchor, str) else parse(anchor).label,
        [s.label for s in given],
    )
    return (
        labels.index(name) if name in labels else names.index(check_choice("anchor", name, names))
    )


def arena(
    game: str,
    *players: str | Spec,
    games: int = 100,
    against: str | Spec | Sequence[str | Spec] | None = None,
    anchor: str | Spec | None = None,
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
    """Play `games` games between every two players, or between each and each of `against`.

    The `anchor` is the player whose Elo is 0.
    `sims` or `time` is the budget of each searching player that names none of its own. With an
    `output` folder every game is stored, Go's as SGF too, and the same call resumes. One with
    more games or players plays only what is new.
    """
    chosen = make_game(game, **rules)
    specs = [parse(spec) for each in players for spec in arguments.as_list(each)]
    baselines = [] if against is None else list(map(parse, arguments.as_list(against)))
    if baselines and not specs:
        raise InputError("no player is to meet those of `against`; name one before them")
    pairs = itertools.product(range(len(specs)), range(len(specs), len(specs) + len(baselines)))
    specs = told_apart(specs + baselines)
    if len(specs) < 2:
        raise InputError(f"an arena needs 2 players or more, not {len(specs)}; name another")
    schedule = Schedule(
        check_whole("`games`", games, 1, arguments.MAX_GAMES),
        arguments.check_seed(seed),
        arguments.check_openings(chosen, openings),
        None if sprt is None else check_number("`sprt`", sprt, 1, 1000),
    )
    entrants = [entrant(chosen, spec.with_budget(sims, time), move_timeout) for spec in specs]
    names = [each.name for each in entrants]
    place = None if anchor is None else _anchor_place(anchor, specs, names)
    folder = None if output is None else path_of(output)
    if comments and not (folder and isinstance(chosen, Go)):
        raise InputError(
            "`comments` go into Go's SGF files; play go, and give a folder as `output`"
        )
    storing = folder, overwrite, record_writer(chosen, comments), comments
    with jobs_to_play(entrants, jobs, ray) as workers:
        return run(chosen, entrants, schedule, workers, *storing, pairs=list(pairs), anchor=place)
