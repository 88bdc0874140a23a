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
STRONG, _WEAK, _FAINT, _MOOD_SIGN = 5.0, 2.2, 1.2, 2.5  # votes, in logits
_FADING = 0.6


def cue_votes(text: str) -> dict[str, float]:
    """Each cue after an occasion's best counts for less than the one before."""
    found = [cue for cue in cues() if cue[0] in text]
    # A cue inside a longer one is part of that: 结婚纪念 is no wedding, and 中秋 is not just autumn.
    words = {word for word, _, _ in found}
    strengths = [
        (STRONG if strong else _WEAK if len(word) > 1 else _FAINT, occasion)
        for word, occasion, strong in found
        if not any(word != other and word in other and text.count(word) == text.count(other) for other in words)
    ]
    strengths += [(STRONG if strong else _WEAK, of) for pattern, of, strong in cue_patterns() if pattern.search(text)]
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
