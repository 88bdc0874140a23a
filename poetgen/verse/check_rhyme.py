"""Judging one group of rhymes."""

from collections import Counter

from poetgen.verse.books import Book, Reading
from poetgen.verse.rules import are_neighbours
from poetgen.verse.verdict import Finding, Verdict


def main_class(ends: list[list[Reading]]) -> str | None:
    """The class that most of these line ends share. A used reading, and then an earlier line, breaks a tie."""
    votes: Counter[str] = Counter()
    for readings in ends:
        votes.update({reading.rhyme: 100 + reading.used for reading in readings})
    return votes.most_common(1)[0][0] if votes else None


def judge_rhymes(
    verdict: Verdict, book: Book, ends: dict[int, list[Reading]], rhyme: str | None, lenient_first: bool
) -> None:
    """ends: line (from 0) -> its last character's readings in the tone that the line needs."""
    seen: dict[str, int] = {}
    for line, readings in ends.items():
        character, position = verdict.lines[line][-1], len(verdict.lines[line])
        classes = [reading.rhyme for reading in readings]
        if rhyme and rhyme in classes:
            verdict.rhymes[line + 1] = rhyme
            if not any(reading.used for reading in readings if reading.rhyme == rhyme) and any(
                r.used for r in readings
            ):
                verdict.notes.append(
                    Finding("罕读", line + 1, position, f"{character} is in {rhyme} only by a rare reading.")
                )
        elif rhyme and classes:
            near = [other for other in classes if lenient_first and line == 0 and are_neighbours(other, rhyme)]
            verdict.rhymes[line + 1] = (near or classes)[0]
            if near:
                message = f"{character} is in {near[0]}, a neighbour of {rhyme}, which the first line may use."
                verdict.notes.append(Finding("邻韵", 1, position, message))
            else:
                examples = [
                    other
                    for other in book.members.get((rhyme, readings[0].tone), "")
                    if other not in "".join(verdict.lines)
                ]
                message = (
                    f"{character} is in {classes[0]}; use a character of {rhyme}, such as {' '.join(examples[:5])}."
                )
                verdict.faults.append(Finding("出韵", line + 1, position, message))
        if character in seen:
            message = f"{character} is already the rhyme of line {seen[character] + 1}; use another character."
            verdict.faults.append(Finding("重韵", line + 1, position, message))
        seen.setdefault(character, line)
