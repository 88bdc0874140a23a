"""Entries -> a clean, deduplicated corpus with a stable split."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from poetgen.corpus.cleaning import clean
from poetgen.corpus.duplicates import copies_of, near_duplicates
from poetgen.corpus.entries import Entry, Remark
from poetgen.corpus.records import OTHER, CleanPoem
from poetgen.corpus.titles import split_tunes
from poetgen.files import write_atomically
from poetgen.language import _
from poetgen.text.script import HAN_RUN, simplify_verse
from poetgen.text.verse import DamagedText

OTHER_SHAPE = _("neither a regulated form nor a 词")
_LARGE = 10_000  # poems; a smaller corpus needs a larger validation share and can spare no test split
_LARGE_SHARES = (0.02, 0.03)  # where the test split ends, and where the validation split does
_SMALL_SHARES = (0.0, 0.1)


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
    remarks: list[Remark] = field(default_factory=list)  # what the readers skipped or were unsure of
    fingerprint: str = ""  # of the source files, so that a change to the cleaning leaves it alone
    published: bool = False  # the default corpus, whose held-out poems must stay the same as it grows

    @cached_property
    def split(self) -> Split:
        lots = [poem.lot for poem in self.poems]
        test_end, validation_end = _LARGE_SHARES if self.published else _cuts(sorted(lots))
        split = Split([], [], [])
        for poem, lot in zip(self.poems, lots, strict=True):
            (split.test if lot < test_end else split.validation if lot < validation_end else split.train).append(poem)
        return split

    def drop_copies_of_held_out(self) -> None:
        held_out = [*self.split.validation, *self.split.test]
        candidates = [*self.split.train, *self.other_shapes]
        copies = {candidates[index] for index in copies_of(held_out, candidates)}
        for poem in sorted(copies):
            self.drop(_("another edition of a held-out poem"), poem.title, poem.text)
            self.dropped_lines += poem.lines
        self.poems = [poem for poem in self.poems if poem not in copies]
        self.other_shapes = [poem for poem in self.other_shapes if poem not in copies]
        del self.split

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
            published=True,
        )


def _cuts(lots: list[float]) -> tuple[float, float]:
    """The lots at which the stated shares of these poems end, with at least one poem on either side."""
    if len(lots) < 2:
        return 0.0, 0.0
    test_end, validation_end = _LARGE_SHARES if len(lots) >= _LARGE else _SMALL_SHARES
    return lots[round(test_end * len(lots))], lots[max(1, round(validation_end * len(lots)))]


def prepare(entries: Iterable[Entry], later: Iterable[Entry] = ()) -> Corpus:
    """Of two editions of a poem the first stays, so `later` cannot displace a poem of `entries`."""
    corpus, first = Corpus(), list(entries)
    found: dict[str, tuple[CleanPoem, str]] = {}  # by the poem's characters
    for index, entry in enumerate(split_tunes([*first, *later])):
        try:
            poem = clean(entry)._replace(later=index >= len(first))
        except DamagedText as damage:
            corpus.drop(damage.reason, entry.source, entry.text)
            corpus.dropped_lines += HAN_RUN.findall(simplify_verse(entry.text))
            continue
        if found.setdefault("".join(poem.lines), (poem, entry.source))[0] is not poem:
            corpus.drop(_("a duplicate"), entry.source, entry.text)

    # Of two versions the earlier stays, and one that can be trained on counts as earlier.
    candidates = sorted(found.values(), key=lambda candidate: candidate[0].kind == OTHER)
    del found
    repeats = near_duplicates([poem for poem, _ in candidates])
    for index, (poem, source) in enumerate(candidates):
        if index in repeats:
            corpus.drop(_("a near-duplicate"), source, poem.text)
            corpus.dropped_lines += poem.lines
        elif poem.kind == OTHER:
            corpus.drop(OTHER_SHAPE, source, poem.text)
            corpus.other_shapes.append(poem)
        else:
            corpus.poems.append(poem)
    return corpus
