"""Judging 绝句, 律诗, 排律, couplets and single lines.

Each line takes the type that explains it best, so that one 失粘 is one fault and not a fault in every later line.
"""

from functools import lru_cache
from itertools import product
from typing import NamedTuple

from poetgen.verse.books import Book, Reading
from poetgen.verse.check_rhyme import judge_rhymes, main_class
from poetgen.verse.rules import LONE_LEVEL, are_neighbours, line_patterns, pattern_name, rescue_patterns
from poetgen.verse.verdict import TONE_NAMES, Finding, Verdict

Tones = tuple[tuple[str, str], ...]

# What each departure costs the search for the nearest pattern. A rare reading only breaks ties.
_KEY_TONE, _OTHER_TONE, _LINK, _RHYME, _RARE = 1200, 1000, 1100, 900, 10


class _Couplet(NamedTuple):
    cost: int
    types: str
    patterns: tuple[str, ...]
    rescued: bool = False


def _distance(tones: Tones, pattern: str) -> int:
    cost = 0
    for index, (wanted, (used, listed)) in enumerate(zip(pattern, tones, strict=True)):
        if wanted != "." and listed and wanted not in used:
            cost += _RARE if wanted in listed else _KEY_TONE if index % 2 else _OTHER_TONE
    return cost


@lru_cache(maxsize=1 << 16)
def _nearest(tones: Tones, line_type: str, level: str) -> tuple[int, str]:
    patterns = line_patterns(line_type, len(tones), level)
    cost, _, pattern = min((_distance(tones, pattern), n, pattern) for n, pattern in enumerate(patterns))
    return cost, pattern


def _couplets(first: Tones, second: Tones, pairs: list[str], level: str) -> list[_Couplet]:
    options = []
    for types in pairs:
        (cost, upper), (more, lower) = _nearest(first, types[0], level), _nearest(second, types[1], level)
        option = _Couplet(cost + more + _LINK * _alike(*types), types, (upper, lower))
        if types == "aB" and option.cost:
            rescue = rescue_patterns(len(first))
            cost = _distance(first, rescue[0]) + _distance(second, rescue[1]) + 1
            option = _Couplet(cost, types, rescue, True) if cost < min(option.cost, _RHYME) else option
        options.append(option)
    return options


def _alike(first: str, second: str) -> bool:
    """Lines of types a and A open alike, and so do b and B."""
    return first.lower() == second.lower()


def _pairs(firsts: str, seconds: str) -> list[str]:
    return [first + second for first, second in product(firsts, seconds)]


def judge_regulated(verdict: Verdict, book: Book, ends: list[list[Reading]], level: str) -> None:
    tones = [tuple(line) for line in verdict.tones]
    length, count = len(tones[0]), len(tones)
    if count == 1:
        _, pattern = min(_nearest(tones[0], line_type, level) for line_type in "aBbA")
        _judge_line(verdict, 0, pattern)
        return
    level_ends = [[reading for reading in readings if reading.tone == "P"] for readings in ends]
    if count > 2 and sum(bool(ends[line]) and not level_ends[line] for line in range(1, count, 2)) > count / 4:
        message = "Old-style verse (古体): the rhyme is oblique, so the rules of regulated verse do not apply."
        verdict.faults.append(Finding("古体", 2, length, message))
        return

    first_classes = [reading.rhyme for reading in level_ends[0]]
    rhyme = main_class(
        level_ends[1::2] * 2 + [[r for r in level_ends[0] if any(r in other for other in level_ends[1::2])]]
    )
    lenient = level == "standard"
    first_rhymes = not rhyme or any(own == rhyme or (lenient and are_neighbours(own, rhyme)) for own in first_classes)

    paths: list[tuple[int, list[_Couplet]]] = [(0, [])]
    for line in range(0, count, 2):
        pairs = _pairs("ab" if line else "abAB", "BA") + (_pairs("AB", "ba") if count == 2 else [])
        extended = []
        for option in _couplets(tones[line], tones[line + 1], pairs, level):
            own = option.cost + _RHYME * (option.types.isupper() and bool(first_classes) and not first_rhymes)
            costs = [
                cost + _LINK * bool(path and not _alike(path[-1].types[1], option.types[0])) for cost, path in paths
            ]
            extended.append((min(costs) + own, [*paths[costs.index(min(costs))][1], option]))
        paths = extended
    couplets = min(paths, key=lambda path: path[0])[1]
    types = "".join(couplet.types for couplet in couplets)
    verdict.pattern = pattern_name(types[0], length)

    for line, pattern in enumerate(pattern for couplet in couplets for pattern in couplet.patterns):
        if line and _alike(types[line - 1], types[line]) == bool(line % 2):
            rule, relation = ("失对", "oppose") if line % 2 else ("失粘", "match")
            wanted = TONE_NAMES["Z" if pattern[1] == "P" else "P"]
            message = f"Its second character must {relation} line {line}'s in tone; recast it to be {wanted}."
            verdict.faults.append(Finding(rule, line + 1, 2, message))
        _judge_line(verdict, line, pattern)
        if line % 2 == 0 and couplets[line // 2].rescued:
            message = (
                f"The oblique {verdict.lines[line][-2]} is made good by the level {verdict.lines[line + 1][-3]} below."
            )
            verdict.notes.append(Finding("拗救", line + 1, length - 1, message))
    tone_faults = len(verdict.faults)
    if types[1].isupper():
        rhyming = {line: level_ends[line] for line in range(count) if types[line].isupper()}
        judge_rhymes(verdict, book, rhyming, rhyme, lenient)
    if count > 2 and tone_faults > count:
        message = f"Old-style verse (古体): the tones are free ({tone_faults} departures from the nearest pattern)."
        verdict.faults, verdict.notes, verdict.patterns, verdict.pattern = (
            [Finding("古体", 1, 1, message)],
            [],
            [],
            None,
        )


def _judge_line(verdict: Verdict, line: int, pattern: str) -> None:
    tones, text, length = verdict.tones[line], verdict.lines[line], len(pattern)
    heard = "".join(
        wanted if wanted in listed or (wanted != "." and not listed) else (used or listed or "?")[0]
        for wanted, (used, listed) in zip(pattern, tones, strict=True)
    )
    wrong = [index for index, wanted in enumerate(pattern) if wanted not in (".", heard[index])]
    named = None
    if len(wrong) == 1 and heard[-5:] == LONE_LEVEL:
        message = f"{text[-4]} is a lone level tone; make {text[-5]} or {text[-3]} level (平)."
        named = Finding("孤平", line + 1, length - 4, message)
    elif wrong == [length - 3] and heard.endswith("PPP"):
        named = Finding("三平尾", line + 1, length - 2, f"It ends in three level tones; make {text[-3]} oblique (仄).")
    if named:
        verdict.faults.append(named)
    elif not wrong and heard.endswith("PPZPZ"):
        verdict.notes.append(
            Finding("拗救", line + 1, length - 2, f"{text[-3]} and {text[-2]} trade tones (平平仄平仄).")
        )
    elif not wrong and heard.endswith("ZPPZP"):
        verdict.notes.append(Finding("拗救", line + 1, length - 4, f"The level {text[-3]} saves the line from 孤平."))
    verdict.compare(line, pattern, named is not None)
