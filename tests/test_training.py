import errno
import itertools
import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
import time

import pytest
import torch

from poetgen import Poet
from poetgen.corpus.line_index import LineIndex, line_hashes
from poetgen.engines.prompt import new_vocabulary
from poetgen.engines.shape import Shape
from poetgen.engines.torch_batch import Batch
from poetgen.engines.torch_folder import SavedModel, load_model
from poetgen.engines.transformer import Transformer
from poetgen.training.checkpoint import load_checkpoint
from poetgen.training.inheriting import inherit
from poetgen.training.objective import SampledSoftmax
from poetgen.training.optimizer import Optimizer, orthogonalize
from poetgen.training.preset import load_preset, preset_names
from tests.helpers import POETGEN, ROOT, STORK_TOWER, TINY_PRESET, made_up_poems


def weights(folder):
    return load_checkpoint(folder)[1]


def at_step(monkeypatch, number, action):
    """Run `action(optimizer)` after that step, once."""
    step = Optimizer.step

    def spied(self, count, *rest):
        step(self, count, *rest)
        if count == number:
            monkeypatch.setattr(Optimizer, "step", step)
            action(self)

    monkeypatch.setattr(Optimizer, "step", spied)


def test_a_run_reports_and_prints_a_command_that_works(cli, tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = cli(*tiny)
    assert all(text in result.err for text in ("Kept 200 poems", "validation perplexity", "left", "Loss in nats"))
    assert result.out == "poetgen generate --model runs/1\n"
    assert cli(*shlex.split(result.out)[1:]).status == 0
    metrics = [json.loads(row) for row in (tmp_path / "runs/1/metrics.jsonl").read_text().splitlines()]
    assert metrics[-1]["step"] == 6 and metrics[-1]["perplexity"] > 1
    assert made_up_poems(1)[0][:5] in Poet.load("runs/1").model.lines
    assert cli(*tiny).out.endswith("runs/2\n")
    assert "already exists" in cli(*tiny, "--out", "runs/1").err


def test_it_learns(cli, tiny, tmp_path):
    rows = [
        "".join(
            line[0] + "山水风月" + mark
            for line, mark in zip(poem.replace("。", "，").split("，"), "，。，。", strict=False)
        )
        for poem in made_up_poems(200)
    ]
    tiny[1].write_text("\n".join(rows), encoding="utf-8")
    cli(*tiny, "--steps", 60, "--out", tmp_path / "model")
    assert load_checkpoint(tmp_path / "model")[0].best_perplexity < 20


def test_minutes_set_the_budget(cli, tiny, tmp_path):
    cli(*tiny, "--minutes", 0.005, "--out", tmp_path / "model")
    state, _ = load_checkpoint(tmp_path / "model")
    assert state.finished and state.seconds >= 0.3 and state.preset.steps == 0


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_and_resumed_run_ends_with_the_same_weights(cli, tiny, tmp_path, monkeypatch, stop):
    cli(*tiny, "--steps", 30, "--out", tmp_path / "whole")
    at_step(monkeypatch, 17, lambda _: os.kill(os.getpid(), stop))
    assert "--resume" in cli(*tiny, "--steps", 30, "--out", tmp_path / "broken").out
    assert load_checkpoint(tmp_path / "broken")[0].step == 17
    assert cli("train", "--resume", tmp_path / "broken", "--device", "cpu").status == 0
    torch.testing.assert_close(weights(tmp_path / "broken"), weights(tmp_path / "whole"), atol=0, rtol=0)


def test_a_changed_corpus_still_generates_but_does_not_resume(cli, tiny, tmp_path):
    cli(*tiny, "--out", tmp_path / "model")
    tiny[1].write_text("\n".join(made_up_poems(200, seed=1)), encoding="utf-8")
    assert cli("generate", "--model", tmp_path / "model").status == 0
    refused = cli("train", "--resume", tmp_path / "model")
    assert refused.status == 2 and "corpus has changed" in refused.err


@pytest.mark.parametrize("fault", ["NaN", "No space"])
def test_nan_or_a_full_disk_keeps_the_last_good_checkpoint(cli, tiny, tmp_path, monkeypatch, fault):
    def full_disk(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def strike(optimizer):
        if fault == "NaN":
            optimizer.others["norm.weight"].data.fill_(torch.nan)
        else:
            monkeypatch.setattr(os, "fsync", full_disk)

    tiny[3].write_text(TINY_PRESET + "checkpoint_seconds: 1e-9\n")
    at_step(monkeypatch, 3, strike)
    result = cli(*tiny, "--out", tmp_path / "model")
    state, tensors = load_checkpoint(tmp_path / "model")
    assert result.status == 2 and fault in result.err
    assert state.step == 2 and all(tensor.isfinite().all() for tensor in tensors.values())
    assert Poet.load(tmp_path / "model").generate()


def start(arguments, **env):
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "OMP_NUM_THREADS": "1", **env}
    return subprocess.Popen([*POETGEN, *map(str, arguments)], env=environment, stdout=subprocess.DEVNULL)


def test_kill_9_while_saving_leaves_a_whole_checkpoint(cli, tiny, tmp_path):
    tiny[3].write_text(TINY_PRESET + "checkpoint_seconds: 1e-9\n")
    folder = tmp_path / "model"
    with start([*tiny, "--steps", 100_000, "--out", folder]) as run:
        while run.poll() is None and not ((folder / "metrics.jsonl").exists() and list(folder.glob(".*.partial"))):
            time.sleep(0.0002)
        run.kill()
    step = load_checkpoint(folder)[0].step
    assert cli("train", "--resume", folder, "--steps", step + 2).status == 0
    assert load_checkpoint(folder)[0].step == step + 2 and not list(folder.glob(".*.partial"))


def test_two_processes_match_one(cli, tiny, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    shared = {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port)}  # as torchrun sets them
    shared["GLOO_SOCKET_IFNAME"] = socket.if_indextoname(1)
    runs = [start([*tiny, "--out", tmp_path / "two"], RANK=str(rank), **shared) for rank in range(2)]
    try:
        assert [run.wait(120) for run in runs] == [0, 0]
    finally:
        for run in runs:
            run.kill()
    cli(*tiny, "--out", tmp_path / "one")
    torch.testing.assert_close(weights(tmp_path / "two"), weights(tmp_path / "one"), atol=2e-4, rtol=0)


def test_fine_tuning_extends_the_vocabulary_and_stops_before_it_overfits(cli, tiny, tmp_path):
    cli(*tiny, "--out", tmp_path / "base")
    own = tmp_path / "own.csv"
    rows = [f"{'喜悲'[n % 2]},鑫{poem[1:]}" for n, poem in enumerate(made_up_poems(40, seed=2))]
    own.write_text("\n".join(["mood,text", *rows]), encoding="utf-8")
    tiny[3].write_text(TINY_PRESET.replace("patience: 0", "patience: 2"))
    options = ["--init", tmp_path / "base", "--label", "mood", "--steps", 500, "--out", tmp_path / "tuned"]
    assert "overfit" in cli("train", own, *tiny[2:], *options).err
    base, tuned = Poet.load(tmp_path / "base"), Poet.load(tmp_path / "tuned")
    old = base.model.vocabulary.tokens
    assert tuned.model.vocabulary.tokens[: len(old)] == old and "鑫" in tuned.model.vocabulary
    assert set(tuned.styles) == {"喜", "悲"} and tuned.generate(style="喜")
    assert load_model(tmp_path / "tuned").training["steps"] < load_checkpoint(tmp_path / "tuned")[0].step < 500
    assert made_up_poems(1)[0][:5] in tuned.model.lines
    assert load_model(tmp_path / "tuned").training["base"] == load_model(tmp_path / "base").training


@pytest.mark.parametrize("layers", [2, 3, 7])
def test_added_layers_start_as_the_same_function(layers):
    vocabulary = new_vocabulary("山水", [])
    old, new = (Transformer(Shape(len(vocabulary), count, 8, 2, 8)) for count in (2, layers))
    generator = torch.Generator().manual_seed(0)
    for weight in old.parameters():
        torch.nn.init.normal_(weight, generator=generator)
    inherit(new, vocabulary, SavedModel(old, vocabulary, None, {}))
    tokens = torch.arange(12).view(2, 6)
    torch.testing.assert_close(new(tokens), old(tokens), atol=0, rtol=0)


def test_added_layers_learn_and_resume(cli, tiny, tmp_path):
    cli(*tiny, "--out", tmp_path / "base")
    tiny[3].write_text(TINY_PRESET + "added_layers: 2\n")
    assert "--init" in cli(*tiny, "--out", tmp_path / "deep").err
    assert cli(*tiny, "--init", tmp_path / "base", "--out", tmp_path / "deep").status == 0
    assert cli("train", "--resume", tmp_path / "deep", "--steps", 8).status == 0
    blocks = load_model(tmp_path / "deep").transformer.blocks
    assert len(blocks) == 3 and blocks[2].down.weight.any()


def test_a_bidirectional_model_trains_and_writes(cli, tiny, tmp_path):
    tiny[3].write_text(TINY_PRESET + "latents: 3\n")
    command = cli(*tiny, "--out", tmp_path / "parallel").out
    assert "--parallel-model" in command and cli(*shlex.split(command)[1:]).status == 0


@pytest.mark.parametrize("old_count", [100, 80_000])
def test_an_index_that_is_extended_with_far_more_lines_stays_selective(old_count):
    lines = ["".join("一二三四五六七八九十"[int(digit)] for digit in f"{number:06}") for number in range(400_000)]
    base = LineIndex.build(lines[:old_count])
    index = base.extended(lines[old_count:390_000])
    assert index.holds(line_hashes(lines[:390_000])).all()
    assert index.holds(line_hashes(lines[390_000:])).mean() < 0.001
    assert len(base.extended(lines[: old_count + 500]).to_bytes()) == len(base.to_bytes())


def test_the_sampled_softmax_with_every_token_is_the_full_one():
    model = Transformer(Shape(20, 1, 8, 2, 8))
    batch = Batch(torch.tensor([[1, 2, 3]]), torch.tensor([0, 1, 2]), torch.tensor([5, 7, 5]))
    full = torch.nn.functional.cross_entropy(model.logits(batch.states(model)), batch.targets, reduction="sum")
    torch.testing.assert_close(SampledSoftmax(model, torch.full((20,), 0.05), 1.0)(batch, torch.Generator()), full)


@pytest.mark.parametrize("bf16", [False, True])
@pytest.mark.parametrize("shape", [(2, 16, 48), (2, 48, 16)])
def test_orthogonalize(shape, bf16):
    values = torch.linalg.svdvals(orthogonalize(torch.randn(shape, generator=torch.Generator().manual_seed(0)), bf16))
    assert values.min() > 0.6 and values.max() < 1.25


def test_every_preset_loads():
    assert {"smoke", "default", "shipped"} <= {name for name in preset_names() if load_preset(name)}


def test_a_preset_reads_exponents(tmp_path):
    (tmp_path / "preset.yaml").write_text("adam_rate: 1e-3\nmuon_rate: 2E-2\nsteps: 1e4")
    preset = load_preset(str(tmp_path / "preset.yaml"))
    assert (preset.adam_rate, preset.muon_rate, preset.steps) == (0.001, 0.02, 10_000)


def test_a_folder_of_format_1_opens_and_resumes(cli, tmp_path):
    """The fixture must never be written again: it stands for what users have saved."""
    folder = shutil.copytree(ROOT / "tests/format-1", tmp_path / "saved")
    (score,) = cli("score", STORK_TOWER, "--model", folder / "model", "--json").rows
    assert score["cost"] == pytest.approx(json.loads((folder / "score.json").read_bytes())["cost"], abs=1e-3)
    assert cli("train", folder / "poems.txt", "--resume", folder / "model", "--steps", 8).status == 0
    assert load_checkpoint(folder / "model")[0].step == 8


def test_a_folder_of_format_1_does_not_resume_on_other_poems(cli, tiny, tmp_path):
    folder = shutil.copytree(ROOT / "tests/format-1/model", tmp_path / "saved")
    tiny[1].write_text("\n".join(made_up_poems(200, seed=7)), encoding="utf-8")
    assert "corpus has changed" in cli("train", tiny[1], "--resume", folder, "--steps", 8).err


def test_a_run_of_format_1_on_the_default_corpus_goes_on_without_the_later_dynasties():
    state, _ = load_checkpoint(ROOT / "tests/format-1/model")
    assert not state.source.later_dynasties


def test_a_change_to_the_cleaning_does_not_stop_a_resume(cli, tiny, tmp_path, monkeypatch):
    cli(*tiny, "--out", tmp_path / "model")
    monkeypatch.setattr("poetgen.corpus.cleaning.clean_title", lambda title: "新题")
    assert cli("train", "--resume", tmp_path / "model", "--steps", 8).status == 0


def test_a_folder_in_use_is_neither_taken_nor_resumed(cli, tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcomes = []
    at_step(monkeypatch, 2, lambda _: outcomes.extend([cli(*tiny), cli("train", "--resume", "runs/1")]))
    assert cli(*tiny).status == 0
    assert outcomes[0].out.endswith("runs/2\n") and "Another run is using" in outcomes[1].err


def test_fine_tuning_says_when_it_has_learned_nothing(cli, tiny, tmp_path):
    cli(*tiny, "--out", tmp_path / "base")
    tiny[3].write_text(TINY_PRESET + "muon_rate: 1e-9\nadam_rate: 1e-9\n")
    result = cli(*tiny, "--init", tmp_path / "base", "--out", tmp_path / "tuned")
    assert " before, and " in result.err and "next to nothing" in result.err


@pytest.mark.parametrize("keep_best", [True, False])
def test_a_run_that_gets_worse_keeps_its_base_unless_told_not_to(cli, tiny, tmp_path, monkeypatch, keep_best):
    cli(*tiny, "--out", tmp_path / "base")
    worse = itertools.count(10.0)
    monkeypatch.setattr("poetgen.training.loop.perplexity", lambda scores: next(worse))
    tiny[3].write_text(TINY_PRESET + f"keep_best: {keep_best}\n")
    cli(*tiny, "--init", tmp_path / "base", "--out", tmp_path / "tuned")
    base, tuned = (load_model(tmp_path / name).transformer.embedding.weight for name in ("base", "tuned"))
    assert torch.equal(base, tuned) == keep_best


def test_compile_without_a_compiler_trains_all_the_same(cli, tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    tiny[3].write_text(TINY_PRESET + "compile: true\n")
    result = cli(*tiny, "--out", tmp_path / "model")
    assert result.status == 0 and "no C++ compiler" in result.err


def test_the_sampled_softmax_estimates_the_full_one():
    model = Transformer(Shape(400, 1, 8, 2, 8))
    model.initialize(0)
    batch = Batch(torch.tensor([[1, 2, 3]]), torch.tensor([0, 1, 2]), torch.tensor([5, 7, 5]))
    frequencies = torch.zeros(400).index_fill_(0, batch.targets, 0.5)
    full = torch.nn.functional.cross_entropy(model.logits(batch.states(model)), batch.targets, reduction="sum")
    losses = [SampledSoftmax(model, frequencies, 0.2)(batch, torch.Generator().manual_seed(n)) for n in range(20)]
    assert (sum(losses) / 20).item() == pytest.approx(full.item(), abs=0.5)  # uncorrected, it is 4.8 less
