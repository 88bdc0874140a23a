"""An entry -> a clean poem."""

from functools import lru_cache

from poetgen.corpus.entries import Entry
from poetgen.corpus.records import CI, OTHER, CleanPoem, regulated_form
from poetgen.corpus.title_labels import occasion_of_title
from poetgen.corpus.titles import clean_title
from poetgen.language import _
from poetgen.text.script import HAN_RUN, simplify, simplify_verse
from poetgen.text.verse import DamagedText, Verse, couplet_marks, parse_verse, tidy
from poetgen.verse.form import MAX_CHARACTERS, MAX_LINE

_UNKNOWN_TUNE = "失调名"


def clean(entry: Entry) -> CleanPoem:
    """Raises DamagedText if the poem cannot be trusted."""
    verse = parse_verse(entry.text)
    kind = CI if entry.tune else regulated_form(verse.lines) or OTHER
    if kind == CI:
        _check_ci(verse, entry.tune)
    elif len({len(line) for line in verse.lines}) == 1:
        verse = Verse(verse.lines, couplet_marks(len(verse.lines)))
    text, title = simplify_verse(verse.text), clean_title(entry.title)
    if kind == CI:
        title = title.removeprefix(_name(entry.tune))
    if len(title) > 3 and text.startswith(title):  # an untitled poem is listed under its first line
        title = ""
    return CleanPoem(
        text=text,
        kind=kind,
        title=title,
        author=_name(entry.author),
        dynasty=_name(entry.dynasty),
        tune=_name(entry.tune),
        label=_name(entry.label),
        occasion=occasion_of_title(title) or _purpose(entry.title if kind != CI else ""),
    )


def _purpose(full_title: str) -> str:
    """The title of a series, as in 寿母十首 其三 梅, holds for each of its poems."""
    return occasion_of_title("".join(HAN_RUN.findall(simplify(tidy(full_title)))))


def _check_ci(verse: Verse, tune: str) -> None:
    length = sum(len(line) for line in verse.lines)
    if length < 14 or _UNKNOWN_TUNE in tune:
        raise DamagedText(_("a fragment"), verse.text[:20])
    if length > MAX_CHARACTERS or max(len(line) for line in verse.lines) > MAX_LINE:
        raise DamagedText(_("too long"), verse.text[:20])


@lru_cache(maxsize=4096)
def _name(text: str) -> str:
    return simplify(tidy(text).strip())
