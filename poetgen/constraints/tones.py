"""Tones. A plan is one legal tone pattern for the whole poem; a hypothesis lives while some plan still fits it."""

from collections.abc import Collection, Mapping
from itertools import product

import numpy as np

from poetgen.constraints.alphabet import EITHER, Sounds, tone_bits
from poetgen.engines.interface import Ints, Mask
from poetgen.verse.forms import Form
from poetgen.verse.rules import ORDERS, can_be_word, line_patterns, rescue_patterns

_SETS = np.arange(4, dtype=np.uint8)  # every set of tones


def to_plans(patterns: list[str]) -> Ints:
    """[K, N]: the tones that each plan accepts at each position."""
    codes = np.zeros(128, np.uint8)
    codes[[ord(symbol) for symbol in "PZ."]] = [tone_bits(symbol) for symbol in "PZ."]
    return codes[np.frombuffer("".join(patterns).encode(), np.uint8)].reshape(len(patterns), -1)


def plan_patterns(form: Form, level: str, order: str | None = None) -> list[str]:
    if form.family == "tune":
        return [form.tune_tones(level)]
    length, count = form.lengths[0], len(form.lengths)
    if form.family == "line":
        return [pattern for kind in (order[0] if order else "aBbA") for pattern in line_patterns(kind, length, level)]
    patterns: list[str] = []
    for types in dict.fromkeys(each[:count] for each in ([order] if order else ORDERS)):
        couplets = []
        for first, second in zip(types[::2], types[1::2], strict=True):
            pairs = list(product(line_patterns(first, length, level), line_patterns(second, length, level)))
            if (
                first == "a" and level == "standard"
            ):  # the checker accepts 拗救 at both levels; `strict` never writes it
                pairs.append(rescue_patterns(length))
            couplets.append(["".join(pair) for pair in pairs])
        patterns += map("".join, product(*couplets))
    return patterns


def word_joints(form: Form) -> Mask:
    """[N - 1]: whether each position can make a word with the next."""
    return np.array([can_be_word(column, 2, form.lengths[line]) for line, column in form.places[:-1]], bool)


class Tones:
    name = "tone"

    def __init__(
        self, form: Form, sounds: Sounds, plans: Ints, fixed: Mapping[int, int], unambiguous: Collection[int]
    ) -> None:
        """At the `unambiguous` positions the tone decides whether the line rhymes, so it must be just one."""
        self.sounds, self.plans, self.fixed, self.unambiguous = sounds, plans, fixed, unambiguous
        self.joined = word_joints(form)
        # A free slot takes anything, even a character whose tone is unknown.
        self.accepts = (plans.T[:, None] & _SETS[:, None] > 0) | (plans.T[:, None] == EITHER)  # [N, tone set, K]
        self._rejects = np.packbits(~self.accepts, axis=-1)
        self._by_tones = (np.arange(16)[:, None] >> sounds.tones & 1).astype(bool)  # [bit per tone set, V]

    def state(self, tokens: Ints) -> tuple[Mask, Ints]:
        """The plans that fit each row, [B, K], and the rows' tones, [B, t]."""
        position = tokens.shape[1]
        tones = self.sounds.in_context(tokens, self.joined[: max(0, position - 1)])
        rejected = np.bitwise_or.reduce(self._rejects[np.arange(position), tones], axis=1)
        return np.unpackbits(~rejected, axis=-1, count=len(self.plans)).view(bool), tones

    def allowed(self, tokens: Ints) -> Mask:
        return self.allowed_by(tokens, *self.state(tokens))

    def allowed_by(self, tokens: Ints, plans: Mask, tones: Ints) -> Mask:
        position, sounds = tokens.shape[1], self.sounds
        fitting = plans[:, None] & self.accepts[position]  # [B, tone set, K]
        if position in self.unambiguous:
            fitting[:, EITHER] = False
        mask: Mask = self._by_tones[fitting.any(-1) @ (1 << _SETS)]
        if position and self.joined[position - 1] and sounds.begins_word(tokens[:, -1]):
            rows, words = sounds.words_after(tokens[:, -1])
            before = self.accepts[position - 1][tones[:, -1, None] & _SETS]  # [B, what the word leaves, K]
            both = (before[:, :, None] & fitting[:, None]).any(-1)  # [B, the word's first tones, its second's]
            mask[rows, sounds.second_tokens[words]] = both[rows, sounds.first_tones[words], sounds.second_tones[words]]
        if position + 1 in self.fixed and position not in self.fixed and self.joined[position]:
            # A word that ends in the user's next character must suit both places.
            words = np.flatnonzero(sounds.second_tokens[:-1] == self.fixed[position + 1])
            firsts = sounds.first_tokens[words]
            here = self.accepts[position][sounds.tones[firsts] & sounds.first_tones[words]]
            suits = here & self.accepts[position + 1][sounds.second_tones[words]]  # [words, K]
            mask[:, firsts] &= (plans[:, None] & suits).any(-1)
        return mask
