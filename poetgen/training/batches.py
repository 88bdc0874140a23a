"""An endless stream of micro-batches that depends only on the seed, so that a run can resume anywhere in it."""

import random
from dataclasses import dataclass, replace

from poetgen.corpus.prepare import Corpus
from poetgen.corpus.records import CleanPoem
from poetgen.engines.interface import Encoded
from poetgen.engines.scoring import encode, length_batches
from poetgen.engines.vocabulary import Vocabulary
from poetgen.training.epochs import epoch_poems
from poetgen.training.examples import draw_prompt
from poetgen.training.latents import Clusters
from poetgen.training.preset import Preset

_CHUNK = 2048  # poems that are sorted by length together
_WITH_LATENT, _ALL_HIDDEN = 0.75, 0.12  # shares of a bidirectional model's examples


@dataclass
class Cursor:
    epoch: int = 0
    chunk: int = 0
    batch: int = 0


class BatchStream:
    def __init__(
        self,
        corpus: Corpus,
        vocabulary: Vocabulary,
        preset: Preset,
        seed: int,
        cursor: Cursor,
        clusters: Clusters | None,
    ) -> None:
        self.clusters = clusters
        self.corpus, self.vocabulary, self.preset, self.seed, self.cursor = corpus, vocabulary, preset, seed, cursor
        self._poems = self._epoch_poems()
        self._batches = self._chunk_batches()

    def take(self) -> list[Encoded]:
        cursor = self.cursor
        if cursor.batch >= len(self._batches):
            cursor.chunk, cursor.batch = cursor.chunk + 1, 0
            if cursor.chunk * _CHUNK >= len(self._poems):
                cursor.epoch, cursor.chunk = cursor.epoch + 1, 0
                self._poems = self._epoch_poems()
            self._batches = self._chunk_batches()
        cursor.batch += 1
        return self._batches[cursor.batch - 1]

    def _epoch_poems(self) -> list[CleanPoem]:
        rng = random.Random(f"{self.seed} epoch {self.cursor.epoch}")
        return epoch_poems(self.corpus, self.preset, rng)

    def _chunk_batches(self) -> list[list[Encoded]]:
        rng = random.Random(f"{self.seed} epoch {self.cursor.epoch} chunk {self.cursor.chunk}")
        poems = self._poems[self.cursor.chunk * _CHUNK : (self.cursor.chunk + 1) * _CHUNK]
        if self.clusters:
            rows = [
                self._partly_hidden(poem, z, rng) for poem, z in zip(poems, self.clusters.assign(poems), strict=True)
            ]
        else:
            rows = [
                encode(self.vocabulary, draw_prompt(poem, self.vocabulary, self.preset, rng), "".join(poem.lines))
                for poem in poems
            ]
        batches = length_batches([len(tokens) - 1 for tokens, _ in rows], self.preset.micro_batch_tokens)
        rng.shuffle(batches)
        return [[rows[index] for index in batch] for batch in batches]

    def _partly_hidden(self, poem: CleanPoem, z: int, rng: random.Random) -> Encoded:
        prompt = draw_prompt(poem, self.vocabulary, self.preset, rng)
        prompt = replace(prompt, ahead=(), latent=z if rng.random() < _WITH_LATENT else None)
        tokens, places = encode(self.vocabulary, prompt, "".join(poem.lines))
        share = 1.0 if rng.random() < _ALL_HIDDEN else rng.uniform(0.15, 0.8)
        return tokens, sorted(rng.sample(places, max(1, round(share * len(places)))))
