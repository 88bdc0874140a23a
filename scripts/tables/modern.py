"""Modern readings from Unihan, and the classes that follow from their finals."""

import bz2
from pathlib import Path

from pypinyin.contrib.tone_convert import to_finals, to_initials, to_tone3

XINYUN = (
    "一麻 a ia ua|二波 o e uo|三皆 ie ve|四开 ai uai|五微 ei uei|六豪 ao iao|七尤 ou iou|八寒 an ian uan van|"
    "九文 en in uen vn|十唐 ang iang uang|十一庚 eng ing ueng ong iong|十二齐 i er v|十三支 -i|十四姑 u"
)
TONGYUN = (
    "一啊 a ia ua|二喔 o uo|三鹅 e ie ve|四衣 i -i|五乌 u|六迂 v|七哀 ai uai|八欸 ei uei|九熬 ao iao|十欧 ou iou|"
    "十一安 an ian uan van|十二恩 en in uen vn|十三昂 ang iang uang|十四英 eng ing ueng|十五雍 ong iong|十六儿 er"
)


def classes_by_final(book: str) -> dict[str, str]:
    return {final: name for name, *finals in map(str.split, book.split("|")) for final in finals}


def final(pinyin: str) -> str:
    found = to_finals(pinyin, strict=True)
    return "-i" if found == "i" and to_initials(pinyin) in ("z", "c", "s", "zh", "ch", "sh", "r") else found


def tone(pinyin: str) -> str:
    """P, Z, or nothing for the neutral tone."""
    return {"1": "P", "2": "P", "3": "Z", "4": "Z"}.get(to_tone3(pinyin)[-1], "")


def read_pinyin(unihan_readings: Path) -> dict[str, list[str]]:
    """Each character's dictionary readings, the commonest first."""
    fields: dict[str, dict[str, list[str]]] = {}
    with bz2.open(unihan_readings, "rt", encoding="utf-8") as file:
        for row in file:
            if row.startswith("U+"):
                code, name, value = row.rstrip().split("\t")
                if name in ("kMandarin", "kTGHZ2013", "kXHC1983"):
                    readings = [part for entry in value.split() for part in entry.split(":")[-1].split(",")]
                    fields.setdefault(chr(int(code[2:], 16)), {})[name] = readings
    finals = classes_by_final(XINYUN)
    pinyin = {}
    for character, of in fields.items():
        readings = dict.fromkeys(of.get("kMandarin", [])[:1] + (of.get("kTGHZ2013") or of.get("kXHC1983", [])))
        pinyin[character] = [reading for reading in readings if tone(reading) and final(reading) in finals]
    return pinyin
