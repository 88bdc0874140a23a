"""A charge for a season, an hour or a weather that clashes with the title's, or with that of the last few lines."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from poetgen.engines.interface import Floats
from poetgen.paths import DATA
from poetgen.scorers.base import Scorer, Term
from poetgen.search.steps import Beam
from poetgen.search.strategy import Search

_MEMORY = 3  # lines; a longer poem may move on
Needs = dict[str, frozenset[str]]  # aspect -> the values that a word allows
Scene = frozenset[tuple[str, frozenset[str]]]  # the same, for the values that are still possible


@cache
def _words() -> dict[str, Needs]:
    words: dict[str, Needs] = defaultdict(dict)
    for row in (DATA / "words" / "scenery.tsv").read_text(encoding="utf-8").splitlines():
        if not row.startswith("#"):
            aspect, values, listed = row.split("\t")
            for word in listed.split():
                words[word][aspect] = frozenset(values)
    return dict(words)


@lru_cache(maxsize=4096)
def _scene_after(given: Scene, text: str) -> Scene:
    """Where the text clashes with itself, the earlier word holds."""
    if not text:
        return given
    scene = _scene_after(given, text[:-1])
    needs = _words().get(text[-2:]) or _words().get(text[-1])
    if not needs:
        return scene
    narrowed = dict(scene)
    for aspect, values in needs.items():
        narrowed[aspect] = narrowed.get(aspect, values) & values or narrowed[aspect]
    return frozenset(narrowed.items())


@lru_cache(maxsize=4096)
def _clashing(scene: Scene, before: str) -> str:
    """The characters that clash by themselves, or as a word with the one before."""
    return "".join(word[-1] for word in _clashing_words(scene) if word[:-1] in ("", before))


@cache
def _clashing_words(scene: Scene) -> list[str]:
    words = _words().items()
    return [word for word, needs in words if any(values.isdisjoint(needs.get(key, values)) for key, values in scene)]


@dataclass(frozen=True)
class Scenery(Scorer):
    """A charge for a word whose season, hour or weather clashes with what came before."""

    weight: float = 4.0

    name = "scenery"

    def start(self, search: Search) -> Term:
        alphabet, prompt, form = search.alphabet, search.prompt, search.spec.form
        given = _scene_after(frozenset(), prompt.title)
        if prompt.occasion in ("春", "夏", "秋", "冬"):
            given = _scene_after(given, prompt.occasion + "日")
        openers = {word[0] for word in _words()}

        def term(beam: Beam) -> Floats:
            line, column = form.places[beam.position]
            merit = np.zeros_like(beam.logp)
            for row, tokens in enumerate(beam.tokens[:, form.starts[max(0, line - _MEMORY)] :].tolist()):
                text = "".join([alphabet.characters[token] for token in tokens])
                barred = _clashing(_scene_after(given, text), text[-1] if column and text[-1:] in openers else "")
                merit[row, [alphabet.ids[each] for each in barred if each in alphabet.ids]] = -self.weight
            return merit

        return term
