"""The games that a model and its ancestors were trained on."""

import hashlib
import io
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

import msgspec
import numpy as np

from mcts.support.errors import InputError
from mcts.support.parsing import arrays_in
from training.data.columns import Rows, flattened
from training.data.game_keys import HELD_OUT_SHARE, NO_KEYS
from training.data.manifest import SELFPLAY
from training.models.model_files import Carded, ModelFiles
from training.support.manifests import Count

KEYS_FILE = "trained_on.npz"


class UnkeyedData(msgspec.Struct, frozen=True):
    """Training data of a model from before cards kept keys. What is not known is left empty."""

    players: tuple[str, ...] = ()
    seed: Count | None = None
    fingerprint: str = ""  # of a dataset; with none, it is self-play, which holds no game out

    def may_hold(self, games: Rows, seed: int | None) -> np.ndarray:
        """Return a mask of the games, from a dataset with this seed, that may be among its own."""
        names = games["first_player"].to_numpy()
        if not self.players:
            return np.ones(len(names), bool)
        if seed is None or self.seed is None:  # SGF keeps the players, and loses the seed
            return np.isin(names, self.players)
        return ((names == SELFPLAY) == (SELFPLAY in self.players)) & (seed == self.seed)


def _first_split_keys(games: Rows) -> np.ndarray:
    """Return the numbers in [0, 1) by which unkeyed data was split: a hash of each game's steps."""
    steps, offsets = flattened(games["steps"])
    each_game = np.split(steps.astype("<i4"), offsets[1:-1])[: len(games)]
    digests = (hashlib.blake2b(game.tobytes(), digest_size=4).digest() for game in each_game)
    return np.frombuffer(b"".join(digests), "<u4") / 2**32


@dataclass(frozen=True)
class SeenGames:
    """By default a model has seen none, as far as anyone has said."""

    keys: np.ndarray = field(default_factory=lambda: NO_KEYS)  # sorted `game_keys`
    unkeyed: tuple[UnkeyedData, ...] = ()

    @classmethod
    def of(cls, model: Carded) -> Self:
        files, keys = ModelFiles(model), NO_KEYS
        content = files[KEYS_FILE] if KEYS_FILE in list(files) else None
        try:
            keys = np.unique(arrays_in(content)["keys"].astype(np.uint64)) if content else keys
            return cls(keys, msgspec.convert(model.card["unkeyed_data"], tuple[UnkeyedData, ...]))
        except (ValueError, KeyError, TypeError):
            raise InputError(
                f"'{model.path}' does not say which games it was trained on; train it again"
            ) from None

    @classmethod
    def exported(cls, described: Any) -> Self:
        """Return what an ONNX file says, which is a `description`."""
        try:
            keys, unkeyed = msgspec.convert(described, tuple[bytes, tuple[UnkeyedData, ...]])
            return cls(np.unique(np.frombuffer(keys, "<u8")), unkeyed)
        except ValueError:
            raise InputError("its list of training games is damaged; export it again") from None

    @property
    def description(self) -> Any:
        return msgspec.to_builtins([self.keys.astype("<u8").tobytes(), self.unkeyed])

    def __bool__(self) -> bool:
        return bool(len(self.keys) or self.unkeyed)

    def __or__(self, other: "SeenGames") -> "SeenGames":
        unkeyed = tuple(dict.fromkeys([*self.unkeyed, *other.unkeyed]))
        return SeenGames(np.union1d(self.keys, other.keys), unkeyed)

    def among(
        self, tables: Iterable[Rows], keys: np.ndarray, seed: int | None, fingerprint: str
    ) -> np.ndarray:
        """Return those of a dataset's `keys` that were seen, or that unkeyed data may hold.

        `tables` are the games with those keys, and the last two arguments are the dataset's.
        """
        is_seen = np.isin(keys, self.keys)
        if self.unkeyed and len(keys):
            parts = [
                (_first_split_keys(games), *(each.may_hold(games, seed) for each in self.unkeyed))
                for games in tables
            ]
            places, *masks = map(np.concatenate, zip(*parts, strict=True))
            line = HELD_OUT_SHARE
            if {each.fingerprint for each in self.unkeyed} - {""} == {fingerprint}:
                line = np.clip(line, np.nextafter(places.min(), 1), places.max())
            for each, may_hold in zip(self.unkeyed, masks, strict=True):
                is_seen |= may_hold & (places >= line * bool(each.fingerprint))
        return np.unique(keys[is_seen])

    @property
    def files(self) -> dict[str, bytes]:
        """What a model's folder holds of them."""
        np.savez(buffer := io.BytesIO(), keys=self.keys)
        return {KEYS_FILE: buffer.getvalue()} if len(self.keys) else {}
