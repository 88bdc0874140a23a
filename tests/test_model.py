"""The shipped model, searched against transformers, and what any well-trained model must have learned."""

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, LogitsProcessor

from poetgen.corpus.cleaning import clean
from poetgen.corpus.readers import read_entries
from poetgen.engines.torch_folder import load_model
from poetgen.paths import DATA, MODELS
from tests.helpers import STRATEGIES


@pytest.fixture(scope="module")
def oracle():
    return AutoModelForCausalLM.from_pretrained(MODELS / "default").eval()


def test_transformers_loads_the_folder_and_gives_the_same_logits(poet, oracle):
    (poem,) = poet.generate(strategy="greedy", title="春晓", keywords=["梅花"], style="唐")
    tokens, ours = torch.tensor([poem.token_ids]), load_model(MODELS / "default").transformer
    with torch.no_grad():
        torch.testing.assert_close(ours.logits(ours(tokens)), oracle(tokens).logits, atol=2e-4, rtol=0)
    tokenizer = AutoTokenizer.from_pretrained(MODELS / "default")
    assert tokenizer.decode([poem.token_ids[index] for index in poem.scored]) == "".join(poem.lines)
    assert tokenizer(tokenizer.decode(poem.token_ids))["input_ids"] == poem.token_ids


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_costs_equal_a_rescoring_by_transformers_over_a_whole_qilv(poet, oracle, strategy):
    for poem in poet.generate(form="七律", strategy=strategy, n=2, seed=1, acrostic="王鑫"):
        with torch.no_grad():
            logp = oracle(torch.tensor([poem.token_ids])).logits[0].log_softmax(-1)
        assert poem.cost == pytest.approx(-sum(logp[i - 1, poem.token_ids[i]].item() for i in poem.scored), abs=0.005)


class ShapeOnly(LogitsProcessor):
    """Characters where the poem has them, and each line's marker at no cost."""

    def __init__(self, poem, is_character):
        self.poem, self.is_character = poem, torch.from_numpy(is_character)

    def __call__(self, tokens, scores):
        if tokens.shape[1] in self.poem.scored:
            return scores.masked_fill(~self.is_character, -torch.inf)
        forced = torch.full_like(scores, -torch.inf)
        forced[:, self.poem.token_ids[tokens.shape[1]]] = 0
        return forced


@pytest.mark.parametrize("form", ["line5", "五绝"])
def test_beam_equals_the_beam_search_of_transformers(poet, oracle, form):
    poems = poet.generate(form=form, strategy="beam", beam_size=8, n=8, rules="none")
    first = poems[0]
    theirs = oracle.generate(
        torch.tensor([first.token_ids[: first.scored[0]]]),
        logits_processor=[ShapeOnly(first, poet.alphabet.is_character)],
        max_length=len(first.token_ids),
        num_beams=8,
        num_return_sequences=8,
        length_penalty=0.0,
        do_sample=False,
    )
    assert theirs.tolist() == [poem.token_ids for poem in poems]


@pytest.mark.parametrize("device", ["cuda", "mps"])
def test_an_accelerator_gives_the_same_poem(poet, device):
    if not (torch.cuda.is_available() if device == "cuda" else torch.backends.mps.is_available()):
        pytest.skip(f"no {device} here")
    (there,), (here,) = (each.generate(strategy="beam") for each in (type(poet).load(device=device), poet))
    assert there.lines == here.lines


def test_a_title_steers_the_poem(poet):
    def mentions(title):
        return sum(bool(set(poem.text) & set("钓渔蓑舟竿")) for poem in poet.generate(title=title, n=6, seed=0))

    assert mentions("渔父") >= 5 > mentions("牡丹")


def test_a_style_changes_the_cost(poet, cli):
    poems = [clean(entry) for entry in read_entries(DATA / "held_out_sample.txt")]  # five in six are Song
    tang, song = (sum(score.cost for score in poet.score(poems, style)) for style in ("唐代", "宋"))
    assert song < tang
    assert {"唐", "宋", "杜甫", "王维", "陆游"} <= set(cli("styles").out.split())
