"""A poetgen model, as a search sees it."""

from collections.abc import Sequence
from functools import cached_property

from poetgen.engines.cache import CachedDecoder, StepWeights
from poetgen.engines.folder import SavedModel
from poetgen.engines.interface import Floats
from poetgen.engines.prompt import Prompt, interleave
from poetgen.engines.scoring import character_costs


class NativeModel:
    def __init__(self, saved: SavedModel) -> None:
        self.transformer, self.vocabulary, self.lines = saved.transformer, saved.vocabulary, saved.lines
        self.training = saved.training
        self.characters: Sequence[str] = self.vocabulary.characters
        self.unknown: int | None = self.vocabulary.unknown

    @property
    def styles(self) -> list[str]:
        return self.vocabulary.styles

    @cached_property
    def embedding(self) -> Floats:
        return self.transformer.embedding.weight.detach().cpu().numpy()

    @cached_property
    def _weights(self) -> StepWeights:
        return StepWeights(self.transformer)

    def glue(self, prompt: Prompt) -> list[list[int]]:
        return prompt.glue(self.vocabulary)

    def decoder(self, heads: Sequence[Sequence[int]], width: int, steps: int) -> CachedDecoder:
        return CachedDecoder(self._weights, heads, width, steps)

    def cost(self, glue: list[list[int]], characters: list[int]) -> float:
        return sum(character_costs(self.transformer, self.vocabulary, [interleave(glue, characters)])[0])
