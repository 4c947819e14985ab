"""`pipeline`: the main job."""

import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from alakgo._api import arguments
from alakgo._api.arena import arena
from alakgo._api.arguments import PathLike, path_of
from alakgo._api.datasets import generate
from alakgo._api.exact import grade
from alakgo._api.models import train
from alakgo._api.player import player
from alakgo._games import as_learned, flag, make_game
from alakgo._pages import write_page
from alakgo._players.building import entrant
from alakgo._players.specs import Spec, parse
from alakgo._report import Report
from mcts.errors import InputError, check_choice, check_whole
from mcts.game import Game
from training.dataset import Dataset
from training.folders import PAGE, Format, OtherSettings
from training.jobs import job_count
from training.model import Model
from training.progress import log
from training.tournament import Tournament

PIPELINE = Format(
    "pipeline",
    "pipeline.json",
    version=1,
    keys=("report",),
    owned=("random", "kills", "search", "prior", "kills-table", "prior-table", "matches", PAGE),
)


@dataclass(frozen=True)
class _Scale:
    games: int = 10_000  # random ones, for the kill classifier
    search_games: int = 1000  # for the prior
    match_games: int = 100
    sims: int = 1000
    epochs: int | None = None
    teacher: str = "mcts:sims=1000,temperature=0.5"  # who plays the search games
    openings: int = 2  # their random plies, which spread them over more positions
    seconds: float = 0.01  # a move, in the matches at equal time
    max_rows: int | None = None  # for each model


_SCALES = {
    # In Alak a search that just counts the pieces at its leaves is both stronger and faster.
    "alak": _Scale(
        search_games=2500, teacher="mcts:sims=1000,cutoff=0,c=0.3,temperature=0.5", openings=10
    ),
    "go": _Scale(
        search_games=400,
        match_games=40,
        teacher="mcts:sims=600",
        openings=4,
        seconds=0.02,
        max_rows=150_000,
    ),
}
# Playouts that ask the network from Python get this many times fewer simulations and games.
_SLOW_SIMULATIONS, _SLOW_GAMES = 50, 5
_TABLE_ROWS = 50_000


def _matches(game: Game, scale: _Scale, folder: Path) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """A player, its opponent, and the arena's options."""
    kills, prior = f"model={folder / 'kills'}", f"model={folder / 'prior'}"
    games, sims = scale.match_games, scale.sims
    for learner in [*["greedy", f"g2g:{kills}"] * game.has_kills, f"policy:{prior}"]:
        yield learner, "random", {"games": 10 * games}
    yield "mcts", "random", {"games": games, "sims": sims}
    yield f"az:{prior}", "mcts", {"games": games, "sims": max(sims // 10, 1)}
    if game.features():
        kills, prior = f"{kills}-table", f"{prior}-table"
    elif game.moves_are_cells or not game.key_is_complete:
        games, sims = max(games // _SLOW_GAMES, 2), max(sims // _SLOW_SIMULATIONS, 1)
    for learner in [f"mcts:playout=g2g,{kills}"] * game.has_kills + [f"mcts:playout=prior,{prior}"]:
        yield learner, "random", {"games": games, "sims": sims}
        yield learner, "mcts", {"games": games, "sims": sims}
        yield learner, "mcts", {"games": games, "time": scale.seconds}


def _short(player: str) -> str:
    """A player's name without the model, which is always this run's."""
    return player.partition("model=")[0].rstrip(":,")


def _budget(options: dict[str, Any]) -> str:
    if "time" in options:
        return f"{options['time'] * 1000:g} ms"
    return f"{options['sims']} sims" if "sims" in options else ""


@dataclass
class _Stages:
    """Runs each stage in a folder of its own, and notes the command that would do the same.

    A stage's job names the digests of its inputs, so a change redoes all that follows from it.
    """

    game: str
    folder: Path
    jobs: int
    playing: dict[str, Any]  # the seed and the rules
    commands: list[str] = field(default_factory=list)

    def _run(self, stage: Callable[..., Any], place: Path, words: list[str], **options: Any) -> Any:
        self.commands.append(arguments.command_line(*words, "-o", str(place), **options))
        try:
            return stage(output=place, **options)
        except OtherSettings:
            log.info(f"'{place}' was made with other settings, so it is made again.")
            return stage(output=place, **options, overwrite=True)

    def generate(self, name: str, **options: Any) -> Dataset:
        stage, words = partial(generate, self.game, jobs=self.jobs), ["generate", self.game]
        return self._run(stage, self.folder / name, words, **options, **self.playing)

    def train(self, name: str, task: str, data: Dataset, **options: Any) -> Model:
        stage, words = partial(train, task, data), ["train", task, str(data.path)]
        return self._run(stage, self.folder / name, words, **options, seed=self.playing["seed"])

    def arena(self, number: int, *players: str, **options: Any) -> Tournament:
        named = [player(each, name=_short(each)) for each in players]  # the same under any path
        stage = partial(arena, self.game, *named, jobs=self.jobs)
        place, words = self.folder / "matches" / f"{number:02d}", ["arena", self.game, *players]
        return self._run(stage, place, words, **options, **self.playing)


def _learn(game: Game, scale: _Scale, stages: _Stages, backend: str) -> dict[str, Any]:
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
        fitting["max_rows"] = _TABLE_ROWS
        for name, games in (("kills", "random"), ("prior", "search")):
            table, teacher = f"{name}-table", made[name].path
            made[table] = stages.train(table, "playout", made[games], teacher=teacher, **fitting)
    return {name: stage.summary() for name, stage in made.items()}


def _pit(game: Game, scale: _Scale, stages: _Stages) -> tuple[list[dict[str, Any]], list[Spec]]:
    """The matches, and each of their players on its first budget."""
    matches = []
    specs: dict[str, Spec] = {}
    for number, (one, other, options) in enumerate(_matches(game, scale, stages.folder)):
        log.info(f"Pitting {_short(one)} against {other}. {_budget(options)}".strip())
        (pair,) = stages.arena(number, one, other, **options).pairs
        matches.append({**pair, "budget": _budget(options)})
        specs.setdefault(one, parse(one).with_budget(options.get("sims"), None))
    return matches, list(specs.values())


def _grade(
    game: Game, specs: list[Spec], positions: int, stages: _Stages, known: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    """Those of `known` whose settings still hold are not measured again."""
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
        name: check_whole(flag(name), value, 1 if name in ("sims", "epochs") else 2, 10**7)
        for name, value in asked.items()
        if value is not None
    }
    scale = replace(_SCALES.get(game, _Scale()), **changes)
    check_choice("backend", backend, ("keras", "sklearn"))
    stages = _Stages(game, folder, job_count(jobs), {"seed": arguments.check_seed(seed), **rules})
    options = {**changes, "backend": backend, **stages.playing}
    whole = arguments.command_line("pipeline", game, "-o", str(folder), **options)
    stages.commands += [whole, "# which is, stage by stage:"]
    job = {"game": game, "rules": chosen.rules, **asdict(scale), "backend": backend, "seed": seed}
    before = PIPELINE.read(folder, complete=False) if PIPELINE.is_at(folder) else {}
    # Another game or other rules would share no stage, and so are more likely a slip.
    claimed = {**(before.get("job") or job), "game": game, "rules": chosen.rules}
    with PIPELINE.claim(folder, claimed, overwrite):
        last = {} if overwrite else before.get("report", {})
        PIPELINE.write(folder, job, complete=False, report=last)
        (folder / PAGE).unlink(missing_ok=True)
        report = Report(kind="pipeline", path=str(folder), game=game, rules=chosen.rules)
        report["stages"] = _learn(chosen, scale, stages, backend)
        report["matches"], specs = _pit(learned, scale, stages)
        grading = specs, 10 * scale.match_games, stages, last.get("grades", [])
        report["grades"] = _grade(chosen, *grading) if game == "alak" else []
        report.update(commands=stages.commands, seconds=round(time.perf_counter() - began, 1))
        write_page(report, folder / PAGE)
        PIPELINE.write(folder, job, complete=True, report=report)
    return report
