"""A form, as data. 绝句, 排律, 词, couplets and 古体 differ only in what these fields hold."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from poetgen.language import _

MAX_CHARACTERS = 240  # 莺啼序, the longest tune
MAX_LINE = 15

Pairs = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Form:
    """Lines are numbered from 0."""

    name: str
    family: str  # its heading in the catalogue
    lengths: tuple[int, ...]
    marks: str  # the punctuation after each line
    aliases: tuple[str, ...] = ()
    variant: str = ""
    poems: int = 0  # of this variant in the corpus
    writable: bool = True  # False if the corpus says enough to recognise it, but not to write in it

    # What the model is told.
    kind: str = "杂"
    tune: str = ""
    occasion: str = ""  # that the form implies, unless the request names another

    # Tones come from one of these three.
    orders: tuple[str, ...] = ()  # the sequences of line types that it may follow, such as aBbA
    tones: str = ""  # per character: P or Z; p or z if customary, which only `strict` demands; . if free
    opposed: Pairs = ()  # a couplet's clauses: the second mirrors the first's tones and repeats

    default_book: str = "平水韵"
    rhymes: tuple[int, ...] = ()  # each line's rhyme group, or 0
    optional_rhymes: tuple[int, ...] = ()  # the lines that the checker lets go unrhymed
    entering: tuple[int, ...] = ()  # the groups that by custom rhyme in the entering tone (入声)
    free_rhyme: bool = False  # old-style: the rhyme may change, and stray into neighbouring classes
    borrowed_rhymes: bool = False  # 次韵: each rhyme is given, and its line must lead into it

    echoes: tuple[int, ...] = ()  # the lines that repeat the end of the line before (叠句)
    rhyme_echoes: tuple[int, ...] = ()  # the lines that repeat only its last character (叠韵)
    parallel: Pairs = ()  # lines that answer each other (对仗), aligned at their ends
    keeps_parallel: bool = False  # whether a mask enforces that; otherwise the strategy may reward it
    real_lines: bool = False  # 集句: every line is quoted from a real poem

    stanza_ends: tuple[int, ...] = ()  # numbers of lines after which a new stanza begins
    row_ends: tuple[int, ...] | None = None  # the same for printed rows; by default each sentence has one
    bare: tuple[int, ...] = ()  # the lines that are printed without their mark

    @cached_property
    def starts(self) -> tuple[int, ...]:
        """Where each line begins, and then the poem's length."""
        return (0, *accumulate(self.lengths))

    @cached_property
    def places(self) -> tuple[tuple[int, int], ...]:
        """Each position's line and column."""
        return tuple((line, column) for line, length in enumerate(self.lengths) for column in range(length))

    @cached_property
    def size(self) -> int:
        return self.starts[-1]

    @property
    def title(self) -> str:
        return f"{self.name}（{self.variant}）" if self.variant else self.name

    @property
    def first_may_rhyme(self) -> bool:
        """Whether the first line joins the rhyme if it ends level, as in regulated verse."""
        return bool(self.orders) and any(self.rhymes)

    @property
    def closing_line(self) -> int:
        """The last line, but for a 横批."""
        return self.opposed[-1][1] if self.opposed else len(self.lengths) - 1

    def end(self, line: int) -> int:
        """The position of the line's last character."""
        return self.starts[line + 1] - 1

    def split(self, text: str) -> list[str]:
        return [text[start:end] for start, end in zip(self.starts, self.starts[1:], strict=False) if text[start:end]]

    def describe(self, position: int) -> str:
        line, column = self.places[position]
        return _("line {line}, character {column}", line=line + 1, column=column + 1)

    def lay_out(self, lines: list[str]) -> str:
        """The lines, or the first of them, with their marks and in rows."""
        text = ""
        for number, (line, mark) in enumerate(zip(lines, self.marks, strict=False)):
            text += line if number in self.bare else line + mark
            if mark == "。" if self.row_ends is None else number + 1 in self.row_ends:
                text += "\n"
        return text.rstrip()

    def tune_tones(self, level: str) -> str:
        return self.tones.upper() if level == "strict" else re.sub("[pz]", ".", self.tones)

    def rhyme_tone(self, line: int) -> str:
        return self.tones[self.end(line)].upper() if self.tones else "P"

    def rhyme_groups(self, book: str) -> list[list[int]]:
        """The lines that rhyme together. No class of 平水韵 spans both tones, so there a mixed group (叶韵) is two."""
        groups: dict[tuple[int, str], list[int]] = {}
        for line, group in enumerate(self.rhymes):
            if group:
                groups.setdefault((group, self.rhyme_tone(line) if book == "平水韵" else ""), []).append(line)
        return list(groups.values())

    def echoed_positions(self) -> dict[int, int]:
        """Position -> the earlier position that it repeats."""
        positions = [at for line in self.echoes for at in range(self.starts[line], self.starts[line + 1])]
        positions += [self.end(line) for line in self.rhyme_echoes]
        return {at: at - self.lengths[self.places[at][0]] for at in sorted(positions)}

    def facing(self, pairs: Pairs) -> dict[int, int]:
        """Position in a pair's second line -> the position that it faces in the first."""
        return {
            self.end(second) - back: self.end(first) - back
            for first, second in pairs
            for back in reversed(range(min(self.lengths[first], self.lengths[second])))
        }
