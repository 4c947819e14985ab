"""Which games of some datasets are for training, and which are held out."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mcts.contract.game import Game
from mcts.contract.stepwise import Stepwise
from mcts.support.errors import InputError
from training.data.columns import flattened
from training.data.dataset import StoredGames, parse
from training.data.game_keys import NO_KEYS, game_keys, held_out_keys
from training.data.shards import in_steps
from training.models.seen_games import SeenGames


class Split(NamedTuple):
    """Each side is the sorted keys of its games."""

    training: np.ndarray
    held_out: np.ndarray
    held_out_moves: int  # in all the games of that side, whatever was thinned


class _Listing(NamedTuple):
    keys: np.ndarray  # one for each game
    moves: np.ndarray
    seen: np.ndarray  # those keys that a model was trained on


def rows_on_board(dataset: StoredGames, game: Game) -> int:
    if (sizes := dataset.manifest.get("rows_by_size")) is not None:
        return int(sizes.get(str(game.rules["size"]), 0))
    return len(dataset) if dataset.manifest["rules"].get("size") == game.rules.get("size") else 0


def rules_of(dataset: StoredGames, game: Game) -> Game:
    """Return the dataset's own game, on the board of a model for `game`."""
    if (other := dataset.manifest["game"]) != game.name:
        raise InputError(f"'{dataset.path}' holds games of {other}; give data for {game.name}")
    shared = [*game.model_rules, *["stepwise"] * isinstance(game, Stepwise)]
    return dataset._game(**{name: game.rules[name] for name in shared})


def as_learned(dataset: StoredGames, game: Game, games: pa.Table) -> pa.Table:
    """Return those of some stored games that are on this board, with a step for each part."""
    games = games.filter(games["size"].fill_null(0).to_numpy() == game.rules.get("size", 0))
    is_whole = not dataset.manifest["rules"].get("stepwise")
    return in_steps(game, games) if is_whole and isinstance(game, Stepwise) else games


def _move_counts(games: pa.Table) -> np.ndarray:
    steps, offsets = flattened(games["steps"])
    return np.diff(np.searchsorted(np.flatnonzero(steps >= 0), offsets))


def _listing(dataset: StoredGames, game: Game, seen: SeenGames) -> _Listing:
    own = rules_of(dataset, game)
    if not rows_on_board(dataset, game):
        return _Listing(NO_KEYS, np.zeros(0, int), NO_KEYS)

    def tables() -> Iterator[pa.Table]:
        for content, _ in dataset._contents():
            games = as_learned(dataset, own, parse(content))
            yield games.filter(_move_counts(games) > 0)

    parts = [(game_keys(own, games), _move_counts(games)) for games in tables()]
    keys, moves = map(np.concatenate, zip(*parts, strict=True))
    known = dataset.manifest["seed"], dataset._fingerprint
    return _Listing(keys, moves, seen.among(tables(), keys, *known))


def _split(listings: Sequence[_Listing], held_out: np.ndarray) -> Split:
    keys, moves, _ = map(np.concatenate, zip(*listings, strict=True))
    return Split(np.setdiff1d(keys, held_out), held_out, int(moves[np.isin(keys, held_out)].sum()))


def for_training(
    game: Game,
    datasets: Sequence[StoredGames],
    seen: SeenGames | None = None,
    cited: Sequence[str] = (),
) -> Split:
    """Hold out a tenth of the games, but none that the initial model has `seen`.

    The datasets with the fingerprints that it has `cited` keep the split that they had for it.
    """
    listings = [_listing(dataset, game, seen or SeenGames()) for dataset in datasets]
    keys, _, trained_on = map(np.concatenate, zip(*listings, strict=True))
    if not len(keys):
        raise no_rows(datasets, game)
    old = (each.keys for each, d in zip(listings, datasets, strict=True) if d._fingerprint in cited)
    kept = np.setdiff1d(np.concatenate([NO_KEYS, *old]), trained_on)
    held_out = held_out_keys(keys, np.unique(trained_on))
    return _split(listings, np.union1d(held_out, kept) if len(trained_on) else held_out)


def for_evaluation(game: Game, dataset: StoredGames, seen: SeenGames) -> Split:
    """Hold out every game that a model has not `seen`."""
    listing = _listing(dataset, game, seen)
    return _split([listing], np.setdiff1d(listing.keys, listing.seen))


def no_rows(datasets: Sequence[StoredGames], game: Game) -> InputError:
    names = ", ".join(f"'{dataset.path}'" for dataset in datasets)
    return InputError(f"{names}: no rows to use for {game!r}; give other data")


def held_out_numbers(dataset: StoredGames) -> np.ndarray:
    """Return the numbers of the games that `train` holds out, on each of the dataset's boards."""
    sizes = dataset.manifest.get("rows_by_size")
    games = [dataset._game(size=int(size)) for size in sizes] if sizes else [dataset._game()]
    with suppress(InputError):  # as where its moves have no parts
        games = [Stepwise(game) for game in games]
    stored = [parse(content) for content, _ in dataset._contents()]
    numbers, keys = [], []
    for game in games:
        table = pa.concat_tables(as_learned(dataset, game, each) for each in stored)
        table = table.filter(_move_counts(table) > 0)
        numbers.append(table["game"].to_numpy())
        keys.append(game_keys(game, table))
    held_out = held_out_keys(np.concatenate(keys))
    return np.concatenate(numbers)[np.isin(np.concatenate(keys), held_out)]
