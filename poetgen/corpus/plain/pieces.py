"""Rows -> pieces, each with what it would cost to read it as verse, as a heading, or not at all.

A cost is roughly minus the log of how often people type such a thing in that role.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import inf

from poetgen.corpus.plain.headings import (
    ends_in_name,
    is_collection,
    is_name,
    is_surely_heading,
    names_form,
    split_label,
)
from poetgen.corpus.plain.rows import Row, is_closed, is_marked, lines_of, without_stanza_signs
from poetgen.corpus.plain.shapes import is_even, is_tune_shape, rhyme_between
from poetgen.text.script import HAN, HAN_RUN
from poetgen.text.verse import strip_notes
from poetgen.verse.forms import REGULATED, named_form

_FORM_OF_SIZE = {form.size: form for form in REGULATED}
_VERNACULAR = re.compile(
    "[的这這们們么吗嗎呢]|一[个個]|[诗詩]人|作者|[描抒][写寫]|表[达達现現]|[全本该該][诗詩]|[绝絕]句|都是|就是"
)
_FOREIGN = re.compile(r"[A-Za-z\d]+")
_SIGNATURE = re.compile(rf"(?<=[。.!?])\s*(?:--+|—+|\t|,|(?=《))(?=[^。]{{2,30}}$)(?=.*[{HAN}])")
_SEPARATOR = re.compile(r'[》】:\t ,;|"]+')
_ANNOTATION = re.compile(r"[平仄中韵韻○●⊙◎△▲\W]{5,}|\W*第?\s*\d+\s*[页頁]\W*")  # a row of tones; a page's number
_COUPLET_LABEL = re.compile(
    rf"(?:[(【]|(?<![{HAN}]))([上下][联聯]|[横橫][批额額])(?:[:】]|\s(?=[{HAN}]))([^()【】]*\))?"
)
_SPACE_AFTER_STOP = re.compile(r"(?<=[。!?])\s+")
_LONGEST_HEADING = 200


@dataclass(slots=True)
class Piece:
    """A row, or the part of one that may be a title."""

    row: Row
    text: str
    lines: list[str]  # none if it cannot be verse
    gap: int
    role: str = ""  # from its label
    aside: str = ""  # its number and label
    cut: str = ""  # its text with spaces between the lines, if it had no marks there
    closed: bool = False  # it ends in a mark
    shares_row: bool = False  # with the verse after it
    trails: bool = False  # a credit that belongs to the poem above
    verse: float = 0.0
    heading: float = inf
    skip: float = inf

    @property
    def is_verse_like(self) -> bool:
        return bool(self.lines) and self.verse < min(self.skip, 3) and self.heading > 1


def read_pieces(rows: list[Row]) -> list[Piece]:
    pieces = [piece for row in rows for part in _side_by_side(row) for piece in _split(part)]
    _cut_runs(pieces)
    in_notes = False
    for index, piece in enumerate(pieces):
        before = pieces[index - 1] if index and not piece.gap else None
        after = pieces[index + 1] if index + 1 < len(pieces) else None
        if piece.role:
            is_preface = bool(piece.lines) and (before is None or not before.closed)
            in_notes = piece.role == "notes" and not is_preface
        elif (piece.gap and pieces[index - 1].lines) or not (is_marked(piece.text) or ":" in piece.text):
            in_notes = False
        # A tune is often named after its first line, so a second name just below the first is no heading.
        under_tune = any(not other.closed and names_form(other.text) for other in pieces[max(0, index - 3) : index])
        _price(piece, before, after, in_notes, under_tune)
    _pass_over_glosses(pieces)
    return pieces


def _pass_over_glosses(pieces: list[Piece]) -> None:
    """A gloss or a translation between two couplets need not end the poem."""
    for above, piece, below in zip(pieces, pieces[1:], pieces[2:], strict=False):
        is_prose = piece.closed and piece.verse >= min(piece.skip, 4) and not piece.role and not piece.gap
        if is_prose and above.is_verse_like and below.is_verse_like and is_even(above.lines + below.lines):
            piece.lines, piece.verse, piece.skip = [], 0.0, 0.5


def _piece(row: Row, text: str, gap: int = 0, role: str = "", aside: str = "") -> Piece:
    return Piece(row, text, lines_of(text), gap, role, aside, closed=is_closed(text))


def _side_by_side(row: Row) -> list[Row]:
    """A row that holds several labelled lines, or whole poems with a space between, as if each had its own."""
    labelled = _COUPLET_LABEL.sub(lambda label: f"\n{label[1]}:{(label[2] or '').rstrip(')')}", row.text)
    texts = [text.strip() for text in labelled.split("\n") if HAN_RUN.search(text)] or [row.text]
    poems = _SPACE_AFTER_STOP.split(row.text)
    if len(poems) > 1 and all(len(lines) in (4, 8) and is_even(lines) for lines in map(lines_of, poems)):
        texts = poems
    if texts == [row.text]:
        return [row]
    return [replace(row, text=texts[0]), *(replace(row, text=text, gap=0, count="") for text in texts[1:])]


def _split(row: Row) -> Iterator[Piece]:
    role, label, text = split_label(row.text)
    text, aside = without_stanza_signs(text), row.count + label
    if role:
        yield _piece(row, text, row.gap, role, aside)
        return
    if _ANNOTATION.fullmatch(text) and "□" not in text:
        yield Piece(row, text, [], row.gap, aside=aside, closed=True)
        return
    signature = _SIGNATURE.search(text, max(0, len(text) - 40))
    body = text[: signature.start()] if signature else text
    cut = _title_end(body)
    if cut:
        opening = _piece(row, body[:cut], row.gap, aside=aside)
        opening.closed, opening.shares_row = False, True
        yield opening
        yield _piece(row, body[cut:])
    else:
        yield _piece(row, body, row.gap, aside=aside)
    if signature:
        yield Piece(row, text[signature.start() :], [], 0, trails=True)


def _title_end(text: str) -> int:
    """Where verse begins, in a row that may open with a title; otherwise 0."""
    best = 0
    for count, separator in enumerate(_SEPARATOR.finditer(text, 0, _LONGEST_HEADING)):
        opening, mark, rest = text[: separator.end()], separator[0], text[separator.end() :]
        if count > 5 or "。" in opening:
            break
        if not HAN_RUN.search(opening) or opening.count("(") > opening.count(")") or "》" in rest[:12] + " ":
            continue
        lines, words = lines_of(rest), HAN_RUN.findall(opening)
        if not lines:
            break
        whole = len(lines) == 1 and len(lines[0]) in _FORM_OF_SIZE
        even = is_even(lines) and len(lines) % 2 == 0 and len(lines[0]) >= 4
        if set(mark) & set("》】:\t"):
            if even or whole or len(lines) >= 4 or (len(lines) == 1 and rest.endswith(",") and ":" not in mark):
                best = separator.end()
                if even or whole or is_tune_shape(lines):
                    break
        elif len(words) > 4 or sum(abs(len(word) - len(lines[0])) <= 1 for word in words) > 1:
            break  # the opening is verse itself
        elif (even and (len(lines) >= 4 or set(mark) & set(' "'))) or whole or (best and is_tune_shape(lines)):
            return separator.end()
        elif " " in mark and len(lines) >= 4 and (is_name(words[-1]) if best else named_form(words[0])):
            best = separator.end()
    return best


def _cut_runs(pieces: list[Piece]) -> None:
    """Cut what was typed without its marks into lines: a whole poem, or a couplet among its like."""
    typed = [piece.lines for piece in pieces]
    for index, piece in enumerate(pieces):
        for run in typed[index]:
            if len(run) not in (10, 14, *_FORM_OF_SIZE) or run not in piece.text:
                continue
            near = [line for lines in typed[max(0, index - 1) : index + 2] for line in lines[:8] if line is not run]
            half = len(run) // 2
            if len(run) in _FORM_OF_SIZE:
                parts = _FORM_OF_SIZE[len(run)].split(run) if len(typed[index]) == 1 else []
            elif len(typed[index]) == 1 and any(
                len(line) == len(run) and rhyme_between(run[-1], line[-1]) for line in near
            ):
                parts = [run[:half], run[half:]]
            else:
                among_halves = len(near) >= 2 and all(len(line) == half for line in near)
                parts = [run[:half], run[half:]] if among_halves and piece.closed else []
            if parts:
                piece.lines = [part for line in piece.lines for part in (parts if line is run else [line])]
                piece.cut = (piece.cut or piece.text).replace(run, " ".join(parts), 1)


def _price(piece: Piece, before: Piece | None, after: Piece | None, in_notes: bool, under_tune: bool) -> None:
    lines, text = piece.lines, piece.text
    even = len(lines) > 1 and is_even(lines) and len(lines[0]) >= 4
    if piece.role == "text":  # a label alone in its row may stand above the poem or inside it
        piece.verse, piece.heading, piece.skip = (0.0, inf, 20.0) if lines else (0.5, 0.0, 0.6)
    elif piece.role == "notes":
        piece.verse, piece.skip = inf, 0.0
    elif piece.trails or _is_credit_below(piece, before, after):
        piece.trails, piece.verse, piece.skip = True, inf, 0.0
    elif piece.role:
        piece.verse, piece.heading, piece.skip = inf, 0.0, 2.0
    elif not lines:  # in brackets, or an annotation: it may stand inside a poem
        piece.verse, piece.heading, piece.skip = 0.5, inf if piece.closed or "。" in text else 0.0, 0.6
    elif not piece.closed and not even and _is_heading(piece, under_tune):
        piece.verse, piece.heading, piece.skip = 9.0, 0.0, 2.0
    elif in_notes or (piece.row.is_footnote and not even):
        next_poem = is_even(lines) and len(lines[0]) in (5, 7) and before is not None and bool(before.lines)
        piece.verse, piece.skip = (0.1 * len(lines), 1.5 * len(lines)) if next_poem else (4.0, 0.5)
    elif piece.closed or (len(lines) > 3 and not piece.shares_row):
        piece.verse = _prose(piece, even)
        rhymes = sum(map(rhyme_between, (line[-1] for line in lines), (line[-1] for line in lines[2:]))) / 2
        has_meter = even or (len(lines) == 1 and len(lines[0]) in (4, 5, 7))
        piece.skip = 3.0 + rhymes + len(lines) * (3.0 if has_meter else 0.3)
        if not piece.closed and len(text) <= _LONGEST_HEADING and after and after.closed:
            piece.heading = 4.0
    else:
        _price_open(piece, before, after, even)


def _is_credit_below(piece: Piece, before: Piece | None, after: Piece | None) -> bool:
    if before is None or not (before.is_verse_like or before.trails):
        return False
    if piece.role in ("author", "dynasty"):
        return after is None or bool(after.gap) or after.role not in ("", "text")
    return piece.role in ("about", "banner") or (piece.text.startswith(("--", "—")) and not piece.closed)


def _is_heading(piece: Piece, under_tune: bool) -> bool:
    is_header = piece.row.is_header and len(piece.lines) < 4
    return is_header or is_surely_heading(piece.text) or (names_form(piece.text) and not under_tune)


def _price_open(piece: Piece, before: Piece | None, after: Piece | None, even: bool) -> None:
    """A short row that ends in no mark: a line of bare verse, or a title."""
    neighbours = [other for other in (before, after) if other and other.lines and other.role in ("", "text")]
    length = len(piece.lines[0])
    alike = [other for other in neighbours if abs(len(other.lines[0]) - length) <= (len(piece.lines) == 1)]
    bare_alike = any(not other.closed and len(other.lines[0]) == length for other in alike)
    among_marks = bool(after and after.closed and not is_marked(piece.text))
    piece.verse = _prose(piece, even) + (3.0 if among_marks and not alike else 0.0)
    if length >= 4 and (even or (len(piece.lines) == 1 and bare_alike)):
        piece.heading = 2.0 * len(piece.lines) + (0.0 if among_marks else 1.0)
        piece.skip = 7.0 * len(piece.lines)
    elif len(piece.lines) == 1 and any(abs(length - size) == 1 for size in _FORM_OF_SIZE) and not among_marks:
        piece.verse, piece.heading, piece.skip = 0.0, 7.0, 9.0  # a whole poem, one character out
    else:
        first = bool(piece.gap) or among_marks or piece.shares_row
        piece.heading = -0.5 if is_name(piece.text) else 0.0 if first else 1.0
        if is_marked(piece.text) and not piece.shares_row:
            piece.heading += 1.5 + piece.verse
        piece.skip = 3.0
        is_author = is_name(piece.text) and before is not None and before.heading <= 0
        if is_author or is_collection(piece.text) or (first and len(piece.lines) == 2 and ends_in_name(piece.text)):
            piece.verse += 3.0


def _prose(piece: Piece, even: bool) -> float:
    text = strip_notes(piece.text)
    long_lines = 0 if even else sum(len(line) > 10 for line in piece.lines)
    vernacular = len(_VERNACULAR.findall(text)) * (0.5 if even and len(piece.lines[0]) <= 7 else 2.5)
    return vernacular + 2.0 * long_lines + len(_FOREIGN.findall(text)) * (0.5 if even else 2.0)
