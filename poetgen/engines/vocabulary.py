"""Tokens: one per character, and special ones, written <like this>, for the prompt."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

PAD, UNKNOWN, TITLE, KEYWORD, MASK = "<pad>", "<unk>", "<题>", "<键>", "<mask>"
_STYLE_PREFIX = "<风:"
_COVERAGE = 0.999


def style_token(style: str) -> str:
    return f"{_STYLE_PREFIX}{style}>"


def occasion_token(occasion: str) -> str:
    return f"<事:{occasion}>"


def mood_token(mood: str) -> str:
    return f"<情:{mood}>"


def latent_token(z: int) -> str:
    return f"<z:{z}>"


def common_characters(counts: Counter[str]) -> list[str]:
    """The commonest characters that cover 99.9% of the text, and all that are as common as the last of them."""
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    remaining, floor = counts.total() * _COVERAGE, 0
    for _, floor in ranked:
        remaining -= floor
        if remaining <= 0:
            break
    return [character for character, count in ranked if count >= floor]


class Vocabulary:
    def __init__(self, tokens: Sequence[str]) -> None:
        self.tokens = list(tokens)
        self.ids = {token: index for index, token in enumerate(self.tokens)}
        self.unknown = self.ids[UNKNOWN]

    def __len__(self) -> int:
        return len(self.tokens)

    def __contains__(self, token: str) -> bool:
        return token in self.ids

    def encode(self, tokens: Iterable[str]) -> list[int]:
        return [self.ids.get(token, self.unknown) for token in tokens]

    def extended(self, tokens: Iterable[str]) -> "Vocabulary":
        """New tokens go last, so that every existing id keeps its meaning."""
        return Vocabulary(list(dict.fromkeys([*self.tokens, *tokens])))

    @cached_property
    def characters(self) -> list[str]:
        """By id; empty for a special token."""
        return [token if len(token) == 1 else "" for token in self.tokens]

    @cached_property
    def styles(self) -> list[str]:
        return [token[len(_STYLE_PREFIX) : -1] for token in self.tokens if token.startswith(_STYLE_PREFIX)]

    @cached_property
    def latents(self) -> list[int]:
        """The ids of a bidirectional model's z tokens."""
        return [index for token, index in self.ids.items() if token.startswith("<z:")]
