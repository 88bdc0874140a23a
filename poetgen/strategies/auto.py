"""The default: the guided beam, with the critic choosing among its poems."""

from dataclasses import dataclass, replace

from poetgen.corpus.records import CleanPoem
from poetgen.critic.critic import critic_of
from poetgen.parts import register
from poetgen.search.steps import Candidate, Ending
from poetgen.search.strategy import Search
from poetgen.strategies.group_beam import each_groups_best_first
from poetgen.strategies.guided import Guided
from poetgen.text.verse import Verse

_FINALISTS = 24
_NATS_A_POINT = 1.0  # for each character of the poem


@register
@dataclass(frozen=True)
class Auto(Guided):
    """The default is the guided beam, which ranks by key = cost − merit and shows each term of merit as its sum so
    far. Its groups pay for taking the same character, so they end on different poems. A critic that has learned from
    ratings then reads the best of each group, and its score joins the merit, if the model has a critic."""

    name = "auto"
    listed_at = 0
    draws_subject = True

    def finish(self, ending: Ending, search: Search) -> list[Candidate]:
        candidates = ending.candidates()
        critic = critic_of(search.model)
        if critic is None:
            return candidates
        finalists = each_groups_best_first(candidates)[:_FINALISTS]
        scores = critic.for_generated().rate(search.model, [_poem(candidate, search) for candidate in finalists])
        rated = []
        for candidate, score in zip(finalists, scores, strict=True):
            merit, details = _NATS_A_POINT * search.spec.form.size * score, {**candidate.details, "critic": score}
            rated.append(
                replace(candidate, key=candidate.key - merit, penalty=candidate.penalty - merit, details=details)
            )
        return sorted(rated, key=lambda candidate: candidate.key)


def _poem(candidate: Candidate, search: Search) -> CleanPoem:
    spec, characters = search.spec, search.alphabet.characters
    text = "".join(characters[token] or spec.fixed.get(at, "一") for at, token in enumerate(candidate.tokens))
    marked = Verse(tuple(spec.form.split(text)), spec.form.marks).text
    return CleanPoem(marked, spec.form.kind, spec.title, tune=spec.form.tune, occasion=spec.occasion)
