"""Entries -> a clean, deduplicated corpus with a stable split."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from poetgen.corpus.cleaning import clean
from poetgen.corpus.duplicates import near_duplicates
from poetgen.corpus.records import OTHER, CleanPoem, Entry
from poetgen.files import write_atomically
from poetgen.text.script import HAN_RUN, simplify_verse
from poetgen.text.verse import DamagedText

_LARGE = 10_000  # poems; a smaller corpus needs a larger validation share and can spare no test split


@dataclass
class Dropped:
    count: int
    source: str  # of the first one
    example: str


@dataclass(frozen=True)
class Split:
    train: list[CleanPoem]
    validation: list[CleanPoem]
    test: list[CleanPoem]


@dataclass
class Corpus:
    poems: list[CleanPoem] = field(default_factory=list)  # the four forms and 词
    other_shapes: list[CleanPoem] = field(default_factory=list)
    dropped: dict[str, Dropped] = field(default_factory=dict)  # by reason
    dropped_lines: list[str] = field(default_factory=list)  # no use for training, but not to be copied either

    @cached_property
    def split(self) -> Split:
        lots = [poem.lot for poem in self.poems]
        test_end, validation_end = (0.02, 0.03) if len(lots) >= _LARGE else (0.0, 0.1)
        if 1 < len(lots) < _LARGE:  # neither side may be empty
            validation_end = min(max(validation_end, sorted(lots)[1]), max(lots))
        split = Split([], [], [])
        for poem, lot in zip(self.poems, lots, strict=True):
            (split.test if lot < test_end else split.validation if lot < validation_end else split.train).append(poem)
        return split

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for poem in (*self.poems, *self.other_shapes):
            digest.update("\t".join(poem).encode() + b"\n")
        return digest.hexdigest()[:16]

    def all_lines(self) -> Iterator[str]:
        for poem in (*self.poems, *self.other_shapes):
            yield from poem.lines
        yield from self.dropped_lines

    def drop(self, reason: str, source: str, text: str) -> None:
        self.dropped.setdefault(reason, Dropped(0, source, " ".join(text.split())[:24])).count += 1

    def save(self, path: Path) -> None:
        content = {name: getattr(self, name) for name in ("poems", "other_shapes", "dropped", "dropped_lines")}
        write_atomically(path, json.dumps(content, ensure_ascii=False, default=vars).encode())

    @classmethod
    def load(cls, path: Path) -> "Corpus":
        content = json.loads(path.read_bytes())
        return cls(
            [CleanPoem(*row) for row in content["poems"]],
            [CleanPoem(*row) for row in content["other_shapes"]],
            {reason: Dropped(**dropped) for reason, dropped in content["dropped"].items()},
            content["dropped_lines"],
        )


def prepare(entries: Iterable[Entry]) -> Corpus:
    corpus = Corpus()
    found: dict[str, tuple[CleanPoem, str]] = {}  # by the poem's characters
    for entry in entries:
        try:
            poem = clean(entry)
        except DamagedText as damage:
            corpus.drop(damage.reason, entry.source, entry.text)
            corpus.dropped_lines += HAN_RUN.findall(simplify_verse(entry.text))
            continue
        if found.setdefault("".join(poem.lines), (poem, entry.source))[0] is not poem:
            corpus.drop("a duplicate", entry.source, entry.text)

    # Of two versions the earlier stays, and one that can be trained on counts as earlier.
    candidates = sorted(found.values(), key=lambda candidate: candidate[0].kind == OTHER)
    del found
    repeats = near_duplicates([poem for poem, _ in candidates])
    for index, (poem, source) in enumerate(candidates):
        if index in repeats:
            corpus.drop("a near-duplicate", source, poem.text)
            corpus.dropped_lines += poem.lines
        elif poem.kind == OTHER:
            corpus.drop("neither a regulated form nor a 词", source, poem.text)
            corpus.other_shapes.append(poem)
        else:
            corpus.poems.append(poem)
    return corpus
