"""A tiny GPT-2 with a BERT-style vocabulary."""

import json

import pytest
import torch
from transformers import BertTokenizerFast, GPT2Config, GPT2LMHeadModel

from poetgen import Poet, PoetgenError, Request
from poetgen.requests.settings import SEARCHES
from tests.helpers import faults


def build(folder, characters):
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "，", "。", "the", "##山", *characters]
    (folder / "vocab.txt").write_text("\n".join(tokens), encoding="utf-8")
    BertTokenizerFast.from_pretrained(folder).save_pretrained(folder)
    torch.manual_seed(0)
    config = GPT2Config(vocab_size=len(tokens), n_positions=64, n_embd=16, n_layer=1, n_head=2, initializer_range=0.3)
    GPT2LMHeadModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory, poet):
    return build(
        tmp_path_factory.mktemp("gpt2"), [character for character in poet.model.characters if character][:1500]
    )


@pytest.fixture(scope="module")
def pretrained(folder):
    return Poet.load(folder)


@pytest.mark.parametrize("strategy", ["auto", *SEARCHES])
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
    assert "step 5" in result.out and "cover 9" in result.err
    assert "64 positions" in cli("generate", "--model", folder, "--prompt", "春" * 60).err


def test_too_little_coverage_is_refused(tmp_path):
    with pytest.raises(PoetgenError, match=r"only \d+%"):
        Poet.load(build(tmp_path, "山水风月"))


def test_code_in_the_folder_never_runs(tmp_path, poet):
    build(tmp_path, [character for character in poet.model.characters if character][:1500])
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(PoetgenError, match="Cannot load"):
        Poet.load(tmp_path)
    assert not (tmp_path / "ran").exists()
