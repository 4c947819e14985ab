"""Fills the templates. They escape every value, so text from users stays text."""

import base64
import contextlib
import functools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import jinja2

from alakgo import __version__
from alakgo._datasets import Dataset
from alakgo._games import stored_game
from alakgo._pages.commands import commands_for
from alakgo._pages.review_film import review_film
from alakgo._pages.sections import every_move, sections
from alakgo._pictures import boards, scenes
from alakgo._pictures.canvas import Picture
from alakgo._report import result_of
from alakgo._results.pipeline import PipelineResult, match_folder
from alakgo._results.positions import Review
from mcts.contract.game import State
from mcts.support.errors import InputError
from training.arena.played_game import PlayedGame, every_position, state_of
from training.arena.tournament import Tournament
from training.selfplay.run import Run

_GAMES_OF_A_DATASET, _GAMES_OF_A_MATCH, _MOST_GAMES = 6, 2, 40


def _encoded(picture: Picture) -> str:
    return base64.b64encode(picture._repr_png_()).decode()


@functools.cache
def _templates() -> jinja2.Environment:
    here = Path(__file__).parent
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([here, here.parent / "_pictures"]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["png"] = _encoded
    return environment


def bundle(item: Any) -> dict[str, Any]:
    if isinstance(item, State | PlayedGame):
        if not scenes.has_board(state_of(item).game):
            return {}
        picture = boards.position(item) if isinstance(item, State) else boards.played_game(item)
        return {"image/png": _encoded(picture)}
    if found := sections(result_of(item)):
        return {"text/html": _templates().get_template("sections.html").render(sections=found)}
    return {}


def _games(item: Any) -> Iterator[PlayedGame]:
    """Yield some of a result's games to step through, but none whose files are gone."""
    with contextlib.suppress(InputError):
        if isinstance(item, Run):
            yield from item.dataset._last_games(_GAMES_OF_A_DATASET)
        elif isinstance(item, Dataset):
            yield from item._last_games(_GAMES_OF_A_DATASET)
        elif isinstance(item, Tournament):
            firsts = (
                n for n, played in enumerate(item._games) if played.number < _GAMES_OF_A_MATCH
            )
            yield from map(item.game, list(firsts)[:_MOST_GAMES])


def _film(played: PlayedGame, budget: str = "") -> scenes.Json:
    end, title = played.position(), f"At {budget}: " * bool(budget) + played._caption
    return {"title": title, **scenes.film(end.game, scenes.frames(every_position(end)))}


def _films(item: Any, result: object) -> list[scenes.Json]:
    if not isinstance(result, PipelineResult):
        return list(map(_film, _games(item)))
    films = []
    for number, match in enumerate(result.matches + result.ranking_matches):
        with contextlib.suppress(InputError):
            played = Tournament._open(match_folder(Path(result.path), number), stored_game)
            films += [_film(each, match.budget) for each in _games(played)]
    return films


def _filled(template: str, title: str, result: object, **more: Any) -> str:
    values = {"title": title, "version": __version__, "sections": sections(result), **more}
    return _templates().get_template(template).render(values)


def page(item: Any) -> str:
    """Render a result as an HTML page that needs no other file, nor a network."""
    result, summary = result_of(item), item.summary()
    title = f"alakgo {summary['kind']}: {summary.get('game') or summary['path']}"
    commands = commands_for(item.model if isinstance(item, Run) else item)
    return _filled("page.html", title, result, games=_films(item, result), commands=commands)


def review_page(review: Review, facts: Mapping[str, str], *positions: Any) -> str:
    """Render a review, with a board to step through. `positions` are for `review_film`."""
    values: dict[str, Any] = {
        "film": review_film(review, *positions),
        "facts": facts,
        "finding": review.finding,
    }
    values |= {"sections": [every_move(review)], "games": [], "commands": []}
    return _filled("review.html", f"Review: {review.opponents}", None, **values)
