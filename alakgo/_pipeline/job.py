"""Runs a pipeline's stages in order, and writes its report."""

import json
import shlex
import time
from dataclasses import asdict, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

import alakgo
from alakgo._arguments import command_line
from alakgo._games import as_learned, make_game
from alakgo._pages import write_page
from alakgo._pipeline.plan import TABLES, Match, budget_text, matches, short_name, with_time
from alakgo._pipeline.stages import Stages
from alakgo._pipeline.storage import PIPELINE, STAGES, Unfinished
from alakgo._players.building import entrant
from alakgo._players.specs import Spec, parse
from alakgo._profile import Scale, profile_of
from alakgo._report import Report, result_of
from alakgo._results.conclusions import conclusions
from alakgo._results.matches import Grade, PipelineMatch
from alakgo._results.pipeline import PipelineResult
from alakgo._results.ranking import LIGHT, ranking
from mcts.contract.game import Game
from mcts.support.errors import InputError
from training.arena.referee import jobs_for
from training.models.tasks import Prior
from training.supervised.networks import recipe_for
from training.supervised.settings import TrainSettings
from training.support.claims import claim
from training.support.folders import PAGE
from training.support.jobs import job_count
from training.support.manifests import Manifest, Rules, plain
from training.support.progress import log
from training.support.settings import resolved

_POSITIONS_A_GAME = 50  # to grade: good searches err in about one of a hundred


def _learn(game: Game, scale: Scale, stages: Stages, backend: str) -> dict[str, Manifest]:
    """Make the data and the models. A network trains on one core, so other work goes beside it."""
    fitting: dict[str, Any] = {"epochs": scale.epochs, "max_rows": scale.max_rows}
    made: dict[str, Any] = {}

    def play_searches(stages: Stages) -> None:
        log.info(f"Playing {scale.search_games:,} search games.")
        teaching = {"player": scale.teacher, "openings": min(scale.openings, game.max_plies // 4)}
        made["search"] = stages.generate("search", games=scale.search_games, **teaching)

    def distil(name: str, stages: Stages) -> None:
        if game.features():
            log.info(f"Distilling '{name}' into a playout table.")
            table, taught = f"{name}-table", {**fitting, **TABLES[name], "teacher": made[name].path}
            made[table] = stages.train(table, "playout", made["search"], **taught)

    log.info(f"Playing {scale.games:,} random games.")
    made["random"] = stages.generate("random", games=scale.games)
    with stages.meanwhile(play_searches):
        if game.has_kills:
            log.info("Training the kill classifier.")
            made["kills"] = stages.train(
                "kills", "kills", made["random"], backend=backend, **fitting
            )
    with stages.meanwhile(partial(distil, "kills")):
        log.info("Training the prior.")
        made["prior"] = stages.train("prior", "prior", made["search"], **fitting)
    distil("prior", stages)
    return {name: made[name].summary() for name in STAGES if name in made}


def _pit(plan: dict[str, list[Match]], resign: float | None, stages: Stages) -> dict[str, Any]:
    """Play the matches. Return the report's fields for them, and for each search's real options."""
    planned = [match for matches in plan.values() for match in matches]
    results, searches = dict[int, PipelineMatch](), dict[str, dict[str, str]]()
    # A clock has Alak's models tabulated, and the other matches are then as quick.
    for number in sorted(range(len(planned)), key=lambda n: "time" not in planned[n].options):
        one, other, options, seconds = match = planned[number]
        names, budget = (short_name(one), short_name(other)), budget_text(match)
        log.info(f"Pitting {names[0]} against {names[1]}. {budget}".strip())
        options = options | {"resign": resign}
        played = result_of(stages.arena(number, with_time(one, seconds), other, **options))
        fields = msgspec.structs.asdict(played.pairs[0])
        results[number] = PipelineMatch(**fields, budget=budget, seconds=seconds or msgspec.UNSET)
        for name, real in zip(names, played.options or (), strict=False):
            if name.startswith(LIGHT):
                searches[name] = {key: real[key] for key in real if key not in ("sims", "time")}
    in_order = map(results.get, range(len(planned)))
    found = {key: list(islice(in_order, len(matches))) for key, matches in plan.items()}
    return {**found, "options": dict(sorted(searches.items()))}


def _grade(
    game: Game, specs: list[Spec], positions: int, stages: Stages, known: list[Grade]
) -> list[Grade]:
    """Grade the players, but for those of `known` whose settings still hold."""
    log.info("Grading against the exact solver.")
    grades, options = [], {"positions": positions, **stages.playing}
    for spec in specs:
        name = spec.text.replace(f"model={stages.folder}/", "model=")
        stages.commands.append(command_line("grade", game.name, spec.text, **options))
        named = alakgo.player(spec.text, name=name)
        settings = [entrant(game, named).identity, positions, stages.playing["seed"]]
        grade = next((each for each in known if each.settings == settings), None)
        grade = grade or result_of(alakgo.grade(game.name, named, jobs=stages.jobs, **options))
        grades.append(msgspec.structs.replace(grade, settings=settings))
    return grades


def _check(game: Game, scale: Scale, jobs: int) -> None:
    """Make now the refusals that a stage would make only after others had been replaced."""
    recipe_for(Prior, game, resolved(TrainSettings, {"epochs": scale.epochs}))
    jobs_for([entrant(game, parse("mcts").with_budget(scale.sims, None))] * 2, jobs)


def _moved(result: PipelineResult, place: Path, folder: Path) -> PipelineResult:
    """Return the report of a successor, with the paths that it will have once it is in place."""
    old, new = (json.dumps(str(each))[1:-1] for each in (place, folder))
    moved = msgspec.convert(json.loads(json.dumps(plain(result)).replace(old, new)), PipelineResult)
    for index, command in enumerate(result.commands):
        if not command.startswith("#"):
            words = (word.replace(str(place), str(folder)) for word in shlex.split(command))
            moved.commands[index] = shlex.join(words)
    return moved


def pipeline(
    name: str,
    rules: Rules,
    folder: Path,
    sizes: dict[str, Any],
    backend: str,
    seed: int,
    jobs: int | None,
    overwrite: bool,
) -> Report:
    """Run the job. Those of `sizes` that are not None change the game's own `Scale`."""
    game, profile, began = make_game(name, **rules), profile_of(name), time.perf_counter()
    learned, threads = as_learned(game), job_count(jobs)
    if "," in str(folder):
        raise InputError(f"'{folder}' has a comma, which a player's model= cannot; use another")
    sizes = {key: size for key, size in sizes.items() if size is not None}
    scale, playing = replace(profile.scale(game), **sizes), {"seed": seed, **rules}
    _check(learned, scale, threads)
    whole = command_line("pipeline", name, "-o", str(folder), **sizes, backend=backend, **playing)
    job = {"game": name, "rules": game.rules, **asdict(scale), "backend": backend, "seed": seed}
    before = {} if overwrite else PIPELINE.proof(folder) or {}
    # Another game or other rules would share no stage, and so are more likely a slip.
    claimed = {**before.get("job", job), "game": name, "rules": game.rules}
    with claim(PIPELINE, folder, claimed, overwrite, goes_on=True) as (place, _):
        last = msgspec.convert(before, Unfinished).report
        unfinish = partial(PIPELINE.write, place, job, complete=False, report=plain(last))
        stages = Stages(name, place, threads, playing, unfinish)
        stages.commands += [whole, "# which is, stage by stage:"]
        made, plan = _learn(game, scale, stages, backend), matches(learned, scale, place)
        facts = {
            "path": str(place),
            "game": name,
            "rules": game.rules,
            **_pit(plan, scale.resign, stages),
        }
        result = PipelineResult(**facts, stages=made, grades=[], commands=stages.commands)
        if profile.can_grade(game):
            players = dict.fromkeys(match.player for match in plan["matches"])
            specs = [parse(each).with_budget(scale.sims, None) for each in players]
            positions = _POSITIONS_A_GAME * scale.match_games
            result.grades = _grade(game, specs, positions, stages, last.grades)
        result.ranking, result.conclusions = ranking(result).ratings, conclusions(result)
        result.seconds = round(time.perf_counter() - began, 1)
        result = _moved(result, place, folder)
        write_page(Report(msgspec.structs.replace(result, path=str(place))), place / PAGE)
        PIPELINE.write(place, job, complete=True, report=plain(result))
    return Report(result)
