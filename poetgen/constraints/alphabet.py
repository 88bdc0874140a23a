"""A vocabulary's characters and their sounds, as arrays over the token ids."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from poetgen.engines.interface import Floats, Ints, Mask
from poetgen.verse.books import Book
from poetgen.verse.parallelism import vectors

LEVEL, OBLIQUE, EITHER = 1, 2, 3  # a set of tones is two bits
_BITS = {"": 0, "P": LEVEL, "Z": OBLIQUE, "PZ": EITHER, ".": EITHER}


def tone_bits(tones: str) -> int:
    return _BITS[tones]


class Alphabet:
    def __init__(self, characters: Sequence[str], unknown: int | None) -> None:
        self.characters, self.unknown = characters, unknown
        self.ids = {character: token for token, character in enumerate(characters) if character}
        self.code_points = np.array([ord(character) if character else 0 for character in characters])
        self.is_character = self.code_points > 0
        self.size = len(characters)
        self._sounds: dict[str, Sounds] = {}

    @cached_property
    def parallels(self) -> tuple[Floats, Floats]:
        """Two tables [V, d]: first[a] · second[b] is the log odds that a and b answer each other in a couplet."""
        first, second = vectors(self.characters)
        return np.array(first, np.float32), np.array(second, np.float32)

    def sounds(self, book: Book) -> "Sounds":
        if book.name not in self._sounds:
            self._sounds[book.name] = Sounds(self, book)
        return self._sounds[book.name]


class RhymeWords(NamedTuple):
    """W words that settle the class of their second character: 两行 is in 阳, and 远行 in 庚."""

    firsts: Ints  # [W]
    seconds: Ints  # [W]
    classes: Mask  # [W, C]


class Sounds:
    """Only the readings that poets use."""

    def __init__(self, alphabet: Alphabet, book: Book) -> None:
        self.book = book
        ids, size = alphabet.ids, alphabet.size
        self.members = {tone: np.zeros((len(book.classes), size), bool) for tone in (LEVEL, OBLIQUE)}  # [C, V]
        self.tones = np.zeros(size, np.uint8)
        for (rhyme, tone), characters in book.members.items():
            tokens = [ids[character] for character in characters if character in ids]
            self.members[tone_bits(tone)][book.classes.index(rhyme), tokens] = True
            self.tones[tokens] |= tone_bits(tone)
        self.classes = {tone: np.ascontiguousarray(members.T) for tone, members in self.members.items()}  # [V, C]
        self.class_sizes = {tone: members.sum(1) for tone, members in self.members.items()}

        # A word may settle its second character's tone outright, or narrow its first's in hindsight.
        words: dict[int, list[int]] = {}
        for side, table in enumerate(book.word_tones()):
            for word, tone in table.items():
                if word[0] in ids and word[1] in ids and book.tones(word[side])[1] == "PZ":
                    first, second = ids[word[0]], ids[word[1]]
                    words.setdefault(first * size + second, [EITHER, int(self.tones[second])])[side] = tone_bits(tone)
        keys = sorted(words)
        self._pairs = np.array([*keys, size * size])  # the last is a sentinel for searchsorted
        self.first_tones, self.second_tones = np.array([*(words[key] for key in keys), [0, 0]], np.uint8).T
        self._starts = np.searchsorted(self._pairs, np.arange(size + 1) * size)
        self._word_counts = np.diff(self._starts)
        self.first_tokens, self.second_tokens = np.divmod(self._pairs, size)

        settled = {word: classes for word, classes in book.word_rhymes().items() if all(each in ids for each in word)}
        self.rhyme_words = RhymeWords(
            np.array([ids[word[0]] for word in settled], np.int64),
            np.array([ids[word[1]] for word in settled], np.int64),
            np.array([[rhyme in own for rhyme in book.classes] for own in settled.values()], bool).reshape(
                -1, len(book.classes)
            ),
        )

    def in_context(self, tokens: Ints, joined: Mask) -> Ints:
        """tokens: [B, t] -> their tones. joined: [t - 1], whether each token can make a word with the next."""
        tones = self.tones[tokens]
        pairs = tokens[:, :-1] * len(self.tones) + tokens[:, 1:]
        words = np.searchsorted(self._pairs, pairs)
        rows, columns = np.nonzero((self._pairs[words] == pairs) & joined)
        if len(rows):
            words = words[rows, columns]
            tones[rows, columns + 1] = self.second_tones[words]
            tones[rows, columns] &= self.first_tones[words]
        return tones

    def begins_word(self, tokens: Ints) -> bool:
        return bool(self._word_counts[tokens].any())

    def words_after(self, tokens: Ints) -> tuple[Ints, Ints]:
        """tokens: [B] -> the row and the word index of every word that begins with a row's token."""
        starts = self._starts[tokens]
        counts = self._word_counts[tokens]
        rows = np.repeat(np.arange(len(tokens)), counts)
        return rows, np.arange(len(rows)) + np.repeat(starts - counts.cumsum() + counts, counts)
