"""The real lines and poems nearest to a text, and the sources of a 集句."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from heapq import nlargest
from math import log
from typing import NamedTuple

from poetgen.corpus.fame import RealPoem
from poetgen.corpus.library import Library, RealLine, open_library, pairs, poem_of
from poetgen.errors import PoetgenError
from poetgen.language import _, sentences
from poetgen.text.script import HAN_RUN, simplify_verse
from poetgen.text.verse import tidy
from poetgen.verse.form import MAX_CHARACTERS
from poetgen.verse.verdict import Finding, Verdict

_FAME = 0.24  # against a likeness of 1: a classic with one character changed beats an unknown line with none
_LEAST_LIKENESS = 0.3
_ROWS_READ = 120_000  # from the index, for a whole text
_ROWS_PER_PAIR = 20_000
_CANDIDATES = 300  # lines that are compared with the text
_CLASSICS = 2000  # the first poems of the library, where one shared pair makes a line a candidate
_LONGEST_LINE = 9


class LineMatch(NamedTuple):
    line: RealLine
    likeness: float  # from 0 to 1

    @property
    def score(self) -> float:
        return self.likeness + _FAME * self.line.poem.fame


class PoemMatch(NamedTuple):
    poem: RealPoem
    likeness: float  # the mean, over the text's lines, of the likeness of the poem's nearest


def query_lines(text: str) -> list[str]:
    """Simplified. Text without marks is cut into sevens or fives, if it can be."""
    if len(text) > 10 * MAX_CHARACTERS or sum(map(len, runs := HAN_RUN.findall(tidy(text)))) > MAX_CHARACTERS:
        raise PoetgenError(_("The text is too long; the limit is {limit} characters.", limit=MAX_CHARACTERS))
    if not runs:
        raise PoetgenError(_("Give a line or a poem in Chinese characters, as in `poetgen similar 床前明月光`."))
    if all(len(run) == 1 for run in runs):  # typed with a space after each character
        runs = ["".join(runs)]
    lines = []
    for run in map(simplify_verse, runs):
        length = next((each for each in (7, 5) if len(run) > _LONGEST_LINE and len(run) % each == 0), len(run))
        lines += [run[start : start + length] for start in range(0, len(run), length)]
    return list(dict.fromkeys(lines))


def likeness(text: str, line: str) -> float:
    """Mostly how much of the text the line has; half by characters in their order, and half in any order."""
    in_order = sum(block.size for block in SequenceMatcher(None, text, line, autojunk=False).get_matching_blocks())
    shared = (in_order + (Counter(text) & Counter(line)).total()) / 2
    return shared * (0.75 / len(text) + 0.25 / len(line))


def _candidates(library: Library, text: str, rows_per_pair: int, count: int) -> list[int]:
    """The rows that share the most pairs with the text, a rare pair counting for more."""
    words = list(dict.fromkeys(pairs(text))) or [text]
    weights: dict[int, float] = defaultdict(float)
    for word in words:
        rows = library.rows_with(word, rows_per_pair)
        weight = log(10 * rows_per_pair / (1 + len(rows)))
        for row in rows:
            weights[row] += weight
    whole = library.rows_with(text, count)  # even if each of its pairs is too common to read to the end
    classics = nlargest(count, (row for row in weights if poem_of(row) < _CLASSICS), key=weights.__getitem__)
    return list(dict.fromkeys([*whole, *nlargest(count, weights, key=weights.__getitem__), *classics]))


def nearest_lines(library: Library, text: str, share: float = 1.0) -> list[LineMatch]:
    """The nearest first. `share` is this line's part of the effort for a whole text."""
    rows_per_pair = min(_ROWS_PER_PAIR, int(share * _ROWS_READ / len(text)))
    lines = library.lines(_candidates(library, text, rows_per_pair, max(20, int(share * _CANDIDATES))))
    own = set(text)
    near = (
        line for line in lines if len(own.intersection(line.text)) >= _LEAST_LIKENESS * min(len(own), len(line.text))
    )
    matches = [LineMatch(line, likeness(text, line.text)) for line in near]
    matches = [match for match in matches if match.likeness >= _LEAST_LIKENESS]
    return sorted(matches, key=lambda match: (-match.score, match.line.number, match.line.place))


def nearest_poems(matches: Sequence[list[LineMatch]]) -> list[PoemMatch]:
    """From the nearest lines of each line of a text."""
    poems: dict[int, RealPoem] = {}
    sums: dict[int, float] = defaultdict(float)
    for own in matches:
        best: dict[int, float] = {}
        for line, alike in own:
            poems[line.number], best[line.number] = line.poem, max(alike, best.get(line.number, 0))
        for number, alike in best.items():
            sums[number] += alike / len(matches)
    ranked = sorted(sums, key=lambda number: (-sums[number] * (1 + 2 * _FAME * poems[number].fame), number))
    return [PoemMatch(poems[number], sums[number]) for number in ranked]


def find_similar(text: str, count: int) -> tuple[dict[str, list[LineMatch]], list[PoemMatch]]:
    """The nearest real lines to each line of the text and, if it has several, the nearest poems."""
    lines = query_lines(text)
    with open_library() as library:
        matches = [nearest_lines(library, line, 1 / len(lines)) for line in lines]
    poems = nearest_poems(matches)[:count] if len(lines) > 1 else []
    shown = count if len(lines) == 1 else 1
    return {line: _distinct(own)[:shown] for line, own in zip(lines, matches, strict=True)}, poems


def _distinct(matches: list[LineMatch]) -> list[LineMatch]:
    """The corpus has some poems in several editions."""
    first: dict[tuple[str, str], LineMatch] = {}
    for match in matches:
        first.setdefault((match.line.text, match.line.poem.author), match)
    return list(first.values())


def judge_sources(verdict: Verdict) -> None:
    """Add what a 集句 needs: each line is real, and no two are from one poem."""
    taken: dict[int, int] = {}  # a poem's number -> the line that came from it
    with open_library() as library:
        for number, text in enumerate(map(simplify_verse, verdict.simple), 1):
            matches = nearest_lines(library, text, 0.5) if HAN_RUN.fullmatch(text) else []
            exact = sorted((line for line, _ in matches if line.text == text), key=lambda line: line.number)
            if not exact:
                message = _("The corpus has no such line.")
                if matches and matches[0].likeness > 0.5:
                    message = sentences(
                        [
                            message,
                            _(
                                "The nearest is {text}, from {source}.",
                                text=matches[0].line.text,
                                source=matches[0].line.poem.source,
                            ),
                        ]
                    )
                verdict.faults.append(Finding("集句", number, 1, message))
            elif exact[0].number in taken:
                message = _(
                    "It is from {source}, as line {taken} is. Use another poem.",
                    source=exact[0].poem.source,
                    taken=taken[exact[0].number],
                )
                verdict.faults.append(Finding("集句", number, 1, message))
            else:
                taken[exact[0].number] = number
                verdict.notes.append(Finding("出处", number, 1, exact[0].poem.source))
