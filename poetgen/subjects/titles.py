"""A short classical title, such as the corpus has, for what was understood."""

import random
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from poetgen.subjects.recipient import spell_age
from poetgen.subjects.sentence import SAD, SEASONS, Understanding
from poetgen.subjects.tables import nouns, phrases, rows

ELDERLY = 50  # the age from which a birthday is a 寿
SPOUSES = ("内", "夫", "良伴", "佳人", "良人")
_KIN = ("父", "母", "兄", "弟", "姊", "妹", "儿", "女", "孙", "孙女", "侄", "侄女", "甥", "甥女", "师")


class Title(NamedTuple):
    text: str
    taboos: tuple[str, ...] = ()


@cache
def _patterns() -> list[tuple[str, Title, tuple[str, ...]]]:
    padded = ([*row, "", ""][:4] for row in rows("titles.tsv"))
    return [(occasion, Title(text, tuple(taboos.split())), phrases(words)) for occasion, text, taboos, words in padded]


def compose_title(understood: Understanding, avoid: tuple[str, ...] = ()) -> Title:
    slots = _slots(understood)
    # A poem on the moon that may not say 月 is still titled so.
    avoid = tuple(word for word in avoid if not any(word in thing.spellings for thing in understood.things))
    group = "季节" if understood.occasion in SEASONS else understood.occasion
    for occasion, pattern, words in _patterns():
        if understood.mood == SAD and pattern.text[0] in "贺喜寿":
            continue
        if occasion in (group, "*") and (not words or any(word in understood.text for word in words)):
            try:
                text = pattern.text.format_map(slots)
            except KeyError:
                continue
            if not any(word in text for word in avoid):
                return Title(text, pattern.taboos)
    return Title("无题")


def _slots(understood: Understanding) -> dict[str, str]:
    slots = {thing.kind: thing.name for thing in reversed(understood.things)}
    if understood.occasion in SEASONS:
        slots["season"] = understood.occasion
    age, person = understood.age, understood.person
    if age and age >= ELDERLY and (age % 10 == 0 or age > 100):  # the model knows the round ones
        slots["age"] = spell_age(age)
    name = person.name if person else "友"
    in_full = "友人" if name == "友" else name
    if is_young(understood) and (person or age):
        slots["young"] = in_full
    if person:
        slots |= {"who": name, "person": in_full}
    if name in _KIN:
        slots["elder" if name in ("父", "母", "师") else "junior"] = name
    if name in SPOUSES:
        slots["spouse"] = name
    return slots


def is_young(understood: Understanding) -> bool:
    """Unless the sentence says otherwise, nobody is called old."""
    if understood.age:
        return understood.age < ELDERLY
    if understood.person and understood.person.age:
        return understood.person.age == "young"
    return "寿" not in understood.text


def draw_title(seed: int, avoid: tuple[str, ...] = ()) -> tuple[str, str]:
    """A subject for a request that has none: a title and its occasion."""
    subjects = [(title, occasion) for occasion, *titles in rows("drawn.txt", None) for title in titles]
    allowed = [subject for subject in subjects if not any(word in subject[0] for word in avoid)]
    return random.Random(seed).choice(allowed or [("无题", "")])


def naming_word(lines: Sequence[str]) -> int:
    """Where, in a poem that has no subject, the two characters that can be its title begin. They are its first noun,
    or else, by old custom, its first two."""
    start = 0
    for line in lines:
        for column in range(0, len(line) - 1, 2):
            if line[column : column + 2] in nouns():
                return start + column
        start += len(line)
    return 0
