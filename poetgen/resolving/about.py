"""A sentence in modern Chinese -> subject words that a poem can use."""

from dataclasses import dataclass
from functools import cache

from poetgen.corpus.keywords import segmenter
from poetgen.corpus.phrases import pair_counts
from poetgen.paths import DATA
from poetgen.text.script import HAN_RUN, simplify
from poetgen.text.verse import tidy


@dataclass(frozen=True)
class Subject:
    used: dict[str, str]  # the poetic word -> the user's
    dropped: list[str]

    def describe(self) -> str:
        used = ", ".join(word if word == own else f"{own} → {word}" for word, own in self.used.items())
        return f"Subject words: {used}" + (f"; dropped: {', '.join(self.dropped)}." if self.dropped else ".")


@cache
def _tables() -> tuple[dict[str, str], set[str], set[str]]:
    """Modern words and their poetic ones; the single characters that are subjects; and words that never are."""
    rows = (DATA / "words" / "modern.txt").read_text(encoding="utf-8").splitlines()
    entries = {head: words for head, *words in (row.split() for row in rows if not row.startswith("#"))}
    singles, skipped = set("".join(entries.pop("+"))), set(entries.pop("-"))
    return {word: poetic for poetic, words in entries.items() for word in (poetic, *words)}, singles, skipped


def _words(run: str) -> list[str]:
    """jieba's words. It splits some listed ones (想家), and keeps others inside longer words (下雨天)."""
    poetic, _, skipped = _tables()
    cut = list(segmenter().cut(run, HMM=False))
    words = []
    while cut:
        word = cut.pop(0)
        if cut and word + cut[0] in poetic:
            word += cut.pop(0)
        if len(word) > 2 and word not in poetic and word not in skipped:
            inner = [word[start : start + size] for size in (3, 2) for start in range(len(word) - size + 1)]
            listed = [piece for piece in inner if piece in poetic]
            words += listed or [piece for piece in (word[:2], word[-2:]) if piece in pair_counts()] or [word]
        else:
            words.append(word)
    return words


def find_subject(sentence: str, most: int) -> Subject:
    poetic, singles, skipped = _tables()
    words = [word for run in HAN_RUN.findall(simplify(tidy(sentence))) for word in _words(run)]
    ranked: dict[str, tuple[int, str]] = {}  # a listed subject beats a word that is merely attested
    for word in dict.fromkeys(words):
        if word in poetic or word in singles:
            ranked.setdefault(poetic.get(word, word), (len(word) == 1, word))
        elif word in pair_counts() and word not in skipped and word[0] not in "不一无有我你他这那":
            ranked.setdefault(word, (2, word))
        elif len(word) == 2 and word not in skipped and (core := singles.intersection(word)):
            ranked.setdefault(max(core, key=word.index), (3, word))
    best = sorted(ranked, key=lambda word: ranked[word][0])[:most]
    used = {word: own for word, (_, own) in ranked.items() if word in best}
    return Subject(used, [word for word in dict.fromkeys(words) if len(word) > 1 and word not in used.values()])
