"""Searches for a player's best options with Optuna, and measures the winner afresh."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import optuna
from optuna import distributions

from alakgo._arguments import check_new_file
from alakgo._players.building import entrant
from alakgo._players.specs import MOVE_TIMEOUT, PLAYERS, Spec
from alakgo._playing.arena import LineUp, Schedule, Venue
from alakgo._profile import profile_of
from alakgo._results.matches import Grade, Trial, Tuning
from mcts.compiled.randomness import draw_below, new_stream
from mcts.contract.game import Game
from mcts.support.errors import InputError, check_choice
from mcts.support.files import write_bytes
from training.arena.results import MatchResult
from training.support.progress import log, progress, quiet

_FINALISTS, _LONGER = 4, 4  # in the play-off; and times as many games for that, and for the last
_SEARCH, _PLAY_OFF, _LAST = range(3)  # each has games of its own
_WIDE = 10  # a range of so many times its start is searched by its logarithm
Space = Mapping[str, distributions.BaseDistribution]


class Contest(NamedTuple):
    """How a player is scored: against an opponent, or without one by the solver's grade."""

    game: Game
    opponent: Spec | None
    games: int
    openings: int | None
    resign: float | None
    seed: int
    jobs: int | None

    def seed_for(self, stage: int, number: int = 0) -> int:
        return draw_below(new_stream(self.seed, number, stage), 2**31)

    def result(self, player: Spec, stage: int, number: int = 0) -> MatchResult | Grade:
        count, seed = self.games * (_LONGER if stage else 1), self.seed_for(stage, number)
        with quiet():
            if self.opponent is None:
                grade = profile_of(self.game.name).grade
                return grade(self.game, entrant(self.game, player), count, seed, self.jobs)
            venue = Venue(None, False, self.jobs, MOVE_TIMEOUT, None)
            field = LineUp([player, self.opponent], [], None)
            schedule = Schedule(count, seed, self.openings, resign=self.resign)
            return venue.play(self.game, field, schedule)._matches[0]

    def score(self, player: Spec, stage: int, number: int = 0) -> float:
        found = self.result(player, stage, number)
        return found.optimal_rate if isinstance(found, Grade) else found.score


def _varied(spec: Spec, text: str) -> tuple[str, distributions.BaseDistribution]:
    """Read `name=low..high` or `name=one,other`. The option itself checks each value."""
    name, _, values = (part.strip() for part in text.partition("="))
    option = PLAYERS[spec.name][1][
        check_choice(f"option of {spec.name}", name, PLAYERS[spec.name][1])
    ]
    if name in spec.given:
        raise InputError(f"'{spec.text}' has its {name} already; leave that out, to vary it")
    words = [word.strip() for word in values.split(".." if ".." in values else ",")]
    read = [option.read(name, word) for word in words if word]
    if ".." not in values and len({*words}) == len(read) > 1:
        return name, distributions.CategoricalDistribution(words)
    if len(read) != 2 or {*map(type, read)} - {int, float} or read[0] >= read[1]:
        raise InputError(
            f"`vary` '{text}' is no range and no choice; write c=0.1..2 or rave=on,off"
        )
    low, high = read
    kind = distributions.IntDistribution if type(low) is int else distributions.FloatDistribution
    return name, kind(low, high, log=0 < _WIDE * low <= high)


def _with_options(spec: Spec, options: Mapping[str, str]) -> Spec:
    for name, text in options.items():
        spec = spec.with_option(name, PLAYERS[spec.name][1][name].read(name, text), text)
    return spec


def _value(kind: Any, text: str) -> Any:
    """Return an option's text as Optuna has it. Rounding may have taken it just out of range."""
    return text if hasattr(kind, "choices") else min(max(type(kind.low)(text), kind.low), kind.high)


def _as_it_stands(game: Game, spec: Spec, space: Space) -> dict[str, str]:
    """Return those of the player's own settings that lie in the space."""

    def fits(kind: Any, text: str) -> bool:
        if hasattr(kind, "choices"):
            return text in kind.choices
        return text != "none" and kind.low <= float(text) <= kind.high

    own = entrant(game, spec).options
    return {name: own[name] for name in space if name in own and fits(space[name], own[name])}


def _next_options(space: Space, trials: Sequence[Trial], seed: int) -> dict[str, str]:
    """Return what to try next, which depends on nothing but the trials so far and the seed."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    for trial in trials:
        params = {name: _value(space[name], text) for name, text in trial.options.items()}
        known = {"params": params, "distributions": dict(space), "value": trial.scores[0]}
        study.add_trial(optuna.trial.create_trial(**known))  # type: ignore[arg-type]
    chosen = study.ask(dict(space)).params.items()
    return {name: f"{each:.3g}" if isinstance(each, float) else str(each) for name, each in chosen}


def _so_far(file: Path | None, job: dict[str, Any], overwrite: bool) -> Tuning:
    """Return what a file holds of this very job, or else nothing, if the file may be written."""
    if file and file.is_file() and not overwrite:
        with suppress(msgspec.DecodeError):
            stored = msgspec.json.decode(file.read_bytes(), type=Tuning)
            if stored.job != job:
                raise InputError(
                    f"'{file}' holds another tuning; name a new file, or add `overwrite`"
                )
            return stored
    if file:
        check_new_file(file, overwrite)
    return Tuning(job=job)


def _play_off(contest: Contest, spec: Spec, found: Tuning, save: Callable[[], None]) -> Trial:
    """Return the best of the best trials on further games, since a search rewards luck too.

    The first is always among them, so that luck alone does not replace the player's own settings.
    """
    distinct: dict[str, Trial] = {}
    for trial in found.trials[0], *sorted(found.trials, key=lambda trial: -trial.scores[0]):
        distinct.setdefault(str(trial.options), trial)
    finalists = [*distinct.values()][:_FINALISTS]
    for trial in finalists:
        if len(trial.scores) == 1:
            trial.scores.append(contest.score(_with_options(spec, trial.options), _PLAY_OFF))
            save()
    return max(finalists, key=lambda trial: trial.scores[0] + _LONGER * trial.scores[1])


def tune(
    contest: Contest,
    spec: Spec,
    vary: Sequence[str],
    trials: int,
    file: Path | None,
    overwrite: bool,
) -> Tuning:
    if len(space := dict(_varied(spec, text) for text in vary)) != max(len(vary), 1):
        raise InputError("`vary` must name one option or more, each once; write c=0.1..2")
    game, players = contest.game, [spec, *filter(None, [contest.opponent])]
    job: dict[str, Any] = {
        "game": game.name,
        "rules": game.rules,
        "players": [each.label for each in players],
    }
    job |= {"models": [entrant(game, each).identity for each in players], "vary": sorted(vary)}
    job |= {key: getattr(contest, key) for key in ("games", "openings", "resign", "seed")}
    found = _so_far(file, json.loads(json.dumps(job)), overwrite)

    def save() -> None:
        if file:
            write_bytes(file, msgspec.json.format(msgspec.json.encode(found)))

    with progress("trials", max(trials, len(found.trials)), len(found.trials)) as advance:
        while (number := len(found.trials)) < trials:
            options = _next_options(space, found.trials, contest.seed_for(_SEARCH, number))
            options |= {} if number else _as_it_stands(game, spec, space)
            score = contest.score(_with_options(spec, options), _SEARCH, number)
            found = Tuning(job=found.job, trials=[*found.trials, Trial(options, [score])])
            save()
            advance(1)
    if found.player is None:
        log.info("The best trials have a play-off, and the winner is measured afresh.")
        found.options = _play_off(contest, spec, found, save).options
        last = contest.result(
            winner := _with_options(spec, found.options), _LAST, len(found.trials)
        )
        found.player = winner.text
        found.grade, found.match = (last, None) if isinstance(last, Grade) else (None, last)
        save()
    return found
