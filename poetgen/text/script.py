"""Conversion to the simplified script that the model and the rhyme tables use."""

import re
from functools import cache

import opencc

from poetgen.paths import DATA

HAN = "\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U000323af"
HAN_RUN = re.compile(f"[{HAN}]+")
_BEYOND_BMP = re.compile("[\U00010000-\U0010ffff]")

# Two standard characters that old editions also write for 沉 and 着. They stay in these words.
_OLD_SINK = re.compile("(?<![瘦吊何])沈(?![郎约腰宋谢侯公生家休东园带隐氏子鲍范])")
_OLD_TOUCH = re.compile("(?<![昭显名土撰论卓])著(?![书述作论名录称庭撰文])")
_OWN_READING = "乾徵"


@cache
def _converter() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")


@cache
def _variants() -> dict[int, str]:
    rows = (DATA / "script" / "variants.txt").read_text(encoding="utf-8").splitlines()
    pairs = (row.split() for row in rows if not row.startswith("#"))
    return {ord(variant): standard for standard, variants in pairs for variant in variants}


def simplify(text: str) -> str:
    """Convert to simplified script and fold variant characters. The length never changes."""
    folded = text.translate(_variants())
    converted: str = _converter().convert(folded)
    # Few fonts have the simplified forms beyond the BMP, so those characters stay as they were.
    return _BEYOND_BMP.sub(lambda match: folded[match.start()], converted)


def simplify_verse(text: str) -> str:
    """`simplify`, and the two foldings that hold in verse but not in names."""
    return _OLD_TOUCH.sub("着", _OLD_SINK.sub("沉", simplify(text)))


def simplify_name(text: str) -> str:
    """`simplify`, except for the characters whose simplified form is another word: 乾 in a name is not 干."""
    return "".join(old if old in _OWN_READING else new for old, new in zip(text, simplify(text), strict=True))
