"""--form free, on a tiny GPT-2 whose texts often end, and on the real one if it has been downloaded."""

import math
from collections import Counter

import pytest
import torch
from huggingface_hub import try_to_load_from_cache
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

from poetgen import Poet, Request
from poetgen.strategies import strategies

WORDS = ["<end>", "<unk>", "a", "b", "[/c]", "\x1b[31m", "=e"]
WRITERS = [name for name, each in strategies().items() if each().writes_text]


def build_text_model(folder):
    tokenizer = Tokenizer(models.WordLevel({word: token for token, word in enumerate(WORDS)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<end>", unk_token="<unk>").save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"vocab_size": len(WORDS), "n_positions": 64, "n_embd": 16, "n_layer": 1, "n_head": 2}
    GPT2LMHeadModel(GPT2Config(**sizes, initializer_range=0.15, bos_token_id=0, eos_token_id=0)).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return build_text_model(tmp_path_factory.mktemp("text"))


@pytest.fixture(scope="module")
def writer(folder):
    return Poet.load(folder)


def assert_beam_equals_transformers(poet, prompt, width, tokens, power):
    options = {"form": "free", "prompt": prompt, "max_tokens": tokens, "length_penalty": power}
    ours, end = poet.generate(strategy="beam", beam_size=width, n=width, **options), poet.model.tokenizer.end
    head = ours[0].token_ids[: ours[0].scored[0]]
    theirs = poet.model.model.generate(
        torch.tensor([head]),
        num_beams=width,
        num_return_sequences=width,
        max_new_tokens=tokens,
        length_penalty=power,
        do_sample=False,
        pad_token_id=end,
        output_scores=True,
        return_dict_in_generate=True,
    )
    length = theirs.sequences.shape[1]
    assert [text.token_ids + [end] * (length - len(text.token_ids)) for text in ours] == theirs.sequences.tolist()
    assert [-text.details["key"] for text in ours] == pytest.approx(theirs.sequences_scores.tolist(), abs=1e-3)
    return {text.token_ids[-1] == end for text in ours}


def test_beam_equals_transformers_with_an_end_token_and_a_length_penalty(writer):
    cases = [(prompt, width, power) for prompt in ("a", "b a", "=e b") for width in (2, 3) for power in (0, 0.7, 1, 2)]
    ends = [assert_beam_equals_transformers(writer, prompt, width, 10, power) for prompt, width, power in cases]
    assert set.union(*ends) == {True, False}


def test_beam_equals_transformers_on_gpt2():
    weights = try_to_load_from_cache("openai-community/gpt2", "model.safetensors")
    if not isinstance(weights, str):
        pytest.skip("openai-community/gpt2 has not been downloaded")
    poet = Poet.load(weights.removesuffix("model.safetensors"))
    assert assert_beam_equals_transformers(poet, "Thanks for reading. Goodbye!", 4, 8, 1.0) == {True, False}


@pytest.mark.parametrize("strategy", WRITERS)
def test_every_strategy_stops_at_the_end_token_and_traces_its_best_text(writer, strategy):
    result = writer.write(Request(form="free", prompt="a", max_tokens=12, strategy=strategy, n=6, seed=0), explain=True)
    for text, reading in zip(
        result.poems, writer.model.score([(t.token_ids, t.scored) for t in result.poems]), strict=True
    ):
        written = [text.token_ids[index] for index in text.scored]
        assert 0 not in written[:-1] and (written[-1] == 0 or len(written) == 12) and "<end>" not in text.text
        assert text.cost == pytest.approx(reading.costs.sum(), abs=1e-3)
    path = [row for step in result.trace.steps for row in step.rows if row.winner]
    best = result.poems[0]
    assert "".join(row.new for row in path) == path[-1].text == "".join(WORDS[best.token_ids[at]] for at in best.scored)


def test_stochastic_beam_counts_a_text_that_ends_once(writer):
    texts = writer.generate(form="free", prompt="a", max_tokens=2, strategy="stochastic-beam", n=50, seed=0)
    assert Counter(len(text.scored) for text in texts) == {1: 1, 2: 42}
    assert [text.details["weight"] for text in texts] == pytest.approx(
        [math.exp(-text.cost) for text in texts], rel=1e-3
    )


def test_the_commands_keep_tokens_as_text(tiny_cli, folder):
    options = ["--model", folder, "--form", "free", "--prompt", "a", "--max-tokens", 4, "--seed", 0]
    traced, compared = (
        tiny_cli("trace", *options, "--strategy", "beam,top-p"),
        tiny_cli("compare", *options, "--requests", 1, "--show"),
    )
    assert "[/c]" in traced.out and "$ ended" in traced.out and all(name in compared.out for name in WRITERS)
    written = tiny_cli("generate", *options, "-n", 30, "--top-p", 1)
    assert "[31m" in written.out and "\x1b" not in traced.out + compared.out + written.out
