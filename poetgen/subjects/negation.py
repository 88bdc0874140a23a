"""What a sentence denies (没有下雪) or forbids (不要有菊花)."""

import re
from dataclasses import dataclass

from poetgen.subjects.tables import cues, moods, things
from poetgen.subjects.wording import Mention, blank, mentions
from poetgen.text.script import HAN, HAN_RUN

_BIE = "(?<![告送离分特区性个级类差辞惜道赠永久阔话作握留拜饯吻识])别"  # "don't", and not the end of a word
_DO_NOT = rf"(?:不要|不用|不必|不许|不准|不能|不可以?|不得|不想|不希望|不需要|无需|禁止|严禁|请勿|切勿|勿|{_BIE}|不)"
_HOW = "(?:再|直接|明着?|[老总]是?|刻意)?"
_WRITE = rf"{_HOW}(?:出现|提[到及起]?|涉及|包含|[含带]有|使用|用到|写[到得成]?|描写|(?<!不)[有带用含说])"
# Group 1 is all that is ruled out.
_BANS = [
    re.compile(rf"(?:{_DO_NOT}{_WRITE}|避免{_WRITE}?|避开|去掉|禁用|忌用|忌讳)([^,]+)"),
    re.compile(rf"(?:^|(?<=,))([^,]+?)(?:就|都|也|一律|千万)*(?:{_DO_NOT}{_WRITE}了?|不要了?|除外|免了)(?=,|$)"),
    re.compile(r" (?:avoid|avoiding|without|no +mention +of|(?:dont|not|never) +(?:mention|use|include|say)) ([^,]+)"),
]
_BAN_ENDS = re.compile("但|而|只要|只写|要写|的(?![字词]|意象|内容|东西)| but ")
_NOT_A_WORD = re.compile(
    "任何|有关|关于|这个|这些|那个|那些|这样|这类|这种|之类|什么|等等|[一两几]个|字眼|字样|词语|意象|内容|东西|太|[的字词等和与或及跟者了吧啊也都]"
)
_DENIAL = re.compile(
    rf"(?:不|没|无|未|莫|勿|甭|远离|忘掉|忘记|抛开|抛却|告别|赶走|摆脱|少了|少点|{_BIE})"
    r"(?:有|要|用|必|会|是|再|太|很|够|想|能|该|许|下|见|到|点|一点儿?|一丝|丝毫|半点|任何|所有|一切|那么|这么|怎么|感到|觉得|显得|过于|喜欢|刮|开|搞得|弄得)*$"
    r"| (?:no|not|never|dont|isnt|nothing|without) (?: (?:a|any|at|all|be|too|so|very|feel|make|it|more|want) )*$"
)
_NOT_THAT = re.compile(rf"(?:(?<!是)不是|并非|不要再?|不再|永不|{_BIE}再?)$")  # before an occasion
_DENIAL_AFTER = re.compile("不起来|全无|全消|一扫而空|烟消云散|都?(?:没了|消失|散了)")
_JOINED = re.compile(r"[和与或及、/]|或者| (?:or|nor) ")
_REACH = 40  # characters before a word in which a denial can begin


@dataclass(frozen=True)
class Negations:
    rest: str  # the sentence with all of it blanked out
    words: tuple[str, ...]  # that the poem must not say
    moods: tuple[str, ...]  # that it must not have


def find_negations(text: str) -> Negations:
    mood_of = {sign: mood.name for mood in moods().values() for sign in mood.signs}
    words: list[str] = []
    denied: list[Mention] = []
    known = [*things(), *mood_of]

    for pattern in _BANS:
        for match in pattern.finditer(text):
            scope = _BAN_ENDS.split(match[1])[0]
            if not re.search('字|"', scope):  # 不要用“月”字 bans the character, not the moon
                denied += mentions(scope, known)
            words += _literal_words(scope)
            end = match.end() if scope == match[1] else match.start(1) + len(scope)
            text = blank(text, match.start(), end)

    rest, last_end = text, -1
    for mention in mentions(text, known):
        denial = _DENIAL.search(text, max(0, mention.start - _REACH), mention.start)
        listed = last_end >= 0 and _JOINED.fullmatch(text, last_end, mention.start)
        is_pet = mention.word in things() and things()[mention.word].kind == "pet"  # 狗没了 is a loss
        if denial or listed or (_DENIAL_AFTER.match(text, mention.end) and not is_pet):
            denied.append(mention)
            rest = blank(rest, denial.start() if denial else mention.start, mention.end)
            last_end = mention.end

    for mention in mentions(rest, (word for word, _, strong in cues() if strong)):
        if denial := _NOT_THAT.search(rest, max(0, mention.start - _REACH), mention.start):
            rest = blank(rest, denial.start(), mention.end)

    for mention in denied:
        if mention.word in things() and things()[mention.word].kind != "none":
            words += things()[mention.word].spellings
    denied_moods = [mood_of[mention.word] for mention in denied if mention.word in mood_of]
    return Negations(rest, tuple(dict.fromkeys(words)), tuple(dict.fromkeys(denied_moods)))


def _literal_words(scope: str) -> list[str]:
    """The words of 不要出现“死”和“病”字, which need be in no table."""
    if quoted := re.findall(rf'"([{HAN}、]+)"', scope):
        return [word for listing in quoted for word in HAN_RUN.findall(listing)]
    return [word for word in HAN_RUN.findall(_NOT_A_WORD.sub(",", scope)) if len(word) <= 4]
