"""A Hugging Face causal language model, searched over the Chinese characters that are single tokens of its own."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch

from poetgen.corpus.line_index import LineIndex
from poetgen.corpus.phrases import pair_counts
from poetgen.engines.interface import Floats, Ints
from poetgen.engines.prompt import Prompt
from poetgen.errors import PoetgenError
from poetgen.verse.books import find_book

MIN_COVERAGE = 0.5


class PretrainedModel:
    def __init__(self, name: str, device: torch.device, lines: LineIndex | None) -> None:
        try:
            import transformers
        except ImportError as error:
            message = f"{name} is not a poetgen model folder. For a Hugging Face model, run: pip install '.[hf]'"
            raise PoetgenError(message) from error
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.lines, self.device = lines, device
        self.styles: list[str] = []
        try:
            self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            spelled = self._single_tokens()
            self.coverage = _coverage(set(spelled.values()))
            if self.coverage < MIN_COVERAGE:
                raise PoetgenError(
                    f"{name} has single tokens for only {self.coverage:.0%} of the characters in classical verse, and "
                    f"poetgen needs {MIN_COVERAGE:.0%}. Use a model with a Chinese vocabulary."
                )
            # safetensors alone: the older weight format is a pickle.
            load: Any = transformers.AutoModelForCausalLM.from_pretrained
            self.model: Any = load(name, trust_remote_code=False, use_safetensors=True).to(device).float().eval()
        except PoetgenError:
            raise
        except Exception as error:  # transformers and the hub raise many kinds
            raise PoetgenError(f"Cannot load the model {name}: {' '.join(str(error).split())[:240]}") from error
        size = self.model.get_output_embeddings().weight.shape[0]
        self.characters: Sequence[str] = [spelled.get(token, "") for token in range(size)]
        self.unknown: int | None = self.tokenizer.unk_token_id

    def _encode(self, text: str) -> list[int]:
        return list(self.tokenizer(text, add_special_tokens=False)["input_ids"]) if text else []

    def _single_tokens(self) -> dict[int, str]:
        known = list(dict.fromkeys("".join(find_book("平水韵").members.values())))
        encoded = self.tokenizer(known, add_special_tokens=False)["input_ids"]
        # SentencePiece puts a word-start token before a lone character.
        last = {tokens[-1]: character for tokens, character in zip(encoded, known, strict=True) if tokens}
        return {token: character for token, character in last.items() if self.tokenizer.decode([token]) == character}

    @cached_property
    def embedding(self) -> Floats:
        vectors: Floats = self.model.get_input_embeddings().weight.detach().cpu().numpy()
        return vectors

    def glue(self, prompt: Prompt) -> list[list[int]]:
        """The user's prompt and the title, then the poem with its ordinary punctuation."""
        tokenizer = self.tokenizer
        first = next((token for token in (tokenizer.bos_token_id, tokenizer.cls_token_id) if token is not None), None)
        title = f"《{prompt.title}》" if prompt.title else ""
        head = ([] if first is None else [first]) + self._encode(prompt.text + title)
        glue: list[list[int]] = []
        for line, length in enumerate(prompt.lengths):
            glue.append(self._encode(prompt.marks[line - 1]) if line else head or self._encode("\n"))
            glue += [[] for _ in range(length - 1)]
        limit = getattr(self.model.config, "max_position_embeddings", None)
        if limit and len(glue) + sum(map(len, glue)) > limit:
            raise PoetgenError(
                f"The prompt and the poem need more than the model's {limit} positions. Shorten --prompt."
            )
        return glue

    def decoder(self, heads: Sequence[Sequence[int]], width: int, steps: int) -> "PretrainedDecoder":
        return PretrainedDecoder(self.model, self.device, heads, width)


def _coverage(characters: set[str]) -> float:
    """The share of verse that these characters spell, by the corpus's common pairs."""
    counts = pair_counts()
    spelled = sum(count * ((pair[0] in characters) + (pair[1] in characters)) for pair, count in counts.items())
    return spelled / (2 * sum(counts.values()))


class PretrainedDecoder:
    logp: Floats
    states: Floats

    def __init__(self, model: Any, device: torch.device, heads: Sequence[Sequence[int]], width: int) -> None:
        self.model, self.device, self.prompts, self.width = model, device, len(heads), width
        longest = max(map(len, heads))
        tokens = torch.tensor([[0] * (longest - len(head)) + list(head) for head in heads], device=device)
        real = torch.tensor([[0] * (longest - len(head)) + [1] * len(head) for head in heads], device=device)
        self.real = real.repeat_interleave(width, 0)
        self.past: Any = None
        self._read(tokens.repeat_interleave(width, 0))

    @torch.inference_mode()
    def advance(self, parent: Ints, tokens: Ints) -> None:
        rows = (parent + self.width * np.arange(self.prompts)[:, None]).ravel()
        self.past.reorder_cache(torch.from_numpy(rows).to(self.device))
        new = torch.from_numpy(tokens.reshape(len(rows), -1)).to(self.device)
        self.real = torch.cat([self.real, torch.ones_like(new)], 1)
        self._read(new)

    @torch.inference_mode()
    def _read(self, tokens: torch.Tensor) -> None:
        positions = (self.real.cumsum(1) - 1).clamp(min=0)[:, -tokens.shape[1] :]
        output = self.model(
            tokens, attention_mask=self.real, position_ids=positions, past_key_values=self.past, use_cache=True
        )
        self.past = output.past_key_values
        self.logp = output.logits[:, -1].log_softmax(-1).cpu().numpy().reshape(self.prompts, self.width, -1)
        self.states = np.zeros((self.prompts, self.width, 0))  # only a learned γ reads them
