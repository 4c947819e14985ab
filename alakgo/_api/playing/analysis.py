"""`analyze`."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from alakgo import _records as records
from alakgo._api.arguments import PathLike, check_budget, check_new_file, check_seed, path_of
from alakgo._api.playing.analyst import Analyst
from alakgo._api.playing.review import Scope, review, scope_of
from alakgo._api.playing.review_files import write_html, write_sgf
from alakgo._api.problems import Problems
from alakgo._games import make_game
from alakgo._players.specs import MOVE_TIMEOUT, Spec, parse
from alakgo._report import Report
from alakgo._thoughts import describe
from go.sgf.archives import files_under
from go.sgf.decoding import check_encoding
from go.sgf.originals import Original
from mcts.contract.game import Game, State
from mcts.support.errors import InputError, check_whole
from mcts.support.files import readable
from training.arena.played_game import PlayedGame, every_position
from training.support.claims import check_output
from training.support.locks import real
from training.support.progress import log

Given = str | State | PlayedGame


def open_position(
    game: Game,
    text: str | State,
    to_move: str | None,
    move: int | None,
    rules: dict[str, Any],
    encoding: str | None = None,
) -> tuple[Original | None, State]:
    if isinstance(text, State):
        if text.game.name != game.name:
            raise InputError(f"that is a position of {text.game.name}, not of {game.name}")
        states = every_position(text)
        return None, states[-1 if move is None else check_whole("--move", move, 0, len(states) - 1)]
    if game.name == "go" and records.is_file_name(text) and to_move is None:
        return records.open_record(path_of(text), move, rules, encoding)
    state = game.position(text, to_move)
    if move is not None:
        state = state.rewound(check_whole("--move", move, 0, len(state.steps)))
    return None, state


def _text_of(given: Given) -> str:
    if isinstance(given, str):
        return given
    state = given.position() if isinstance(given, PlayedGame) else given
    return ",".join(map(state.game.move_text, state.moves))


class _Job(NamedTuple):
    """All that a call of `analyze` says, but for its positions and files."""

    game: Game
    analyst: Analyst
    scope: Scope
    opening: tuple[str | None, int | None, dict[str, Any], str | None]  # for `open_position`
    overwrite: bool

    def open(self, given: Given) -> tuple[Original | None, State]:
        source = given.position() if isinstance(given, PlayedGame) else given
        return open_position(self.game, source, *self.opening)


def _positions(job: _Job, givens: Sequence[Given]) -> Report:
    problems, texts, states = Problems(), [], []
    for given in givens:
        text = _text_of(given)
        try:
            record, state = job.open(given)
            state = records.reopened(state) if record else state
            if state.is_over:
                raise InputError(
                    f"the game is over in '{text}'; give a position with a move to make"
                )
        except InputError as error:
            problems.add(text, str(error))
            continue
        texts.append(text)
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


def _one_game(job: _Job, given: Given, sgf: Path | None, html: Path | None) -> dict[str, Any]:
    for file in filter(None, (sgf, html)):
        check_new_file(file, job.overwrite)
    record, end = job.open(given)
    if html and ((record and record.is_at(html)) or (sgf and real(sgf) == real(html))):
        raise InputError(f"the page would replace the record '{html}'; name another file")
    if sgf:
        records.as_go(end.game, "an annotated record")
    if sgf and record and record.is_at(sgf):
        record.check_rewritable()
    names = given._log.players if isinstance(given, PlayedGame) else ("", "")
    names = record.record.players if record else names
    reviewed = review(end, names, job.analyst, job.scope, is_record=record is not None)
    if sgf:
        write_sgf(reviewed, end, record, sgf)
    if html:
        write_html(reviewed, html)
    return reviewed.summary


def _is_folder(job: _Job, given: Given) -> bool:
    if not isinstance(given, str) or job.game.name != "go" or not given:
        return False
    try:
        job.game.position(given)  # moves stay moves, even beside a folder of that name
    except InputError:
        return path_of(given).is_dir()
    return False


def _listed(job: _Job, givens: Sequence[Given], output: Path | None) -> list[tuple[Given, Path]]:
    """Return each game, and its place in an output folder. What is in that one is no game."""
    found: list[tuple[Given, Path]] = []
    for number, given in enumerate(givens, 1):
        if _is_folder(job, given):
            folder = path_of(given)
            files = [file for file, is_read in files_under(folder) if is_read]
            if (
                output
                and real(output) != real(folder)
                and real(output).is_relative_to(real(folder))
            ):
                files = [file for file in files if not real(file).is_relative_to(real(output))]
            found += [(str(file), file.relative_to(folder)) for file in files]
        else:
            is_file = isinstance(given, str) and records.is_file_name(given)
            found.append((given, Path(path_of(given).name if is_file else f"game-{number}")))
    return found


def _many_games(job: _Job, givens: Sequence[Given], output: Path | None) -> Report:
    """Each gets an SGF file and a page in `output`."""
    if output:
        records.as_go(job.game, "an annotated record")
        check_output(output)
        if output.exists() and not output.is_dir():
            raise InputError(f"'{output}' is a file; name a folder for the reviews of many games")
    problems, found, written = Problems(), [], set[Path]()
    for number, (given, place) in enumerate(games := _listed(job, givens, output), 1):
        text, sgf, html = readable(_text_of(given)), None, None
        try:
            job.open(given)  # before any folder is made
            if output:
                sgf, html = ((output / place).with_suffix(end) for end in (".sgf", ".html"))
                if sgf in written:
                    raise InputError(f"'{text}' would replace the review '{sgf}'; rename it")
                sgf.parent.mkdir(parents=True, exist_ok=True)
                written.add(sgf)
            found.append({"file": text, **_one_game(job, given, sgf, html)})
        except InputError as error:
            problems.add(text, str(error))
            continue
        problems.release()
        log.info(f"reviewed {number:,} of {len(games):,}: '{text}'")
    if not games:
        raise InputError(f"there is no .sgf file in '{givens[0]}'; name a folder of records")
    head = {"kind": "reviews", "game": job.game.name}
    return Report(head, reviews=found or problems.refuse(), **problems.summary())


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
    `moves` such as "20-60", an `output` for an annotated SGF file, or an `html` page. For several
    games `output` is a folder, which gets both. `encoding` is that of the SGF files.
    """
    chosen, named = make_game(game, **rules), None if player is None else parse(player)
    givens = [each if isinstance(each, State | PlayedGame) else str(each) for each in positions]
    check_encoding(encoding)
    check_budget(sims, time)
    analyst = Analyst(named, sims, time, True, check_seed(seed), jobs, move_timeout)
    scope = scope_of(chosen, mistakes, colour, moves)
    job = _Job(chosen, analyst, scope, (to_move, move, rules, encoding), overwrite)
    sgf, page = (None if each is None else path_of(each) for each in (output, html))
    has_folder = any(_is_folder(job, given) for given in givens)
    if not (all_moves or has_folder or colour or moves or sgf or page):
        return _positions(
            job._replace(analyst=analyst._replace(is_reviewing=False)), givens or [""]
        )
    if has_folder or len(givens) > 1:
        if page:
            raise InputError(f"--html '{page}' is for one game; give -o FOLDER, which gets pages")
        return _many_games(job, givens, sgf)
    if sgf and not page and sgf.suffix.lower() == ".html":
        sgf, page = None, sgf
    return Report(_one_game(job, (givens or [""])[0], sgf, page))
