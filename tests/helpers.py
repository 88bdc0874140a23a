import itertools
import os
import random
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from poetgen.engines.prompt import Prompt
from poetgen.search.drafting import Drafting
from poetgen.search.solve import solve
from poetgen.search.strategy import Search
from poetgen.spec import Spec
from poetgen.strategies import strategies
from poetgen.verse.books import find_book
from poetgen.verse.checker import check
from poetgen.verse.forms import find_form
from poetgen.verse.shapes import single_line

STRATEGIES = tuple(strategies())
SEARCHES = tuple(name for name, each in strategies().items() if not issubclass(each, Drafting))
ROOT = Path(__file__).parent.parent
POETGEN = [sys.executable, "-m", "poetgen"]
TINY_PRESET = """
layers: 1
width: 32
heads: 2
ffn_width: 48
steps: 6
batch_tokens: 512
micro_batch_tokens: 256
warmup_steps: 1
evaluate_every: 0.5
patience: 0
"""
STORK_TOWER = "白日依山尽，黄河入海流。欲穷千里目，更上一层楼。"
WHITE_EMPEROR = "朝辞白帝彩云间，千里江陵一日还。两岸猿声啼不住，轻舟已过万重山。"
SPRING_VIEW = "国破山河在，城春草木深。感时花溅泪，恨别鸟惊心。烽火连三月，家书抵万金。白头搔更短，浑欲不胜簪。"


def made_up_poems(count, seed=0):
    """Rows in the shape of 五绝 and 七绝, of random common characters."""
    rng = random.Random(seed)
    characters = "".join(members[:4] for members in find_book("平水韵").members.values())
    return [
        "".join("".join(rng.choices(characters, k=(5, 7)[number % 2])) + mark for mark in "，。，。")
        for number in range(count)
    ]


def process(*arguments, env=None, **options):
    environment = {**os.environ, "PYTHONPATH": str(ROOT), **(env or {})}
    return subprocess.run(
        [*POETGEN, *map(str, arguments)], capture_output=True, env=environment, timeout=120, **options
    )


def faults(poem, level="strict", book=None):
    return check(poem.lines, level, book and find_book(book), find_form(poem.form)).faults


def repeated(poem):
    """Characters that come twice, other than side by side or in a tune's echo."""
    form, text = find_form(poem.form), "".join(poem.lines)
    echoes = form.echoed_positions()
    kept = [c for at, c in enumerate(text) if at not in echoes and not (form.places[at][1] and text[at - 1] == c)]
    return {character for character in kept if kept.count(character) > 1}


class TableModel:
    """A model whose every sequence can be listed. Each prefix has a distribution of its own."""

    def __init__(self, size, length, seed=0, fixed=None):
        self.size, self.length = size, length
        rng = np.random.default_rng(seed)
        self.embedding = np.random.default_rng(0).normal(size=(size, 3))
        prefixes = (prefix for n in range(length) for prefix in itertools.product(range(size), repeat=n))
        self.table = {prefix: np.log(fixed or rng.dirichlet(np.full(size, 2.0))) for prefix in prefixes}

    def cost(self, tokens):
        return -sum(self.table[tuple(tokens[:n])][token] for n, token in enumerate(tokens))

    def sequences(self):
        return sorted(itertools.product(range(self.size), repeat=self.length), key=self.cost)

    def search(self, strategy, constraints=(), seed=0, n=1, explain=True, **spec):
        """The model stands in for an engine, and for its alphabet."""
        form = single_line(self.length)
        return Search(
            strategy=strategy,
            width=strategy.searches(n)[0] if n <= 256 else n,
            spec=Spec(form, find_book("平水韵"), n=n, **spec),
            prompt=Prompt(form.kind, form.lengths, form.marks),
            glue=[[]] * self.length,
            constraints=constraints,
            model=self,
            alphabet=SimpleNamespace(size=self.size),
            seed=[seed],
            explain=explain,
        )

    def decoder(self, heads, width, room):
        return TableDecoder(self, len(heads), width)

    def ending(self, strategy, constraints=(), **options):
        ((_, ending),) = solve(self.decoder, [self.search(strategy, constraints, **options)])
        if isinstance(ending, Exception):
            raise ending
        return ending

    def steps(self, strategy, constraints=(), **options):
        return self.ending(strategy, constraints, **options).steps

    def run(self, strategy, constraints=(), **options):
        return live_rows(self.steps(strategy, constraints, **options)[-1])

    def poems(self, strategy, constraints=(), seeds=(0,), **options):
        """For each seed, what the strategy's `finish` returns."""
        searches = [self.search(strategy, constraints, seed, explain=False, **options) for seed in seeds]
        return [strategy.finish(ending, search) for search, ending in solve(self.decoder, searches)]


def live_rows(step):
    return [tuple(tokens) for tokens in step.tokens[step.choice.alive].tolist()]


class TableDecoder:
    def __init__(self, model, prompts, width):
        self.model, self.prefixes = model, [[()] * width] * prompts
        self._read()

    def _read(self):
        self.logp = np.array([[self.model.table[prefix] for prefix in rows] for rows in self.prefixes])
        self.states = self.logp

    def advance(self, parent, tokens):
        self.prefixes = [
            [(*rows[row], token) for row, (token,) in zip(parents, new, strict=True)]
            for rows, parents, new in zip(self.prefixes, parent.tolist(), tokens.tolist(), strict=True)
        ]
        self._read()


class Allow:
    """A constraint from a function of (prefix, token)."""

    name = "test rule"

    def __init__(self, size, allows):
        self.size, self.allows = size, allows

    def allowed(self, tokens):
        return np.array([[self.allows(tuple(row), token) for token in range(self.size)] for row in tokens.tolist()])
