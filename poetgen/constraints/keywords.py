"""Keywords: each appears whole, where it suits the tones and the line's phrasing. The search chooses the place.

For every lane and every set of keywords still missing, a table holds the last position at which they can still
begin. A hypothesis may write freely until then, and may begin a keyword wherever the rest would still fit.
"""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from poetgen.constraints.rhyme import Rhyme
from poetgen.constraints.tones import Tones
from poetgen.engines.interface import Ints, Mask
from poetgen.language import _
from poetgen.verse.form import Form
from poetgen.verse.rules import can_be_word


def phrase_starts(form: Form, length: int) -> list[int]:
    return [at for at, (line, column) in enumerate(form.places) if can_be_word(column, length, form.lengths[line])]


class Keywords:
    name = _("keyword")

    def __init__(
        self,
        form: Form,
        words: Sequence[Sequence[int]],
        tones: Tones,
        rhyme: Rhyme | None,
        fixed: Mapping[int, int],
        echoes: Collection[int],
        exclusive: bool,
    ) -> None:
        """With `exclusive`, a keyword's characters appear only as part of it."""
        self.form, self.tones, self.rhyme, self.fixed, self.exclusive = form, tones, rhyme, fixed, exclusive
        self.echoes = echoes
        self.words = [np.array(word) for word in words]
        self.fits = [self._fits(word) for word in self.words]  # each [N, K]
        self.starts = [np.flatnonzero(fits.any(1)) for fits in self.fits]
        self.latest = self._deadlines(one_a_line=True)  # [set of missing keywords, L, K]
        if not self.feasible:
            self.latest = self._deadlines(one_a_line=False)

    @property
    def feasible(self) -> bool:
        return bool((self.latest[-1, 0] >= 0).any())

    def _fits(self, word: Ints) -> Mask:
        fits = np.zeros((self.form.size, len(self.tones.lattice.tones)), bool)
        for start in phrase_starts(self.form, len(word)):
            span = range(start, start + len(word))
            if all(
                self.fixed.get(at, token) == token and at not in self.echoes
                for at, token in zip(span, word, strict=True)
            ):
                # A fixed neighbour may make a word with it, and so settle a tone.
                before, after = ([self.fixed[at]] if at in self.fixed else [] for at in (start - 1, span.stop))
                wider = range(start - len(before), span.stop + len(after))
                text = np.array([[*before, *word, *after]])
                tones = self.tones.sounds.in_context(text, self.tones.joined[wider[0] : wider[-1]])[0]
                fits[start] = self.tones.accepts[wider, tones].all(0)
                if not before:  # its first character must pass as it is written, before the next can settle it
                    fits[start] &= self.tones.accepts[start, self.tones.sounds.tones[word[0]]]
        return fits & self.tones.lattice.live[[line for line, _ in self.form.places]]

    def _deadlines(self, one_a_line: bool) -> Ints:
        form = self.form
        positions = np.arange(form.size)[:, None]
        line_start = np.array([*(form.starts[line] for line, _ in form.places), form.size, -1])  # [-1] maps to -1
        # A keyword may become a rhyme by choice, but nothing may count on that: the class is not known yet.
        rhyming = [at for group in (self.rhyme.groups if self.rhyme else []) for at in (*group.slots, group.optional)]
        lattice, lines = self.tones.lattice, [line for line, _ in form.places]
        safe = [~np.isin(positions + len(word) - 1, [at for at in rhyming if at is not None]) for word in self.words]
        latest = np.full((1 << len(self.words), *lattice.live.shape), -1)
        latest[0] = form.size
        for missing in range(1, len(latest)):
            for index, (word, fits) in enumerate(zip(self.words, self.fits, strict=True)):
                if missing >> index & 1:
                    rest = latest[missing ^ 1 << index][lines]  # [N, K]
                    room = positions + len(word) <= (line_start[rest] if one_a_line else rest)
                    starts = np.where(fits & room & safe[index], positions, -1)
                    latest[missing] = np.maximum(latest[missing], np.maximum.reduceat(starts, form.starts[:-1]))
            for line in reversed(range(len(lattice.links))):  # or they all wait for a later line
                later = np.where(lattice.links[line], latest[missing, line + 1], -1).max(1)
                latest[missing, line] = np.where(lattice.live[line], np.maximum(latest[missing, line], later), -1)
        return latest

    def allowed(self, tokens: Ints) -> Mask | None:
        rows, position = len(tokens), tokens.shape[1]
        missing = np.zeros(rows, np.int64)
        just_ended = np.zeros(rows, bool)
        for index, (word, starts) in enumerate(zip(self.words, self.starts, strict=True)):
            past = starts[starts + len(word) <= position]
            found = (tokens[:, past[:, None] + np.arange(len(word))] == word).all(-1)  # [B, starts]
            missing |= ~found.any(1) << index
            just_ended |= found[:, past + len(word) == position].any(1)

        lanes, tones = self.tones.state(tokens)
        latest = self.latest[:, self.form.places[position][0]]
        mask = self.tones.allowed_by(tokens, lanes & (latest[missing] > position), tones)
        own = np.concatenate(self.words)
        if self.exclusive:
            if position not in self.fixed and position not in self.echoes:
                mask[:, own] = False
            if position and position - 1 not in self.fixed and position - 1 not in self.echoes:
                mask[np.isin(tokens[:, -1], own) & ~just_ended] = False  # a keyword that is begun gets finished

        for index, (word, fits) in enumerate(zip(self.words, self.fits, strict=True)):
            for done in range(min(len(word), position + 1)):
                start = position - done
                if not fits[start].any():
                    continue
                room = latest[missing & ~(1 << index)] >= start + len(word)
                going = (missing >> index & 1 > 0) & (lanes & fits[start] & room).any(1)
                going &= (tokens[:, start:] == word[:done]).all(1)
                if done == 0 and position and self.exclusive and position - 1 not in self.fixed:
                    going &= just_ended | ~np.isin(tokens[:, -1], own)
                if self.rhyme and going.any():
                    going &= self.rhyme.accepts(tokens, start + len(word) - 1, int(word[-1]))
                mask[going, word[done]] = True
        return mask
