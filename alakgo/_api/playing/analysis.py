"""`analyze`."""

from copy import copy
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from alakgo import _records as records
from alakgo._api.playing.analyst import Analyst
from alakgo._api.playing.review import Scope, review, scope_of
from alakgo._api.playing.review_files import write_html, write_sgf
from alakgo._api.playing.sources import Given, Source, Sources
from alakgo._arguments import PathLike, check_budget, check_new_file, check_seed, path_of
from alakgo._games import make_game
from alakgo._players.specs import MOVE_TIMEOUT, Spec, parse
from alakgo._report import Report
from alakgo._thoughts import describe
from go.sgf.decoding import check_encoding
from go.sgf.originals import Original
from mcts.contract.game import Game, State
from mcts.support.errors import InputError, check_whole
from training.arena.played_game import PlayedGame, every_position
from training.support.claims import check_output
from training.support.progress import log


def open_position(
    game: Game,
    given: Given | Original,
    to_move: str | None,
    move: int | None,
    rules: dict[str, Any],
    encoding: str | None = None,
) -> State:
    """Return the position that a text, a game or a record stands for, after `move` moves."""
    if isinstance(given, str) and game.name == "go" and records.is_file_name(given) and not to_move:
        given = Original(path_of(given), encoding)
    if isinstance(given, Original):
        return records.open_record(given, move, rules)
    if isinstance(given, str):
        state = game.position(given, to_move)
        if move is None:
            return state
        return state.rewound(check_whole("`move`", move, 0, len(state.steps)))
    state = given.position() if isinstance(given, PlayedGame) else given
    if state.game.name != game.name:
        raise InputError(f"that is a position of {state.game.name}, not of {game.name}")
    states = every_position(state)
    return states[-1 if move is None else check_whole("`move`", move, 0, len(states) - 1)]


class _Job(NamedTuple):
    """All that a call of `analyze` says, but for its outputs."""

    game: Game
    sources: Sources
    analyst: Analyst
    scope: Scope
    opening: tuple[str | None, int | None, dict[str, Any]]  # for `open_position`
    overwrite: bool

    def open(self, source: Source) -> State:
        return open_position(self.game, source.game, *self.opening)


def _positions(job: _Job) -> Report:
    problems, texts, states = job.sources.problems, [], []
    for source in job.sources.games:
        try:
            state = job.open(source)
            state = records.reopened(state) if isinstance(source.game, Original) else state
            if state.is_over:
                raise InputError(
                    f"the game is over in '{source.name}'; give a position with a move to make"
                )
        except InputError as error:
            problems.add(source.name, str(error))
            continue
        texts.append(source.name)
        states.append(state)
    if not states:
        problems.refuse()
    decisions = []
    for _, alike in groupby(states, lambda state: (type(state.game), state.game.rules)):
        decisions += job.analyst.ask(list(alike), is_each_alone=True)
        problems.release()
    found = [
        {"position": text, "board": repr(state), **describe(state, decision)}
        for text, state, decision in zip(texts, states, decisions, strict=True)
    ]
    label = job.analyst.player(states[0].game).label
    head = {"kind": "analysis", "game": job.game.name, "player": label}
    return Report(head, positions=found, **problems.summary())


def _one_game(
    job: _Job, source: Source, end: State, sgf: Path | None, html: Path | None, adds: bool = False
) -> dict[str, Any]:
    """Review a game. With `adds`, `sgf` already holds the reviews of the games before it."""
    game = source.game
    record = copy(game) if isinstance(game, Original) else None  # it may take in its whole file
    for file in filter(None, (sgf, html)):
        check_new_file(file, job.overwrite or adds)
    job.sources.check_target(source, sgf, html)
    if sgf and record and record.is_at(sgf):
        record.check_rewritable()
    names = game._log.players if isinstance(game, PlayedGame) else ("", "")
    names = record.record.players if record else names
    reviewed = review(end, names, job.analyst, job.scope, is_record=record is not None)
    if sgf:
        write_sgf(reviewed, end, record, sgf, adds)
    if html:
        write_html(reviewed, html)
    return reviewed.summary


def _targets(source: Source, folder: Path | None) -> tuple[Path | None, Path | None]:
    """Return a game's SGF file and page in a folder. An SGF file that is there is added to."""
    if not folder:
        return None, None
    sgf, html = (folder / f"{source.place}{ending}" for ending in (".sgf", ".html"))
    if isinstance(source.game, Original) and source.home.suffix.lower() == ".sgf":
        return (home if source.game.is_at(home := folder / source.home) else sgf), html
    return sgf, html


def _many_games(job: _Job, output: Path | None, is_folder: bool) -> Report:
    """Review each game into the folder `output`, or all into the one file."""
    if output and is_folder:
        check_output(output)
        if output.exists() and not output.is_dir():
            raise InputError(f"'{output}' is a file; name a folder for the reviews of many games")
    problems, games = job.sources.problems, job.sources.games
    found, written = list[dict[str, Any]](), set[str]()
    for number, source in enumerate(games, 1):
        sgf, html = _targets(source, output) if is_folder else (output, None)
        try:
            end = job.open(source)  # before any folder is made
            job.sources.check_target(source, sgf, html)
            if html:
                if str(html).casefold() in written:
                    raise InputError(f"'{source.name}' would replace the review '{sgf}'; rename it")
                html.parent.mkdir(parents=True, exist_ok=True)
                written.add(str(html).casefold())
            adds = bool(found) and not is_folder
            found.append({"file": source.name, **_one_game(job, source, end, sgf, html, adds)})
        except InputError as error:
            problems.add(source.name, str(error))
            continue
        problems.release()
        log.info(f"reviewed {number:,} of {len(games):,}: '{source.name}'")
    head = {"kind": "reviews", "game": job.game.name}
    return Report(head, reviews=found or problems.refuse(), **problems.summary())


def _is_folder(output: Path, source: Source, has_more: bool) -> bool:
    """Return whether the output for one file's games is meant as a folder."""
    if isinstance(source.game, Original) and source.game.is_at(output):
        return False
    return output.is_dir() or (output.suffix.lower() != ".sgf" if has_more else not output.suffix)


def analyze(
    game: str,
    *positions: PathLike | State | PlayedGame,
    player: str | Spec | None = None,
    sims: int | None = None,
    time: float | None = None,
    to_move: str | None = None,
    move: int | None = None,
    encoding: str | None = None,
    all_moves: bool = False,
    mistakes: int = 5,
    colour: str | None = None,
    moves: str | None = None,
    output: PathLike | None = None,
    html: PathLike | None = None,
    overwrite: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    move_timeout: float = MOVE_TIMEOUT,
    **rules: Any,
) -> Report:
    """What `player` thinks of each position; by default `az` in Go, and `mcts` in other games.

    With `all_moves` it reviews whole games, as it does for a folder, one `colour`, a range of
    `moves` such as "20-60", an `output` for an annotated SGF file, or an `html` page. Every game of
    a collection or an archive counts. An `output` with no ending is a folder, which gets both.
    `encoding` is that of the SGF files.
    """
    chosen, named = make_game(game, **rules), None if player is None else parse(player)
    givens = [each if isinstance(each, State | PlayedGame) else str(each) for each in positions]
    check_encoding(encoding)
    check_budget(sims, time)
    analyst = Analyst(named, sims, time, True, check_seed(seed), jobs, move_timeout)
    scope = scope_of(chosen, mistakes, colour, moves)
    sgf, page = (None if each is None else path_of(each) for each in (output, html))
    sources = Sources(chosen, givens or [""], sgf, encoding)
    job = _Job(chosen, sources, analyst, scope, (to_move, move, rules), overwrite)
    if not (all_moves or sources.has_folder or colour or moves or sgf or page):
        return _positions(job._replace(analyst=analyst._replace(is_reviewing=False)))
    if sgf and not page and sgf.suffix.lower() == ".html":
        sgf, page = None, sgf
    if sgf:
        records.as_go(chosen, "an annotated record")
    (first, *others), has_many = sources.games, sources.has_folder or len(givens) > 1
    is_folder = sgf is not None and (has_many or _is_folder(sgf, first, bool(others)))
    if has_many or others or is_folder:
        if page:
            raise InputError(f"the page '{page}' is for one game; give a folder as `output`")
        return _many_games(job, sgf, is_folder)
    sources.problems.release()
    return Report(_one_game(job, first, job.open(first), sgf, page))
