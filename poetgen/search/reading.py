"""The model's side of a batch of searches: all their readers, in as few forward passes as their glue allows."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from poetgen.engines.interface import Decoder, Ints
from poetgen.search.strategy import Reader, Search

OpenDecoder = Callable[[Sequence[Sequence[int]], int, int], Decoder]  # heads, width, room for further tokens


def rhythm(reader: Reader) -> tuple[int, ...]:
    """How much glue comes before each later character, or -1 for a restart. Readers alike in this keep in step."""
    return tuple(-1 if at in reader.restarts else len(glue) for at, glue in enumerate(reader.glue) if at)


class ReaderGroup:
    """Readers of one rhythm, on one decoder."""

    decoder: Decoder

    def __init__(self, open_decoder: OpenDecoder, width: int, members: list[tuple[int, Reader]]) -> None:
        self.open_decoder, self.width = open_decoder, width
        self.owners = [owner for owner, _ in members]
        self.readers = [reader for _, reader in members]
        self._open(0)

    @classmethod
    def of(cls, open_decoder: OpenDecoder, searches: Sequence[Search]) -> list["ReaderGroup"]:
        alike = defaultdict(list)
        for owner, search in enumerate(searches):
            for reader in search.readers:
                alike[rhythm(reader)].append((owner, reader))
        return [cls(open_decoder, searches[0].width, members) for members in alike.values()]

    def advance(self, position: int, parent: Ints, token: Ints) -> None:
        """Read each search's chosen tokens, [P, B], and then the glue before `position`."""
        if position in self.readers[0].restarts:
            self._open(position)
            return
        glue = np.array([reader.glue[position] for reader in self.readers], np.int64)[:, None]  # [readers, 1, n]
        tokens = np.concatenate([token[self.owners, :, None], glue.repeat(self.width, 1)], -1)
        self.decoder.advance(parent[self.owners], tokens)
        self._share()

    def _open(self, position: int) -> None:
        first = self.readers[0]
        end = min((at for at in first.restarts if at > position), default=len(first.glue))
        room = sum(1 + len(glue) for glue in first.glue[position + 1 : end])
        self.decoder = self.open_decoder([reader.glue[position] for reader in self.readers], self.width, room)
        self._share()

    def _share(self) -> None:
        for reader, logp, states in zip(self.readers, self.decoder.logp, self.decoder.states, strict=True):
            reader.logp, reader.states = logp, states
