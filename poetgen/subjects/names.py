"""Acrostics on people's names."""

from functools import cache

from poetgen.corpus.phrases import pair_counts
from poetgen.subjects.tables import rows

_COMMON_WORD = 250  # times in the corpus: 江南 and 白云 are taken as words, though each could be a name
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
