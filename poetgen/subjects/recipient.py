"""Whom a poem is for, and how old they are."""

import re

from poetgen.subjects.tables import Person, people, things
from poetgen.subjects.wording import Mention, mentions

_DIGITS = "零一二三四五六七八九"
_MINE = (
    r"(?:我们?|咱们?|自己|一位|一个|亲爱|敬爱|去世|已故|过世|的|家|老|小|好| (?:my|our|a|the|dear|late|old|best) )*$"
)
_ADDRESSED = re.compile(rf"(?:[给祝贺送为致谢悼念怀想愿赠励夸美]|恭喜|献给|送别| (?:for|to|thank|miss|wish) ){_MINE}")
_WRITER = re.compile("[当做][^,]{1,3}的(?![,诗])")  # 当哥的
_SERVED = re.compile("[做动]的?手术|看的?病|治(?!好|愈)|接生|上课|补课|做饭|看好")  # 谢谢医生给我妈看病 is not for her
_RESCUED = re.compile("救[了起活下过]*(?:我们?)?家?的?$")  # 救我儿子的人 is thanked, not the son
_COMPANION = re.compile(rf"(?:[替帮代和跟陪带同]|作为|身为|我是| (?:with|from) ){_MINE}")
_OWNS = re.compile("的?(?:老|小)?|家的?")
_NOT_PEOPLE = ["母校", "母语", "字母", "祖国母亲", "母亲河", "夫妻", "哥伦", "小姐", "对象是"]
_NOT_PEOPLE += [verb + role for verb in ("当", "做", "当上") for role in ("爸", "妈", "爹", "爸爸", "妈妈")]
_AGE = re.compile(
    r"(\d{1,3}|[一二两三四五六七八九十百]{1,3})"
    r"(?:周?岁|[大高]?寿|华诞|的?生日| (?:th|st|nd|rd) +birthday| year +old)"
    r"| turn(?:ing|ed|s)? (\d{1,3})|(?<=[寿父母])([四五六七八九]十)|([五六七八九])[旬秩]"
    r"|(?<=[爸妈爷奶婆公娘爹亲年都快满])([5-9]\d|[五六七八九]十[一二三四五六七八九]?)[了整]| s?he +is +([5-9]\d)"
)
_NAMED_AGES = {"而立": 30, "不惑": 40, "半百": 50, "花甲": 60, "古稀": 70, "期颐": 100, "成人礼": 18}
_NAMED_AGES |= {" sixtieth ": 60, " seventieth ": 70, " eightieth ": 80, " ninetieth ": 90}
_CHILDREN = {"儿", "女", "孙", "孙女"}
_PARENTS = ("父", "母", "祖父", "祖母")


def find_person(text: str, mourned: bool = False) -> Person | None:
    """The one who is addressed, or else the first who is not just company. In 朋友的母亲 it is the mother.

    If one is `mourned`, and there is a child and somebody else, a mistake would be too cruel, and it is nobody.
    """
    found = [mention for mention in mentions(text, [*people(), *_NOT_PEOPLE]) if mention.word in people()]
    found = [mention for mention in found if not _RESCUED.search(text, 0, mention.start)]
    names = {people()[mention.word].name for mention in found}
    if not found or (mourned and len(names) > 1 and names & _CHILDREN):
        return None

    def rank(mention: Mention) -> int:
        before = text[max(0, mention.start - 30) : mention.start]
        if _SERVED.match(text, mention.end) or _WRITER.match(text, max(0, mention.start - 1)):
            return 2
        return 0 if _ADDRESSED.search(before) else 2 if _COMPANION.search(before) else 1

    chosen = min(found, key=rank)
    person = people()[chosen.word]
    for later in found[found.index(chosen) + 1 :]:
        if not _OWNS.fullmatch(text, chosen.end, later.start):
            break
        owner, person, chosen = person, people()[later.word], later
        if owner.name in ("友", "同窗", "师"):
            person = Person(f"友人{person.name}" if person.name in _PARENTS else "友", person.taboo, person.age)
    pets = "|".join(word for word, thing in things().items() if thing.kind == "pet")
    return None if re.match(f"(?:家|养)?的?[小老]?(?:{pets})", text[chosen.end :]) else person


def find_age(text: str) -> int | None:
    if match := _AGE.search(text):
        number = _read_number(match[match.lastindex or 1])
        age = number * 10 if match[4] else number
        return age if 0 < age < 130 else None
    return next((age for word, age in _NAMED_AGES.items() if word in text), None)


def _read_number(text: str) -> int:
    if text.isdigit():
        return int(text)
    total = digit = 0
    for character in text.replace("两", "二"):
        if character in "十百":
            total, digit = total + (digit or 1) * (10 if character == "十" else 100), 0
        else:
            digit = _DIGITS.index(character)
    return total + digit


def spell_age(age: int) -> str:
    """70 -> 七十"""
    if age >= 100:
        return "百岁"
    tens, ones = divmod(age, 10)
    return (_DIGITS[tens] if tens > 1 else "") + ("十" if tens else "") + (_DIGITS[ones] if ones else "")
