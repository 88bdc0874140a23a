"""One request's work: the searches that it needs, and the poems that come of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from poetgen.constraints.alphabet import Alphabet
from poetgen.constraints.base import added_constraints
from poetgen.constraints.cento import sources_of
from poetgen.constraints.verse import verse_rules
from poetgen.engines.bidirectional import BidirectionalModel
from poetgen.engines.interface import Engine
from poetgen.engines.prompt import interleave
from poetgen.errors import ConflictError, PoetgenError
from poetgen.language import _
from poetgen.poem import Poem, broken_rules, display, poem_title
from poetgen.resolving.prompt import build_prompt
from poetgen.search.drafting import Drafting, Drafts
from poetgen.search.steps import Candidate, Ending
from poetgen.search.strategy import Search, Strategy
from poetgen.spec import Spec

_ROUNDS = 8  # of drawing again when samples coincide


@dataclass(frozen=True)
class Found:
    candidate: Candidate
    origin: Ending | Drafts | None  # kept for a trace


class Task:
    def __init__(self, spec: Spec, model: Engine, alphabet: Alphabet, explain: bool = False) -> None:
        self.spec, self.model, self.alphabet, self.explain = spec, model, alphabet, explain
        self.strategy: Strategy = spec.strategy
        if model.vocabulary is None and self.strategy.needs_own_model:
            raise PoetgenError(_("The parallel strategies and a learned γ need a model that poetgen trained."))
        self.end: int | None = None
        self.prepare()

        self.found: dict[str, Found] = {}  # by their text in the model's script
        self.draws: list[Candidate] = []  # the first round's, repeats and all
        self._last: list[Candidate] = []
        self._round = 0
        self._latents: dict[int | None, Drafts] = {}
        self._error: PoetgenError | None = None

    def prepare(self) -> None:
        """The constraints and the prompt."""
        spec, model = self.spec, self.model
        if model.vocabulary is not None and spec.prompt:
            raise PoetgenError(
                _("--prompt is for a Hugging Face model. With this one, use --title, --about or --keyword.")
            )
        model.require_verse()  # first, or a rule would be blamed for the missing characters
        rules = verse_rules(spec, self.alphabet, model.lines)
        self.fixed = rules.fixed
        self.added = added_constraints(replace(spec, fixed=rules.fixed), self.alphabet)
        self.constraints = [*rules.constraints, *self.added]
        self.prompt = build_prompt(spec, rules.fixed, model.styles)
        self.glue = model.glue(self.prompt)

    @property
    def unfinished(self) -> bool:
        again = self.strategy.redraws and self._round < _ROUNDS and not (self._error and self._round > 1)
        return len(self.found) < self.spec.n and (self._round == 0 or again)

    def next_searches(self) -> list[Search]:
        """A round of searches for the poems that are still missing."""
        self._round += 1
        return [
            Search(
                strategy=self.strategy,
                width=width,
                spec=self.spec,
                prompt=self.prompt,
                glue=self.glue,
                constraints=self.constraints,
                model=self.model,
                alphabet=self.alphabet,
                seed=[self.spec.seed, self._round - 1, index],
                end=self.end,
                explain=self.explain,
            )
            for index, width in enumerate(self.strategy.searches(self.spec.n - len(self.found)))
        ]

    def next_drafts(self, strategy: Drafting, model: BidirectionalModel) -> list[Drafts]:
        """The same for a non-autoregressive strategy. The same z gives the same poem, so it is written once."""
        wanted = []
        for search in self.next_searches():
            z = strategy.latent(model, np.random.default_rng(search.seed))
            wanted.append(self._latents.setdefault(z, Drafts(search, strategy, self.added, z, self.fixed)))
        return wanted

    def take(self, candidates: list[Candidate], origin: Ending | Drafts | None) -> None:
        """New poems from one search, in the strategy's order."""
        self._last, room = candidates, self.strategy.poems_per_search or self.spec.n
        if self._round == 1:
            self.draws += candidates[:room]
        limit = min(self.spec.n, len(self.found) + room)
        for candidate in candidates:
            if len(self.found) < limit:
                self.found.setdefault(self.spell(candidate.tokens), Found(candidate, origin if self.explain else None))

    def fail(self, error: PoetgenError) -> None:
        self._error, self._round = error, max(self._round, 1)
        if not self.strategy.redraws or not isinstance(error, ConflictError):
            self._round = _ROUNDS

    def ranked(self) -> list[Found]:
        """Best first. With no poem at all, it raises the reason."""
        if not self.found:
            raise self._error or PoetgenError(
                _("The strategy {strategy} returned no poem.", strategy=self.strategy.name)
            )
        return sorted(self.found.values(), key=lambda each: each.candidate.key, reverse=self.strategy.highest_key_wins)

    def notes(self) -> list[str]:
        if len(self.found) == self.spec.n:
            return list(self.spec.notes)
        return [*self.spec.notes, self.strategy.shortfall(len(self.found), self.spec.n, self._last)]

    @property
    def pieces(self) -> Sequence[str]:
        """Each token's text."""
        return self.alphabet.characters

    def extension(self, prefix: list[int], token: int) -> tuple[str, str]:
        """As the trace shows it: the whole text, and its new end."""
        text = self.show([*prefix, token])
        return text, text[-1]

    def spell(self, tokens: list[int]) -> str:
        """In the model's script."""
        return "".join(self.fixed.get(at) or self.alphabet.characters[token] for at, token in enumerate(tokens))

    def show(self, tokens: list[int]) -> str:
        return display(self.spec, self.spell(tokens))

    def poem(self, candidate: Candidate) -> Poem:
        form = self.spec.form
        lines = form.split(self.show(candidate.tokens))
        token_ids, scored = interleave(self.glue, candidate.tokens)
        return Poem(
            lines=lines,
            form=form.name,
            strategy=self.strategy.name,
            seed=self.spec.seed,
            cost=candidate.cost,
            token_ids=token_ids,
            scored=scored,
            text=form.lay_out(lines),
            variant=form.variant or None,
            title=poem_title(self.spec, self.spell(candidate.tokens)),
            occasion=self.spec.occasion,
            mood=self.spec.mood,
            notes=broken_rules(self.spec, self.spell(candidate.tokens)),
            sources=sources_of(self.added, candidate.tokens),
            details={"key": candidate.key, "penalty": candidate.penalty, **candidate.details},
        )
