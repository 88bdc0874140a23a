"""What the corpus says about readings: votes for a character's tone and rhyme class, from slots that leave no doubt."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cache
from itertools import product

from poetgen.corpus.records import FOUR_FORMS, CleanPoem
from poetgen.verse.rules import ORDERS, can_be_word, line_patterns

ODDS = 8  # how much likelier real lines of this type must make one tone than the other


@dataclass
class Evidence:
    tones: dict[str, Counter[tuple[str, str, str]]] = field(default_factory=lambda: defaultdict(Counter))
    """character -> (tone, the character before and the one after, if they can make a word with it) -> votes"""
    rhymes: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))


@cache
def _key_slots(line_type: str, length: int) -> list[tuple[int, str]]:
    """The second, fourth (of seven) and last characters, which no accepted variant changes."""
    pattern = line_patterns(line_type, length, "strict")[0]
    return [(index, pattern[index]) for index in (*range(1, length - 3, 2), length - 1)]


def _order(tones: list[str]) -> str | None:
    """The one order that the poem's unambiguous characters fit, if there is just one."""
    fitting = [
        order
        for order in ORDERS
        if all(
            line[index] in (tone, "?")
            for line, line_type in zip(tones, order, strict=False)
            for index, tone in _key_slots(line_type, len(line))
        )
    ]
    return fitting[0] if len(fitting) == 1 else None


def gather(poems: list[CleanPoem], tone_of: dict[str, str], level_class: dict[str, str]) -> Evidence:
    """`tone_of` and `level_class` hold the characters with one tone, and with one level class."""
    typed: list[tuple[str, str, str]] = []
    evidence = Evidence()
    for poem in poems:
        if poem.kind not in FOUR_FORMS:
            continue
        lines = poem.lines
        tones = ["".join([tone_of.get(character, "?") for character in line]) for line in lines]
        if order := _order(tones):
            typed += zip(lines, tones, order, strict=False)
            ends = [line[-1] for line in lines[1::2]]
            for index, character in enumerate(ends):
                others = {level_class.get(other) for other in ends[:index] + ends[index + 1 :]} - {None}
                if len(others) == 1:
                    evidence.rhymes[character][str(others.pop())] += 1

    seen = Counter((line_type, tones) for _, tones, line_type in typed if "?" not in tones)

    @cache
    def verdicts(line_type: str, tones: str) -> list[tuple[int, str]]:
        def weight(index: int, tone: str) -> int:
            options = [tone if at == index else other.replace("?", "PZ") for at, other in enumerate(tones)]
            return sum(seen[line_type, "".join(choice)] for choice in product(*options))

        weights = [{tone: weight(index, tone) + 1 for tone in "PZ"} for index in range(len(tones))]
        return [(i, tone) for i, of in enumerate(weights) for tone in "PZ" if of[tone] >= ODDS * min(of.values())]

    for line, tones, line_type in typed:
        for index, tone in verdicts(line_type, tones):
            before = line[index - 1] if can_be_word(index - 1, 2, len(line)) else ""
            after = line[index + 1] if can_be_word(index, 2, len(line)) else ""
            evidence.tones[line[index]][tone, before, after] += 1
    return evidence
