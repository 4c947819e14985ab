"""How a stored tournament's games carry over to one with more games, players or pairs."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from mcts.support.errors import InputError
from training.arena import storage
from training.arena.storage import TOURNAMENT, MatchGame, Place, pairs_of, with_pairs
from training.support.folders import Manifest

_MAY_GROW = {"players", "models", "games", "pairs"}


class Inherited(NamedTuple):
    game: MatchGame  # between the players at their new places
    record: Path | None  # its SGF file, if that is whole


def _as_stored(job: Manifest) -> Manifest:
    return json.loads(json.dumps(job))


def _new_places(old: Manifest, job: Manifest) -> list[int] | None:
    """Return where each of the old players is in `job`, if that holds all that `old` asks for."""
    job = _as_stored(job)
    differs = any(old.get(key) != job.get(key) for key in {*old, *job} - _MAY_GROW)
    if differs or old["games"] > job["games"]:
        return None
    seats = enumerate(zip(job["players"], job["models"], strict=True))
    places = [
        next((place for place, seated in seats if seated == player), -1)
        for player in zip(old["players"], old.get("models", ()), strict=False)
    ]
    return places if len(places) == len(old["players"]) and -1 not in places else None


def grown(folder: Path, job: Manifest) -> tuple[Manifest, bool]:
    """Return `job` with the pairs that `folder` has too, and whether that adds to the folder."""
    with suppress(InputError):  # the claim to the folder will say what is wrong
        old = TOURNAMENT.read(folder, complete=False, strict=True)["job"]
        if old and (places := _new_places(old, job)):
            job = with_pairs(
                job, [*pairs_of(job), *((places[a], places[b]) for a, b in pairs_of(old))]
            )
            return job, _as_stored(job) != old
    return job, False


def inherited(folder: Path, job: Manifest, with_records: bool = True) -> dict[Place, Inherited]:
    """Return the games in `folder` that are also games of `job`."""
    manifest = TOURNAMENT.proof(folder)
    if not manifest or not (places := _new_places(manifest["job"], job)):
        return {}
    found, games, pairs = {}, storage.read_games(folder), set(pairs_of(manifest["job"]))
    for index, game in enumerate(games):
        if (game.a, game.b) in pairs:
            # Without a digest, only its place among all the games shows whose a record is.
            is_known = game.record or len(games) == manifest.get("games")
            has_record = with_records and is_known and not storage.lacks_record(folder, index, game)
            moved = replace(game, a=places[game.a], b=places[game.b])
            record = storage.record_path(folder, index) if has_record else None
            found[moved.place] = Inherited(moved, record)
    return found
