"""What the model reads: a prompt, then each line behind a marker that announces it.

    <七绝> <风:唐> <事:春> <情:闲适> <题>春晓 <键>梅花 <键>故乡 <定:2.5>江雪 <行:1.7，>……… <行:2.7。>………

A marker gives the line's number, length and closing mark. It stands in for punctuation, and lets one model write any
shape. Every field but the form is optional, and a model of format 1 reads a prompt without the tokens that it lacks.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from poetgen.corpus.labels import MOODS, OCCASIONS
from poetgen.corpus.records import (
    CI,
    COUPLET,
    FOUR_FORMS,
    LONG_REGULATED,
    NEW_YEAR_COUPLET,
    OLD_STYLE,
    OTHER,
    SIX_CHARACTER,
)
from poetgen.engines.vocabulary import (
    KEYWORD,
    PAD,
    TITLE,
    UNKNOWN,
    Vocabulary,
    latent_token,
    mood_token,
    occasion_token,
    style_token,
)

_LINE_CYCLE = 8  # line numbers wrap, and longer lines share a token, so that every token is well trained
_LONGEST = 9
_LONG_LINES = range(_LONGEST + 1, 16)  # these have a second marker, for the length alone
_ENDING = "<结>"  # before the last couplet, where the kind does not say how many lines there are
_OPEN_ENDED = (LONG_REGULATED, OLD_STYLE)
NEAREST_KIND = {LONG_REGULATED: OTHER, OLD_STYLE: OTHER, SIX_CHARACTER: OTHER, NEW_YEAR_COUPLET: COUPLET}


def _marker(line: int, length: int, mark: str) -> str:
    return f"<行:{line % _LINE_CYCLE + 1}.{min(length, _LONGEST)}{'。' if mark == '。' else '，'}>"


def _length(length: int) -> str:
    return f"<长:{length}>"


def format_2_tokens() -> list[str]:
    return [
        *(f"<{kind}>" for kind in NEAREST_KIND),
        _ENDING,
        *map(_length, _LONG_LINES),
        *map(occasion_token, OCCASIONS),
        *map(mood_token, MOODS),
    ]


def _place(line: int, column: int) -> str:
    return f"<定:{line % _LINE_CYCLE + 1}.{min(column + 1, _LONGEST)}>"


def new_vocabulary(characters: Iterable[str], styles: Iterable[str]) -> Vocabulary:
    grid = [(line, column) for line in range(_LINE_CYCLE) for column in range(_LONGEST)]
    return Vocabulary(
        [
            *(PAD, UNKNOWN, TITLE, KEYWORD),
            *(f"<{kind}>" for kind in (*FOUR_FORMS, CI, COUPLET, OTHER)),
            *(_marker(line, column + 1, mark) for line, column in grid for mark in "，。"),
            *(_place(line, column) for line, column in grid),
            *map(style_token, styles),
            *characters,
        ]
    )


@dataclass(frozen=True)
class Prompt:
    kind: str  # one of FOUR_FORMS, CI, COUPLET, OTHER or NEAREST_KIND
    lengths: tuple[int, ...]
    marks: str
    tune: str = ""
    style: str = ""
    title: str = ""
    occasion: str = ""  # one of OCCASIONS
    mood: str = ""  # one of MOODS
    keywords: tuple[str, ...] = ()
    ahead: tuple[tuple[int, str], ...] = ()  # (position in the poem, character), in order
    latent: int | None = None  # z, for the bidirectional model
    text: str = ""  # the user's own prompt, for a Hugging Face model

    def glue(self, vocabulary: Vocabulary) -> list[list[int]]:
        """For each character of the poem, the tokens that the model reads just before it."""
        glue: list[list[int]] = []
        for line, (length, mark) in enumerate(zip(self.lengths, self.marks, strict=True)):
            before = [] if line else self._head(vocabulary)
            if self.kind in _OPEN_ENDED and line == len(self.lengths) - 2:
                before += _known([_ENDING], vocabulary)
            before += [*_known([_length(length)], vocabulary), _marker(line, length, mark)]
            glue.append(vocabulary.encode(before))
            glue += [[] for _ in range(length - 1)]
        return glue

    def _head(self, vocabulary: Vocabulary) -> list[str]:
        kind = self.kind if f"<{self.kind}>" in vocabulary else NEAREST_KIND[self.kind]
        head = [f"<{kind}>", *self.tune]
        if self.latent is not None:
            head.append(latent_token(self.latent))
        if self.style:
            head.append(style_token(self.style))
        head += _known([occasion_token(self.occasion), mood_token(self.mood)], vocabulary)
        if self.title:
            head += [TITLE, *self.title]
        for keyword in self.keywords:
            head += [KEYWORD, *keyword]
        if self.ahead:
            places = [(line, column) for line, length in enumerate(self.lengths) for column in range(length)]
            fixed = dict(self.ahead)
            for position, character in self.ahead:
                line, column = places[position]
                if column == 0 or position - 1 not in fixed:  # a run needs one place token
                    head.append(_place(line, column))
                head.append(character)
        return head


def _known(tokens: list[str], vocabulary: Vocabulary) -> list[str]:
    return [token for token in tokens if token in vocabulary]


def interleave(glue: list[list[int]], characters: Iterable[int]) -> tuple[list[int], list[int]]:
    """All that the model reads for a poem, and the indices of the poem's characters in it."""
    tokens: list[int] = []
    scored = []
    for before, character in zip(glue, characters, strict=True):
        tokens += before
        scored.append(len(tokens))
        tokens.append(character)
    return tokens, scored
