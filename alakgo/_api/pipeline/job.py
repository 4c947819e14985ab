"""`pipeline`: the main job."""

import json
import shlex
import time
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import Any

from alak.game import Alak
from alak.solver import why_unsolvable
from alakgo import _arguments as arguments
from alakgo._alak.exact import grade
from alakgo._api.pipeline.plan import (
    TABLES,
    Match,
    Scale,
    budget_text,
    matches,
    scale_of,
    short_name,
    with_time,
)
from alakgo._api.pipeline.stages import Stages
from alakgo._api.pipeline.storage import PIPELINE
from alakgo._api.playing.player import player
from alakgo._arguments import PathLike, path_of
from alakgo._games import as_learned, make_game
from alakgo._pages import write_page
from alakgo._players.building import entrant
from alakgo._players.specs import Spec, parse
from alakgo._report import Report
from alakgo._text.conclusions import of_pipeline
from alakgo._text.ranking import LIGHT, ranking
from mcts.contract.game import Game
from mcts.support.errors import InputError, check_choice, check_whole
from training.arena.referee import jobs_for
from training.models.tasks import Prior
from training.supervised.networks import recipe_for
from training.supervised.settings import TrainSettings
from training.support.claims import claim
from training.support.folders import PAGE
from training.support.jobs import job_count
from training.support.progress import log
from training.support.settings import resolved

_POSITIONS_A_GAME = 50  # to grade: good searches err in about one of a hundred


def _learn(game: Game, scale: Scale, stages: Stages, backend: str) -> dict[str, Any]:
    fitting: dict[str, Any] = {"epochs": scale.epochs, "max_rows": scale.max_rows}
    log.info(f"Playing {scale.games:,} random games.")
    made: dict[str, Any] = {"random": stages.generate("random", games=scale.games)}
    if game.has_kills:
        log.info("Training the kill classifier.")
        made["kills"] = stages.train("kills", "kills", made["random"], backend=backend, **fitting)
    log.info(f"Playing {scale.search_games:,} search games.")
    teaching = {"player": scale.teacher, "openings": min(scale.openings, game.max_plies // 4)}
    made["search"] = stages.generate("search", games=scale.search_games, **teaching)
    log.info("Training the prior.")
    made["prior"] = stages.train("prior", "prior", made["search"], **fitting)
    if game.features():
        log.info("Distilling both into playout tables.")
        for name, options in TABLES.items():
            table, taught = f"{name}-table", {**fitting, **options, "teacher": made[name].path}
            made[table] = stages.train(table, "playout", made["search"], **taught)
    return {name: stage.summary() for name, stage in made.items()}


def _pit(plan: dict[str, list[Match]], stages: Stages) -> dict[str, Any]:
    """Play the matches. Return their results, and the options that each search really had."""
    planned = [match for matches in plan.values() for match in matches]
    results, searches = dict[int, dict[str, Any]](), dict[str, dict[str, str]]()
    # A clock has Alak's models tabulated, and the other matches are then as quick.
    for number in sorted(range(len(planned)), key=lambda n: "time" not in planned[n].options):
        one, other, options, seconds = match = planned[number]
        log.info(
            f"Pitting {short_name(one)} against {short_name(other)}. {budget_text(match)}".strip()
        )
        played = stages.arena(number, with_time(one, seconds), other, **options).summary()
        own_time = {} if seconds is None else {"a": short_name(one), "seconds": seconds}
        results[number] = {**played["pairs"][0], "budget": budget_text(match), **own_time}
        for name, real in zip(map(short_name, (one, other)), played["options"] or (), strict=False):
            if name.startswith(LIGHT):
                searches[name] = {key: real[key] for key in real if key not in ("sims", "time")}
    in_order = map(results.get, range(len(planned)))
    found = {key: list(islice(in_order, len(matches))) for key, matches in plan.items()}
    return {**found, "options": dict(sorted(searches.items()))}


def _grade(
    game: Game, specs: list[Spec], positions: int, stages: Stages, known: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    """Those of `known` whose settings still hold are not measured again."""
    if not isinstance(game, Alak):
        return []
    if reason := why_unsolvable(game):
        log.warning(f"no player is graded: {reason}")
        return []
    log.info("Grading against the exact solver.")
    grades, options = [], {"positions": positions, **stages.playing}
    for spec in specs:
        named = player(spec.text, name=spec.text.replace(f"model={stages.folder}/", "model="))
        stages.commands.append(arguments.command_line("grade", game.name, spec.text, **options))
        settings = [entrant(game, named).identity, positions, stages.playing["seed"]]
        marks = next((each for each in known if each.get("settings") == settings), None)
        marks = marks or grade(game.name, named, jobs=stages.jobs, **options)
        grades.append({**marks, "settings": settings})
    return grades


def _check(game: Game, scale: Scale, jobs: int) -> None:
    """Make now the refusals that a stage would make only after others had been replaced."""
    recipe_for(Prior, game, resolved(TrainSettings, {"epochs": scale.epochs}))
    jobs_for([entrant(game, parse("mcts").with_budget(scale.sims, None))] * 2, jobs)


def _moved(report: Report, place: Path, folder: Path) -> Report:
    """Return the report of a successor, with the paths that it will have once it is in place."""
    old, new = (json.dumps(str(each))[1:-1] for each in (place, folder))
    moved = Report(json.loads(json.dumps(report).replace(old, new)))
    for index, command in enumerate(report["commands"]):
        if not command.startswith("#"):
            words = (word.replace(str(place), str(folder)) for word in shlex.split(command))
            moved["commands"][index] = shlex.join(words)
    return moved


def pipeline(
    game: str,
    output: PathLike,
    *,
    games: int | None = None,
    search_games: int | None = None,
    match_games: int | None = None,
    sims: int | None = None,
    epochs: int | None = None,
    backend: str = "keras",
    seed: int = 0,
    jobs: int | None = None,
    overwrite: bool = False,
    **rules: Any,
) -> Report:
    """Generate games, train both models, pit them, and write `report.html`.

    A second call keeps the stages that are finished, and redoes those whose settings differ.
    """
    chosen, folder, began = make_game(game, **rules), path_of(output), time.perf_counter()
    learned = as_learned(chosen)
    if "," in str(folder):
        raise InputError(
            f"'{folder}' has a comma, which a player's model= cannot; use another path"
        )
    asked = {"games": games, "search_games": search_games, "match_games": match_games}
    asked |= {"sims": sims, "epochs": epochs}
    changes: dict[str, Any] = {
        name: check_whole(f"`{name}`", value, 1 if name in ("sims", "epochs") else 2, 10**7)
        for name, value in asked.items()
        if value is not None
    }
    scale = replace(scale_of(chosen), **changes)
    check_choice("backend", backend, ("keras", "sklearn"))
    playing, threads = {"seed": arguments.check_seed(seed), **rules}, job_count(jobs)
    _check(learned, scale, threads)
    options = {**changes, "backend": backend, **playing}
    whole = arguments.command_line("pipeline", game, "-o", str(folder), **options)
    job = {"game": game, "rules": chosen.rules, **asdict(scale), "backend": backend}
    job["seed"] = int(seed)
    before = {} if overwrite else PIPELINE.proof(folder) or {}
    # Another game or other rules would share no stage, and so are more likely a slip.
    claimed = {**before.get("job", job), "game": game, "rules": chosen.rules}
    with claim(PIPELINE, folder, claimed, overwrite, goes_on=True) as (place, _):
        last = before.get("report", {})

        def unfinish() -> None:
            PIPELINE.write(place, job, complete=False, report=last)

        stages = Stages(game, place, threads, playing, unfinish)
        stages.commands += [whole, "# which is, stage by stage:"]
        report = Report(kind="pipeline", path=str(place), game=game, rules=chosen.rules)
        report["stages"] = _learn(chosen, scale, stages, backend)
        plan = matches(learned, scale, place)
        report.update(_pit(plan, stages))
        names = dict.fromkeys(match.player for match in plan["matches"])
        specs = [parse(name).with_budget(scale.sims, None) for name in names]
        grading = specs, _POSITIONS_A_GAME * scale.match_games, stages, last.get("grades", [])
        report["grades"] = _grade(chosen, *grading)
        report.update(ranking=ranking(report).ratings, conclusions=of_pipeline(report))
        report.update(commands=stages.commands, seconds=round(time.perf_counter() - began, 1))
        report = _moved(report, place, folder)
        write_page(Report(report, path=str(place)), place / PAGE)
        PIPELINE.write(place, job, complete=True, report=report)
    return report
