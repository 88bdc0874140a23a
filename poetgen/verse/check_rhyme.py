"""Judging one group of rhymes. `Ends` maps a position to its character's readings in the tone that it needs."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

from poetgen.language import _
from poetgen.text.traditional import to_traditional
from poetgen.text.verse import GAP
from poetgen.verse.books import Book, Reading
from poetgen.verse.rules import MERGED_PARTS, are_neighbours
from poetgen.verse.verdict import Verdict

Ends = dict[int, list[Reading]]


def readings_at(verdict: Verdict, book: Book, position: int, tone: str = "PZ") -> list[Reading]:
    """Of the character there, as a rhyme."""
    line, column = verdict.places[position]
    original = verdict.lines[line][: column + 1] if verdict.traditional else ""
    readings = book.end_readings(verdict.simple[line][: column + 1], original)
    return [reading for reading in readings if reading.tone in tone]


def main_class(ends: Iterable[list[Reading]]) -> str | None:
    """The class that most of these line ends share. A used reading, and then an earlier line, breaks a tie."""
    votes: Counter[str] = Counter()
    for readings in ends:
        votes.update({reading.rhyme: 100 + reading.used for reading in readings})
    return votes.most_common(1)[0][0] if votes else None


def record_class(verdict: Verdict, position: int, rhyme: str) -> None:
    line, column = verdict.places[position]
    if column + 1 == len(verdict.lines[line]):
        verdict.rhymes[line + 1] = rhyme


def judge_rhymes(verdict: Verdict, book: Book, ends: Ends, rhyme: str | None, lenient: bool) -> None:
    """If `lenient`, the first line of a 诗 may take a neighbouring class, and a 词 a part that had merged."""
    for position, readings in ends.items():
        if not rhyme or not readings:
            continue
        character, classes = verdict.written(position), [reading.rhyme for reading in readings]
        near = [other for other in classes if are_neighbours(other, rhyme)]
        record_class(verdict, position, rhyme if rhyme in classes else (near or classes)[0])
        if rhyme in classes:
            used = [reading.rhyme for reading in readings if reading.used]
            if used and rhyme not in used:
                message = _("{character} is in {rhyme} only by a rare reading.", character=character, rhyme=rhyme)
                verdict.notes.append(verdict.finding("罕读", position, message))
        elif near and lenient and verdict.places[position][0] == 0:
            message = _(
                "{character} is in {near}, a neighbour of {rhyme}, which the first line may use.",
                character=character,
                near=near[0],
                rhyme=rhyme,
            )
            verdict.notes.append(verdict.finding("邻韵", position, message))
        elif lenient and (
            merged := [own for own in classes if any({own, rhyme} <= set(each) for each in MERGED_PARTS)]
        ):
            message = _(
                "{character} is in {own}, which Song poets often rhymed with {rhyme}.",
                character=character,
                own=merged[0],
                rhyme=rhyme,
            )
            verdict.notes.append(verdict.finding("邻韵", position, message))
        else:
            unused = (
                each for each in book.members.get((rhyme, readings[0].tone), "") if each not in verdict.characters
            )
            examples = " ".join(islice(unused, 5))
            if near:
                message = _(
                    "{character} is in {near}, which is only a neighbouring class (邻韵); use a character of {rhyme}, "
                    "such as {examples}.",
                    character=character,
                    near=near[0],
                    rhyme=rhyme,
                    examples=examples,
                )
            else:
                message = _(
                    "{character} is in {own}; use a character of {rhyme}, such as {examples}.",
                    character=character,
                    own=classes[0],
                    rhyme=rhyme,
                    examples=examples,
                )
            verdict.faults.append(verdict.finding("出韵", position, message))


def judge_repeated_rhymes(verdict: Verdict, positions: Iterable[int], may_follow: bool = False) -> None:
    """With `may_follow`, a rhyme may repeat the one just before it, as in 汴水流，泗水流."""
    seen: dict[str, int] = {}
    before = ""
    for position in positions:
        character = verdict.written(position)
        first = seen.setdefault(character, position)
        excused = character == GAP or (may_follow and character == before)
        if first != position and not excused and _old_form(verdict, first) == _old_form(verdict, position):
            message = _(
                "{character} is already the rhyme of line {line}; use another character.",
                character=character,
                line=verdict.places[first][0] + 1,
            )
            verdict.faults.append(verdict.finding("重韵", position, message))
        before = character


def _old_form(verdict: Verdict, position: int) -> str:
    """发 is two characters, 發 and 髮, and the word tells which."""
    line, column = verdict.places[position]
    return verdict.lines[line][column] if verdict.traditional else to_traditional(verdict.lines[line])[column]
