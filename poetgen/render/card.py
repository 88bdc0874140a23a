"""A poem as a picture to send: its layout, in columns from the right. picture.py draws it."""

import math
import random
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from poetgen.render.picture import Box, Disc, Picture, Polygon, Text

SIZE = 72  # of a character of the poem, in pixels; the other lengths follow from it
_STEP, _COLUMN = SIZE * 1.24, SIZE * 1.7
_MARGIN, _PADDING = SIZE * 0.6, SIZE * 1.15
_TITLE, _SIGNED, _SEAL = SIZE * 0.72, SIZE * 0.46, SIZE * 0.78
_LANDSCAPE, _BANNER = SIZE * 2.3, SIZE * 1.4
_MOST_COLUMNS = 10  # with more lines than this, a column holds several
_SEALS = {"寿": "寿", "婚": "囍", "伉俪": "缘", "添丁": "喜", "乔迁": "福", "春节": "福", "开业": "吉", "悼念": "念"}
_RED_OCCASIONS = ("寿", "婚", "添丁", "乔迁", "开业", "升学", "升迁", "春节", "元宵")
_RUN = re.compile(r"[!-\u052f]+(?: [!-\u052f]+)*|.")  # alphabetic text is turned on its side, a phrase at a time


@dataclass(frozen=True)
class Card:
    lines: Sequence[str]
    title: str = ""
    dedication: str = ""
    occasion: str = ""
    stanza_ends: Sequence[int] = ()  # the numbers of the lines that end a stanza
    couplet: bool = False  # its two halves hang side by side
    banner: str = ""  # a 横批, written across the top from the right
    traditional: bool = False


@dataclass(frozen=True)
class _Palette:
    paper: str
    ink: str
    soft: str  # the dedication
    rule: str
    hills: tuple[str, str, str]  # from the furthest
    sun: str
    seal: str
    on_seal: str


_RICE = _Palette(
    "#f6f0e1", "#26211c", "#6b5d4d", "#cfae96", ("#e9e6d6", "#dbdccb", "#c8cfbf"), "#ecc9ad", "#b5352a", "#f6f0e1"
)
_RED = _Palette(
    "#9e1f1c", "#f9e3ae", "#ecc98b", "#c4714a", ("#971c1a", "#8b1817", "#7c1413"), "#c2552f", "#e9c57f", "#8b1817"
)
_GREY = _Palette(
    "#f2f2ef", "#222222", "#5c5c5c", "#b9b9b5", ("#e7e7e4", "#dadad7", "#c9cac8"), "#fcfcfa", "#55585a", "#f2f2ef"
)


def lay_out_card(card: Card) -> Picture:
    palette = _GREY if card.occasion == "悼念" else _RED if card.occasion in _RED_OCCASIONS else _RICE
    columns = _columns(card)
    marked = not card.couplet and any(len(column) > 1 for column in columns)
    tallest = max(sum(len(line) + 0.5 for line in column) - 0.5 for column in columns)
    text_height = max(tallest * _STEP, SIZE * 5.5)
    titles = _wrap(card.title, _TITLE, text_height)
    signed = _wrap(card.dedication, _SIGNED, text_height - _SEAL * 1.5)
    right = len(titles) * _TITLE * 1.35 + SIZE * 0.35
    left = max(len(signed) * _SIGNED * 1.5, _SEAL) + SIZE * 0.45
    side = max(left, right) if card.couplet else 0
    left, right = max(left, side), max(right, side)

    top = _MARGIN + _PADDING + (_BANNER if card.banner else 0)
    width = round(2 * _MARGIN + 1.5 * _PADDING + left + right + len(columns) * _COLUMN)
    height = round(top + text_height + _LANDSCAPE + _MARGIN + SIZE * 0.35)
    picture = Picture(width, height, palette.paper, card.traditional, card.title)
    _draw_ground(picture, palette, "".join(card.lines))

    for index, character in enumerate(card.banner):
        x = width / 2 - (index - (len(card.banner) - 1) / 2) * _STEP
        picture.shapes.append(Text(x, top - _BANNER + SIZE * 0.15, character, SIZE * 0.9, palette.ink))

    edge = width - _MARGIN - 0.75 * _PADDING - right  # of the first column
    for index in range(len(columns) + 1):
        picture.shapes.append(Box(edge - index * _COLUMN, top - 18, 1.5, text_height + 36, palette.rule))
    for index, column in enumerate(columns):
        x, y = edge - (index + 0.5) * _COLUMN, top + (text_height - tallest * _STEP) / 2
        for line in column:
            y = _write(picture, _RUN.findall(line), x, y, SIZE, palette.ink, _STEP / SIZE)
            if marked:
                picture.shapes.append(Disc(x + SIZE * 0.52, y - SIZE * 0.05, SIZE * 0.06, palette.seal))
            y += _STEP / 2

    for index, runs in enumerate(titles):
        _write(picture, runs, edge + right - (index + 0.5) * _TITLE * 1.35, top, _TITLE, palette.ink)
    x, foot = edge - len(columns) * _COLUMN - SIZE * 0.45 - _SEAL / 2, top + text_height - _SEAL
    for index, runs in enumerate(signed):
        start = foot - _SEAL * 0.4 - max(_length(column, _SIGNED) for column in signed)
        _write(picture, runs, x - index * _SIGNED * 1.5, start, _SIGNED, palette.soft)
    _stamp(picture, card, palette, x - max(len(signed) - 1, 0) * _SIGNED * 1.5, foot)
    return picture


def _columns(card: Card) -> list[list[str]]:
    """Each column's lines. A line is never cut, and a stanza begins a column."""
    lines = list(card.lines)
    if card.couplet:
        return [lines[: len(lines) // 2], lines[len(lines) // 2 :]]
    if len(lines) <= _MOST_COLUMNS:
        return [[line] for line in lines]
    lengths = [len(line) + 0.5 for line in card.lines]
    room = max(*lengths, math.sqrt(2.2 * sum(lengths)))
    if len(set(lengths)) == 1:  # whole couplets
        room = 2 * lengths[0] * max(1, round(room / (2 * lengths[0])))
    columns: list[list[str]] = []
    used = math.inf
    for number, (line, length) in enumerate(zip(lines, lengths, strict=True)):
        if used + length > room or number in card.stanza_ends:
            columns.append([])
            used = 0
        columns[-1].append(line)
        used += length
    return columns


def _advance(run: str) -> float:
    """In ems, down the column. Punctuation is a gap, as on a scroll."""
    if _is_gap(run):
        return 0.5
    if _is_sideways(run):
        return sum(0.3 if letter in " .,'il" else 0.72 if letter.isupper() else 0.57 for letter in run) + 0.3
    return 1.0


def _is_gap(run: str) -> bool:
    return len(run) == 1 and run not in "·&" and unicodedata.category(run)[0] in "PZC"


def _is_sideways(run: str) -> bool:
    return run[0] <= "\u052f" and run != "·"


def _length(runs: Sequence[str], size: float) -> float:
    return sum(_advance(run) * size * (1 if _is_sideways(run) else 1.2) for run in runs)


def _wrap(text: str, size: float, room: float) -> list[list[str]]:
    columns: list[list[str]] = []
    for row in text.splitlines():
        columns.append([])
        for run in _fitting_runs(row.strip(), size, room):
            if _length([*columns[-1], run], size) > room:
                columns.append([])
            if columns[-1] or not _is_gap(run):
                columns[-1].append(run)
    return [column for column in columns if column]


def _fitting_runs(text: str, size: float, room: float) -> list[str]:
    """A phrase that is too long for a column is cut into words, and such a word into pieces."""
    runs = []
    for run in _RUN.findall(text):
        longest = int(room / size / 0.75)
        runs += [run] if _length([run], size) <= room else re.findall(rf"\S{{1,{longest}}}", run)
    return runs


def _write(
    picture: Picture, runs: Sequence[str], x: float, y: float, size: float, ink: str, step: float = 1.2
) -> float:
    """Down from y. Returns where it ends."""
    for run in runs:
        sideways = _is_sideways(run)
        length = _advance(run) * size * (1 if sideways else step)
        if not _is_gap(run):
            picture.shapes.append(Text(x, y + length / 2, run, size, ink, sideways))
        y += length
    return y


def _draw_ground(picture: Picture, palette: _Palette, poem: str) -> None:
    """A frame, and under the poem a sun behind hills whose outline is the poem's own."""
    chance = random.Random(poem)
    left, right, bottom = _MARGIN + 9, picture.width - _MARGIN - 9, picture.height - _MARGIN - 9
    sun = left + (right - left) * chance.uniform(0.6, 0.82)
    picture.shapes.append(Disc(sun, bottom - _LANDSCAPE * 0.6, SIZE * 0.42, palette.sun))
    for depth, colour in enumerate(palette.hills):
        waves = [(chance.uniform(0.8, 1.25) * length, chance.uniform(0, math.tau)) for length in (105, 47, 19)]
        ridge = []
        for step in range(201):
            x = left + (right - left) * step / 200
            rise = sum(math.sin(x / length + phase) * length**1.25 for length, phase in waves) / 500
            ridge.append((x, bottom - _LANDSCAPE * (0.54 - 0.17 * depth) * (1 + 0.42 * rise)))
        picture.shapes.append(Polygon([(left, bottom), *ridge, (right, bottom)], colour))
    for inset, thickness in ((_MARGIN, 3.0), (_MARGIN + 9, 1.0)):
        frame = Box(inset, inset, picture.width - 2 * inset, picture.height - 2 * inset, palette.rule, thickness)
        picture.shapes.append(frame)


def _stamp(picture: Picture, card: Card, palette: _Palette, x: float, y: float) -> None:
    character = _SEALS.get(card.occasion, "诗")
    if card.traditional:
        character = {"寿": "壽", "缘": "緣", "诗": "詩"}.get(character, character)
    picture.shapes += [
        Box(x - _SEAL / 2, y, _SEAL, _SEAL, palette.seal),
        Box(x - _SEAL / 2 + 4, y + 4, _SEAL - 8, _SEAL - 8, palette.on_seal, 1.0),
        Text(x, y + _SEAL / 2, character, _SEAL * 0.68, palette.on_seal),
    ]
