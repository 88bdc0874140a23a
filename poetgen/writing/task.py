"""One request's work: the searches that it needs, and the poems that come of them."""

import difflib
from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from poetgen.constraints.compile import compile_rules
from poetgen.corpus.records import CI, COUPLET
from poetgen.engines.prompt import Prompt, interleave
from poetgen.errors import PoetgenError
from poetgen.requests.brief import Brief
from poetgen.search.loop import Step
from poetgen.search.solve import BATCH_ROWS, Problem
from poetgen.strategies.base import Strategy
from poetgen.strategies.stochastic import importance_weights
from poetgen.text.script import simplify
from poetgen.text.verse import tidy
from poetgen.writing.poem import Poem, broken_rules, display, lay_out
from poetgen.writing.strategies import StrategyMaker

_ROUNDS = 8  # of drawing again when samples coincide
_MOST_AHEAD = 24  # fixed characters named in the prompt; training never saw many more
_REDRAWN = ("auto", "top-k", "top-p", "parallel-latent", "mask-predict")


def find_style(style: str, styles: list[str]) -> str:
    """The model's own name for a style: 唐 for 唐代 too."""
    plain = simplify(tidy(style).strip())
    matches = [name for name in styles if name.lower() == plain.lower()] or [
        name for name in styles if name == plain.rstrip("代朝诗")
    ]
    if plain and not matches:
        close = "".join(f" Did you mean {name}?" for name in difflib.get_close_matches(plain, styles, 1, 0.5))
        raise PoetgenError(f"This model has no style {style}.{close} `poetgen styles` lists them.")
    return matches[0] if plain else ""


def build_prompt(brief: Brief, fixed: dict[int, str], styles: list[str]) -> Prompt:
    form = brief.demands.form
    # A single line is the opening of a 律诗, as in the slides.
    kinds = {"regulated": form.name, "line": "五律" if form.size == 5 else "七律", "couplet": COUPLET, "tune": CI}
    # A beginning needs no announcing: the model reads it before it writes anything.
    opening = next(position for position in range(form.size + 1) if position not in fixed)
    ahead = [
        (position, fixed[position]) for position in sorted(fixed) if position > opening or opening == 1 < len(fixed)
    ]
    return Prompt(
        kinds[form.family],
        form.lengths,
        form.marks,
        tune=form.name if form.family == "tune" else "",
        style=find_style(brief.request.style or "", styles),
        title=brief.title,
        keywords=brief.demands.keywords,
        ahead=tuple(ahead[:_MOST_AHEAD]),
        text=brief.request.prompt or "",
    )


class Task:
    def __init__(self, brief: Brief, seed: int, maker: StrategyMaker) -> None:
        self.brief, self.seed, self.maker = brief, seed, maker
        self.form, self.settings, self.wanted = brief.demands.form, brief.settings, brief.request.n
        model = maker.model
        self.rules = compile_rules(brief.demands, maker.alphabet, model.lines)
        self.prompt = build_prompt(brief, self.rules.fixed, model.styles)
        self.glue = model.glue(self.prompt)
        self.poems: dict[str, Poem] = {}  # by their text in the model's script
        self.round = 0
        self.latents: set[int | None] = set()  # that a parallel strategy has tried
        self.error: PoetgenError | None = None
        self.steps: list[Step] = []  # of the first search

    @property
    def missing(self) -> int:
        """How many poems to look for in the next round."""
        again = self.round < _ROUNDS and self.settings.strategy in _REDRAWN and not (self.error and self.round > 1)
        return self.wanted - len(self.poems) if self.round == 0 or again else 0

    def rng(self, index: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, self.round, index])

    def problems(self) -> list[Problem]:
        missing = self.missing
        if self.settings.strategy == "auto":  # one search's drafts share their early lines, so each poem gets its own
            samples = [1] * missing
        elif self.settings.strategy in _REDRAWN:
            samples = [min(BATCH_ROWS, missing - start) for start in range(0, missing, BATCH_ROWS)]
        else:
            samples = [1] * bool(missing)
        return [
            Problem(self.form, self.glue, self.rules.constraints, partial(self._strategy, index, count))
            for index, count in enumerate(samples)
        ]

    def _strategy(self, index: int, samples: int) -> Strategy:
        plain = None
        if self.settings.strategy == "auto" and self.prompt.title:
            plain = self.maker.model.glue(replace(self.prompt, title=""))
        return self.maker.make(self.settings, self.form, self.rng(index), samples, plain)

    def absorb(self, steps: list[Step]) -> None:
        """Take poems from a search's last step, in the strategy's own order."""
        self.steps = self.steps or steps
        last, strategy = steps[-1], self.settings.strategy
        choice = last.choice
        rows = np.flatnonzero(choice.alive)
        ranked = rows if strategy == "stochastic-beam" else rows[np.argsort(choice.key[rows], kind="stable")]
        order = ranked.tolist()
        if strategy == "group-beam":  # every group's best comes before any group's second
            order.sort(key=lambda row: row % (self.settings.beam_size // self.settings.groups))
        limit = len(self.poems) + 1 if strategy == "auto" else self.wanted
        for row in order:
            if len(self.poems) < limit:
                details: dict[str, Any] = {"key": float(choice.key[row]), "penalty": float(choice.penalty[row])}
                details |= {name: values[row].item() for name, values in choice.details.items()}
                self.add(last.tokens[row].tolist(), float(last.cost[row]), details)
        if strategy == "stochastic-beam":
            self._weigh(choice.key[rows].tolist())

    def spell(self, tokens: list[int]) -> str:
        characters, fixed = self.maker.alphabet.characters, self.rules.fixed
        return "".join(fixed.get(position) or characters[token] for position, token in enumerate(tokens))

    def add(self, tokens: list[int], cost: float, details: dict[str, Any], text: str | None = None) -> None:
        text = text or self.spell(tokens)
        if text not in self.poems:
            lines = self.form.split(display(self.brief, text))
            token_ids, scored = interleave(self.glue, tokens)
            self.poems[text] = Poem(
                *(lines, self.form.name, self.settings.strategy, self.seed, cost, token_ids, scored),
                *(lay_out(self.form, lines), broken_rules(self.brief, text), details),
            )

    def _weigh(self, keys: list[float]) -> None:
        """κ is the best key left out. If the beam is all shown, its last poem gives κ and gets no weight."""
        poems = list(self.poems.values())
        count = min(len(poems), self.settings.beam_size - 1)
        kappa = keys[count] if count < len(keys) else -np.inf
        weights = importance_weights(np.array([poem.details["log_probability"] for poem in poems[:count]]), kappa)
        for index, poem in enumerate(poems):
            poem.details["weight"] = float(weights[index]) if index < count else 0.0

    def ranked(self) -> list[Poem]:
        poems = list(self.poems.values())
        return (
            poems
            if self.settings.strategy == "stochastic-beam"
            else sorted(poems, key=lambda poem: poem.details["key"])
        )

    def shortfall(self) -> str | None:
        found, strategy = len(self.poems), self.settings.strategy
        if found >= self.wanted:
            return None
        if strategy in ("greedy", "parallel"):
            reason = f"{strategy} has just one result"
        elif strategy in _REDRAWN:
            reason = "further draws repeated these"
        elif found == self.settings.beam_size:
            reason = f"the beam holds {found}; raise --beam-size"
        elif max(Counter(map(bytes, self.steps[-1].tokens[self.steps[-1].choice.alive])).values()) > 1:
            reason = "groups ended on the same poems; raise --diversity or --beam-size"
        else:
            reason = "the rules left the beam no more"
        return f"Only {found} of {self.wanted} poems: {reason}."
