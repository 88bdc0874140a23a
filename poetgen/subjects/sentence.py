"""An everyday sentence -> what it asks of a poem."""

import math
import re
from dataclasses import dataclass
from itertools import pairwise

from poetgen.corpus.labels import MOODS, OCCASIONS
from poetgen.subjects.asked_form import find_asked_form
from poetgen.subjects.classifier import STRONG, WEAK, cue_votes, label_scores, shown_moods
from poetgen.subjects.negation import Negations, find_negations
from poetgen.subjects.recipient import find_age, find_person
from poetgen.subjects.tables import Person, Thing, nouns, occasions, things
from poetgen.subjects.wording import blank, mentions, plain
from poetgen.text.script import HAN

SAD, GLAD, CALM = "忧伤", "喜悦", "闲适"
CONGRATULATIONS = (
    "寿",
    "婚",
    "添丁",
    "乔迁",
    "开业",
    "升学",
    "升迁",
    "退休",
    "伉俪",
    "赞人",
    "致谢",
    "师恩",
    "勉励",
    "问病",
)
SEASONS = ("春", "夏", "秋", "冬")
FESTIVALS = OCCASIONS[OCCASIONS.index("春节") : OCCASIONS.index("春")]
IMPERSONAL = OCCASIONS[OCCASIONS.index("春") :]
_INVERSION = 2.0  # what the opposite mood costs, against 1 for the right one
_CLEAR_LEAD, _ELEGY_LEAD = 1.0, 2.5  # in logits
_SURE_CUE = 2.0  # logits more for it, since in a long sentence chance characters outvote even 悼念
_LIKELY_ENOUGH = 0.2  # below this the occasion is a guess, and a general one does less harm
_BLESSING = re.compile("祝|恭喜|贺")
_SOMEBODY = re.compile("(?<!其)[他她]| (?:him|her) ")
_TOPIC = re.compile(
    rf'(?:^(?=.{{2,4}},?$)|关于|描写|赞美|歌颂|[写咏以"]|[一那这][个只棵株朵座条把片])(?=([{HAN}]{{2}}))'
)
_WISH = re.compile("祝|贺|恭喜|愿|希望|快乐|鼓励|安慰|感谢|谢谢| (?:wish|happy|congratulat|thank|hope)")


@dataclass(frozen=True)
class Understanding:
    text: str = ""  # the plain sentence, less what it negates
    occasion: str = ""
    mood: str = ""
    person: Person | None = None
    age: int | None = None
    things: tuple[Thing, ...] = ()
    avoid: tuple[str, ...] = ()
    denied_moods: tuple[str, ...] = ()
    form: str = ""


def understand(sentence: str, occasion: str = "") -> Understanding:
    """With `occasion`, the rest is read in its light."""
    form, text = find_asked_form(plain(sentence))
    negations = find_negations(text)
    text = negations.rest
    scores = label_scores(negations)
    occasion = occasion or _choose_occasion(text, scores)
    return Understanding(
        text=text,
        occasion=occasion,
        mood=_choose_mood(occasion, negations, scores),
        person=find_person(text, mourned=occasion == "悼念"),
        age=find_age(text),
        things=named_things(text),
        avoid=negations.words,
        denied_moods=negations.moods,
        form=form,
    )


def _choose_occasion(text: str, scores: dict[str, float]) -> str:
    """A wrong elegy or festival is worse than a plain poem, so those need a sure cue word or a clear lead."""
    votes, named = cue_votes(text), named_things(text)
    scores = {label: score + _SURE_CUE * (votes.get(label, 0) >= STRONG) for label, score in scores.items()}
    ranked = sorted(OCCASIONS, key=scores.__getitem__, reverse=True)
    for occasion, next_best in pairwise(ranked):
        lead = scores[occasion] - scores[next_best]
        needed = _ELEGY_LEAD if occasion == "悼念" and SAD not in shown_moods(text) else _CLEAR_LEAD
        if occasion in ("悼念", *FESTIVALS) and votes.get(occasion, 0) < STRONG and lead < needed:
            continue
        if occasion in SEASONS and occasion not in votes and lead < _CLEAR_LEAD:
            continue
        if occasion == "赞人" and named and not (find_person(text) or _WISH.search(text) or _SOMEBODY.search(text)):
            continue  # 赞美祖国
        if occasion in IMPERSONAL and not named and _BLESSING.match(text):
            return "赞人"
        chance = 1 / sum(math.exp(scores[other] - scores[occasion]) for other in ranked)
        if votes.get(occasion, 0) >= WEAK or chance >= _LIKELY_ENOUGH:
            return occasion
        break
    return "咏物" if named else "感怀"


def _choose_mood(occasion: str, negations: Negations, scores: dict[str, float]) -> str:
    shown, usual = shown_moods(negations.rest), occasions()[occasion].mood
    if occasion == "悼念":
        return "深情" if SAD in negations.moods else SAD
    wishing = bool(_WISH.search(negations.rest))
    if GLAD in negations.moods and SAD not in negations.moods and not shown and not wishing:
        shown = [SAD]  # 不开心
    possible = [mood for mood in MOODS if mood not in negations.moods] or list(MOODS)
    if occasion in CONGRATULATIONS and (wishing or SAD not in shown or occasion in ("勉励", "问病")):
        possible = [mood for mood in possible if mood != SAD] or [usual]
    if usual == CALM and SAD not in shown and occasion in IMPERSONAL:
        possible = [mood for mood in possible if mood != SAD] or [usual]
    expected = shown or ([usual] if occasion in CONGRATULATIONS else [])
    possible = [mood for mood in possible if mood in expected] or possible
    odds = {mood: math.exp(scores[mood] - max(scores.values()) + 0.5 * (mood == usual)) for mood in possible}
    # In doubt between glad and sad, a third mood is safer than either.
    opposite = {GLAD: odds.get(SAD, 0.0), SAD: odds.get(GLAD, 0.0)}
    return max(possible, key=lambda mood: odds[mood] - _INVERSION * opposite.get(mood, 0.0))


def named_things(text: str) -> tuple[Thing, ...]:
    """Those of the table; failing any, a topic that the corpus's titles have."""
    found = mentions(text, things())
    named = [things()[mention.word] for mention in found if things()[mention.word].kind != "none"]
    if clear := [thing for thing in named if not thing.ambiguous or thing.kind == "season"]:
        return tuple({thing.name: thing for thing in clear}.values())
    for mention in found:
        if things()[mention.word].kind == "none":
            text = blank(text, mention.start, mention.end)
    words = [Thing("word", word, (word,)) for word in _TOPIC.findall(text) if word in nouns()]
    return tuple({thing.name: thing for thing in words or named}.values())
