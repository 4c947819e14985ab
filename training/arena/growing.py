"""How a stored tournament's games carry over to one with more games, players or pairs."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from mcts.support.errors import InputError
from training.arena import storage
from training.arena.storage import TOURNAMENT, Job, MatchGame, Place


class Inherited(NamedTuple):
    game: MatchGame  # between the players at their new places
    record: Path | None  # its SGF file, if that is whole


def _earlier(folder: Path, job: Job) -> tuple[Job, list[int], int | None] | None:
    """Return a folder's job, its players' places in `job`, and its count of games if finished.

    There is none unless `job` holds all that the folder's own asks for.
    """
    if not (manifest := TOURNAMENT.proof(folder)):
        return None
    old = msgspec.convert(manifest["job"], Job)
    fixed = (
        [each.game, each.rules, each.seed, each.openings, each.sprt, each.resign]
        for each in (old, job)
    )
    if next(fixed) != next(fixed) or old.games > job.games:
        return None
    seats = enumerate(zip(job.players, job.models, strict=True))
    places = [
        next((place for place, seated in seats if seated == player), -1)
        for player in zip(old.players, old.models, strict=False)
    ]
    has_all = len(places) == len(old.players) and -1 not in places
    return (old, places, manifest.get("games")) if has_all else None


def grown(folder: Path, job: Job) -> tuple[Job, bool]:
    """Return `job` with the pairs that `folder` has too, and whether that adds to the folder."""
    with suppress(InputError):  # the claim to the folder will say what is wrong
        TOURNAMENT.read(folder, complete=False, strict=True)  # which finishes a cut-off swap
    if not (earlier := _earlier(folder, job)):
        return job, False
    old, places, _ = earlier
    job = job.with_pairs([*job.pairs, *((places[a], places[b]) for a, b in old.pairs)])
    return job, job != old


def inherited(folder: Path, job: Job, with_records: bool = True) -> dict[Place, Inherited]:
    """Return the games in `folder` that are also games of `job`."""
    if not (earlier := _earlier(folder, job)):
        return {}
    (old, places, count), games = earlier, storage.read_games(folder)
    found, pairs = {}, set(old.pairs)
    for index, game in enumerate(games):
        if (game.a, game.b) in pairs:
            # Without a digest, only its place among all the games shows whose a record is.
            is_known = game.record or len(games) == count
            has_record = with_records and is_known and not storage.lacks_record(folder, index, game)
            moved = replace(game, a=places[game.a], b=places[game.b])
            record = storage.record_path(folder, index) if has_record else None
            found[moved.place] = Inherited(moved, record)
    return found
