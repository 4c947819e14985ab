"""The public functions that measure players: against each other, and against the solver."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from alakgo._api import parameters as shared
from alakgo._api.parameters import PathLike, Player, Source, argument, player_names
from mcts.support.errors import check_choice
from training.support.settings import Setting, checked, number, whole

if TYPE_CHECKING:
    from alakgo._playing.comparing import Comparison
    from alakgo._report import Report
    from training.arena.tournament import Tournament

_Players = str | Player | Sequence[str | Player] | None
_GAMES = Setting("Games for each two players.", None, whole(1, shared.MAX_GAMES), ("-n", "--games"))
_STORE = Setting("Store every game here; resume, or add to it.", flags=shared.OUTPUT)
_PLAYERS = argument("Two or more; see the players command.", choices=player_names)
_AGAINST = Setting("A gauntlet: they meet only these; may be repeated.", choices=player_names)
_SPRT = Setting("Stop once one is shown this many Elo stronger or weaker.", check=number(1, 1000))
_Times = Annotated[
    str | Iterable[float] | None,
    Setting("Each search once for each of these seconds a move: 0.001,0.01."),
]
_ON_ERROR = Setting("If a player fails: stop, or forfeit only its game.")
_RESIGN = Setting("Resign under this win rate, if the opponent agrees.", check=number(0, 0.5))


@checked
def arena(
    game: shared.GameName,
    *players: Annotated[str | Player, _PLAYERS],
    games: Annotated[int, _GAMES] = 100,
    against: Annotated[_Players, _AGAINST] = None,
    anchor: Annotated[str | Player | None, Setting("The player whose Elo is 0.")] = None,
    sims: shared.Sims = None,
    time: shared.Time = None,
    times: _Times = None,
    openings: shared.Openings = None,
    sprt: Annotated[float | None, _SPRT] = None,
    resign: Annotated[float | None, _RESIGN] = None,
    output: Annotated[PathLike | None, _STORE] = None,
    comments: shared.Comments = False,
    overwrite: shared.Overwrite = False,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    move_timeout: shared.MoveTimeout = 60.0,
    on_error: Annotated[str, _ON_ERROR] = "stop",
    ray: shared.Ray = None,
    **rules: Any,
) -> "Tournament":
    """Play `games` games between every two players, or between each and each of `against`.

    The `anchor` is the player whose Elo is 0.
    `sims` or `time` is the budget of each searching player that names none of its own, and
    with `times` each such one plays once for each, but for those of `against`. With an
    `output` folder every game is stored, Go's as SGF too, and the same call resumes. One with
    more games or players plays only what is new. A folder stands for every `.py` file and model in
    it, and with `on_error="forfeit"` one that fails loses only its own games.
    """
    from alakgo._arguments import times_of
    from alakgo._games import make_game
    from alakgo._playing.arena import Schedule, Venue, line_up

    forfeits = check_choice("`on_error`", on_error, ("stop", "forfeit")) == "forfeit"
    venue = Venue(output, overwrite, jobs, move_timeout, ray, comments, forfeits)
    chosen, schedule = make_game(game, **rules), Schedule(games, seed, openings, sprt, resign)
    field = line_up(players, against, anchor, sims, time, times_of(times))
    return venue.play(chosen, field, schedule)


_RUNS = argument("Folders from selfplay, best with its --keep.")
_ANCHORS = Setting(
    "A fixed player, the first at 0 Elo; may be repeated. By default random.",
    flags=("--anchor",),
    choices=player_names,
)


@checked
def compare(
    *runs: Annotated[Source | Sequence[Source] | Mapping[str, Any], _RUNS],
    anchors: Annotated[_Players, _ANCHORS] = None,
    player: Annotated[str, Setting("How each network plays: az or policy.")] = "az:sims=32",
    games: Annotated[int, _GAMES] = 20,
    plot: Annotated[PathLike | None, Setting("Draw the curves in this PNG, SVG or PDF.")] = None,
    by: Annotated[str, Setting("What the curves run along: games or core_hours.")] = "games",
    openings: shared.Openings = None,
    output: Annotated[PathLike | None, _STORE] = None,
    overwrite: shared.Overwrite = False,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    move_timeout: shared.MoveTimeout = 60.0,
    ray: shared.Ray = None,
    **rules: Any,
) -> "Comparison":
    """Rate the kept networks of self-play runs, each as a `player`, on one Elo scale.

    They meet each other and the `anchors` (by default `random`), the first of which is at 0. Runs
    that differ only in their seeds are one group; a dict from names to runs sets the groups. The
    file `plot` gets the curves, `by` games or core_hours. `output` stores the games, as in `arena`.
    """
    from alakgo._playing import comparing
    from alakgo._playing.arena import Schedule, Venue

    venue, schedule = (
        Venue(output, overwrite, jobs, move_timeout, ray),
        Schedule(games, seed, openings),
    )
    return comparing.compare(runs, rules, player, anchors, schedule, venue, plot, by)


_POSITIONS = Setting("Positions to try.", None, whole(1, 500_000), ("-n", "--positions"))


@checked
def grade(
    game: Annotated[str, argument("alak.")],
    player: Annotated[str | Player, argument("See the players command.", choices=player_names)],
    *,
    positions: Annotated[int, _POSITIONS] = 1000,
    times: _Times = None,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    **rules: Any,
) -> "Report":
    """How often `player` keeps the exact value, in positions whose moves differ in value.

    A board that has fewer such `positions` than are asked for is graded on them all. With
    `times` a search gets a grade for each, which `plot.scores` draws.
    """
    from alakgo._alak import exact
    from alakgo._arguments import times_of
    from alakgo._players.building import entrant
    from alakgo._players.specs import parse
    from alakgo._playing.arena import at_each_time
    from alakgo._report import Report
    from alakgo._results.matches import Grades

    alak, spec, seconds = exact.solvable_game(game, rules), parse(player), times_of(times)
    specs = at_each_time([spec], seconds) if seconds else [spec]
    grades = [exact.grade(alak, entrant(alak, each), positions, seed, jobs) for each in specs]
    return Report(Grades(spec.label, seconds, grades) if seconds else grades[0])


_VARY = Setting("An option and its range or choices: c=0.05..2, solver=on,off; may be repeated.")
_OPPONENT = Setting("The opponent; or in Alak solver, to go by the grade.", choices=player_names)
_TRIAL_GAMES = Setting("Games, or graded positions, a trial.", *_GAMES[1:])


@checked
def tune(
    game: shared.GameName,
    player: Annotated[str | Player, argument("See the players command.", choices=player_names)],
    *,
    vary: Annotated[str | Sequence[str], _VARY] = (),
    against: Annotated[str | Player, _OPPONENT] = "mcts",
    trials: Annotated[int, Setting("Settings to try.", check=whole(1, 10_000))] = 30,
    games: Annotated[int, _TRIAL_GAMES] = 100,
    sims: shared.Sims = None,
    time: shared.Time = None,
    openings: shared.Openings = None,
    resign: Annotated[float | None, _RESIGN] = None,
    output: Annotated[
        PathLike | None, Setting("A JSON file, to resume from.", flags=shared.OUTPUT)
    ] = None,
    overwrite: shared.Overwrite = False,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    **rules: Any,
) -> "Report":
    """Search for the options with which `player` scores best, and measure the winner afresh.

    The first of the `trials` has the player's own settings, and Optuna chooses the rest. It and the
    best three have a play-off, and then the winner a last match, each four times as long as a
    trial. The result's `player` can be named in `arena`. With an `output` file the same call
    resumes, and one with more `trials` goes on.
    """
    from alakgo._arguments import as_list, check_openings, optional_path
    from alakgo._games import make_game
    from alakgo._players.specs import parse
    from alakgo._playing import tuning
    from alakgo._report import Report

    spec = parse(player).with_budget(sims, time)
    is_graded = isinstance(against, str) and against == "solver"
    opponent = None if is_graded else parse(against).with_budget(sims, time)
    played = make_game(game, **rules)
    plies = check_openings(played, openings)
    contest = tuning.Contest(played, opponent, games, plies, resign, seed, jobs)
    ranges = list(map(str, as_list(vary)))
    return Report(tuning.tune(contest, spec, ranges, trials, optional_path(output), overwrite))


def _size(help: str, least: int = 2, *flags: str) -> Setting:
    return Setting(help, None, whole(least, 10**7), flags)


@checked
def pipeline(
    game: shared.GameName,
    output: shared.Output,
    *,
    games: Annotated[int | None, _size("Random games.", 2, "-n", "--games")] = None,
    search_games: Annotated[int | None, _size("Games for the prior to learn from.")] = None,
    match_games: Annotated[int | None, _size("Games in a match between searches.")] = None,
    sims: Annotated[int | None, _size("Simulations a move in those matches.", 1)] = None,
    epochs: Annotated[int | None, _size("Passes over the training rows.", 1)] = None,
    backend: Annotated[str, Setting("The kill classifier's: keras or sklearn.")] = "keras",
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    overwrite: shared.Overwrite = False,
    **rules: Any,
) -> "Report":
    """Generate games, train both models, pit them, and write `report.html`.

    A second call keeps the stages that are finished, and redoes those whose settings differ.
    """
    from alakgo._arguments import path_of
    from alakgo._pipeline import job

    check_choice("backend", backend, ("keras", "sklearn"))
    sizes = {"games": games, "search_games": search_games, "match_games": match_games}
    sizes |= {"sims": sims, "epochs": epochs}
    return job.pipeline(game, rules, path_of(output), sizes, backend, seed, jobs, overwrite)
