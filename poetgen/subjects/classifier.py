"""A sentence's occasion and mood: the cue words vote, and a linear model trained on sentences corrects them."""

import re
from collections import Counter
from functools import cache

from poetgen.corpus.labels import MOODS, OCCASIONS
from poetgen.subjects.negation import Negations
from poetgen.subjects.tables import cues, moods, people, rows, things
from poetgen.subjects.wording import mentions
from poetgen.text.script import HAN_RUN

LABELS = (*OCCASIONS, *MOODS)
_STRONG, _WEAK, _MOOD_SIGN = 4.0, 1.5, 2.0


def cue_votes(text: str) -> dict[str, float]:
    """Each cue after an occasion's best counts half as much as the one before."""
    found = [(word, occasion, strong) for word, occasion, strong in cues() if word in text]
    # 结婚纪念 is no wedding, and 中秋 is not just autumn.
    whole = {mention.word for mention in mentions(text, {word for word, _, _ in found})}
    votes: dict[str, float] = {}
    seen: Counter[str] = Counter()
    for word, occasion, strong in sorted(found, key=lambda cue: not cue[2]):
        if word in whole or (strong and not any(word in other for other in whole)):
            votes[occasion] = votes.get(occasion, 0.0) + (_STRONG if strong else _WEAK) / 2 ** seen[occasion]
            seen[occasion] += 1
    return votes


def shown_moods(text: str) -> list[str]:
    mood_of = {sign: mood.name for mood in moods().values() for sign in mood.signs}
    return [mood_of[mention.word] for mention in mentions(text, mood_of)]


def evidence(negations: Negations) -> tuple[dict[str, float], list[str]]:
    """The votes for labels, and the features for the model."""
    text = negations.rest
    votes = cue_votes(text)
    features = [f"cue:{occasion}{'!' if vote >= _STRONG else ''}" for occasion, vote in votes.items()]
    if not votes:
        features.append("cue:")
    for mood in shown_moods(text):
        votes[mood] = _MOOD_SIGN
        features.append(f"mood:{mood}")
    features += [f"not:{mood}" for mood in negations.moods]
    features += [f"kind:{things()[mention.word].kind}" for mention in mentions(text, things())]
    features += [f"who:{people()[mention.word].name}" for mention in mentions(text, people())]
    features += re.findall("[a-z]+", text)
    for run in HAN_RUN.findall(text):
        features += [run[start : start + size] for size in (1, 2) for start in range(len(run) - size + 1)]
    return votes, list(dict.fromkeys(["*", *features]))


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
