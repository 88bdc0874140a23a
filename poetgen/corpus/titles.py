"""A title without its clutter, and a 词's tune apart from its subject."""

import re
from collections import Counter
from collections.abc import Sequence

from poetgen.corpus.entries import Entry
from poetgen.corpus.records import regulated_form
from poetgen.text.script import HAN_RUN, simplify
from poetgen.text.verse import strip_notes, tidy

_NUMBER = "[一二三四五六七八九十百○零两廿]+"
_SERIAL = re.compile(f"^其?{_NUMBER}$|^[又同前再]+$")
_COUNT = re.compile(f"(?:其{_NUMBER}$)|(?:[录选存]{_NUMBER}首?$)|{_NUMBER}(?:首|绝句|阕|绝$|咏|章$|韵$|律$)")
_PREFACE = re.compile("[并有](?:小?[序引叙]|跋)")
_BORROWED_RHYME = (
    re.compile("[分探拈]?韵?得.[字韵]$|[分限]韵$"),
    re.compile("(?:再|又|奉|敬|恭|谨|追)*(?:[次依和步用叠][前原元]?韵|奉和|奉同)(?:[奉酬答和]+)?"),
    re.compile("(?<=..)[次用和步依叠][^次用和步依叠]{1,7}韵$"),
    re.compile("^(?:再|又|奉)?[次用和步依叠][^次用和步依叠]{1,9}韵"),
)
_NO_SUBJECT = re.compile(
    "^(?:[又再和答句诗歌词题]|同前|前题|前调|[再又]和|和[前答]|[失阙缺]题|[七五]?绝句?|[七五]律|杂咏|口号)$"
)
_SEPARATOR = re.compile("[·・•]")
_FOLK_SONG = re.compile("竹枝|柳枝|棹歌")
_LONGEST_TUNE = 8


def clean_title(title: str) -> str:
    """The subject alone: 闲中乐事二首 其二 -> 闲中乐事, 西湖十咏断桥 -> 断桥, and 次韵春日 -> 春日."""
    text = _COUNT.sub(" ", _PREFACE.sub(" ", simplify(strip_notes(tidy(title)))))
    parts = []
    for part in re.sub("[,、。《》「」“”]", "", text).split():
        for run in HAN_RUN.findall(part):
            for pattern in _BORROWED_RHYME:
                run = pattern.sub("", run)
            if run and not (_SERIAL.match(run) or _NO_SUBJECT.match(run)):
                parts.append(run)
    return parts[-1] if parts else ""


def split_tunes(entries: Sequence[Entry]) -> list[Entry]:
    """Some collections give one heading for both: 满宫花初夏. The other entries say which names are tunes."""
    named = Counter(name for entry in entries for name in _stated_tunes(entry))
    bare = Counter(_characters(entry.tune) for entry in entries if entry.tune)
    tunes = {name for name in named if 1 < len(name) <= _LONGEST_TUNE}
    tunes |= {name for name, count in bare.items() if count > 2 and 1 < len(name) <= 5 and not _prefix(name, tunes)}
    return [_split(entry, tunes) if entry.tune and entry.tune == entry.title else entry for entry in entries]


def _characters(text: str) -> str:
    return "".join(HAN_RUN.findall(simplify(strip_notes(tidy(text)))))


def _stated_tunes(entry: Entry) -> list[str]:
    if not entry.tune:
        return []
    parts = _SEPARATOR.split(entry.tune)
    return [_characters(part) for part in (parts if entry.tune != entry.title else parts[:-1][:1])]


def _prefix(heading: str, tunes: set[str]) -> str:
    return next((heading[:size] for size in range(_LONGEST_TUNE, 1, -1) if heading[:size] in tunes), "")


def _split(entry: Entry, tunes: set[str]) -> Entry:
    heading = _characters(entry.title)
    if _FOLK_SONG.search(heading) and regulated_form(HAN_RUN.findall(entry.text)):
        return entry._replace(tune="")
    first, *rest = _SEPARATOR.split(entry.title)
    tune = _characters(first) if rest else _prefix(heading, tunes)
    if tune in tunes:
        return entry._replace(tune=tune, title=heading[len(tune) :])
    inside = (_prefix(heading[start:], tunes) for start in range(len(heading)))
    tune = next((name for name in inside if len(name) > 2), heading if len(heading) <= 5 else "失调名")
    return entry._replace(tune=tune, title="")
