"""The words that a poem must keep out."""

from poetgen.corpus.labels import GREETINGS
from poetgen.subjects.recipient import spell_age
from poetgen.subjects.sentence import CONGRATULATIONS, FESTIVALS, SAD, SEASONS, Understanding
from poetgen.subjects.tables import moods, occasions, taboo_set
from poetgen.subjects.titles import SPOUSES, is_young

_SEASON_SETS = dict(zip(SEASONS, ("spring", "summer", "autumn", "winter"), strict=True))
_ABOUT_ONE_PERSON = ("寿", "升学", "升迁", "退休", "致谢", "问病", "悼念", "亲恩", "师恩", "勉励", "赞人")
_ADDRESSING = (*GREETINGS, "送别", "重逢", "怀友")
_OF_THE_DEAD = ("", "悼念", "清明", "怀古")
_FESTIVE = (*FESTIVALS, "宴饮", "重逢")
_PARENTS = ("双亲", "父", "母", "岳父", "岳母")
_SIBLINGS = ("兄", "弟", "姊", "妹")
_FRIENDS = ("友", "同窗", "诸生", "医者")
_AGE_NAMES = {
    50: "五旬 半百 知命",
    60: "六旬 六秩 花甲 耳顺",
    70: "七旬 七秩 古稀 古来稀",
    80: "八旬 八秩",
    90: "九旬 九秩",
}


def taboo_words(understood: Understanding, sets: tuple[str, ...] = (), own: str = "") -> frozenset[str]:
    """`sets` are further sets to keep out. A word in `own`, the user's text, is theirs to use."""
    occasion, mood = understood.occasion, understood.mood
    names = {"coarse", *sets}
    if occasion:
        names.update(occasions()[occasion].taboos)
    if mood:
        names.update(moods()[mood].taboos)
    if SAD in understood.denied_moods:
        names.add("sorrow")
    if "喜悦" in understood.denied_moods:
        names.add("glee")
    if mood == "喜悦" and occasion in _FESTIVE:
        names.update(("insult", "lewd", "aging", "court"))
    if mood != SAD and occasion in ("春节", "元宵"):
        names.add("ill-omen")
    if understood.person and understood.person.taboo and occasion in _ABOUT_ONE_PERSON:
        names.add(understood.person.taboo)
    if understood.person and occasion not in _OF_THE_DEAD and mood != SAD:
        names.add("death")
    if occasion in _ADDRESSING:
        names |= _wrong_address(understood)
    if occasion == "寿" and is_young(understood):
        names.add("old")
    if understood.person and understood.person.age == "old" or (understood.age or 0) >= 60:
        names.discard("old")
    named_seasons = {thing.name for thing in understood.things if thing.kind == "season"}
    names -= {_SEASON_SETS[season] for season in named_seasons}

    words = set().union(*map(taboo_set, names))
    if occasion in (*CONGRATULATIONS, "亲恩", "悼念"):  # the model would make an age up
        age = understood.age or 0
        words |= taboo_set("ages") - {spell_age(age), *_AGE_NAMES.get(age, "").split()}
    if understood.person and understood.person.name in _SIBLINGS and occasion in _ADDRESSING:
        words |= set(_SIBLINGS) - {understood.person.name}
    if mood == SAD:
        words -= taboo_set("sorrow")
    if occasion == "悼念":
        words -= taboo_set("death")
    own += "".join(f",{thing.name}" for thing in understood.things)
    return frozenset(word for word in words if word not in own)


def _wrong_address(understood: Understanding) -> set[str]:
    """The sets that speak to somebody else: a small model calls anyone 吾师 or 阿母, and an elder 汝."""
    person, occasion = understood.person, understood.occasion
    teacher = occasion in ("师恩", "毕业") or bool(person and person.name == "师")
    parent = person.name in _PARENTS if person else occasion == "亲恩"
    elder = parent or bool(person and person.age == "old") or (understood.age or 0) >= 60
    names = set() if teacher else {"teacher"}
    if not parent:
        names.add("parent" if elder else "elder")
    if elder or (teacher and occasion != "毕业"):
        names.add("familiar")
    name = person.name if person else "友"
    if name == "友" and occasion not in ("亲恩", "添丁", "寿", "退休", "春节"):
        names.add("kin")
    if name not in _SIBLINGS:
        names.add("sibling")
    if (name not in _FRIENDS or parent) and occasion != "婚":
        names.add("friend")
    if name not in SPOUSES and occasion not in ("婚", "伉俪", "添丁"):
        names.add("spouse")
    return names
