"""Reads the file of a KataGo network, of model versions 8 to 16.

The file is a stream of words, mostly gzipped. Each layer is its name, its sizes and its weights,
which are either words too, or `@BIN@` and then little-endian float32.
"""

import gzip
import math
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mcts.support.errors import InputError
from mcts.support.memory import check_memory

VERSIONS = range(8, 17)
PLANES, GLOBALS = 22, 19
RELU, MISH = "ACTIVATION_RELU", "ACTIVATION_MISH"
_ACTIVATIONS = "ACTIVATION_IDENTITY", RELU, MISH
_BLOCKS = _PLAIN, _POOLING, _NESTED = "ordinary_block", "gpool_block", "nested_bottleneck_block"
_GZIP, _BINARY = b"\x1f\x8b", b"@BIN@"
_START = re.compile(rb"\s*[\w.+-]+\s+\d+\s+\d+\s+\d+\s")  # its name, version and two kinds of input
_LONGEST_WORD, _LONGEST_NUMBER = 1000, 40  # with the spaces before it
_MOST_LAYERS = 20_000
_LARGEST_WEIGHT = 1e7  # far beyond any that was learned; a changed one could make outputs overflow
_BYTES_A_WEIGHT = (
    40  # its own 4, and 16 for Winograd's form, which is copied once as it is laid out
)
_LEAD_UNIT = 20.0  # points, where the file does not say


class Norm(NamedTuple):
    """A batch normalisation, and the activation after it."""

    scale: np.ndarray
    bias: np.ndarray
    activation: str


class Pooling(NamedTuple):
    """A convolution whose result is pooled into a bias for every cell."""

    kernel: np.ndarray
    norm: Norm
    matrix: np.ndarray


class Branch(NamedTuple):
    """Two convolutions, and what lies between them. A kernel is (rows, columns, depth, width)."""

    first: np.ndarray
    pooling: Pooling | None
    blocks: "list[Block]"
    norm: Norm
    last: np.ndarray


class Block(NamedTuple):
    """Adds to its input what a branch makes of it."""

    norm: Norm
    branch: Branch


class Dense(NamedTuple):
    matrix: np.ndarray
    bias: np.ndarray
    activation: str = _ACTIVATIONS[0]


class ValueHead(NamedTuple):
    kernel: np.ndarray
    norm: Norm
    summary: Dense
    outcome: Dense  # the logits of a win, a loss and no result
    scores: Dense  # the third is the lead
    ownership: np.ndarray


class KataGoWeights(NamedTuple):
    name: str
    version: int
    lead_unit: float
    stem: np.ndarray
    from_globals: np.ndarray
    blocks: list[Block]
    tip: Norm
    policy: Branch
    passing: list[Dense]  # from the policy's pooled numbers
    value: ValueHead
    parameters: int


def _damaged(what: str) -> InputError:
    return InputError(f"it is not a whole KataGo network ({what}); download it again")


def _check_room(weights: int) -> None:
    check_memory(weights * _BYTES_A_WEIGHT, f"its {weights:,} weights", "give a smaller network")


class _Reader:
    """Each method reads the next part of a file, and holds it to the sizes that it is given."""

    def __init__(self, stream: BufferedIOBase) -> None:
        self._stream, self._layer = stream, "its header"
        self._version = self._weights = self._layers = 0

    def _check(self, is_sound: object, fault: str) -> None:
        if not is_sound:
            raise _damaged(f"{self._layer} {fault}")

    def word(self) -> bytes:
        """Return the next word, which is empty at the end of the file."""
        word = b""
        for _ in range(_LONGEST_WORD):
            letter = self._stream.read(1)
            word += letter.strip()
            if not letter or word == _BINARY or (word and letter.isspace()):
                return word
        raise _damaged(f"{self._layer} has a word or a gap of over {_LONGEST_WORD} bytes")

    def text(self) -> str:
        self._check(word := self.word(), "is cut short")
        return ascii(word.decode("latin-1"))[1:-1][:100]

    def wholes(self, count: int) -> list[int]:
        words = [self.text() for _ in range(count)]
        self._check(all(map(str.isdigit, words)), "has a size that is no whole number")
        return list(map(int, words))

    def sizes(self, *wanted: int | None) -> list[int]:
        """Begin a layer, and return its sizes. None stands for any."""
        self._layer, self._layers = f"the layer '{self.text()}'", self._layers + 1
        self._check(self._layers <= _MOST_LAYERS, f"comes after {_MOST_LAYERS:,} others")
        found = self.wholes(len(wanted))
        fits = all(size and due in (None, size) for size, due in zip(found, wanted, strict=True))
        self._check(fits, "does not fit its neighbours")
        return found

    def numbers(self, *shape: int) -> np.ndarray:
        self._weights += (count := math.prod(shape))
        _check_room(self._weights)
        words = [self.word()]
        if words == [_BINARY]:
            content = self._stream.read(4 * count)
            found = np.frombuffer(content, "<f4", len(content) // 4)
        else:
            while len(words) < count:
                line = self._stream.readline(_LONGEST_NUMBER * count).split()
                self._check(more := line or self.word().split(), "is cut short")
                words += more
            try:
                with np.errstate(over="ignore"):
                    found = np.array(list(map(float, words)), np.float32)
            except ValueError:
                raise _damaged(f"{self._layer} has a weight that is no number") from None
        self._check(len(found) == count, "is cut short" if len(found) < count else "is too long")
        self._check(np.abs(found).max() < _LARGEST_WEIGHT, "has a weight that is out of range")
        return found.reshape(shape)

    def number(self) -> float:
        return float(self.numbers(1)[0])

    def choice(self, known: tuple[str, ...], kind: str) -> str:
        if (word := self.text()) not in known:
            raise InputError(
                f"its {kind} '{word}' is not known; give a network of {', '.join(known)}"
            )
        return word

    def kernel(
        self, depth: int, width: int | None = None, sides: tuple[int, ...] = (1, 3)
    ) -> np.ndarray:
        rows, columns, depth, width, *dilation = self.sizes(None, None, depth, width, None, None)
        if rows != columns or rows not in sides or dilation != [1, 1]:
            raise InputError(
                f"{self._layer} is a {rows}x{columns} convolution with a dilation of "
                f"{max(dilation)}, which cannot be run; give another network"
            )
        return self.numbers(rows, columns, depth, width)

    def matrix(self, depth: int, width: int | None = None) -> np.ndarray:
        return self.numbers(*self.sizes(depth, width))

    def dense(self, depth: int, width: int | None = None, is_activated: bool = False) -> Dense:
        matrix = self.matrix(depth, width)
        layer = Dense(matrix, self.numbers(*self.sizes(matrix.shape[1])))
        return layer._replace(activation=self.activation()) if is_activated else layer

    def activation(self) -> str:
        self.sizes()
        return self.choice(_ACTIVATIONS, "activation") if self._version >= 11 else RELU

    def norm(self, width: int) -> Norm:
        self.sizes(width)
        epsilon, (has_scale, has_bias) = self.number(), self.wholes(2)
        mean, variance = self.numbers(width), self.numbers(width) + epsilon
        self._check(variance.min() > 0, "has a variance that is not positive")
        scale = (self.numbers(width) if has_scale else 1) / np.sqrt(variance)
        bias = (self.numbers(width) if has_bias else 0) - scale * mean
        return Norm(scale, bias, self.activation())

    def branch(self, depth: int, width: int, pools: bool, blocks: int = 0) -> Branch:
        first, pooling = self.kernel(depth), None
        middle = first.shape[-1]
        if pools:
            pooled = (kernel := self.kernel(depth)).shape[-1]
            pooling = Pooling(kernel, self.norm(pooled), self.matrix(3 * pooled, middle))
        inner = [self.block(middle, (_PLAIN, _POOLING)) for _ in range(blocks)]
        return Branch(first, pooling, inner, self.norm(middle), self.kernel(middle, width))

    def block(self, width: int, kinds: tuple[str, ...] = _BLOCKS) -> Block:
        kind = self.choice(kinds, "block")
        blocks = sum(self.sizes(*[None] * (kind == _NESTED)))
        return Block(self.norm(width), self.branch(width, width, kind == _POOLING, blocks))

    def policy_head(self, depth: int) -> tuple[Branch, list[Dense]]:
        """Later versions give more policies. The first is always the plain one."""
        self.sizes()
        policies = 4 if self._version >= 16 else 2 if self._version >= 12 else 1
        branch = self.branch(depth, policies, pools=True)
        assert branch.pooling
        depth, hidden = len(branch.pooling.matrix), []
        if self._version >= 15:
            hidden = [self.dense(depth, is_activated=True)]
            depth = len(hidden[0].bias)
        return branch, [*hidden, Dense(self.matrix(depth, policies), np.zeros(policies))]

    def value_head(self, depth: int) -> ValueHead:
        self.sizes()
        norm = self.norm(width := (kernel := self.kernel(depth)).shape[-1])
        summary = self.dense(3 * width, is_activated=True)
        outcome = self.dense(len(summary.bias), 3)
        scores = self.dense(len(summary.bias), 6 if self._version >= 9 else 4)
        return ValueHead(kernel, norm, summary, outcome, scores, self.kernel(width, 1))

    def network(self) -> KataGoWeights:
        name, (version, *inputs) = self.text(), self.wholes(3)
        if version not in VERSIONS:
            raise InputError(
                f"it is a KataGo network of version {version}; give one of version "
                f"{VERSIONS[0]} to {VERSIONS[-1]}"
            )
        self._version = version
        self._check(inputs == [PLANES, GLOBALS], f"gives it {inputs} inputs")
        lead_unit = [self.number() for _ in range(7)][3] if version >= 13 else _LEAD_UNIT
        if version >= 15 and self.wholes(8)[0]:
            raise InputError(
                "it imitates people, and needs their ranks; give a network that does not"
            )
        count, width, middle = self.sizes(None, None, None)
        self.wholes(9 if version >= 15 else 3)
        _check_room(count * width * middle * 2)  # at the least
        stem, from_globals = self.kernel(PLANES, width, (1, 3, 5, 7)), self.matrix(GLOBALS, width)
        trunk = stem, from_globals, [self.block(width) for _ in range(count)], self.norm(width)
        heads = *self.policy_head(width), self.value_head(width)
        self._check(not self.word(), "is not the end")  # and only here does gzip check its sum
        return KataGoWeights(name, version, lead_unit, *trunk, *heads, self._weights)


@contextmanager
def _unpacked(path: Path) -> Iterator[BufferedIOBase]:
    """Open a file by its content, since browsers may unpack it and keep its name."""
    with path.open("rb") as file:
        yield gzip.GzipFile(fileobj=file) if file.peek().startswith(_GZIP) else file


def is_katago_file(path: Path) -> bool:
    """Return whether a file is named as a KataGo network, or begins as one."""
    if path.name.lower().endswith(".bin.gz"):  # a bare .bin may be anything
        return True
    with suppress(OSError, EOFError, zlib.error), _unpacked(path) as stream:
        return bool(_START.match(stream.read(_LONGEST_WORD)))
    return False


def read_weights(path: Path) -> KataGoWeights:
    try:
        with _unpacked(path) as stream:
            if not _START.match(stream.read(_LONGEST_WORD)):
                raise _damaged("it does not begin as one")
            stream.seek(0)
            return _Reader(stream).network()
    except EOFError:
        raise _damaged("it is cut short") from None
    except (gzip.BadGzipFile, zlib.error):
        raise _damaged("it has been changed") from None
