"""An entry -> a clean poem."""

import re
from functools import lru_cache

from poetgen.corpus.records import CI, OTHER, CleanPoem, Entry, regulated_form
from poetgen.text.script import HAN_RUN, simplify, simplify_verse
from poetgen.text.verse import DamagedText, Verse, couplet_marks, parse_verse, strip_notes, tidy
from poetgen.verse.forms import MAX_CHARACTERS, MAX_LINE

_SERIAL = re.compile("^其?[一二三四五六七八九十百○零]+$")
_COUNT = re.compile("[一二三四五六七八九十百零两]+(?:首|绝句|绝|咏|章|韵)$")
_UNKNOWN_TUNE = "失调名"


def clean(entry: Entry) -> CleanPoem:
    """Raises DamagedText if the poem cannot be trusted."""
    verse = parse_verse(entry.text)
    kind = CI if entry.tune else regulated_form(verse.lines) or OTHER
    if kind == CI:
        _check_ci(verse, entry.tune)
    elif len({len(line) for line in verse.lines}) == 1:
        verse = Verse(verse.lines, couplet_marks(len(verse.lines)))
    return CleanPoem(
        text=simplify_verse(verse.text),
        kind=kind,
        title="" if kind == CI else clean_title(entry.title),
        author=_name(entry.author),
        dynasty=_name(entry.dynasty),
        tune=_name(entry.tune),
        label=_name(entry.label),
    )


def clean_title(title: str) -> str:
    """The subject alone: 闲中乐事二首 其二 -> 闲中乐事, and 西湖十咏 断桥 -> 断桥."""
    parts = [part for part in HAN_RUN.findall(simplify(strip_notes(tidy(title)))) if not _SERIAL.match(part)]
    return _COUNT.sub("", parts[-1]) if parts else ""


def _check_ci(verse: Verse, tune: str) -> None:
    length = sum(len(line) for line in verse.lines)
    if length < 14 or _UNKNOWN_TUNE in tune:
        raise DamagedText("a fragment", verse.text[:20])
    if length > MAX_CHARACTERS or max(len(line) for line in verse.lines) > MAX_LINE:
        raise DamagedText("too long", verse.text[:20])


@lru_cache(maxsize=4096)
def _name(text: str) -> str:
    return simplify(tidy(text).strip())
