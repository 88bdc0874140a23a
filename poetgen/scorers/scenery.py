"""A charge for a season, an hour or a weather that clashes with the title's, or with that of the last few lines."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import numpy as np

from poetgen.engines.interface import Floats
from poetgen.paths import DATA
from poetgen.scorers.base import Scorer, Term
from poetgen.search.steps import Beam
from poetgen.search.strategy import Search

_MEMORY = 28  # characters; a longer poem may move on
Scene = dict[str, frozenset[str]]  # aspect -> the values that are still possible


@cache
def _words() -> dict[str, Scene]:
    words: dict[str, Scene] = defaultdict(dict)
    for row in (DATA / "words" / "scenery.tsv").read_text(encoding="utf-8").splitlines():
        if not row.startswith("#"):
            aspect, values, listed = row.split("\t")
            for word in listed.split():
                words[word][aspect] = frozenset(values)
    return dict(words)


def scene_of(text: str) -> Scene:
    """Where the text clashes with itself, the earlier word holds."""
    scene: Scene = {}
    words = _words()
    for start in range(len(text)):
        for aspect, values in (words.get(text[start : start + 2]) or words.get(text[start], {})).items():
            scene[aspect] = scene.get(aspect, values) & values or scene[aspect]
    return scene


@cache
def _clashing(scene: frozenset[tuple[str, frozenset[str]]]) -> dict[str, str]:
    """A word's first character, or nothing for a word of one -> the characters that complete a word that clashes."""
    endings: dict[str, str] = defaultdict(str)
    for word, needs in _words().items():
        if any(values.isdisjoint(needs.get(aspect, values)) for aspect, values in scene):
            endings[word[:-1]] += word[-1]
    return dict(endings)


@dataclass(frozen=True)
class Scenery(Scorer):
    """A charge for a word whose season, hour or weather clashes with what came before."""

    weight: float = 3.0

    name = "scenery"

    def start(self, search: Search) -> Term:
        alphabet, prompt, places = search.alphabet, search.prompt, search.spec.form.places
        given = scene_of(prompt.title)
        if prompt.occasion in ("春", "夏", "秋", "冬"):
            given.setdefault("season", frozenset(prompt.occasion))

        def term(beam: Beam) -> Floats:
            merit = np.zeros_like(beam.logp)
            for row, tokens in enumerate(beam.tokens[:, -_MEMORY:].tolist()):
                text = "".join([alphabet.characters[token] for token in tokens])
                endings = _clashing(frozenset((scene_of(text) | given).items()))
                barred = endings.get("", "") + (endings.get(text[-1], "") if text and places[beam.position][1] else "")
                merit[row, [alphabet.ids[character] for character in barred if character in alphabet.ids]] = -self.weight
            return merit

        return term
