"""Which games of a dataset are for training, and which are held out."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mcts.contract.game import Game
from mcts.support.errors import InputError
from training.data.columns import move_counts
from training.data.dataset import StoredGames
from training.data.game_keys import HELD_OUT_SHARE, NO_KEYS, game_keys, held_out_keys
from training.data.source import Source, is_among
from training.models.seen_games import SeenGames

Side = Callable[[np.ndarray], np.ndarray]  # from games' keys, to a mask of those that it has


class Split(NamedTuple):
    """Each side is the sorted keys of its games."""

    training: np.ndarray
    held_out: np.ndarray
    training_moves: int  # in that side's games, or in their sample, whatever was thinned
    held_out_moves: int


def among(keys: np.ndarray) -> Side:
    return partial(is_among, keys)


def _tables(source: Source, games: Sequence[Game]) -> Iterator[tuple[Game, pa.Table]]:
    """Yield a source's games that have moves, by shard and board."""
    for shard in source.shards(()):
        for game in games:
            table = source.on_board(game, shard).games
            yield source.own_game(game), table.filter(move_counts(table) > 0)


class Listing(NamedTuple):
    """One entry for each game."""

    numbers: np.ndarray
    keys: np.ndarray
    moves: np.ndarray
    is_seen: np.ndarray  # a model was trained on it
    is_cited: np.ndarray  # it is from one of that model's datasets

    def split(self, held_out: np.ndarray) -> Split:
        is_held_out = is_among(held_out, self.keys)
        moves = (int(self.moves[mask].sum()) for mask in (~is_held_out, is_held_out))
        return Split(np.unique(self.keys[~is_held_out]), held_out, *moves)


def listing(
    data: StoredGames,
    games: Sequence[Game],
    seen: SeenGames | None = None,
    cited: Sequence[str] = (),
) -> Listing:
    """List the games on some boards. `cited` are the fingerprints of the datasets behind `seen`."""
    found = []
    for source, boards in data._on(games):
        parts = [
            (table["game"].to_numpy(), game_keys(own, table), move_counts(table))
            for own, table in _tables(source, boards)
        ]
        numbers, keys, moves = map(np.concatenate, zip(*parts, strict=True))
        tables, fingerprint = (
            (table for _, table in _tables(source, boards)),
            source.stored_fingerprint,
        )
        known = (seen or SeenGames()).among(tables, keys, source.facts.seed, fingerprint)
        is_cited = np.full(len(keys), source.fingerprint in cited)
        found.append((numbers, keys, moves * source.sampled_share, is_among(known, keys), is_cited))
    if not sum(len(each[0]) for each in found):
        raise no_rows(data, games[0])
    return Listing(*map(np.concatenate, zip(*found, strict=True)))


def for_training(listed: Listing) -> Split:
    """Hold out a tenth of the games, but none that the initial model has seen.

    The datasets that it has cited keep the split that they had for it.
    """
    trained_on = np.unique(listed.keys[listed.is_seen])
    kept = np.setdiff1d(listed.keys[listed.is_cited], trained_on) if len(trained_on) else NO_KEYS
    return listed.split(np.union1d(held_out_keys(listed.keys, trained_on), kept))


def for_evaluation(listed: Listing) -> Split:
    """Hold out every game that a model has not seen."""
    return listed.split(np.setdiff1d(listed.keys, listed.keys[listed.is_seen]))


def usual_sides(data: StoredGames, games: Sequence[Game]) -> tuple[Side, Side]:
    """Return the training and held-out sides of a new model, reading no more games than it must."""
    keys, line = NO_KEYS, np.uint64(HELD_OUT_SHARE * 2**64)
    for source, boards in data._on(games):
        for own, table in _tables(source, boards):
            keys = np.union1d(keys, game_keys(own, table))
            if len(keys) and keys[0] < line <= keys[-1]:
                return partial(np.less_equal, line), partial(np.greater, line)
    held_out = held_out_keys(keys)
    return among(keys[len(held_out) :]), among(held_out)


def no_rows(data: StoredGames, game: Game) -> InputError:
    return InputError(f"'{data._name}' has no rows to use for {game!r}; give other data")
