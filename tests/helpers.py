import itertools
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np

from poetgen.search.loop import Job, search
from poetgen.verse.books import find_book
from poetgen.verse.checker import check
from poetgen.verse.forms import find_form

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
        prefixes = (prefix for n in range(length) for prefix in itertools.product(range(size), repeat=n))
        self.table = {prefix: np.log(fixed or rng.dirichlet(np.full(size, 2.0))) for prefix in prefixes}

    def cost(self, tokens):
        return -sum(self.table[tuple(tokens[:n])][token] for n, token in enumerate(tokens))

    def sequences(self):
        return sorted(itertools.product(range(self.size), repeat=self.length), key=self.cost)

    def steps(self, strategy, constraints=()):
        job = Job([[]] * self.length, constraints, strategy)
        return [step for (step,) in search(TableDecoder(self, strategy.width), [job], explain=True)]

    def run(self, strategy, constraints=()):
        return live_rows(self.steps(strategy, constraints)[-1])


def live_rows(step):
    return [tuple(tokens) for tokens in step.tokens[step.choice.alive].tolist()]


class TableDecoder:
    def __init__(self, model, width):
        self.model, self.prefixes = model, [()] * width
        self.states = np.zeros((1, width, 1))

    @property
    def logp(self):
        return np.array([[self.model.table[prefix] for prefix in self.prefixes]])

    def advance(self, parent, tokens):
        self.prefixes = [
            (*self.prefixes[row], token) for row, (token,) in zip(parent[0], tokens[0].tolist(), strict=True)
        ]


class Allow:
    """A constraint from a function of (prefix, token)."""

    name = "test rule"

    def __init__(self, size, allows):
        self.size, self.allows = size, allows

    def allowed(self, tokens):
        return np.array([[self.allows(tuple(row), token) for token in range(self.size)] for row in tokens.tolist()])
