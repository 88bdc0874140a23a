"""A tiny GPT-2 with a BERT-style vocabulary."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from transformers import BertTokenizerFast, GPT2Config, GPT2LMHeadModel, MambaConfig, MambaForCausalLM

from poetgen import Poet, PoetgenError, Request
from poetgen.engines.loading import load_engine
from poetgen.verse.books import find_book
from tests.helpers import SEARCHES, faults

COMMON = sorted({*"".join(each[:20] for each in find_book("平水韵").members.values())})


def build(folder, characters):
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "，", "。", "the", "##山", *characters]
    (folder / "vocab.txt").write_text("\n".join(tokens), encoding="utf-8")
    BertTokenizerFast.from_pretrained(folder).save_pretrained(folder)
    torch.manual_seed(0)
    config = GPT2Config(vocab_size=len(tokens), n_positions=64, n_embd=16, n_layer=1, n_head=2, initializer_range=0.3)
    GPT2LMHeadModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return build(tmp_path_factory.mktemp("gpt2"), COMMON)


@pytest.fixture(scope="module")
def pretrained(folder):
    return Poet.load(folder)


@pytest.mark.parametrize("strategy", SEARCHES)
def test_every_strategy_and_the_rules(pretrained, strategy):
    requests = [
        Request(form="五绝", strategy=strategy, prompt=text, keywords=("明月",), seed=0) for text in ("春日", None)
    ]
    for result in pretrained.write_batch(requests):
        (poem,) = result.poems
        assert faults(poem) == [] and "明月" in poem.text
        with torch.no_grad():
            logp = pretrained.model.model(torch.tensor([poem.token_ids])).logits[0].log_softmax(-1)
        assert poem.cost == pytest.approx(-sum(logp[i - 1, poem.token_ids[i]].item() for i in poem.scored), abs=1e-3)


def test_the_trace_and_the_coverage(cli, folder):
    result = cli("trace", "--model", folder, "--prompt", "春日")
    assert "step 5" in result.out and "cover 8" in result.err
    assert "64 positions" in cli("generate", "--model", folder, "--prompt", "春" * 60).err


def test_too_little_coverage_is_refused(tmp_path):
    with pytest.raises(PoetgenError, match=r"only \d+%"):
        Poet.load(build(tmp_path, "山水风月")).generate()


def test_code_in_the_folder_never_runs(tmp_path):
    build(tmp_path, COMMON)
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(PoetgenError, match="Cannot load"):
        Poet.load(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("recurrent", [False, True])
def test_the_decoder_follows_parents_and_asks_for_the_last_logits_alone(tmp_path, recurrent):
    build(tmp_path, "山水风月")
    if recurrent:
        MambaForCausalLM(
            MambaConfig(vocab_size=13, hidden_size=16, num_hidden_layers=1, initializer_range=0.5)
        ).save_pretrained(tmp_path)
    engine, heads, rng = load_engine(tmp_path), [[2, 9, 10, 11], [12]], np.random.default_rng(0)
    lengths = []
    hook = engine.model.register_forward_hook(lambda _, __, output: lengths.append(output.logits.shape[1]))
    decoder, rows = engine.decoder(heads, 3, 3), [[head] * 3 for head in heads]
    for count in (1, 2):
        parent, tokens = rng.integers(3, size=(2, 3)), rng.integers(13, size=(2, 3, count))
        decoder.advance(parent, tokens)
        rows = [[rows[p][parent[p, b]] + tokens[p, b].tolist() for b in range(3)] for p in range(2)]
    hook.remove()
    assert recurrent or set(lengths) == {1}  # in transformers 4.56, Mamba takes no logits_to_keep
    readings = engine.score([(row + [9], [len(row)]) for of_prompt in rows for row in of_prompt], states=True)
    np.testing.assert_allclose([reading.costs[0] for reading in readings], -decoder.logp[..., 9].ravel(), atol=1e-4)
    assert readings[0].last.shape == (1, 16)


def test_characters_outside_the_rhyme_book_are_found_but_not_traditional_ones(tmp_path):
    assert set(load_engine(build(tmp_path, "山玥喆東")).characters) == {"", *"山玥喆"}


def test_free_text_needs_no_chinese(tmp_path):
    tokenizer = load_engine(build(tmp_path, "山水")).tokenizer
    assert [tokenizer.texts[token] for token in tokenizer.head("the 山", 10)] == ["[CLS]", "the", "山"]
    assert tokenizer.texts[tokenizer.end] == "[SEP]" and len(tokenizer.texts) == 11
    with pytest.raises(PoetgenError, match="64 positions"):
        tokenizer.head("the", 63)


@pytest.mark.parametrize("name", ["owner/name", Path("owner", "name")])
def test_a_hub_name_keeps_its_slash(monkeypatch, name):
    asked = []
    monkeypatch.setattr("poetgen.engines.pretrained.PretrainedModel", lambda name, *_: asked.append(name))
    load_engine(name)
    assert asked == ["owner/name"]
