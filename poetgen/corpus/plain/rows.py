"""A text's rows without what only dresses them: markup, pinyin, spacing, numbers and wrapping."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from poetgen.corpus.plain.shapes import is_even, is_tune_shape
from poetgen.text.script import HAN, HAN_RUN
from poetgen.text.verse import SLOTS, mark_gaps, strip_notes, tidy

MARKS = ",。.!?;、:"
RULE = 3  # a ruled row counts as this many blank ones

_NEWLINE = re.compile("\r\n|[\r\n\v\f\x85\u2028\u2029]")
_CONTROLS = re.compile(r"\x1b\[[\d;]*[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f-\x9f]")
_RULED = re.compile(r"(?:[-=_*—~·#+─━☆★◆]\s*){3,}")
_MARKUP = re.compile(rf"\*+|`+|~~|(?<!_)__(?!_)|\\$|</?[A-Za-z\[][^<>{HAN}]{{0,200}}>|\[/?[a-z]+\]")
_BREAK_TAG = re.compile(r"<br ?/?>|&(?:nbsp|emsp);", re.IGNORECASE)
_BULLET = re.compile(r"(?:[#>+•◆★☆※▲▶]|-(?!-)|\s)*")
_NUMBER = re.compile(r"\(\d+\)|\d+(?![\d年月日])\s*[.、):]?|(?:第?[一二三四五六七八九十]{1,3}首?[、.)]|卷\d+[_-]\d+)")
_FOOTNOTE = re.compile(r"\s*(?:[\u2460-\u249b\u2776-\u277f]|[\[〔【]\d+[\]〕】])")
_TONE_MARK = re.compile("[āáǎàēéěèīíǐìōóǒòūúǔùǖǘǚǜ]")
_SYLLABLE = re.compile(r"\(? ?[A-Za-zɑɡüāáǎàēéěèīíǐìōóǒòūúǔùǖǘǚǜ]+ ?\)?")
_EMOJI = re.compile("[\u2600-\u27bf\U0001f000-\U0001faff]")
_LATIN_TAIL = re.compile(r"(?:[ ,][A-Za-z']{1,20}){4,40}[,.!?。]?$")  # pinyin without tones, or English
_SPACED = re.compile(f"[{HAN}][ /][{HAN}]")
_ONE_SPACE = re.compile("(?<! ) (?! )")
_NOTE_NUMBER = re.compile(rf"(?<=[{HAN},。])\d{{1,2}}(?=[,。!?;]|$)")
_STANZA_SIGN = re.compile(r"(?:^|(?<=[。.!?;]))\s*[○〇◎◇]\s*(?![○〇◎◇,。])")
_CLOSED = re.compile(rf"[{MARKS}][\s」』”’\"')]*$")
_MARKED = re.compile(rf"[,。!?;]|[{HAN}]\.")
_NARROWEST_WRAP = 8


@dataclass(slots=True)
class Row:
    number: int
    last: int  # past `number` if the row was wrapped
    text: str
    width: int  # as typed
    gap: int  # blank rows above
    count: str = ""  # the number that stood before it
    is_footnote: bool = False
    is_header: bool = False  # in Markdown


def lines_of(text: str) -> list[str]:
    return SLOTS.findall(mark_gaps(strip_notes(text)))


def is_closed(text: str) -> bool:
    return bool(_CLOSED.search(strip_notes(text)[-20:]))


def is_marked(text: str) -> bool:
    return bool(_MARKED.search(text))


def without_stanza_signs(text: str) -> str:
    """○ after a full stop parts two stanzas, unless the shape shows it to be a lost character."""
    parted = _STANZA_SIGN.sub(" ", text)
    if parted == text:
        return text
    lines = lines_of(tidy(text))
    return text if (is_even(lines) or is_tune_shape(lines)) and HAN_RUN.search(text) else parted


def read_rows(text: str) -> list[Row]:
    rows = _rows(text)
    widest = max((row.width for row in rows if is_marked(row.text)), default=0)
    return list(_unwrapped(rows, widest))


def _rows(text: str) -> list[Row]:
    rows: list[Row] = []
    gap, count = RULE, ""
    for number, typed in enumerate(_NEWLINE.split(text), 1):
        raw = _CONTROLS.sub("", typed).rstrip()
        row = tidy(raw.replace("\u3000", "  ") if " " in raw else raw).strip()
        if rows and not gap and row.strip("> ") in ("。", ".", "?", "!"):  # a mark that wrapped on its own
            rows[-1].text += row[-1]
            continue
        if not row.strip(',;>|\t" '):
            gap += 1
            continue
        if _RULED.fullmatch(row):
            gap += RULE
            continue
        is_header = row.startswith("#")
        row = _undressed(row)
        if numbered := _NUMBER.match(row):
            count, row = numbered[0], row[numbered.end() :].strip()
        if not HAN_RUN.search(row) and (not row or row in "○〇◎◇" or not row.startswith("□")):
            gap += row in ("○", "〇", "◎", "◇")
            if not HAN_RUN.search(count):
                count = count if numbered and not row else ""
                continue
            row, count = count.strip("、.)"), ""  # 一、 alone is a heading
        rows.append(Row(number, number, row, len(raw), gap, count, bool(_FOOTNOTE.match(raw)), is_header))
        gap, count = 0, ""
    return rows


def _undressed(row: str) -> str:
    row = _MARKUP.sub("", _BREAK_TAG.sub("  ", row))
    row = row[_BULLET.match(row).end() :]  # type: ignore[union-attr]  # it matches anything
    if _TONE_MARK.search(row):
        row = re.sub(r"\([^()]*\)|" + _SYLLABLE.pattern, _without_pinyin, row)
    if HAN_RUN.search(row):
        row = _LATIN_TAIL.sub("", _EMOJI.sub("", row)).strip()
    if _SPACED.search(row):  # between characters, or at the pauses of a line
        close = _ONE_SPACE.sub("", row).replace("/", "")
        lines = lines_of(close)
        by_words = is_marked(row) and is_even(lines) and len(lines[0]) <= 7 and (len(lines) > 1 or is_closed(row))
        if by_words or max(map(len, HAN_RUN.findall(strip_notes(row))), default=0) == 1:
            row = close
    return _NOTE_NUMBER.sub("", row).strip()


def _without_pinyin(found: re.Match[str]) -> str:
    return found[0] if HAN_RUN.search(found[0]) else ""


def _unwrapped(rows: list[Row], widest: int) -> Iterator[Row]:
    """Join rows that a program broke at a fixed width, in the middle of a line."""
    start = 0
    while start < len(rows):
        end = start + 1
        while end < len(rows) and _runs_on(rows[end - 1], rows[end]):
            end += 1
        run = rows[start:end]
        if len(run) > 1 and _reads_better_joined([row.text for row in run], run[0].width >= widest - 2):
            run[0].text, run[0].last = "".join(row.text for row in run), run[-1].number
            del run[1:]
        yield from run
        start = end


def _runs_on(row: Row, following: Row) -> bool:
    if following.gap or following.count or following.is_footnote:
        return False
    if _bracket_is_open(row.text) and ")" in following.text:
        return True
    if row.width < max(_NARROWEST_WRAP, following.width - 2) or not is_marked(row.text):
        return False
    return row.text[-1] not in "。.!?" and (is_marked(following.text) or following.text[0] == "(")


def _bracket_is_open(text: str) -> bool:
    return text.count("(") > text.count(")")


def _reads_better_joined(texts: list[str], full_width: bool) -> bool:
    joined, apart = lines_of("".join(texts)), lines_of(" ".join(texts))
    if any(map(_bracket_is_open, texts)):
        return True
    if len(joined) == len(apart) or is_even(apart) or is_tune_shape(apart):
        return False
    longest = max(map(len, joined))
    return (
        is_tune_shape(joined)
        or (longest <= 7 and is_even(joined))
        or (longest <= 9 and full_width and is_closed(texts[-1]))
    )
