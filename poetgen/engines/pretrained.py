"""A Hugging Face causal model. Verse is searched over the Chinese characters that are single tokens of its own."""

import inspect
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from poetgen.corpus.line_index import LineIndex
from poetgen.corpus.phrases import pair_counts
from poetgen.engines.interface import Encoded, Floats, Ints, Precision, Reading
from poetgen.engines.prompt import Prompt
from poetgen.engines.scoring import read_in_batches
from poetgen.engines.vocabulary import Vocabulary
from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.text.script import simplify_name

MIN_COVERAGE = 0.5
_BATCH_TOKENS = 256
_HAN = [chr(code) for code in (*range(0x4E00, 0xA000), *range(0x3400, 0x4DC0))]


class PretrainedModel:
    def __init__(self, name: str, folder: Path | None, device: torch.device, lines: LineIndex | None) -> None:
        try:
            import transformers
        except ImportError as error:
            message = _(
                '{name} is not a poetgen model folder. For a Hugging Face model, run: pip install ".[hf]"', name=name
            )
            raise PoetgenError(message) from error
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.name, self.folder, self.lines, self.device = name, folder, lines, device
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            # safetensors alone: the older weight format is a pickle.
            load: Any = transformers.AutoModelForCausalLM.from_pretrained
            self.model: Any = load(name, trust_remote_code=False, use_safetensors=True).to(device).float().eval()
        except Exception as error:  # transformers and the hub raise many kinds
            raise PoetgenError(
                _("Cannot load the model {name}: {cause}", name=name, cause=" ".join(str(error).split())[:240])
            ) from error
        self.tokenizer = PretrainedTokenizer(tokenizer, self.model)
        self.unknown: int | None = tokenizer.unk_token_id
        self.vocabulary: Vocabulary | None = None
        self.styles: list[str] = []

    @cached_property
    def characters(self) -> Sequence[str]:
        """Without the traditional and variant forms, which every request and the rhyme books have simplified."""
        single = self.tokenizer.single_tokens(_HAN)
        spelled = {token: character for token, character in single.items() if simplify_name(character) == character}
        return [spelled.get(token, "") for token in range(self.tokenizer.size)]

    @cached_property
    def coverage(self) -> float:
        """The share of verse that its characters spell, by the corpus's common pairs."""
        counts, characters = pair_counts(), set(self.characters)
        spelled = sum(count * ((pair[0] in characters) + (pair[1] in characters)) for pair, count in counts.items())
        return spelled / (2 * sum(counts.values()))

    @cached_property
    def embedding(self) -> Floats:
        vectors: Floats = self.model.get_input_embeddings().weight.detach().cpu().numpy()
        return vectors

    def require_verse(self) -> None:
        if self.coverage < MIN_COVERAGE:
            raise PoetgenError(
                _(
                    "{name} has single tokens for only {coverage:.0%} of the characters in classical verse, and "
                    "poetgen needs {min_coverage:.0%}. Use a model with a Chinese vocabulary, or --form free.",
                    name=self.name,
                    coverage=self.coverage,
                    min_coverage=MIN_COVERAGE,
                )
            )

    def glue(self, prompt: Prompt) -> list[list[int]]:
        """The user's prompt and the title, then the poem with its ordinary punctuation."""
        self.require_verse()
        tokenizer = self.tokenizer
        title = f"《{prompt.title}》" if prompt.title else ""
        head = tokenizer.start + tokenizer.encode(prompt.text + title)
        glue: list[list[int]] = []
        for line, length in enumerate(prompt.lengths):
            glue.append(tokenizer.encode(prompt.marks[line - 1]) if line else head or tokenizer.encode("\n"))
            glue += [[] for _ in range(length - 1)]
        if tokenizer.limit and len(glue) + sum(map(len, glue)) > tokenizer.limit:
            raise PoetgenError(
                _(
                    "The prompt and the poem need more than the model's {limit} positions. Shorten --prompt.",
                    limit=tokenizer.limit,
                )
            )
        return glue

    def decoder(
        self, heads: Sequence[Sequence[int]], width: int, steps: int, precision: Precision = "exact"
    ) -> "PretrainedDecoder":
        return PretrainedDecoder(self.model, self.device, heads, width)

    def score(self, rows: Sequence[Encoded], states: bool = False, precision: Precision = "exact") -> list[Reading]:
        return read_in_batches(rows, self._read_batch, states, _BATCH_TOKENS)

    @torch.inference_mode()
    def _read_batch(self, tokens: Ints, readers: Ints, targets: Ints) -> tuple[Floats, Floats, Floats]:
        output = self.model(torch.tensor(tokens, device=self.device), use_cache=False, output_hidden_states=True)
        logits = output.logits.flatten(0, 1)[torch.tensor(readers, device=self.device)]
        costs = F.cross_entropy(logits, torch.tensor(targets, device=self.device), reduction="none")
        layers = output.hidden_states  # the embeddings, and then each layer's
        return costs.cpu().numpy(), layers[(len(layers) - 1) * 5 // 8].cpu().numpy(), layers[-1].cpu().numpy()


class PretrainedTokenizer:
    def __init__(self, tokenizer: Any, model: Any) -> None:
        self._tokenizer = tokenizer
        self.size: int = model.get_output_embeddings().weight.shape[0]
        self.limit: int | None = getattr(model.config, "max_position_embeddings", None)
        self.start = [token for token in (tokenizer.bos_token_id, tokenizer.cls_token_id) if token is not None][:1]
        self.end = next(
            (token for token in (tokenizer.eos_token_id, tokenizer.sep_token_id) if token is not None), None
        )

    @cached_property
    def texts(self) -> Sequence[str]:
        """A model's output layer may have more rows than its tokenizer has tokens."""
        known = min(self.size, len(self._tokenizer))
        return [self.decode([token]) for token in range(known)] + [""] * (self.size - known)

    def head(self, prompt: str, steps: int) -> list[int]:
        """As transformers' own `generate` would read it, but not closed by an end token."""
        tokens = list(self._tokenizer(prompt)["input_ids"])
        if tokens[-1:] == [self.end] and self.encode(prompt)[-1:] != [self.end]:
            tokens.pop()
        tokens = tokens or self.start or self.encode("\n")
        if self.limit and len(tokens) + steps > self.limit:
            raise PoetgenError(
                _(
                    "The prompt and its continuation need more than the model's {limit} positions. "
                    "Shorten --prompt, or lower --max-tokens.",
                    limit=self.limit,
                )
            )
        return tokens

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer(text, add_special_tokens=False)["input_ids"]) if text else []

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(tokens), clean_up_tokenization_spaces=False))

    def single_tokens(self, characters: list[str]) -> dict[int, str]:
        encoded = self._tokenizer(characters, add_special_tokens=False)["input_ids"]
        # SentencePiece puts a word-start token before a lone character.
        last = {(tokens[-1], character) for tokens, character in zip(encoded, characters, strict=True) if tokens}
        texts = {token: self.decode([token]) for token in {token for token, _ in last}}
        return {token: character for token, character in last if texts[token] == character}


class PretrainedDecoder:
    """A model without a key-value cache, such as Mamba, reads each row again from its start."""

    logp: Floats
    states: Floats

    def __init__(self, model: Any, device: torch.device, heads: Sequence[Sequence[int]], width: int) -> None:
        self.model, self.device, self.prompts, self.width = model, device, len(heads), width
        self.accepted = inspect.signature(model.forward).parameters
        longest = max(map(len, heads))
        self.tokens = torch.tensor([[0] * (longest - len(head)) + list(head) for head in heads], device=device)
        self.real = torch.tensor([[0] * (longest - len(head)) + [1] * len(head) for head in heads], device=device)
        self.past: Any = None
        self.logp = self._read(longest)[:, None].repeat(width, 1)  # each head is read once
        self.states = np.zeros((self.prompts, width, 0))  # only a learned γ reads them
        self._select(np.arange(self.prompts).repeat(width))

    def advance(self, parent: Ints, tokens: Ints) -> None:
        self._select((parent + self.width * np.arange(self.prompts)[:, None]).ravel())
        new = torch.tensor(tokens.reshape(len(self.tokens), -1), device=self.device)
        self.tokens, self.real = torch.cat([self.tokens, new], 1), torch.cat([self.real, torch.ones_like(new)], 1)
        self.logp = self._read(new.shape[1]).reshape(self.prompts, self.width, -1)

    @torch.inference_mode()
    def _select(self, rows: Ints) -> None:
        chosen = torch.tensor(rows, device=self.device)
        self.tokens, self.real = self.tokens[chosen], self.real[chosen]
        if self.past is not None:
            self.past.reorder_cache(chosen)

    @torch.inference_mode()
    def _read(self, count: int) -> Floats:
        """[R, V], after the last `count` tokens."""
        if "past_key_values" in self.accepted:
            start = 0 if self.past is None else -count
            positions = (self.real.cumsum(1) - 1).clamp(min=0)[:, start:]
            output = self._call(
                self.tokens[:, start:],
                attention_mask=self.real,
                position_ids=positions,
                past_key_values=self.past,
                use_cache=True,
            )
            past = getattr(output, "past_key_values", None)
            self.past = past if hasattr(past, "reorder_cache") else None
            logits = output.logits[:, -1]
        else:  # a prompt at a time, without its padding: a recurrent model may not honour a mask
            groups = zip(self.tokens.chunk(self.prompts), self.real.chunk(self.prompts), strict=True)
            logits = torch.cat(
                [self._call(rows[:, real[0] == 1], use_cache=False).logits[:, -1] for rows, real in groups]
            )
        return logits.log_softmax(-1).cpu().numpy()

    def _call(self, tokens: Tensor, **options: Any) -> Any:
        options["logits_to_keep"] = 1  # a whole prompt's logits can take gigabytes
        return self.model(tokens, **{name: value for name, value in options.items() if name in self.accepted})
