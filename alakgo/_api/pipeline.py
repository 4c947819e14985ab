"""`pipeline`: the main job."""

import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from alakgo._api import arguments
from alakgo._api.arena import arena
from alakgo._api.arguments import PathLike, path_of
from alakgo._api.datasets import generate
from alakgo._api.exact import grade
from alakgo._api.models import train
from alakgo._games import as_learned, flag, make_game
from alakgo._report import Report
from mcts.errors import InputError, check_choice, check_whole
from mcts.game import Game
from training.folders import Format
from training.jobs import job_count
from training.progress import log

PIPELINE = Format(
    "pipeline",
    "pipeline.json",
    version=1,
    keys=("report",),
    owned=("random", "kills", "search", "prior", "kills-table", "prior-table", "matches"),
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
    for player in [*["greedy", f"g2g:{kills}"] * game.has_kills, f"policy:{prior}"]:
        yield player, "random", {"games": 10 * games}
    yield "mcts", "random", {"games": games, "sims": sims}
    yield f"az:{prior}", "mcts", {"games": games, "sims": max(sims // 10, 1)}
    if game.features():
        kills, prior = f"{kills}-table", f"{prior}-table"
    elif game.moves_are_cells or not game.key_is_complete:
        games, sims = max(games // _SLOW_GAMES, 2), max(sims // _SLOW_SIMULATIONS, 1)
    for player in [f"mcts:playout=g2g,{kills}"] * game.has_kills + [f"mcts:playout=prior,{prior}"]:
        yield player, "random", {"games": games, "sims": sims}
        yield player, "mcts", {"games": games, "sims": sims}
        yield player, "mcts", {"games": games, "time": scale.seconds}


def _short(player: str) -> str:
    """A player's name without the model, which is always this run's."""
    return player.partition("model=")[0].rstrip(":,")


def _budget(options: dict[str, Any]) -> str:
    if "time" in options:
        return f"{options['time'] * 1000:g} ms"
    return f"{options['sims']} sims" if "sims" in options else ""


def _learn(
    game: Game, scale: _Scale, folder: Path, backend: str, seed: int, playing: dict[str, Any]
) -> dict[str, Any]:
    fitting: dict[str, Any] = {"epochs": scale.epochs, "max_rows": scale.max_rows, "seed": seed}
    log.info(f"Playing {scale.games:,} random games.")
    made: dict[str, Any] = {
        "random": generate(game.name, scale.games, folder / "random", **playing)
    }
    if game.has_kills:
        log.info("Training the kill classifier.")
        made["kills"] = train("kills", made["random"], folder / "kills", backend=backend, **fitting)
    log.info(f"Playing {scale.search_games:,} search games.")
    teaching = {
        "player": scale.teacher,
        "openings": min(scale.openings, game.max_plies // 4),
        **playing,
    }
    made["search"] = generate(game.name, scale.search_games, folder / "search", **teaching)
    log.info("Training the prior.")
    made["prior"] = train("prior", made["search"], folder / "prior", **fitting)
    if game.features():
        log.info("Distilling both into playout tables.")
        fitting["max_rows"] = _TABLE_ROWS
        for name, games in (("kills", "random"), ("prior", "search")):
            table = f"{name}-table"
            made[table] = train(
                "playout", made[games], folder / table, teacher=made[name], **fitting
            )
    return {name: stage.summary() for name, stage in made.items()}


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
    """Generate games, train both models, and pit them. The same call resumes."""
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
    playing = {"seed": arguments.check_seed(seed), "jobs": job_count(jobs), **rules}
    job = {"game": game, "rules": chosen.rules, **asdict(scale), "backend": backend, "seed": seed}
    with PIPELINE.claim(folder, job, overwrite) as is_done:
        if is_done:
            return Report(PIPELINE.read(folder)["report"], path=str(folder))
        stages = _learn(chosen, scale, folder, backend, seed, playing)
        matches = []
        graded: dict[str, str] = {}
        for number, (player, opponent, options) in enumerate(_matches(learned, scale, folder)):
            log.info(f"Pitting {_short(player)} against {opponent}. {_budget(options)}".strip())
            place = folder / "matches" / f"{number:02d}"
            (pair,) = arena(game, player, opponent, output=place, **options, **playing).pairs
            matches.append({**pair, "a": _short(player), "b": opponent, "budget": _budget(options)})
            graded.setdefault(player, pair["a"])
        grades = []
        if game == "alak":
            log.info("Grading against the exact solver.")
            for name in graded.values():
                marks = grade(game, name, positions=10 * scale.match_games, **playing)
                grades.append({**marks, "player": name.replace(f"model={folder}/", "model=")})
        report = Report(kind="pipeline", path=str(folder), game=game, rules=chosen.rules)
        report.update(stages=stages, matches=matches, grades=grades)
        report["seconds"] = round(time.perf_counter() - began, 1)
        PIPELINE.write(folder, job, complete=True, report=report)
    return report
