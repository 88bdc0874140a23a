"""A Bloom filter of a corpus's lines. It never misses a line, and wrongly flags under one other line in 1,000."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from poetgen.language import _

Hashes = NDArray[np.uint64]

MIN_LINE = 4  # shorter lines (词 has many) are common phrases, not quotations
_BITS_PER_LINE = 9
_FULL = 0.45  # share of the bits that are set, at about that many bits a line
_MAY_FILL = 0.02  # of an index that is full already
_MIN_WORDS = 1 << 13
_ONE_BIT = np.uint64(1) << np.arange(64, dtype=np.uint64)
_TWO_BITS = (_ONE_BIT[:, None] | _ONE_BIT).ravel()
_PLACES = 32
_LAYERS = 2  # each passes one innocent line in fifty; format 1 has one


def _mix(x: Hashes) -> Hashes:
    """SplitMix64's finaliser."""
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


def character_hashes(code_points: NDArray[np.integer], places: NDArray[np.integer] | int) -> Hashes:
    """A line's hash is the sum of these, so a search can try every character at one place at once."""
    return _mix(code_points.astype(np.uint64) * np.uint64(_PLACES) + np.asarray(places % _PLACES, np.uint64))


def line_hashes(lines: list[str]) -> Hashes:
    lengths = np.array([len(line) for line in lines])
    starts = np.cumsum(lengths) - lengths
    code_points = np.frombuffer("".join(lines).encode("utf-32-le"), "<u4")
    places = np.arange(len(code_points)) - np.repeat(starts, lengths)
    return np.add.reduceat(character_hashes(code_points, places), starts)


class LineIndex:
    """Layers with independent hashes. In each, a line's bits lie in one 64-bit word: one memory access."""

    def __init__(self, layers: list[Hashes]) -> None:
        self.layers = layers

    @classmethod
    def build(cls, lines: Iterable[str]) -> "LineIndex":
        hashes = np.unique(_hash_all(lines))
        size = max(_MIN_WORDS, len(hashes) * _BITS_PER_LINE // 64)
        return cls([_added(np.zeros(size, np.uint64), _rehash(hashes, depth)) for depth in range(_LAYERS)])

    @classmethod
    def from_bytes(cls, data: bytes | memoryview) -> "LineIndex":
        content = np.frombuffer(data, "<u8")
        layers: list[Hashes] = []
        while len(content) or not layers:
            if len(content) < 2 or not 0 < content[0] < len(content):
                raise ValueError(_("the index of lines is cut short"))
            end = int(content[0]) + 1
            layers.append(content[1:end])
            content = content[end:]
        return cls(layers)

    def to_bytes(self) -> bytes:
        """For each layer the number of words, and then the words."""
        return b"".join(len(words).to_bytes(8, "little") + words.astype("<u8").tobytes() for words in self.layers)

    def extended(self, lines: Iterable[str]) -> "LineIndex":
        hashes = _hash_all(lines)
        return LineIndex([_grown(words, _rehash(hashes, depth)) for depth, words in enumerate(self.layers)])

    def holds(self, hashes: Hashes) -> NDArray[np.bool_]:
        flat = hashes.ravel()
        found = _holds(self.layers[0], flat)
        for depth, words in enumerate(self.layers[1:], 1):
            suspects = np.flatnonzero(found)
            found[suspects] = _holds(words, _rehash(flat[suspects], depth))
        return found.reshape(hashes.shape)

    def __contains__(self, line: str) -> bool:
        return len(line) >= MIN_LINE and bool(self.holds(line_hashes([line]))[0])


def _rehash(hashes: Hashes, depth: int) -> Hashes:
    return _mix(hashes + np.uint64(depth)) if depth else hashes


def _locate(words: Hashes, hashes: Hashes) -> tuple[NDArray[np.int64], Hashes]:
    places = ((hashes >> np.uint64(32)) * np.uint64(len(words))) >> np.uint64(32)
    fields = hashes.view(np.int64)  # five of six bits each, and each names a bit of the word
    bits = _TWO_BITS.take(fields & 4095) | _TWO_BITS.take(fields >> 12 & 4095) | _ONE_BIT.take(fields >> 24 & 63)
    return places.view(np.int64), bits


def _holds(words: Hashes, hashes: Hashes) -> NDArray[np.bool_]:
    places, bits = _locate(words, hashes)
    found: NDArray[np.bool_] = words.take(places) & bits == bits
    return found


def _added(words: Hashes, hashes: Hashes) -> Hashes:
    np.bitwise_or.at(words, *_locate(words, hashes))
    return words


def _fill(words: Hashes) -> float:
    return float(np.unpackbits(words.view(np.uint8)).mean())


def _grown(words: Hashes, hashes: Hashes) -> Hashes:
    """A layer grows with its lines, since a crowded one passes nearly every line.

    A line's word is a fixed fraction of the way along, so repeating each word keeps the old lines.
    """
    fullest, repeats = max(_FULL, _fill(words) + _MAY_FILL), 1
    while _fill(grown := _added(words.repeat(repeats), hashes)) > fullest:
        repeats *= 2
    return grown


def _hash_all(lines: Iterable[str]) -> Hashes:
    long_lines = (line for line in lines if len(line) >= MIN_LINE)
    pieces = [np.zeros(0, np.uint64)]
    while piece := list(islice(long_lines, 100_000)):
        pieces.append(line_hashes(piece))
    return np.concatenate(pieces)
