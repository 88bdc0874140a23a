"""The form that a sentence asks for."""

import re

from poetgen.subjects.wording import blank
from poetgen.text.script import HAN
from poetgen.verse.forms import named_form, variants

_FIVE = r"(?:[五5][言字]| (?:five +|5 )(?:character|syllable|word) )"
_FORMS = [
    (re.compile(pattern), name)
    for pattern, name in (
        (rf"{_FIVE}的?(?:[对挽寿楹婚喜]联|对子| couplet )", "couplet5"),
        (r"(?<=春)联(?![欢系络合])", "春联"),
        (r"(?:[七7][言字]的?)?(?:对联|对子|楹联| couplet )|(?<=[挽寿婚喜贺])联(?![欢系络合])", "对联"),
        (r"七言排律|七排", "七排"),
        (r"(?:五言)?排律|五排", "五排"),
        (r"五言古[风体]|五古", "五古"),
        (r"七言古[风体]|七古|古体诗|歌行", "七古"),
        (r"六言(?:绝句|诗)?|六绝", "六绝"),
        (rf"{_FIVE}的?(?:律诗?|八句| regulated )|五律", "五律"),
        (r"(?:[七7][言字]的?)?(?:律诗|八句| regulated +verse | eight +line )|七言律|七律", "七律"),
        (rf"{_FIVE}的?(?:绝句|诗| quatrain | poem )|五绝|五言|每句[五5]个?字", "五绝"),
        (r"(?:[七7][言字]的?)?(?:绝句| quatrain )|七绝|七言|每句[七7]个?字", "七绝"),
    )
]
# Many tunes have everyday names (长相思, 少年游), so one counts only where a form would be named.
_BEFORE_TUNE = re.compile(rf'(?:^|词牌[名是为用,]*|[填用按首阕曲"])(?=([{HAN}]{{3,7}}))')
_SURELY_TUNE = re.compile("词牌|填|阕")  # 高山流水 is a tune too, but one that cannot be written
_ANY_TUNE = re.compile("[首阕填]宋?词")
_USUAL_TUNE = "浣溪沙"


def find_asked_form(text: str) -> tuple[str, str]:
    """The form's name, or nothing; and the text without the asking."""
    for pattern, name in _FORMS:
        if match := pattern.search(text):
            return name, blank(text, *match.span())
    for match in _BEFORE_TUNE.finditer(text):
        for size in range(len(match[1]), 2, -1):
            end = match.end() + size
            asked = match[0] or text[end : end + 1] == ","
            form = named_form(match[1][:size]) if asked else None
            if form and (_SURELY_TUNE.match(match[0]) or any(each.writable for each in variants(form))):
                return form.name, blank(text, match.end(), end)
    return (_USUAL_TUNE if _ANY_TUNE.search(text) else ""), text
