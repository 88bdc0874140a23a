"""Poems in plain text, as people paste them: with numbers, titles and authors above, and any spacing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from poetgen.corpus.records import Entry, regulated_form
from poetgen.text.script import HAN, HAN_RUN, simplify
from poetgen.text.verse import strip_notes, tidy
from poetgen.verse.books import find_book
from poetgen.verse.forms import tune_with_shape

_SLOTS = re.compile(f"[{HAN}□]+")
_NUMBER = re.compile(r"^(?:\d+\s*[.、):]?|[一二三四五六七八九十]{1,3}、|[#>*-]+)\s*")
_INLINE_TITLE = re.compile(
    rf"^(?:《(.+?)》(?:\s*[{HAN}]{{2,4}}[\s:]+)?|([^,。.:]{{1,20}}):)\s*(?=[{HAN}]+[,。.\s][{HAN}\s]{{4}})"
)
_PUNCTUATED = re.compile(f'[{HAN}□][」』”’"]?\\s*[,。.!?;|]')
_LABELLED = re.compile("^(?:作者|朝代|题目|題目|标题|標題|注释|注釋|译文|譯文|注)\\s*:")
_MOST_HEADINGS = 3


@dataclass
class _Passage:
    row: int
    headings: list[str] = field(default_factory=list)
    rows: list[str] = field(default_factory=list)


def _lines(rows: list[str]) -> list[str]:
    return _SLOTS.findall(" ".join(rows))


def _is_form(rows: list[str]) -> bool:
    lines = _lines(rows)
    return bool(regulated_form(lines) or (len(lines) > 2 and tune_with_shape(tuple(map(len, lines)))))


def _is_even(rows: list[str]) -> bool:
    lines = _lines(rows)
    return len(lines) % 2 == 0 and len({len(line) for line in lines}) == 1 and len(lines[0]) >= 4


def _one_rhyme(rows: list[str]) -> bool:
    book = find_book("词林正韵")
    ends = [{reading.rhyme for reading in book.readings(simplify(line[-1]))} for line in _lines(rows)[1::2]]
    return bool(set.intersection(*ends))


def _blocks(text: str) -> Iterator[list[tuple[int, str]]]:
    block: list[tuple[int, str]] = []
    for number, raw in enumerate([*text.splitlines(), ""], 1):
        row = tidy(raw).strip()
        if row.strip(',;\t"=-_*— '):
            if row := _NUMBER.sub("", strip_notes(row).strip()):
                block.append((number, row))
        elif block:
            yield block
            block = []


def _verse_rows(rows: list[str]) -> list[bool]:
    """Which of a block's rows are verse; the others are headings."""
    for skip in range(min(_MOST_HEADINGS + 1, len(rows))):
        if _is_form(rows[skip:]) and len({bool(_PUNCTUATED.search(row)) for row in rows[skip:-1]}) <= 1:
            return [index >= skip for index in range(len(rows))]
        if rows[skip][-1] in ",。.!?;" or _is_even([rows[skip]]) or len(_lines([rows[skip]])) > 3:
            break  # verse has begun, and a damaged poem must not pass as a shorter one
    verse: list[bool] = []
    punctuated = any(_PUNCTUATED.search(row) for row in rows)
    for index, row in enumerate(rows):
        lines = _lines([row])
        goes_on = index > 0 and verse[-1] and (rows[index - 1].endswith(",") or not punctuated)
        bare = bool(lines) and (sum(map(len, lines)) >= 20 or (not punctuated and _is_even(rows[index:])))
        marked = bool(_PUNCTUATED.search(row)) or _is_even([row]) or len(lines) > 3
        verse.append(
            not (_LABELLED.match(row) or row[0] + row[-1] == "《》") and bool(lines) and (marked or goes_on or bare)
        )
    return verse


def _passages(text: str) -> Iterator[_Passage]:
    headings: list[tuple[int, str]] = []
    found = False
    for block in _blocks(text):
        passage = None
        for (number, row), is_verse in zip(block, _verse_rows([row for _, row in block]), strict=True):
            title = _INLINE_TITLE.match(row) if is_verse else None
            if passage and (title or not is_verse):
                yield passage
                passage = None
            if not is_verse:
                headings.append((number, row))
                continue
            if title:
                headings.append((number, title[1] or title[2]))
            passage = passage or _Passage(number, [heading for _, heading in headings[-_MOST_HEADINGS:]])
            passage.rows.append(row[title.end() :] if title else row)
            headings, found = [], True
        if passage:
            yield passage
    if not found and HAN_RUN.search("".join(row for _, row in headings)):  # no verse in sight, so these were it
        yield _Passage(headings[0][0], [], [row for _, row in headings])


def _joined(passages: list[_Passage]) -> list[_Passage]:
    """Mend poems that blank rows cut up: a 词's stanzas, or a poem typed double-spaced."""
    mended = []
    index = 0
    while index < len(passages):
        first, span = passages[index], 1
        if not _is_form(first.rows) and len(_lines(first.rows[:1])) < 16:
            for count in (8, 4, 3, 2):
                run = passages[index : index + count]
                rows = [row for passage in run for row in passage.rows]
                whole = len(run) == count and not any(passage.headings for passage in run[1:]) and _is_form(rows)
                if whole and (not regulated_form(_lines(rows)) or _one_rhyme(rows)):
                    first, span = _Passage(first.row, first.headings, rows), count
                    break
        mended.append(first)
        index += span
    return mended


def _one_a_row(rows: list[str]) -> bool:
    if len(rows) == 1 or min(sum(map(len, _lines([row]))) for row in rows) < 16:
        return False
    if _is_form(rows):  # a 词's two stanzas, or a 律诗 in two halves
        return bool(regulated_form(_lines(rows))) and not _one_rhyme(rows)
    return len(rows) > 2 or any(_is_form([row]) or len(_lines([row])) == 1 for row in rows)


def read_plain(text: str, name: str) -> Iterator[Entry]:
    for passage in _joined(list(_passages(text))):
        names = [words for heading in passage.headings if (words := HAN_RUN.findall(_LABELLED.sub("", heading)))]
        title = " ".join(names[0]) if names else ""
        author = names[1][-1] if len(names) > 1 else ""
        if _one_a_row(passage.rows):
            yield from (Entry(row, f"{name}:{passage.row + index}") for index, row in enumerate(passage.rows))
        else:
            yield Entry("\n".join(passage.rows), f"{name}:{passage.row}", title, author)
