"""Judging 绝句, 律诗, 排律, couplets and single lines.

Each line takes the type that explains it best, so that one 失粘 is one fault and not a fault in every later line.
"""

from functools import cache, lru_cache
from itertools import pairwise, product
from typing import NamedTuple

from poetgen.language import _
from poetgen.text.verse import GAP
from poetgen.verse.books import Book
from poetgen.verse.check_rhyme import judge_repeated_rhymes, judge_rhymes, main_class, readings_at
from poetgen.verse.form import Form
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
            cost += index == len(pattern) - 1  # in a tie, trust the ending: the fault may then be 三平尾 or 孤平
    return cost


@lru_cache(maxsize=1 << 16)
def _nearest(tones: Tones, line_type: str, level: str) -> tuple[int, str]:
    patterns = line_patterns(line_type, len(tones), level)
    cost, __, pattern = min((_distance(tones, pattern), n, pattern) for n, pattern in enumerate(patterns))
    return cost, pattern


@lru_cache(maxsize=1 << 12)
def _couplets(first: Tones, second: Tones, pairs: tuple[str, ...], level: str) -> list[_Couplet]:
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


@cache
def _pairs(firsts: str, seconds: str) -> tuple[str, ...]:
    return tuple(first + second for first, second in product(firsts, seconds))


def _nearest_path(options: list[list[_Couplet]]) -> list[_Couplet]:
    """One option for each couplet, such that their costs and the 失粘 between them come to the least."""
    costs, choices = [option.cost for option in options[0]], []
    for before, current in pairwise(options):
        arrivals = [
            min(
                (costs[at] + _LINK * (not _alike(last.types[1], option.types[0])), at) for at, last in enumerate(before)
            )
            for option in current
        ]
        costs = [cost + option.cost for (cost, _), option in zip(arrivals, current, strict=True)]
        choices.append([at for _, at in arrivals])
    path = [costs.index(min(costs))]
    for choice in reversed(choices):
        path.append(choice[path[-1]])
    return [current[at] for current, at in zip(options, reversed(path), strict=True)]


def judge_pair(verdict: Verdict, level: str, swapped: bool) -> None:
    """The first two lines, as a 对联. If `swapped`, the level ending comes first."""
    pairs = _pairs("AB", "ba") if swapped else _pairs("ab", "BA")
    _judge_lines(verdict, _nearest_path([_couplets(tuple(verdict.tones[0]), tuple(verdict.tones[1]), pairs, level)]))


def judge_regulated(verdict: Verdict, form: Form, book: Book, level: str) -> None:
    tones = [tuple(line) for line in verdict.tones]
    length, count = len(tones[0]), len(tones)
    if count == 1:
        __, pattern = min(_nearest(tones[0], line_type, level) for line_type in "aBbA")
        _judge_line(verdict, 0, pattern)
        return
    ends = [readings_at(verdict, book, form.end(line)) for line in range(count)]
    level_ends = [[reading for reading in readings if reading.tone == "P"] for readings in ends]
    known = [line for line in range(1, count, 2) if ends[line]]
    if count > 2 and len(known) > 1 and 2 * sum(not level_ends[line] for line in known) > len(known):
        message = _("Old-style verse (古体): the rhyme is oblique, so the rules of regulated verse do not apply.")
        verdict.faults.append(Finding("古体", 2, length, message))
        return

    first_classes, later = [reading.rhyme for reading in level_ends[0]], level_ends[1::2]
    rhyme = main_class([*later, *later, [own for own in level_ends[0] if any(own in other for other in later)]])
    lenient = level == "standard"
    first_rhymes = not rhyme or any(own == rhyme or (lenient and are_neighbours(own, rhyme)) for own in first_classes)
    unrhymed = _RHYME if first_classes and not first_rhymes else 0
    openings = _couplets(tones[0], tones[1], _pairs("abAB" if count > 2 else "AB", "BA"), level)
    options = [[each._replace(cost=each.cost + unrhymed) if each.types.isupper() else each for each in openings]]
    options += [_couplets(tones[line], tones[line + 1], _pairs("ab", "BA"), level) for line in range(2, count, 2)]
    couplets = _nearest_path(options)
    _judge_lines(verdict, couplets)

    if count > 2 and len(verdict.faults) > (count - 1 if GAP in verdict.characters else count):
        message = _(
            "Old-style verse (古体): the tones are free ({count} departures from the nearest pattern).",
            count=len(verdict.faults),
        )
        verdict.faults, verdict.notes = [Finding("古体", 1, 1, message)], []
        verdict.patterns, verdict.pattern = [], None
        return
    types = "".join(couplet.types for couplet in couplets)
    rhyming = {form.end(line): level_ends[line] for line in range(count) if types[line].isupper()}
    judge_rhymes(verdict, book, rhyming, rhyme, lenient)
    judge_repeated_rhymes(verdict, rhyming)
    if count in (4, 8) and {fault.rule for fault in verdict.faults} == {"失粘"}:
        verdict.variant = form.variant or "折腰体"
        message = _(
            "Each couplet is regular, and only the link between them is broken: a licence that Tang poets took."
        )
        verdict.notes.append(Finding("折腰体", verdict.faults[0].line, 2, message))


def _judge_lines(verdict: Verdict, couplets: list[_Couplet]) -> None:
    types, length = "".join(couplet.types for couplet in couplets), len(verdict.lines[0])
    verdict.pattern = pattern_name(types[0], length)
    for line, pattern in enumerate(pattern for couplet in couplets for pattern in couplet.patterns):
        if line and _alike(types[line - 1], types[line]) == bool(line % 2):
            wanted = TONE_NAMES["Z" if pattern[1] == "P" else "P"]
            if line % 2:
                message = _(
                    "Its second character must oppose line {line}'s in tone; recast it to be {wanted}.",
                    line=line,
                    wanted=wanted,
                )
            else:
                message = _(
                    "Its second character must match line {line}'s in tone; recast it to be {wanted}.",
                    line=line,
                    wanted=wanted,
                )
            verdict.faults.append(Finding("失对" if line % 2 else "失粘", line + 1, 2, message))
        _judge_line(verdict, line, pattern)
        if line % 2 == 0 and couplets[line // 2].rescued:
            oblique, level = verdict.lines[line][-2], verdict.lines[line + 1][-3]
            message = _("The oblique {oblique} is made good by the level {level} below.", oblique=oblique, level=level)
            verdict.notes.append(Finding("拗救", line + 1, length - 1, message))


def _judge_line(verdict: Verdict, line: int, pattern: str) -> None:
    tones, text, length = verdict.tones[line], verdict.lines[line], len(pattern)
    heard = "".join(
        wanted if wanted in listed or (wanted != "." and not listed) else (used or listed or "?")[0]
        for wanted, (used, listed) in zip(pattern, tones, strict=True)
    )
    wrong = [index for index, wanted in enumerate(pattern) if wanted not in (".", heard[index])]
    named, sound = None, not wrong and GAP not in text
    if len(wrong) == 1 and heard[-5:] == LONE_LEVEL:
        message = _(
            "{lone} is a lone level tone; make {before} or {character} level (平).",
            lone=text[-4],
            before=text[-5],
            character=text[-3],
        )
        named = Finding("孤平", line + 1, length - 4, message)
    elif wrong == [length - 3] and heard.endswith("PPP"):
        named = Finding(
            "三平尾",
            line + 1,
            length - 2,
            _("It ends in three level tones; make {character} oblique (仄).", character=text[-3]),
        )
    if named:
        verdict.faults.append(named)
    elif sound and heard.endswith("PPZPZ"):
        verdict.notes.append(
            Finding(
                "拗救",
                line + 1,
                length - 2,
                _("{character} and {following} trade tones (平平仄平仄).", character=text[-3], following=text[-2]),
            )
        )
    elif sound and heard.endswith("ZPPZP"):
        verdict.notes.append(
            Finding(
                "拗救", line + 1, length - 4, _("The level {character} saves the line from 孤平.", character=text[-3])
            )
        )
    verdict.compare(line, pattern, named is not None)
