"""From the names of players to a tournament."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from alakgo._arguments import PathLike, as_list, check_openings, optional_path
from alakgo._players.building import entrant
from alakgo._players.specs import Spec, parse, told_apart
from alakgo._profile import profile_of
from alakgo._ray import jobs_to_play
from mcts.contract.game import Game
from mcts.support.errors import InputError, check_choice
from training.arena import round_robin
from training.arena.match import Schedule
from training.arena.storage import Pair
from training.arena.tournament import Tournament


class LineUp(NamedTuple):
    players: Sequence[Spec]
    pairs: Sequence[Pair]  # who meets whom; with none, every two do
    anchor: int | None  # the place of the player whose Elo is 0


def line_up(
    players: Sequence[Any], against: Any, anchor: Any, sims: int | None, time: float | None
) -> LineUp:
    """Return the players of a tournament. The anchor may be named with or without its budget."""
    specs = [parse(spec) for each in players for spec in as_list(each)]
    baselines = [] if against is None else list(map(parse, as_list(against)))
    if baselines and not specs:
        raise InputError("no player is to meet those of `against`; name one before them")
    pairs = itertools.product(range(len(specs)), range(len(specs), len(specs) + len(baselines)))
    if len(specs := told_apart(specs + baselines)) < 2:
        raise InputError(f"an arena needs 2 players or more, not {len(specs)}; name another")
    budgeted, place = [spec.with_budget(sims, time) for spec in specs], None
    if anchor is not None:
        name = anchor if isinstance(anchor, str) else parse(anchor).label
        given, names = ([spec.label for spec in each] for each in (specs, budgeted))
        place = (
            given.index(name) if name in given else names.index(check_choice("anchor", name, names))
        )
    return LineUp(budgeted, list(pairs), place)


class Venue(NamedTuple):
    """Where a tournament is played and stored."""

    output: PathLike | None
    overwrite: bool
    jobs: int | None
    move_timeout: float
    ray: str | None
    comments: bool = False

    def play(self, game: Game, field: LineUp, schedule: Schedule) -> Tournament:
        schedule = replace(schedule, openings=check_openings(game, schedule.openings))
        entrants = [entrant(game, spec, self.move_timeout) for spec in field.players]
        folder = optional_path(self.output)
        writer = profile_of(game.name).record_writer(game, self.comments)
        if self.comments and not (folder and writer):
            raise InputError("`comments` go into Go's SGF files; play go, and give `output`")
        storing = folder, self.overwrite, writer, self.comments
        with jobs_to_play(entrants, self.jobs, self.ray) as workers:
            return round_robin.run(
                game, entrants, schedule, workers, *storing, pairs=field.pairs, anchor=field.anchor
            )
