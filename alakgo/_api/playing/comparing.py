"""`compare`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from alakgo import _arguments as arguments
from alakgo._api.playing.arena import record_writer
from alakgo._arguments import PathLike, as_list, path_of
from alakgo._games import stored_game
from alakgo._pictures import curves as pictures
from alakgo._players.building import entrant, with_model
from alakgo._players.specs import MOVE_TIMEOUT, Spec, parse
from alakgo._ray import jobs_to_play
from alakgo._report import Report
from mcts.contract.game import Game
from mcts.support.errors import InputError, check_choice, check_whole
from mcts.support.files import write_bytes
from training.arena import round_robin
from training.arena.ratings import fit_ratings
from training.arena.tournament import Tournament, with_bounds
from training.selfplay import curves
from training.selfplay.run import Run
from training.support.locks import real
from training.support.progress import log

if TYPE_CHECKING:
    import pandas as pd

Runs = PathLike | Run | Sequence[PathLike | Run]


class Comparison(Report):
    """The result of `compare`. Its `tournament` has the matches behind the ratings."""

    tournament: Tournament

    def _table(self, key: str) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(map(with_bounds, self[key])).drop(columns="interval")

    def to_pandas(self) -> "pd.DataFrame":
        """One row a network, with its `elo` and that rating's interval from `low` to `high`."""
        return self._table("networks")

    def curves_table(self) -> "pd.DataFrame":
        """One row for each point of each group's curve: the mean of its seeds, and its interval."""
        return self._table("curves")


def _open_runs(given: Sequence[Runs | Mapping[str, Runs]]) -> list[tuple[str | None, Run]]:
    """Return each run, after the name of its group if it was given one."""
    runs: dict[Path, tuple[str | None, Run]] = {}
    for item in given:
        for group, sources in item.items() if isinstance(item, Mapping) else [(None, item)]:
            for path in map(path_of, as_list(sources)):
                if real(path) in runs:
                    raise InputError(f"'{path}' is given twice; name each run once")
                runs[real(path)] = None if group is None else str(group), Run(path, stored_game)
    if not runs:
        raise InputError("there is no run to compare; name a folder from selfplay")
    return list(runs.values())


def _game_of(runs: Sequence[Run], rules: Mapping[str, Any]) -> Game:
    """Return the first run's game, in whole moves and with any `rules` that are given."""
    first = runs[0]._manifest.job
    for run in runs:
        if (other := run._manifest.job["game"]) != first["game"]:
            raise InputError(f"'{run.path}' is a run of {other}; give only runs of {first['game']}")
    given = {name: value for name, value in rules.items() if value is not None}
    return stored_game(first["game"], **first["rules"] | {"stepwise": False} | given)


def _settings(run: Run) -> dict[str, Any]:
    job = dict(run._manifest.job)
    return {**job.pop("rules"), **job, **run._manifest.budget}


def _networks(named: Sequence[tuple[str | None, Run]]) -> list[dict[str, Any]]:
    """Return a row for each kept network. Work counts from zero, an initial model's included."""
    runs, rows = [run for _, run in named], []
    names = [real(run.path).name for run in runs]
    groups = curves.group_names(list(map(_settings, runs)))
    for (given, run), name, group in zip(named, names, groups, strict=True):
        facts = {"group": given or group or ("all runs" if len(runs) > 1 else name)}
        facts |= {"run": name if names.count(name) == 1 else str(run.path)}
        kept = run.summary()["networks"]
        if not kept:
            raise InputError(f"'{run.path}' has lost its networks; restore them, or leave it out")
        for each, model in zip(kept, run.networks, strict=True):
            behind = model.card["selfplay"]
            rows.append(
                {**facts, "seed": model.card["seed"], "checkpoint": each["checkpoint"]}
                | {"share": each["games"] / max(kept[-1]["games"], 1), "path": each["path"]}
                | {key: behind[key] for key in ("games", "core_hours")}
            )
    return rows


def _network_player(player: Spec, row: Mapping[str, Any]) -> Spec:
    spec = with_model(player.text, Path(row["path"]))
    return replace(spec, given={**spec.given, "name": f"{row['run']}#{row['checkpoint']}"})


def _ratings(tournament: Tournament, anchor: int) -> list[dict[str, Any]]:
    """Put the anchor at 0, but leave the intervals about the field's mean.

    How far a weak anchor lies below the networks is uncertain, and that error is the same for them
    all: in their intervals it would hide the differences between them.
    """
    elos, widths = fit_ratings(tournament._points())
    rated = zip(tournament.players, (elos - elos[anchor]).tolist(), widths.tolist(), strict=True)
    return [
        {"player": name, "elo": elo, "interval": [elo - width, elo + width]}
        for name, elo, width in rated
    ]


def _curves(networks: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    groups: dict[str, dict[str, list[Mapping[str, Any]]]] = {}
    for row in networks:
        groups.setdefault(row["group"], {}).setdefault(row["run"], []).append(row)
    for group, runs in groups.items():
        if len({rows[0]["seed"] for rows in runs.values()}) < len(runs):
            log.warning(f"runs of '{group}' share a seed, so its intervals may be too narrow")
    return [
        {"group": group, **point}
        for group, runs in groups.items()
        for point in curves.mean_curve(list(runs.values()))
    ]


def _plot_file(plot: PathLike, overwrite: bool) -> Path:
    pictures.check_format(path := path_of(plot))
    is_ours = path.is_file() and pictures.MAKER.encode() in path.read_bytes()
    return arguments.check_new_file(path, overwrite or is_ours)


def compare(
    *runs: Runs | Mapping[str, Runs],
    anchors: str | Spec | Sequence[str | Spec] | None = None,
    player: str = "az:sims=32",
    games: int = 20,
    plot: PathLike | None = None,
    by: str = "games",
    openings: int | None = None,
    output: PathLike | None = None,
    overwrite: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    move_timeout: float = MOVE_TIMEOUT,
    ray: str | None = None,
    **rules: Any,
) -> Comparison:
    """Rate the kept networks of self-play runs, each as a `player`, on one Elo scale.

    They meet each other and the `anchors` (by default `random`), the first of which is at 0. Runs
    that differ only in their seeds are one group; a dict from names to runs sets the groups. The
    file `plot` gets the curves, `by` games or core_hours. `output` stores the games, as in `arena`.
    """
    named, spec = _open_runs(runs), parse(player)
    game = _game_of([run for _, run in named], rules)
    if spec.name not in ("az", "policy") or spec.given.keys() & {"model", "name"}:
        raise InputError(f"`player` '{player}' must be az or policy, without a model or a name")
    check_choice("measure", by, pictures.MEASURES)
    schedule = round_robin.Schedule(
        check_whole("`games`", games, 1, arguments.MAX_GAMES),
        arguments.check_seed(seed),
        arguments.check_openings(game, openings),
    )
    file = None if plot is None else _plot_file(plot, overwrite)
    folder = None if output is None else path_of(output)
    networks, fixed = _networks(named), [] if anchors is None else as_list(anchors)
    specs = [*(_network_player(spec, row) for row in networks), *(fixed or ["random"])]
    entrants, count = [entrant(game, each, move_timeout) for each in specs], len(networks)
    pairs = curves.pairings([row["games"] for row in networks], len(specs) - count)
    with jobs_to_play(entrants, jobs, ray) as workers:
        for run in (run for _, run in named if not run._manifest.keep):
            log.warning(f"'{run.path}' has only its last networks; selfplay `keep` spreads them")
        storing = folder, overwrite, record_writer(game)
        played = round_robin.run(
            game, entrants, schedule, workers, *storing, pairs=pairs, anchor=count
        )
    ratings, matches = _ratings(played, count), played.pairs
    networks = [row | rating for row, rating in zip(networks, ratings, strict=False)]
    result = Comparison(kind="comparison", path=folder and str(folder), game=game.name)
    result.update(rules=game.rules, player=spec.text, by=by, seed=schedule.seed)
    result.update({key: sum(each[key] for each in matches) for key in ("games", "distinct_games")})
    result.update(networks=networks, curves=_curves(networks), anchors=ratings[count:])
    result.tournament = played
    if file:
        write_bytes(file, pictures.file_content(pictures.elo_curves(result, by), file))
    return result
