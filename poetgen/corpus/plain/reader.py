"""Plain text -> entries and remarks, which between them hold every Chinese character of the text."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from poetgen.corpus.entries import Entry, Remark, source_of
from poetgen.corpus.plain.division import Division, Part, divide
from poetgen.corpus.plain.headings import Heading, read_heading
from poetgen.corpus.plain.pieces import Piece, read_pieces
from poetgen.corpus.plain.rows import read_rows
from poetgen.language import _


def read_plain(text: str, name: str, remarks: list[Remark], surely_verse: bool = True) -> Iterator[Entry]:
    """With `surely_verse`, a short text in which nothing looks like a poem is one all the same."""
    pieces = read_pieces(read_rows(text))
    if not pieces:
        return
    parts, rivals = divide(pieces)
    if surely_verse and not any(part.kind == "verse" for part in parts):
        parts, rivals = _all_as_verse(pieces)
    skipped = {part.start for part in parts if part.kind == "skip"}
    above: list[int] = []
    series = Heading()
    for part in parts:
        if part.kind == "heading":
            above.append(part.start)
        elif part.kind == "verse":
            end = part.end
            while end in skipped and pieces[end].trails:
                skipped.remove(end)
                end += 1
            around, above = [*above, *range(part.end, end)], []
            heading, strays = read_heading([(pieces[i].role, pieces[i].text, bool(pieces[i].gap)) for i in around])
            if heading.serial and not heading.title:  # 其二 goes on from the title above
                heading = replace(heading, title=series.title, author=heading.author or series.author)
            series = heading
            inside = range(part.start, part.end)
            skipped.update([around[stray] for stray in strays], (index for index in inside if not pieces[index].lines))
            yield _entry(
                verse=[pieces[index] for index in inside if index not in skipped],
                headings=[pieces[index] for index in around if index not in skipped],
                heading=heading,
                name=name,
            )
    found = [(run[0], _skip([pieces[index] for index in run], name)) for run in _runs(sorted(skipped))]
    for start, end in rivals:
        source = source_of(name, pieces[start].row.number, pieces[end - 1].row.last)
        reason = _("These rows divide into poems in two ways. If this one is wrong, put a title above each poem.")
        found.append((start, Remark(source, reason)))
    remarks.extend(remark for _, remark in sorted(found))


def _all_as_verse(pieces: list[Piece]) -> Division:
    """Only what is labelled, or surely a heading with something below it, stays out."""
    start = 0
    while start < len(pieces) - 1 and pieces[start].heading == 0 and pieces[start].verse >= 9:
        start += 1
    end = start
    while end < len(pieces) and pieces[end].lines and not pieces[end].role:
        end += 1
    if start == end:
        return Division([Part("skip", index, index + 1) for index in range(len(pieces))], [])
    headings = [Part("heading", index, index + 1) for index in range(start)]
    skips = [Part("skip", index, index + 1) for index in range(end, len(pieces))]
    return Division([*headings, Part("verse", start, end), *skips], [])


def _entry(verse: list[Piece], headings: list[Piece], heading: Heading, name: str) -> Entry:
    return Entry(
        text="\n".join([*(piece.cut or piece.text for piece in verse), heading.banner]).rstrip(),
        source=f"{name}:{verse[0].row.number}",
        title=f"{heading.title} {heading.serial}".strip(),
        author=heading.author,
        dynasty=heading.dynasty,
        tune=heading.tune,
        notes=" ".join(filter(None, [*(piece.aside for piece in (*headings, *verse)), *heading.notes])),
    )


def _runs(indices: list[int]) -> Iterator[list[int]]:
    for __, run in groupby(enumerate(indices), key=lambda pair: pair[1] - pair[0]):
        yield [index for _, index in run]


def _skip(pieces: list[Piece], name: str) -> Remark:
    source = source_of(name, pieces[0].row.number, pieces[-1].row.last)
    text = "\n".join(piece.aside + piece.text for piece in pieces)
    return Remark(source, _("Skipped as a preface, a note or a heading:"), text)
