"""A Bloom filter of a corpus's lines. It never misses a line, and wrongly flags about one other line in fifty."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]

MIN_LINE = 4  # shorter lines (词 has many) are common phrases, not quotations
_BITS_PER_LINE = 9
_FULL = 0.45  # share of the bits that are set, at about that many bits a line
_MAY_FILL = 0.02  # of an index that is full already
_MIN_WORDS = 1 << 13
_PROBES = 5
_PLACES = 32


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
    """All of a line's bits lie in one 64-bit word, so a look-up is one memory access."""

    def __init__(self, words: Hashes) -> None:
        self.words = words

    @classmethod
    def build(cls, lines: Iterable[str]) -> "LineIndex":
        hashes = np.unique(_hash_all(lines))
        index = cls(np.zeros(max(_MIN_WORDS, len(hashes) * _BITS_PER_LINE // 64), np.uint64))
        np.bitwise_or.at(index.words, *index._locate(hashes))
        return index

    @classmethod
    def from_bytes(cls, data: bytes) -> "LineIndex":
        content = np.frombuffer(data, "<u8")
        if len(content) < 2 or content[0] != len(content) - 1:
            raise ValueError("the index of lines is cut short")
        return cls(content[1:])

    def to_bytes(self) -> bytes:
        """The number of words, and then the words."""
        return len(self.words).to_bytes(8, "little") + self.words.astype("<u8").tobytes()

    def extended(self, lines: Iterable[str]) -> "LineIndex":
        """It grows with the lines, since a crowded index flags nearly every line.

        A line's word is a fixed fraction of the way along, so repeating each word keeps the old lines.
        """
        hashes, fullest, repeats = _hash_all(lines), max(_FULL, self._fill() + _MAY_FILL), 1
        while True:
            index = LineIndex(self.words.repeat(repeats))
            np.bitwise_or.at(index.words, *index._locate(hashes))
            if index._fill() <= fullest:
                return index
            repeats *= 2

    def holds(self, hashes: Hashes) -> NDArray[np.bool_]:
        places, bits = self._locate(hashes)
        found: NDArray[np.bool_] = self.words.take(places) & bits == bits
        return found

    def __contains__(self, line: str) -> bool:
        return len(line) >= MIN_LINE and bool(self.holds(line_hashes([line]))[0])

    def _fill(self) -> float:
        return float(np.unpackbits(self.words.view(np.uint8)).mean())

    def _locate(self, hashes: Hashes) -> tuple[NDArray[np.int64], Hashes]:
        places = ((hashes >> np.uint64(32)) * np.uint64(len(self.words))) >> np.uint64(32)
        bits = np.zeros_like(hashes)
        for probe in range(_PROBES):
            bits |= np.uint64(1) << ((hashes >> np.uint64(6 * probe)) & np.uint64(63))
        return places.view(np.int64), bits


def _hash_all(lines: Iterable[str]) -> Hashes:
    long_lines = (line for line in lines if len(line) >= MIN_LINE)
    pieces = [np.zeros(0, np.uint64)]
    while piece := list(islice(long_lines, 100_000)):
        pieces.append(line_hashes(piece))
    return np.concatenate(pieces)
