"""From the names of players to a tournament."""

import itertools
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from alakgo._arguments import PathLike, as_list, check_openings, command_line, optional_path
from alakgo._named_models import is_model_file
from alakgo._players.building import entrant
from alakgo._players.specs import FOLDER, MOVE_TIMEOUT, PLAYERS, Spec, as_typed, parse, told_apart
from alakgo._profile import profile_of
from alakgo._ray import jobs_to_play
from mcts.contract.game import Game
from mcts.players.player import Forfeit
from mcts.support.errors import InputError, check_choice
from training.arena import round_robin
from training.arena.match import Schedule
from training.arena.referee import Broken, Entrant
from training.arena.storage import Pair
from training.arena.tournament import Tournament
from training.models.model import MODEL
from training.selfplay.run import RUN


class LineUp(NamedTuple):
    players: Sequence[Spec]
    pairs: Sequence[Pair]  # who meets whom; with none, every two do
    anchor: int | None  # the place of the player whose Elo is 0


def _players_in(named: Any) -> list[Spec]:
    """Return a player, or one for each `.py` file and model in a folder, named after its file."""
    is_path = isinstance(named, os.PathLike) or (isinstance(named, str) and named not in PLAYERS)
    if not (is_path and os.path.isdir(folder := os.path.expanduser(named))):  # noqa: PTH111, PTH112
        return [parse(named)]
    if _is_model(Path(folder)):
        raise InputError(f"'{named}' is a model, not a player; write for example az:model={named}")
    paths = [each for each in sorted(Path(folder).iterdir()) if each.name[0] not in "._"]
    paths = [each for each in paths if each.suffix.lower() == ".py" or _is_model(each)]
    if not paths:
        raise InputError(f"'{named}' holds no .py file and no model; put the players in it")
    stems, specs = Counter(each.stem for each in paths), []
    for path in paths:
        name = path.stem if stems[path.stem] == 1 and not path.is_dir() else path.name
        spec = Spec(name, FOLDER, {"model": path}) if _is_model(path) else parse(path)
        specs.append(replace(spec, given={**spec.given, "name": name}))
    return specs


def _is_model(path: Path) -> bool:
    """A model that has lost its card is one too, so that it is named as damaged."""
    kinds = (MODEL, RUN) if path.is_dir() else ()
    return is_model_file(path) or any(
        each.is_at(path) or each.lost_manifest(path) for each in kinds
    )


def at_each_time(specs: Sequence[Spec], times: Sequence[float]) -> list[Spec]:
    """Return each search that has no budget of its own once for each time, and the others once."""
    if not any(spec.searches and not spec.has_budget for spec in specs):
        raise InputError("`times` is for searches with no budget of their own; name one, as mcts")
    found = []
    for spec in specs:
        if spec.has_budget or not spec.searches:
            found.append(spec)
            continue
        for timed in (spec.with_budget(None, time) for time in times):
            name = {"name": f"{spec.label} at {timed['time']:g} s"} if "name" in spec.given else {}
            found.append(replace(timed, given=timed.given | name))
    return found


def line_up(
    players: Sequence[Any],
    against: Any,
    anchor: Any,
    sims: int | None,
    time: float | None,
    times: Sequence[float] = (),
) -> LineUp:
    """Return the players of a tournament. The anchor may be named with or without its budget."""
    specs, baselines = (
        [spec for each in group for named in as_list(each) for spec in _players_in(named)]
        for group in (players, [] if against is None else [against])
    )
    specs = at_each_time(told_apart(specs), times) if times else specs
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
    forfeits: bool = False  # a player's error costs it the game, and does not end the tournament

    def _entrant(self, game: Game, stack: ExitStack, spec: Spec) -> Entrant:
        """A user's code gets a process of its own, if it must be stopped or kept apart."""
        is_guarded = (self.forfeits or self.move_timeout != MOVE_TIMEOUT) and not self.ray
        try:
            if spec.runs_users_code and is_guarded:
                from alakgo._players.isolation import isolated

                return isolated(game, spec, self.move_timeout, stack)
            return entrant(game, spec, self.move_timeout)
        except (InputError, Forfeit) as error:
            if self.forfeits:
                return Entrant(spec.label, partial(Broken, str(error)), "broken")
            if isinstance(error, Forfeit):
                raise InputError(f"'{spec.label}' does not start ({error}); mend that") from None
            raise

    def _command(self, game: Game, field: LineUp, schedule: Schedule) -> str:
        """Return the command that plays a round robin or gauntlet again, if it can be typed."""
        texts = [as_typed(spec) for spec in field.players]
        count = min((b for _, b in field.pairs), default=len(texts))  # who are no baselines
        gauntlet = itertools.product(range(count), range(count, len(texts)))
        if not all(texts) or [*gauntlet] != [*field.pairs]:
            return ""
        anchor = None if field.anchor is None else field.players[field.anchor].label
        options = asdict(schedule) | {"against": texts[count:], "anchor": anchor}
        options["on_error"] = "forfeit" if self.forfeits else None
        return command_line("arena", game.name, *texts[:count], **options, **game.rules)

    def play(self, game: Game, field: LineUp, schedule: Schedule) -> Tournament:
        schedule = replace(schedule, openings=check_openings(game, schedule.openings))
        folder = optional_path(self.output)
        writer = profile_of(game.name).record_writer(game, self.comments)
        if self.comments and not (folder and writer):
            raise InputError("`comments` go into Go's SGF files; play go, and give `output`")
        if self.forfeits and self.ray:
            raise InputError(
                "`on_error` forfeit keeps players apart on one machine; leave `ray` out"
            )
        storing = folder, self.overwrite, writer, self.comments
        rules: dict[str, Any] = {
            "pairs": field.pairs,
            "anchor": field.anchor,
            "errors": (InputError,) * self.forfeits,
            "command": self._command(game, field, schedule),
        }
        with ExitStack() as stack:
            entrants = [self._entrant(game, stack, spec) for spec in field.players]
            workers = stack.enter_context(jobs_to_play(entrants, self.jobs, self.ray))
            return round_robin.run(game, entrants, schedule, workers, *storing, **rules)
