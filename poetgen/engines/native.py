"""What the ONNX and torch engines share: a model that poetgen trained, less the arithmetic."""

from collections.abc import Sequence
from pathlib import Path

from poetgen.corpus.line_index import LineIndex
from poetgen.engines.interface import Tokenizer
from poetgen.engines.prompt import Prompt
from poetgen.engines.vocabulary import Vocabulary


class NativeEngine:
    def __init__(self, vocabulary: Vocabulary, lines: LineIndex | None, folder: Path | None) -> None:
        self.vocabulary, self.lines, self.folder = vocabulary, lines, folder
        self.tokenizer: Tokenizer | None = None
        self.characters: Sequence[str] = vocabulary.characters
        self.unknown = vocabulary.unknown
        self.styles = vocabulary.styles

    def require_verse(self) -> None:
        """Its vocabulary is that of the verse it was trained on."""

    def glue(self, prompt: Prompt) -> list[list[int]]:
        return prompt.glue(self.vocabulary)
