"""One poem's text, as people type it, split into lines."""

import re
import unicodedata
from dataclasses import dataclass

from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.text.script import HAN, HAN_RUN

GAP = "□"
SLOTS = re.compile(f"[{HAN}□]+")  # a line, with its lost characters

# Radicals that PDFs put in place of characters, and that NFKC leaves alone.
_RADICALS = str.maketrans(
    "⺟⺠⻄⻅⻆⻉⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻰⻳⻁⺎",
    "母民西见角贝车长门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿龙龟虎兀",
)
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_FOOTNOTE_NUMBER = re.compile("[\u2460-\u249b\u2776-\u277f¹²³\u2070-\u2079]")
_NOTE = re.compile(r"\([^()]*\)|〖[^〖〗]*〗|【[^【】]*】|〔[^〔〕]{2,}〕|\[[^\[\]]{2,}\]|\[\d\]")
_DEEPEST_NOTE = 10
_GAP_NOTE = re.compile("^.(?:[上下以原]*[缺阙闕]|.*[缺阙闕].{1,2}[字句])")
_QUOTES = re.compile("[「」『』《》〈〉“”‘’\"']")
_LOST = re.compile(r"[□■○●〇◇\ufffd\ue000-\uf8ff⿰-⿻]|\{[^{}]*\}|\.\.\.")
_ELLIPSIS = re.compile(rf"(?<=[{HAN}])\.{{3,}}")  # punctuation, if the lines are whole without it
_DESCRIBED = re.compile(f"[⿰-⿻][{HAN}]{{2}}")  # one character, by its parts
_INNER_QUESTION = re.compile(r"\?(?![\s!]*\Z)")
_STRAY = re.compile(rf"[^{HAN}□\s,.。、;:!?|/—~]")
_LINE = re.compile(rf"([{HAN}□]+)([^{HAN}□]*)")


class DamagedText(PoetgenError):
    def __init__(self, reason: str, found: str) -> None:
        super().__init__(_("{reason}: {found}", reason=reason, found=found))
        self.reason = reason


@dataclass(frozen=True)
class Verse:
    lines: tuple[str, ...]
    marks: str  # one of ，。、 after each line

    @property
    def text(self) -> str:
        return "".join(line + mark for line, mark in zip(self.lines, self.marks, strict=True))


def tidy(text: str) -> str:
    """Remove what a reader cannot see, and fold widths, radicals and compatibility ideographs."""
    visible = _FOOTNOTE_NUMBER.sub("", _INVISIBLE.sub("", text))
    return unicodedata.normalize("NFKC", visible).translate(_RADICALS)


def strip_notes(text: str) -> str:
    """Remove bracketed notes from tidy text. A note that stands for missing text becomes □."""
    for __ in range(_DEEPEST_NOTE):  # inner brackets first
        text, count = _NOTE.subn(lambda note: "□" if _GAP_NOTE.match(note[0]) else "", text)
        if not count:
            break
    return text


def couplet_marks(line_count: int) -> str:
    return "".join("。" if index % 2 or index == line_count - 1 else "，" for index in range(line_count))


def parse_verse(raw: str, keep_gaps: bool = False) -> Verse:
    """Split a poem at its punctuation or spaces. Text with gaps is never shortened: it is refused, or keeps □."""
    text = _QUOTES.sub("", strip_notes(tidy(raw)))
    if keep_gaps:
        text = mark_gaps(text, raw)
    elif lost := _LOST.search(text):
        raise DamagedText(_("lost characters"), lost[0])
    if stray := _STRAY.search(text):
        raise DamagedText(_("text that is not verse"), stray[0])
    if not HAN_RUN.search(text):
        raise DamagedText(_("no Chinese text"), raw[:20] or _("(empty)"))
    if not keep_gaps and "?" in text and _question_mark_is_a_gap(raw, text):
        raise DamagedText(_("lost characters"), "?")
    pieces = _LINE.findall(text)
    marks = "".join(_mark(after) for _, after in pieces[:-1]) + "。"
    return Verse(tuple(line for line, _ in pieces), marks)


def mark_gaps(text: str, raw: str = "") -> str:
    """Write each lost character of tidy text as □."""
    if "..." in text and _even(paused := _ELLIPSIS.sub(",", text)):
        text = paused
    marked = _LOST.sub(GAP, _DESCRIBED.sub(GAP, text))
    if "?" in marked and _question_mark_is_a_gap(raw, marked):
        return _INNER_QUESTION.sub(GAP, marked)
    return marked


def _mark(punctuation: str) -> str:
    if any(mark in punctuation for mark in ".。!?;"):
        return "。"
    return "、" if "、" in punctuation else "，"


def _question_mark_is_a_gap(raw: str, text: str) -> bool:
    """Some corpora write ? for a character that their encoding lacked. One that ends the poem is punctuation."""
    if _even(text) or not _INNER_QUESTION.search(text):
        return False
    return _even(_INNER_QUESTION.sub(GAP, text)) or ("?" in raw and "," not in raw)


def _even(text: str) -> bool:
    return len({len(line) for line in SLOTS.findall(text)}) == 1
