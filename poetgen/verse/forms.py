"""Forms: the regulated ones, single lines, couplets, the shipped tunes (词牌) and users' own."""

import difflib
import re
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate
from pathlib import Path
from typing import Literal

from poetgen.errors import PoetgenError
from poetgen.paths import DATA
from poetgen.text.reading import read_yaml
from poetgen.text.script import simplify
from poetgen.text.verse import couplet_marks, tidy

MAX_CHARACTERS = 240  # 莺啼序, the longest tune
MAX_LINE = 15
_TUNE_LINE = re.compile(r"([PZpz.]+)([1-9]?)(=?)([，。、])")
_NOTATION = str.maketrans("平仄中,韵", "PZ.，1", " \t")


@dataclass(frozen=True)
class Form:
    name: str
    family: Literal["regulated", "line", "couplet", "tune"]
    lengths: tuple[int, ...]
    marks: str  # the punctuation after each line
    aliases: tuple[str, ...] = ()
    rhymes: tuple[int, ...] = ()  # each line's rhyme group, or 0
    # The rest is for tunes alone.
    tones: str = ""  # per character: P or Z; p or z if customary, which only `strict` demands; . if free
    echoes: tuple[int, ...] = ()  # the lines that repeat the end of the line before (叠句)
    stanza_ends: tuple[int, ...] = ()  # numbers of lines after which a new stanza begins

    @cached_property
    def starts(self) -> tuple[int, ...]:
        """Where each line begins, and then the poem's length."""
        return (0, *accumulate(self.lengths))

    @cached_property
    def places(self) -> tuple[tuple[int, int], ...]:
        """Each position's line and column."""
        return tuple((line, column) for line, length in enumerate(self.lengths) for column in range(length))

    @property
    def size(self) -> int:
        return self.starts[-1]

    @property
    def default_book(self) -> str:
        return "词林正韵" if self.family == "tune" else "平水韵"

    def split(self, text: str) -> list[str]:
        return [text[start:end] for start, end in zip(self.starts, self.starts[1:], strict=False) if text[start:end]]

    def describe(self, position: int) -> str:
        line, column = self.places[position]
        return f"line {line + 1}, character {column + 1}"

    def tune_tones(self, level: str) -> str:
        return self.tones.upper() if level == "strict" else re.sub("[pz]", ".", self.tones)

    def rhyme_tone(self, line: int) -> str:
        return self.tones[self.starts[line + 1] - 1] if self.tones else "P"

    def rhyme_groups(self, book: str) -> list[list[int]]:
        """The lines that rhyme together. No class of 平水韵 spans both tones, so there a mixed group (叶韵) is two."""
        groups: dict[tuple[int, str], list[int]] = {}
        for line, group in enumerate(self.rhymes):
            if group:
                groups.setdefault((group, self.rhyme_tone(line) if book == "平水韵" else ""), []).append(line)
        return list(groups.values())

    def echoed_positions(self) -> dict[int, int]:
        """Position -> the earlier position that it repeats."""
        return {
            position: position - self.lengths[line]
            for line in self.echoes
            for position in range(self.starts[line], self.starts[line + 1])
        }


def _regulated(name: str, length: int, lines: int, *aliases: str) -> Form:
    return Form(name, "regulated", (length,) * lines, couplet_marks(lines), aliases, (0, 1) * (lines // 2))


REGULATED = (
    _regulated("五绝", 5, 4, "wujue", "五言绝句"),
    _regulated("七绝", 7, 4, "qijue", "七言绝句"),
    _regulated("五律", 5, 8, "wulv", "wulü", "五言律诗"),
    _regulated("七律", 7, 8, "qilv", "qilü", "七言律诗"),
)
LINES = tuple(Form(f"line{length}", "line", (length,), "，", rhymes=(0,)) for length in (5, 7))
COUPLETS = tuple(Form(f"couplet{length}", "couplet", (length,) * 2, "，。", rhymes=(0, 0)) for length in (5, 7))
BUILT_IN = (*REGULATED, *LINES, *COUPLETS)


def parse_tune(name: str, aliases: list[str], stanzas: list[str]) -> Form:
    """A stanza is written line by line: tones, a rhyme group's digit, = for an echo, and a mark."""
    lines: list[tuple[str, ...]] = []
    stanza_ends = []
    for stanza in stanzas:
        if rest := _TUNE_LINE.sub("", stanza):
            raise PoetgenError(f"cannot read {rest[:12]}. Write each line as 中仄仄平平1。 (tones, rhyme group, mark).")
        lines += _TUNE_LINE.findall(stanza)
        stanza_ends.append(len(lines))
    lengths = tuple(len(tones) for tones, *_ in lines)
    if not lines or sum(lengths) > MAX_CHARACTERS or max(lengths) > MAX_LINE:
        raise PoetgenError(f"a form has 1 to {MAX_CHARACTERS} characters, and at most {MAX_LINE} in a line.")
    for number, (tones, group, echo, _) in enumerate(lines):
        if group and tones[-1] not in "PZ":
            raise PoetgenError(f"line {number + 1} rhymes, so it must end in 平 or 仄.")
        if echo and (number == 0 or lengths[number - 1] < len(tones) or lines[number - 1][1] != group):
            raise PoetgenError(f"line {number + 1} can only echo a line as long or longer, with the same rhyme.")
    return Form(
        name,
        "tune",
        lengths,
        marks="".join(mark for *_, mark in lines),
        aliases=tuple(aliases),
        rhymes=tuple(int(group or 0) for _, group, _, _ in lines),
        tones="".join(tones for tones, *_ in lines),
        echoes=tuple(number for number, (_, _, echo, _) in enumerate(lines) if echo),
        stanza_ends=tuple(stanza_ends[:-1]),
    )


@cache
def tunes() -> tuple[Form, ...]:
    """The commonest first."""
    rows = (DATA / "prosody" / "tunes.tsv").read_text(encoding="utf-8").splitlines()
    cells = (row.split("\t") for row in rows if not row.startswith("#"))
    return tuple(parse_tune(name, aliases.split(), stanzas) for name, aliases, *stanzas in cells)


@cache
def tune_with_shape(lengths: tuple[int, ...]) -> Form | None:
    return next((tune for tune in tunes() if tune.lengths == lengths), None)


def named_form(name: str) -> Form | None:
    plain = simplify(tidy(name).strip()).lower()
    return _among(BUILT_IN, plain) or _among(tunes(), plain)


def find_form(name: str) -> Form:
    """By name, by alias, or from a YAML file."""
    if name.lower().endswith((".yaml", ".yml")):
        return _read_form(Path(name))
    if form := named_form(name):
        return form
    names = [alias for form in (*BUILT_IN, *tunes()) for alias in (form.name, *form.aliases)]
    close = "".join(f" Did you mean {match}?" for match in difflib.get_close_matches(simplify(name), names, 1))
    raise PoetgenError(f"There is no form {name}.{close} `poetgen forms` lists them.")


def _among(forms: tuple[Form, ...], name: str) -> Form | None:
    return next((form for form in forms if name == form.name or name in form.aliases), None)


def _read_form(path: Path) -> Form:
    content = {str(key).lower(): value for key, value in read_yaml(path).items()}
    stanzas = content.get("stanzas")
    stanzas = [stanzas] if isinstance(stanzas, str) else stanzas
    if set(content) - {"name", "stanzas"} or not isinstance(stanzas, list):
        raise PoetgenError(
            f"{path} needs `name:` and a list of `stanzas:`. `poetgen forms 忆江南 --yaml` is an example."
        )
    written = ["".join(simplify(tidy(str(stanza))).upper().split()).translate(_NOTATION) for stanza in stanzas]
    try:
        return parse_tune(simplify(str(content.get("name") or path.stem)), [], written)
    except PoetgenError as error:
        raise PoetgenError(f"{path}: {error}") from error
