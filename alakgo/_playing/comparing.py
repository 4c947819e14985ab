"""Rates the networks that self-play runs have kept, in one tournament."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from alakgo._arguments import PathLike, as_list, check_new_file, path_of
from alakgo._datasets import open_dataset
from alakgo._games import stored_game
from alakgo._pictures import curves as pictures
from alakgo._players.specs import parse
from alakgo._playing.arena import LineUp, Schedule, Venue
from alakgo._report import Report, result_of
from alakgo._results.matches import ComparisonResult
from mcts.contract.game import Game
from mcts.support.errors import InputError, check_choice
from mcts.support.files import write_bytes
from training.arena.ratings import fit_ratings, rated
from training.arena.tournament import Tournament, tidy_table
from training.selfplay import curves
from training.selfplay.run import Run
from training.support.locks import real
from training.support.manifests import Rules
from training.support.progress import log

if TYPE_CHECKING:
    import pandas as pd


class Comparison(Report):
    """The result of `compare`. Its `tournament` has the matches behind the ratings."""

    def __init__(self, result: ComparisonResult, tournament: Tournament) -> None:
        super().__init__(result)
        self.tournament = tournament

    def to_pandas(self) -> "pd.DataFrame":
        """One row a network, with its `elo` and that rating's interval from `low` to `high`."""
        return tidy_table(result_of(self).networks).drop(columns="interval")

    def curves_table(self) -> "pd.DataFrame":
        """One row for each point of each group's curve: the mean of its seeds, and its interval."""
        return tidy_table(result_of(self).curves).drop(columns="interval")


def _open_runs(given: Sequence[Any]) -> list[tuple[str | None, Run]]:
    """Return each run, after the name of its group if it was given one."""
    runs: dict[Path, tuple[str | None, Run]] = {}
    for item in given:
        for group, sources in item.items() if isinstance(item, Mapping) else [(None, item)]:
            for path in map(path_of, as_list(sources)):
                if real(path) in runs:
                    raise InputError(f"'{path}' is given twice; name each run once")
                runs[real(path)] = (
                    None if group is None else str(group),
                    Run(path, stored_game, open_dataset),
                )
    if not runs:
        raise InputError("there is no run to compare; name a folder from selfplay")
    return list(runs.values())


def _game_of(runs: Sequence[Run], rules: Rules) -> Game:
    """Return the first run's game, in whole moves and with any `rules` that are given."""
    first = runs[0]._manifest.job
    for run in runs:
        if (other := run._manifest.job["game"]) != first["game"]:
            raise InputError(f"'{run.path}' is a run of {other}; give only runs of {first['game']}")
    given = {name: value for name, value in rules.items() if value is not None}
    return stored_game(first["game"], **first["rules"] | {"stepwise": False} | given)


def _plot_file(plot: PathLike, overwrite: bool) -> Path:
    pictures.check_format(path := path_of(plot))
    is_ours = path.is_file() and pictures.MAKER.encode() in path.read_bytes()
    return check_new_file(path, overwrite or is_ours)


def compare(
    runs: Sequence[Any],
    rules: Rules,
    player: str,
    anchors: Any,
    schedule: Schedule,
    venue: Venue,
    plot: PathLike | None,
    by: str,
) -> Comparison:
    named, spec = _open_runs(runs), parse(player)
    game = _game_of([run for _, run in named], rules)
    if spec.name not in ("az", "policy") or spec.given.keys() & {"model", "name"}:
        raise InputError(f"`player` '{player}' must be az or policy, without a model or a name")
    check_choice("measure", by, pictures.MEASURES)
    file = None if plot is None else _plot_file(plot, venue.overwrite)
    networks, fixed = curves.kept_networks(named), [] if anchors is None else as_list(anchors)
    specs = [
        replace(spec, given={**spec.given, "model": n.path, "name": n.player}) for n in networks
    ]
    specs, count = [*specs, *map(parse, fixed or ["random"])], len(networks)
    pairs = curves.pairings([each.games for each in networks], len(specs) - count)
    played = venue.play(game, LineUp(specs, pairs, anchor=count), schedule)
    for run in (run for _, run in named if not run._manifest.keep):
        log.warning(f"'{run.path}' has only its last networks; selfplay's `keep` spreads them")
    # The intervals stay about the field's mean. How far a weak anchor lies below the networks is
    # uncertain, and that error, which is the same for them all, would hide their differences.
    elos, widths = fit_ratings(played._points())
    ratings = rated(played.players, elos - elos[count], widths)
    for network, rating in zip(networks, ratings, strict=False):
        network.elo, network.interval = rating.elo, rating.interval
    result = ComparisonResult(
        path=str(played.path) if played.path else None,
        game=game.name,
        rules=game.rules,
        player=spec.text,
        by=by,
        seed=schedule.seed,
        games=sum(match.games for match in played._matches),
        distinct_games=sum(match.distinct_games or 0 for match in played._matches),
        networks=networks,
        curves=curves.mean_curves(networks),
        anchors=ratings[count:],
    )
    if file:
        write_bytes(file, pictures.file_content(pictures.elo_curves(result, by), file))
    return Comparison(result, played)
