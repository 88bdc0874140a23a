"""Finding words in a sentence of Chinese or English, with no segmenter."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from poetgen.text.script import HAN, simplify
from poetgen.text.verse import tidy

_PIECE = re.compile(rf"[a-z]+|[{HAN}]+|\d+|[,.。;:!?…~\n]+|[、/\"“”「」『』《》]")
_SPACE_IN_CHINESE = re.compile(rf"(?<=[{HAN}])[ \t]+(?=[{HAN}])")
_HYPERBOLE = re.compile(
    "(?<=[笑热冷冻累烦饿困美爱想甜萌帅急吓乐忙])死|(?<=无聊|开心|高兴|羡慕|难过|激动|幸福)死|(?<=得要)死"
)


class Mention(NamedTuple):
    start: int
    end: int
    word: str


def plain(sentence: str) -> str:
    """A sentence as the tables know it: simplified, and normalised."""
    text = _SPACE_IN_CHINESE.sub(",", simplify(tidy(sentence)))
    return normalise(_HYPERBOLE.sub("极", text))


def normalise(text: str) -> str:
    """Every clause ends in a comma. An English word loses its final s and gets a space on each side, so that a search
    for a substring finds whole words only."""
    pieces = []
    for piece in _PIECE.findall(re.sub("['’]", "", text.lower())):
        if piece.isascii() and piece.isalpha():
            plural = len(piece) > 3 and piece.endswith("s") and not piece.endswith("ss")
            pieces.append(f" {piece[:-1] if plural else piece} ")
        elif piece[0] in ",.。;:!?…~\n":
            pieces.append(",")
        else:
            pieces.append('"' if piece in "“”「」『』《》" else piece)
    return "".join(pieces)


def mentions(text: str, words: Iterable[str]) -> list[Mention]:
    """In the order of the text. Of two words that overlap, the longer is taken."""
    found = [
        Mention(match.start(), match.end(), word)
        for word in words
        if word in text
        for match in re.finditer(re.escape(word), text)
    ]
    taken: set[int] = set()
    kept = []
    for mention in sorted(found, key=lambda mention: (-len(mention.word), mention.start)):
        span = range(mention.start, mention.end)
        if taken.isdisjoint(span):
            taken.update(span)
            kept.append(mention)
    return sorted(kept)


def blank(text: str, start: int, end: int) -> str:
    """The text without a span, and with every other position as it was."""
    return text[:start] + "_" * (end - start) + text[end:]
