"""The size of each stage of a pipeline, and the matches that it plays."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mcts.contract.game import Game


@dataclass(frozen=True)
class Scale:
    games: int = 10_000  # random ones, for the kill classifier
    search_games: int = 1000  # for the prior
    match_games: int = 100
    sims: int = 1000
    epochs: int | None = None
    teacher: str = "mcts:sims=1000,temperature=0.5"  # who plays the search games
    openings: int = 2  # their random plies, which spread them over more positions
    seconds: float = 0.01  # a move, in the matches at equal time
    max_rows: int | None = None  # for each model


SCALES = {
    # In Alak a search that just counts the pieces at its leaves is both stronger and faster.
    "alak": Scale(
        search_games=2500, teacher="mcts:sims=1000,cutoff=0,c=0.3,temperature=0.5", openings=10
    ),
    "go": Scale(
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
TABLE_ROWS = 50_000


def scale_of(game: Game) -> Scale:
    scale = SCALES.get(game.name, Scale())
    if game.name == "alak":  # on a short board, the usual opening would be the whole game
        return replace(scale, openings=min(scale.openings, game.typical_plies // 4))
    return scale


def matches(game: Game, scale: Scale, folder: Path) -> Iterator[tuple[str, str, dict[str, Any]]]:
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


def short_name(player: str) -> str:
    """A player's name without the model, which is always this run's."""
    return player.partition("model=")[0].rstrip(":,")


def budget_text(options: dict[str, Any]) -> str:
    if "time" in options:
        return f"{options['time'] * 1000:g} ms"
    return f"{options['sims']} sims" if "sims" in options else ""
