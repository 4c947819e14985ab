"""The matches that a pipeline plays."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from alakgo._profile import Scale, profile_of
from alakgo._results.ranking import LIGHT, TEXTBOOK
from alakgo._results.tables import counted
from mcts.contract.game import Game

# Playouts that ask the network from Python get this many times fewer simulations and games.
_SLOW_SIMULATIONS, _SLOW_GAMES = 50, 5
_FURTHER_SHARE = 0.3  # of `match_games`, in a match for the ranking or for the plot of time
_SHORTER_TIMES = 0.1, 0.3  # shares of `seconds`, for that plot
# How each network is distilled, on the positions of the search games.
TABLES: dict[str, dict[str, Any]] = {
    "kills": {"defend": True, "max_rows": 5000},
    "prior": {"max_rows": 50_000},
}


class Match(NamedTuple):
    player: str
    opponent: str
    options: dict[str, Any]  # the keywords of `arena`
    seconds: float | None = None  # the player's own time, where it has less than its opponent


class _Players(NamedTuple):
    unaided: list[str]  # those that choose without a search, but for `random`
    az: str
    heavy: list[str]


def _players(game: Game, folder: Path) -> _Players:
    kills, prior = f"model={folder / 'kills'}", f"model={folder / 'prior'}"
    table = "-table" * bool(game.features())
    heavy = [f"mcts:playout=g2g,{kills}{table}"] * game.has_kills
    return _Players(
        [*["greedy", f"g2g:{kills}"] * game.has_kills, f"policy:{prior}"],
        f"az:{prior}",
        [*heavy, f"mcts:playout=prior,{prior}{table}"],
    )


def _main_matches(game: Game, scale: Scale, players: _Players) -> Iterator[Match]:
    games, sims = scale.match_games, scale.sims
    for learner in players.unaided:
        yield Match(learner, "random", {"games": 10 * games})
    yield Match(LIGHT, "random", {"games": games, "sims": sims})
    yield Match(players.az, LIGHT, {"games": games, "sims": max(sims // 10, 1)})
    if not game.features() and (game.moves_are_cells or not game.key_is_complete):
        games, sims = max(games // _SLOW_GAMES, 2), max(sims // _SLOW_SIMULATIONS, 1)
    for learner in players.heavy:
        yield Match(learner, "random", {"games": games, "sims": sims})
        yield Match(learner, LIGHT, {"games": games, "sims": sims})
        yield Match(learner, LIGHT, {"games": games, "time": scale.seconds})


def _playout_matches(scale: Scale, players: _Players) -> Iterator[Match]:
    """Yield the matches that tell a playout's worth from that of the tuning."""
    for player in (
        *(each.replace(",model=", ",tuned=off,model=", 1) for each in players.heavy),
        LIGHT,
    ):
        yield Match(player, TEXTBOOK, {"games": scale.match_games, "sims": scale.sims})
        yield Match(player, TEXTBOOK, {"games": scale.match_games, "time": scale.seconds})


def matches(game: Game, scale: Scale, folder: Path) -> dict[str, list[Match]]:
    """Return the matches in the order of their folders, under the report's keys for them."""
    players = _players(game, folder)
    games = max(2 * round(scale.match_games * _FURTHER_SHARE / 2), 1)
    timed = {"games": games, "time": scale.seconds}
    is_tuned = bool(profile_of(game.name).tuning)
    # A gauntlet against the baseline, whose matches with the heavy playouts are among the main
    # ones. The likely winners meet each other too.
    pairs = [(each, LIGHT) for each in (*players.unaided, players.az)]
    pairs += [(players.az, each) for each in players.heavy]
    return {
        "matches": list(_main_matches(game, scale, players)),
        "ranking_matches": [Match(*pair, timed) for pair in pairs],
        "time_matches": [
            Match(each, LIGHT, timed, round(share * scale.seconds, 6))
            for each in (LIGHT, *players.heavy)
            for share in _SHORTER_TIMES
        ],
        "playout_matches": list(_playout_matches(scale, players)) * is_tuned,
    }


def with_time(player: str, seconds: float | None) -> str:
    """Give a search a time of its own. It goes before the model, so that `short_name` keeps it."""
    if seconds is None:
        return player
    name, model = short_name(player), "".join(player.partition("model=")[1:])
    return f"{name}{',' if ':' in name else ':'}time={seconds:g},{model}".rstrip(",")


def short_name(player: str) -> str:
    """Return a player's name without the model, which is always this run's."""
    return player.partition("model=")[0].rstrip(":,")


def budget_text(match: Match) -> str:
    if "time" in match.options:
        times = filter(None, (match.seconds, match.options["time"]))
        return " against ".join(f"{seconds * 1000:g} ms" for seconds in times)
    return counted(match.options["sims"], "sim", "d") if "sims" in match.options else ""
