"""Acrostics on people's names."""

import re
from functools import cache

from poetgen.corpus.phrases import pair_counts
from poetgen.subjects.tables import rows
from poetgen.text.script import HAN, simplify
from poetgen.text.verse import tidy

_COMMON_WORD = 250  # times in the corpus: 江南 and 白云 are taken as words, though each could be a name
_QUOTED = re.compile(f"[\"“「『‘']([{HAN}]{{2,8}})[\"”」』’']")
_AFTER_ASKING = re.compile(f"藏头诗?(?:[:, ]+(?=.{{2,4}}$)|[:是为] *)([{HAN}]{{2,8}})(?![{HAN}])")
_BEFORE_ASKING = re.compile(f"(?:[给为用以把]|^)([{HAN}]{{2,8}}?)(?:的名字|这.个字|[写做作来为]|的?藏头)")
# What follows a name, by the number of lines left.
_WISHES = {
    "": ("好", "吉祥"),
    "寿": ("寿", "长寿"),
    "婚": ("喜", "同心"),
    "伉俪": ("好", "同心"),
    "相思": ("好", "同心"),
    "升学": ("喜", "高中"),
    "升迁": ("喜", "高升"),
    "开业": ("兴", "兴隆"),
    "问病": ("安", "安康"),
    "送别": ("安", "珍重"),
    "勉励": ("行", "成功"),
    "悼念": ("安", "千古"),
}


@cache
def _surnames() -> tuple[str, ...]:
    (single,), double = rows("surnames.txt", None)
    return (*single, *double)


def is_name(text: str) -> bool:
    """For simplified text: a surname and one or two characters more, or a pet name such as 小明 or 婷婷."""
    if pair_counts().get(text[:2], 0) >= _COMMON_WORD and (len(text) == 2 or text[1:] in pair_counts()):
        return False
    if len(text) == 2 and (text[0] in "小阿老" or text[0] == text[1]):
        return True
    return any(text.startswith(surname) and 1 <= len(text) - len(surname) <= 2 for surname in _surnames())


def remainder(occasion: str, lines_left: int, avoid: tuple[str, ...] = ()) -> str:
    """A wish that completes a name in a quatrain: 李明 -> 李明吉祥."""
    wish = _WISHES.get(occasion, _WISHES[""])[lines_left - 1] if lines_left in (1, 2) else ""
    return "" if any(character in avoid for character in wish) else wish


def asked_acrostic(sentence: str) -> str:
    """The characters, as typed, that a sentence asks to have at the heads of the lines."""
    typed = tidy(sentence)
    text = simplify(typed)
    if "藏头" not in text:
        return ""
    if match := _QUOTED.search(text) or _AFTER_ASKING.search(text):
        return typed[match.start(1) : match.end(1)]
    for match in _BEFORE_ASKING.finditer(text):
        for start in range(match.start(1), match.end(1)):  # past 我的朋友
            if is_name(text[start : match.end(1)]) or (match[0][0] in "用以" and len(match[1]) == 4):
                return typed[start : match.end(1)]
    return ""
