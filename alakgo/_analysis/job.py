"""Analyses positions, or reviews games and writes their files."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from alakgo._analysis.analyst import Analyst
from alakgo._analysis.review import Reviewed, Scope, review
from alakgo._analysis.sources import Opening, Source, Sources, sources_for
from alakgo._arguments import check_new_file
from alakgo._pages import write_html
from alakgo._profile import profile_of
from alakgo._results.positions import AnalysedPosition, Analysis, Review, Reviews
from mcts.contract.game import State
from mcts.support.errors import InputError
from training.arena.played_game import PlayedGame
from training.support.claims import check_output
from training.support.progress import log


class Outputs(NamedTuple):
    sgf: Path | None  # or a folder, for many games
    html: Path | None
    overwrite: bool


class _Job(NamedTuple):
    opening: Opening
    sources: Sources
    analyst: Analyst
    scope: Scope


def _positions(opening: Opening, sources: Sources, analyst: Analyst) -> Analysis:
    problems, names, states = sources.problems, [], []
    for source in sources.games:
        try:
            state = source.position(opening)
            state = profile_of(state.game.name).reopened(state) if source.is_record else state
            if state.is_over:
                raise InputError(
                    f"the game is over in '{source.name}'; give a position with a move to make"
                )
        except InputError as error:
            problems.add(source.name, str(error))
            continue
        names.append(source.name)
        states.append(state)
    if not states:
        problems.refuse()
    decisions = []
    for _, alike in groupby(states, lambda state: (type(state.game), state.game.rules)):
        decisions += analyst.ask(list(alike), is_each_alone=True)
        problems.release()
    found = [
        AnalysedPosition.of(state, decision, name, repr(state))
        for name, state, decision in zip(names, states, decisions, strict=True)
    ]
    label = analyst.player(states[0].game).label
    return Analysis(opening.game.name, label, found, problems.count, problems.listed)


def _write_page(reviewed: Reviewed, source: Source, file: Path) -> None:
    from alakgo._pages.rendering import review_page  # late, as it loads matplotlib

    lines = list(map(reviewed.better_line, reviewed.review.mistakes))
    facts, comments = source.notes(reviewed.end)
    positions = reviewed.states, reviewed.decisions, lines, comments
    write_html(review_page(reviewed.review, facts, *positions), file)


def _one_game(job: _Job, source: Source, end: State, files: Outputs, adds: bool = False) -> Review:
    """Review a game. With `adds`, the SGF file already holds the reviews of the games before it."""
    for file in filter(None, (files.sgf, files.html)):
        check_new_file(file, files.overwrite or adds)
    job.sources.check_target(source, files.sgf, files.html)
    reviewed = review(end, source.players, job.analyst, job.scope, source.is_record)
    if files.sgf:
        job.sources.annotate(source, reviewed, files.sgf, adds)
    if files.html:
        _write_page(reviewed, source, files.html)
    return reviewed.review


def _many_games(job: _Job, outputs: Outputs, folder: Path | None) -> Reviews:
    """Review each game into a folder, or else all into the one file of `outputs`."""
    if folder:
        check_output(folder)
        if folder.exists() and not folder.is_dir():
            raise InputError(f"'{folder}' is a file; name a folder for the reviews of many games")
    problems, games = job.sources.problems, job.sources.games
    found, written = list[Review](), set[str]()
    for number, source in enumerate(games, 1):
        files = outputs
        try:
            end = source.position(job.opening)  # before any folder is made
            if folder:
                sgf, html = source.record_in(folder), folder / f"{source.place}.html"
                job.sources.check_target(source, sgf, html)
                if str(html).casefold() in written:
                    raise InputError(f"'{source.name}' would replace the review '{sgf}'; rename it")
                html.parent.mkdir(parents=True, exist_ok=True)
                written.add(str(html).casefold())
                files = Outputs(sgf, html, outputs.overwrite)
            found.append(_one_game(job, source, end, files, adds=bool(found) and not folder))
        except InputError as error:
            problems.add(source.name, str(error))
            continue
        found[-1].file = source.name
        problems.release()
        log.info(f"reviewed {number:,} of {len(games):,}: '{source.name}'")
    return Reviews(
        job.opening.game.name, found or problems.refuse(), problems.count, problems.listed
    )


def _is_folder(output: Path, source: Source, has_more: bool) -> bool:
    """Return whether the output for one file's games is meant as a folder."""
    is_named_so = output.suffix.lower() != ".sgf" if has_more else not output.suffix
    return not source.is_at(output) and (output.is_dir() or is_named_so)


def analyze(
    opening: Opening,
    positions: Sequence[object],
    analyst: Analyst,
    scope: Scope,
    files: Outputs,
    reviews: bool,
) -> Analysis | Review | Reviews:
    """Analyse positions; or review games, if it `reviews`, or has a folder or any output."""
    givens = [each if isinstance(each, State | PlayedGame) else str(each) for each in positions]
    sources = sources_for(opening.game)(givens or [""], opening, files.sgf)
    if not (reviews or sources.has_folder or files.sgf or files.html):
        return _positions(opening, sources, analyst._replace(is_reviewing=False))
    if files.sgf and not files.html and files.sgf.suffix.lower() == ".html":
        files = Outputs(None, files.sgf, files.overwrite)
    if (sgf := files.sgf) and not sources.can_annotate:
        raise InputError(f"'{sgf}' would be SGF, which is for go; give a page as `html` instead")
    job, (first, *others) = _Job(opening, sources, analyst, scope), sources.games
    has_many = sources.has_folder or len(givens) > 1
    folder = sgf if sgf and (has_many or _is_folder(sgf, first, bool(others))) else None
    if has_many or others or folder:
        if files.html:
            raise InputError(f"the page '{files.html}' is for one game; give a folder as `output`")
        return _many_games(job, files, folder)
    sources.problems.release()
    return _one_game(job, first, first.position(opening), files)
