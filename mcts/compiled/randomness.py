"""Random streams (SplitMix64). Each game has its own, so results do not depend on threads."""

from typing import Any, TypeAlias

import numpy as np

from mcts.compiled.jit import Array, inline, kernel, signed

Stream: TypeAlias = Any  # an array of one uint64
MAX_SEED = 2**63 - 1

_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)
_ROLL_MULTIPLIER = np.uint64(0xD1342543DE82EF95)
_FRACTION_STEPS = 2**30


@inline
def scramble(number: Any) -> np.uint64:
    """A bijection on 64-bit words in which every input bit stirs every output bit."""
    word = np.uint64(number)
    word = (word ^ (word >> np.uint64(30))) * _FIRST_MULTIPLIER
    word = (word ^ (word >> np.uint64(27))) * _SECOND_MULTIPLIER
    return word ^ (word >> np.uint64(31))


@inline
def next_word(stream: Stream) -> np.uint64:
    stream[0] += _STEP
    return scramble(stream[0])


@inline
def below(stream: Stream, limit: int) -> int:
    """A uniform integer in [0, limit), by a multiplication instead of a slow remainder."""
    return signed(((next_word(stream) >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))


@inline
def fraction(stream: Stream) -> float:
    """Uniform in [0, 1)."""
    return below(stream, _FRACTION_STEPS) / _FRACTION_STEPS


@inline
def roll(dice: Array, limit: int) -> int:
    """A cheaper `below` for inner loops: the top bits of a linear congruential generator.

    Seed `dice[0]` with `next_word`. Each roll uses the word that the last one made, so the
    processor never waits for it.
    """
    word = dice[0]
    dice[0] = word * _ROLL_MULTIPLIER + _STEP
    return signed(((word >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))


@inline
def reseed(stream: Stream, seed: int, index: int, purpose: int) -> None:
    word = scramble(np.uint64(seed) + _STEP)
    word = scramble(word + np.uint64(index))
    stream[0] = scramble(word + np.uint64(purpose))


@kernel
def _reseed(stream: Stream, seed: int, index: int, purpose: int) -> None:
    reseed(stream, seed, index, purpose)


@kernel
def draw_below(stream: Stream, limit: int) -> int:
    return below(stream, limit)


@kernel
def draw_fraction(stream: Stream) -> float:
    return fraction(stream)


def new_stream(seed: int, index: int = 0, purpose: int = 0) -> Stream:
    """The stream of game `index` under `seed`. Another `purpose` gives an unrelated one."""
    stream = np.zeros(1, np.uint64)
    _reseed(stream, seed, index, purpose)
    return stream


def numpy_generator(stream: Stream) -> np.random.Generator:
    """A NumPy generator seeded from the stream, for the distributions that it lacks."""
    return np.random.default_rng([draw_below(stream, 2**31), draw_below(stream, 2**31)])
