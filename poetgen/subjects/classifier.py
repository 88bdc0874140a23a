"""A sentence's occasion and mood: the cue words vote, and a linear model trained on sentences corrects them."""

import re
from collections import Counter
from functools import cache

from poetgen.corpus.labels import MOODS, OCCASIONS
from poetgen.subjects.negation import Negations
from poetgen.subjects.tables import cue_patterns, cues, moods, people, rows, things
from poetgen.subjects.wording import mentions
from poetgen.text.script import HAN_RUN

LABELS = (*OCCASIONS, *MOODS)
STRONG, WEAK, _FAINT, _MOOD_SIGN = 5.0, 2.2, 1.2, 2.5  # votes, in logits
_FADING = 0.6
_ASKING = re.compile("(?:请|帮我)*[写作来]一?首|一首|关于|的?古?诗(?=,|$)| (?:write|a|poem|about|please) ")
_RANKS = {
    occasion: rank
    for rank, occasions in enumerate(
        (
            "悼念 清明",
            "寿 婚 添丁 乔迁 开业 升学 毕业 升迁 退休 送别 重逢 问病 伉俪 勉励 师恩 题画",
            "春节 元宵 端午 七夕 中秋 重阳 冬至",
            "致谢 思乡 相思 怀友 亲恩 赞人",
        )
    )
    for occasion in occasions.split()
}
_LAST_RANK = 4


def cue_votes(text: str) -> dict[str, float]:
    """Each cue after an occasion's best counts for less than the one before."""
    found = [cue for cue in cues() if cue[0] in text]
    # A cue inside a longer one is part of that: 结婚纪念 is no wedding, and 中秋 is not just autumn.
    words = {word for word, _, _ in found}
    words |= {sign for mood in moods().values() for sign in mood.signs if sign in text}
    strengths = [
        (STRONG if strong else WEAK if len(word) > 1 else _FAINT, occasion)
        for word, occasion, strong in found
        if not any(word != other and word in other and text.count(word) == text.count(other) for other in words)
    ]
    strengths += [(STRONG if strong else WEAK, of) for pattern, of, strong in cue_patterns() if pattern.search(text)]
    # A purpose beats the person, the day and the scene: 悼念老同学 is an elegy, and 中秋赏月 is no poem on the moon.
    first = min((_RANKS.get(of, _LAST_RANK) for strength, of in strengths if strength == STRONG), default=_LAST_RANK)
    strengths = [(strength if _RANKS.get(of, _LAST_RANK) <= first else strength / 2, of) for strength, of in strengths]
    votes: dict[str, float] = {}
    seen: Counter[str] = Counter()
    for strength, occasion in sorted(strengths, reverse=True):
        votes[occasion] = votes.get(occasion, 0.0) + strength * _FADING ** seen[occasion]
        seen[occasion] += 1
    return votes


def shown_moods(text: str) -> list[str]:
    mood_of = {sign: mood.name for mood in moods().values() for sign in mood.signs}
    return [mood_of[mention.word] for mention in mentions(text, mood_of)]


def evidence(negations: Negations) -> tuple[dict[str, float], list[str]]:
    """The votes for labels, and the features for the model."""
    text = negations.rest
    votes = cue_votes(text)
    features = [f"cue:{occasion}{'!' if vote >= STRONG else ''}" for occasion, vote in votes.items()]
    if not votes:
        features.append("cue:")
    for mood in shown_moods(text):
        votes[mood] = _MOOD_SIGN
        features.append(f"mood:{mood}")
    features += [f"not:{mood}" for mood in negations.moods]
    features += [f"kind:{things()[mention.word].kind}" for mention in mentions(text, things())]
    features += [f"who:{people()[mention.word].name}" for mention in mentions(text, people())]
    return votes, list(dict.fromkeys(["*", *features, *pieces(_ASKING.sub(",", text))]))


def pieces(text: str) -> list[str]:
    """English words, Chinese characters, and pairs of those."""
    runs = HAN_RUN.findall(text)
    pairs = [run[start : start + 2] for run in runs for start in range(len(run) - 1)]
    return list(dict.fromkeys([*re.findall("[a-z]+", text), *"".join(runs), *pairs]))


@cache
def weights() -> dict[str, str]:
    """A feature -> its "label:weight" pairs, parsed only when a sentence has the feature."""
    return dict(rows("weights.tsv"))


def label_scores(negations: Negations) -> dict[str, float]:
    """The logits of every occasion and every mood."""
    votes, features = evidence(negations)
    scores = dict.fromkeys(LABELS, 0.0) | votes
    for feature in features:
        for pair in weights().get(feature, "").split():
            label, weight = pair.split(":")
            scores[label] += float(weight)
    return scores
