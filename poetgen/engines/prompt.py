"""What the model reads: a prompt, then each line behind a marker that announces it.

    <七绝> <风:唐> <题>春晓 <键>梅花 <键>故乡 <定:2.5>江雪 <行:1.7，>……… <行:2.7。>………

A marker gives the line's number, length and closing mark. It stands in for punctuation, and lets one model write any
shape. Every field but the form is optional.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from poetgen.corpus.records import CI, COUPLET, FOUR_FORMS, OTHER
from poetgen.engines.vocabulary import KEYWORD, PAD, TITLE, UNKNOWN, Vocabulary, latent_token, style_token

_LINE_CYCLE = 8  # line numbers wrap, and longer lines share a token, so that every token is well trained
_LONGEST = 9


def _marker(line: int, length: int, mark: str) -> str:
    return f"<行:{line % _LINE_CYCLE + 1}.{min(length, _LONGEST)}{'。' if mark == '。' else '，'}>"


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
    kind: str  # one of FOUR_FORMS, CI, COUPLET or OTHER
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
            glue.append(vocabulary.encode([*(() if line else self._head()), _marker(line, length, mark)]))
            glue += [[] for _ in range(length - 1)]
        return glue

    def _head(self) -> list[str]:
        head = [f"<{self.kind}>", *self.tune]
        if self.latent is not None:
            head.append(latent_token(self.latent))
        if self.style:
            head.append(style_token(self.style))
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


def interleave(glue: list[list[int]], characters: Iterable[int]) -> tuple[list[int], list[int]]:
    """All that the model reads for a poem, and the indices of the poem's characters in it."""
    tokens: list[int] = []
    scored = []
    for before, character in zip(glue, characters, strict=True):
        tokens += before
        scored.append(len(tokens))
        tokens.append(character)
    return tokens, scored
