"""Rhyme: one class for each group of lines, no character twice (重韵), and never a class too thin to finish."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from poetgen.constraints.alphabet import LEVEL
from poetgen.constraints.tones import Tones
from poetgen.engines.interface import Ints, Mask
from poetgen.errors import ConflictError
from poetgen.language import _


@dataclass(frozen=True)
class RhymeGroup:
    slots: Mapping[int, int]  # free position -> the tone that it needs
    classes: Mask  # [C], which the request and the user's own rhymes leave open
    taken: Mapping[int, int]  # the user's rhymes: position -> token
    optional: int | None = None  # the first line's end, which rhymes if it is level
    unlike: tuple[int, int] | None = None  # the position and tone of a rhyme that this group must change from


class Rhyme:
    name = _("rhyme")

    def __init__(self, groups: list[RhymeGroup], tones: Tones, spoken_for: Mask, distinct: bool) -> None:
        """`spoken_for` [V] are tokens that cannot be counted on. With `distinct`, no token at all comes twice."""
        self.groups, self.tones, self.distinct = groups, tones, distinct
        sounds = tones.sounds
        self.members, self.classes, self.rhyme_words = sounds.members, sounds.classes, sounds.rhyme_words
        self.usable = {tone: classes.copy() for tone, classes in self.classes.items()}  # [V, C]
        self.supply = {}  # [C]
        for tone, usable in self.usable.items():
            self.supply[tone] = sounds.class_sizes[tone] - usable[spoken_for].sum(0)
            usable[spoken_for] = False
        self.thinnest = {tone: int(sizes[sizes > 0].min(initial=1 << 20)) for tone, sizes in self.supply.items()}

    def refuse_thin_classes(self) -> None:
        """Before the search, which could only say that it is stranded."""
        for group in self.groups:
            for tone, needed in Counter(group.slots.values()).items():
                supply = np.where(group.classes, self.supply[tone], 0)
                if 0 < supply.max() < needed:
                    raise ConflictError(
                        _(
                            "This poem needs {needed} different rhymes, and {name} has only {supply} usable "
                            "characters. Choose a wider rhyme or a shorter poem.",
                            needed=needed,
                            name=self.tones.sounds.book.classes[supply.argmax()],
                            supply=int(supply.max()),
                        )
                    )

    def allowed(self, tokens: Ints) -> Mask | None:
        position = tokens.shape[1]
        for group in self.groups:
            if position in group.slots or position == group.optional:
                return self.candidates(tokens, group, position)
        mask = self._spare_the_last(tokens) if self.distinct else None
        for group in self.groups:
            if position + 1 in group.taken and position not in self.tones.fixed and self._ends_word(position + 1):
                words = self.rhyme_words  # the user's rhyme must not end a word that takes it out of its class
                spoiling = (words.seconds == group.taken[position + 1]) & ~(words.classes & group.classes).any(1)
                if spoiling.any():
                    mask = np.ones((1, len(self.classes[LEVEL])), bool) if mask is None else mask
                    mask[:, words.firsts[spoiling]] = False
        return mask

    def needed(self, prefix: Ints) -> str:
        for group in self.groups:
            if len(prefix) in group.slots or len(prefix) == group.optional:
                classes = np.flatnonzero(self._state(prefix[None], group, len(prefix))[0][0])
                names = "/".join(self.tones.sounds.book.classes[index] for index in classes[:3])
                return (
                    _("a new rhyme in {names}", names=names)
                    if 0 < len(classes) <= 3
                    else _("a rhyme with enough partners")
                )
        return _("a character that the rhyme can spare")

    def _ends_word(self, position: int) -> bool:
        return position > 0 and bool(self.tones.joined[position - 1])

    def _by_word(self, tokens: Ints, slot: int) -> Mask:
        """[B, C]: the classes that the word which ends at `slot` leaves its last character."""
        words = self.rhyme_words
        classes = np.ones((len(tokens), words.classes.shape[1]), bool)
        if self._ends_word(slot):
            rows, found = np.nonzero(
                (tokens[:, slot, None] == words.seconds) & (tokens[:, slot - 1, None] == words.firsts)
            )
            classes[rows] = words.classes[found]
        return classes

    def accepts(self, tokens: Ints, position: int, token: int) -> Mask | bool:
        """[B]: whether `token` could stand at a later `position`."""
        for group in self.groups:
            if position in group.slots or position == group.optional:
                return self.candidates(tokens, group, position)[:, token]
        return True

    def candidates(self, tokens: Ints, group: RhymeGroup, position: int) -> Mask:
        classes, rhymes, __ = self._state(tokens, group, position)
        members = self.members[group.slots.get(position, LEVEL)]
        packed = np.packbits(classes, axis=1)
        __, first, inverse = np.unique(packed.view(f"V{packed.shape[1]}"), return_index=True, return_inverse=True)
        mask: Mask = np.stack([members[open_classes].any(0) for open_classes in classes[first]])[inverse.ravel()]
        mask[np.arange(len(tokens))[:, None], rhymes] = False
        mask[:, list(group.taken.values())] = False
        if position == tokens.shape[1] and self._ends_word(position):
            firsts, seconds, settled = self.rhyme_words
            begun, found = np.nonzero(tokens[:, -1:] == firsts)
            mask[begun, seconds[found]] &= (classes[begun] & settled[found]).any(1)
        if position == group.optional:
            sounds = self.tones.sounds
            level = np.repeat((sounds.tones == LEVEL)[None], len(tokens), 0)
            if position == tokens.shape[1]:
                rows, words = sounds.words_after(tokens[:, -1])
                level[rows, sounds.second_tokens[words]] = sounds.second_tones[words] == LEVEL
                mask |= ~level
            else:  # the character before is not known yet
                mask |= ~self.members[LEVEL].any(0)
        return mask

    def _state(self, tokens: Ints, group: RhymeGroup, position: int) -> tuple[Mask, Ints, Ints]:
        """Each row's open classes [B, C], its rhyme tokens, and how many characters each class can spare [B, C]."""
        written = tokens.shape[1]
        classes = np.repeat(group.classes[None], len(tokens), 0)
        if group.unlike is not None and group.unlike[0] < written:
            classes &= ~self.classes[group.unlike[1]][tokens[:, group.unlike[0]]]
        done = [slot for slot in group.slots if slot < written]
        for slot in done:
            classes &= self.classes[group.slots[slot]][tokens[:, slot]] & self._by_word(tokens, slot)
        if group.optional is not None and group.optional < written:
            done.append(end := group.optional)
            level = self.tones.sounds.in_context(tokens[:, end - 1 : end + 1], np.ones(1, bool))[:, 1] == LEVEL
            classes &= self.classes[LEVEL][tokens[:, end]] & self._by_word(tokens, end) | ~level[:, None]
        rhymes = tokens[:, done]
        needed = [tone for slot, tone in group.slots.items() if slot >= written] + [LEVEL] * (
            position == group.optional
        )
        spare = np.full(classes.shape, 1 << 20)
        for tone in set(needed):
            spent = self.usable[tone][tokens if self.distinct else rhymes].sum(1)
            spare = np.minimum(spare, self.supply[tone] - spent - needed.count(tone))
        return classes & (spare >= 0), rhymes, spare

    def _spare_the_last(self, tokens: Ints) -> Mask | None:
        """Between rhymes, keep back the characters of a class that has none to spare."""
        mask = None
        for group in self.groups:
            tones = {tone for slot, tone in group.slots.items() if slot > tokens.shape[1]}
            if not tones or not any(self._could_run_out(tokens, group, tone) for tone in tones):
                continue
            classes, __, spare = self._state(tokens, group, tokens.shape[1])
            for row in np.flatnonzero(~(classes & (spare > 0)).any(1)):
                mask = np.ones((len(tokens), self.members[LEVEL].shape[1]), bool) if mask is None else mask
                for tone in tones:
                    mask[row] &= ~self.members[tone][classes[row]].any(0)
        return mask

    def _could_run_out(self, tokens: Ints, group: RhymeGroup, tone: int) -> bool:
        """A quick test that spares most steps the exact count."""
        if self.thinnest[tone] - tokens.shape[1] > len(group.slots):
            return False
        spare = self.supply[tone] - self.usable[tone][tokens].sum(1)
        return bool((group.classes & (self.supply[tone] > 0) & (spare <= len(group.slots))).any())
