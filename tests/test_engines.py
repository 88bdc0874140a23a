"""The ONNX and torch engines against a plain forward pass, on small random models; the graph cache; the folder."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from poetgen.corpus.line_index import LineIndex
from poetgen.engines import checksums
from poetgen.engines.folder import read_model, save_lines
from poetgen.engines.loading import load_engine
from poetgen.engines.onnx_engine import OnnxEngine
from poetgen.engines.shape import Shape
from poetgen.engines.torch_engine import TorchEngine
from poetgen.engines.torch_folder import load_model, save_model
from poetgen.engines.transformer import Transformer
from poetgen.engines.vocabulary import MASK, PAD, UNKNOWN, Vocabulary
from poetgen.errors import PoetgenError
from tests.helpers import ROOT, STORK_TOWER

VOCABULARY = Vocabulary([PAD, UNKNOWN, MASK, *"白日依山尽黄河入"])
ROWS = [([3, 4, 5, 6, 7, 8], [2, 3, 5]), ([9, 10], [1]), ([4, 4, 6, 3], [1, 2, 3])]


def write(folder, width=32, causal=True, seed=0):
    torch.manual_seed(seed)
    model = Transformer(Shape(len(VOCABULARY), 3, width, 2, 24, rope_theta=50.0, norm_eps=0.01), causal)
    for weight in model.parameters():
        torch.nn.init.normal_(weight, 1.0 if weight.dim() == 1 else 0.0, 0.2)
    folder.mkdir(exist_ok=True)
    save_model(folder, model, VOCABULARY, {"seed": seed})
    save_lines(folder, LineIndex.build(["白日依山尽"]))
    return folder


def reference(folder):
    return TorchEngine(load_model(folder).transformer, VOCABULARY)


def costs(engine, **options):
    return np.concatenate([reading.costs for reading in engine.score(ROWS, **options)])


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path / "model")


@pytest.mark.parametrize(("width", "beam"), [(32, 1), (32, 4), (12, 71)])  # 71 rows take several pools, unevenly
@pytest.mark.parametrize("load", [load_engine, reference])
def test_a_decoder_follows_swapped_parents_and_prompts_of_two_lengths(tmp_path, load, width, beam):
    model = load_model(write(tmp_path, width)).transformer
    rng, heads = np.random.default_rng(0), [[1, 2, 3, 4], [5]]
    decoder = load(tmp_path).decoder(heads, beam, 14)
    rows = [[head] * beam for head in heads]
    for count in (0, 1, 1, 2, 1, 3, 1, 1, 1, 1, 2):
        if count:
            parent, tokens = rng.integers(beam, size=(2, beam)), rng.integers(11, size=(2, beam, count))
            decoder.advance(parent, tokens)
            rows = [[rows[p][parent[p, b]] + tokens[p, b].tolist() for b in range(beam)] for p in range(2)]
        for p in range(2):
            states = model(torch.tensor(rows[p]))[:, -1].detach()
            np.testing.assert_allclose(decoder.states[p], states, atol=1e-4)
            np.testing.assert_allclose(decoder.logp[p], model.logits(states).log_softmax(-1).detach(), atol=1e-4)


@pytest.mark.parametrize("load", [load_engine, reference])
def test_readings_equal_those_of_transformers_under_the_folder_s_own_constants(folder, load):
    oracle = AutoModelForCausalLM.from_pretrained(folder)
    for (tokens, scored), reading in zip(ROWS, load(folder).score(ROWS, states=True), strict=True):
        with torch.no_grad():
            output = oracle(torch.tensor([tokens]), output_hidden_states=True)
        logp = output.logits[0].log_softmax(-1)
        np.testing.assert_allclose(reading.costs, [-logp[i - 1, tokens[i]] for i in scored], atol=1e-4)
        np.testing.assert_allclose(reading.middle, output.hidden_states[1][0, scored], atol=1e-4)
        np.testing.assert_allclose(reading.last, output.hidden_states[-1][0, scored], atol=1e-4)
    assert AutoTokenizer.from_pretrained(folder)("白日")["input_ids"] == [3, 4]


@pytest.mark.parametrize("width", [32, 12])
def test_the_bidirectional_graph_equals_torch(tmp_path, width):
    engine = OnnxEngine(read_model(write(tmp_path, width, causal=False)))
    tokens, readers = np.array([[3, 2, 5, 2], [2, 4, 0, 0]]), np.array([1, 3, 4])
    np.testing.assert_allclose(engine.predict(tokens, readers), reference(tmp_path).predict(tokens, readers), atol=1e-4)


@pytest.mark.parametrize("causal", [True, False])
def test_attention_under_bf16_is_the_same_function(tmp_path, causal):
    model, tokens = load_model(write(tmp_path, causal=causal)).transformer, torch.tensor([[3, 4, 5, 6], [7, 8, 0, 0]])
    visible = None if causal else (tokens != 0)[:, None, None]
    with torch.autocast("cpu", torch.bfloat16):
        rounded = model(tokens, visible)
    torch.testing.assert_close(rounded.float(), model(tokens, visible), atol=0.15, rtol=0)


def test_int8_is_close_and_a_row_does_not_depend_on_its_batch(folder):
    engine = load_engine(folder)
    assert 1e-4 < np.abs(costs(engine, precision="int8") - costs(engine)).max() < 0.2
    alone, together = engine.decoder([[3, 4]], 1, 1, "int8"), engine.decoder([[3, 4], [5, 6, 7]], 2, 1, "int8")
    alone.advance(np.array([[0]]), np.array([[[8]]]))
    together.advance(np.zeros((2, 2), int), np.array([[[8], [9]], [[10], [3]]]))
    np.testing.assert_allclose(alone.logp[0, 0], together.logp[0, 0], atol=1e-5)


def test_a_sequence_past_the_model_s_positions_is_refused(folder):
    with pytest.raises(PoetgenError, match="1024 tokens"):
        load_engine(folder).decoder([[3] * 1000], 1, 25)


def test_the_graph_cache_is_used_mended_and_keyed_by_content(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("POETGEN_CACHE", str(tmp_path / "cache"))
    before = costs(load_engine(folder))
    (weights,) = (tmp_path / "cache").rglob("weights.bin")
    whole = weights.read_bytes()
    with monkeypatch.context() as patch:
        patch.delattr("poetgen.engines.onnx_graph.build_graph")
        assert (costs(load_engine(folder)) == before).all()
    weights.write_bytes(bytes(len(whole)))
    assert (costs(load_engine(folder)) == before).all() and weights.read_bytes() == whole
    for seed in range(1, 10):
        write(folder, seed=seed)
        np.testing.assert_allclose(costs(load_engine(folder)), costs(reference(folder)), atol=1e-4)
    assert len(list(weights.parent.parent.iterdir())) == 8


def test_a_cache_that_cannot_be_written_costs_only_time(folder, monkeypatch):
    monkeypatch.setenv("POETGEN_CACHE", str(folder / "config.json" / "cache"))
    np.testing.assert_allclose(costs(load_engine(folder)), costs(reference(folder)), atol=1e-4)


def flip_a_bit(data):
    at = len(data) * 3 // 4
    while data[at : at + 1].isspace():
        at += 1
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


def zero_a_half(data):
    return data[: len(data) // 2].ljust(len(data), b"\0")


@pytest.mark.parametrize("damage", [flip_a_bit, zero_a_half, lambda data: data[:-9], lambda data: b""])
def test_damage_to_any_file_is_reported_with_its_name(folder, damage):
    paths = list(folder.iterdir())
    assert len(paths) == 6
    for path in paths:
        whole = path.read_bytes()
        path.write_bytes(damage(whole))
        with pytest.raises(PoetgenError, match=f"{path.name} is damaged.*Copy the folder again"):
            load_engine(folder)
        path.write_bytes(whole)


def test_other_tensor_files_carry_a_checksum_too(tmp_path):
    path = tmp_path / "gamma.safetensors"
    checksums.save_tensors(path, {"w": np.arange(400.0).reshape(20, 20).T}, {"grid": "wide"})
    tensors, metadata = checksums.load_tensors(path, "Learn it again.")
    assert tensors["w"][0, 1] == 20 and metadata == {"grid": "wide"}
    path.write_bytes(flip_a_bit(path.read_bytes()))
    with pytest.raises(PoetgenError, match="damaged.*Learn it again"):
        checksums.load_tensors(path, "Learn it again.")


def test_an_export_cut_short_and_other_line_endings_are_no_damage(folder, tmp_path):
    shutil.copy(write(tmp_path / "later", seed=1) / "model.safetensors", folder)
    for path in folder.glob("*.json"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert (costs(load_engine(folder)) == costs(load_engine(tmp_path / "later"))).all()


def test_the_advice_for_an_edited_config_works(folder):
    path = folder / "config.json"
    path.write_text(path.read_text().replace("50.0", "75.0"))
    with pytest.raises(PoetgenError, match="delete its poetgen_sha256 row"):
        read_model(folder)
    path.write_text("\n".join(row for row in path.read_text().splitlines() if "poetgen_sha256" not in row))
    assert read_model(folder).shape.rope_theta == 75


def test_training_from_a_model_keeps_its_constants(cli, tiny, tmp_path):
    base = shutil.copytree(ROOT / "tests/format-1/model", tmp_path / "base")
    constants = {"rope_theta": 77.0, "rms_norm_eps": 0.001}
    (base / "config.json").write_text(json.dumps(json.loads((base / "config.json").read_text()) | constants))
    assert cli(*tiny, "--init", base, "--steps", 1, "--out", tmp_path / "new").status == 0
    assert cli("train", "--resume", tmp_path / "new", "--steps", 2, "--device", "cpu").status == 0
    assert json.loads((tmp_path / "new/config.json").read_text()).items() >= constants.items()


def test_the_advice_for_a_damaged_run_works(cli, tiny, tmp_path):
    run = tmp_path / "run"
    assert cli(*tiny, "--steps", 1, "--out", run).status == 0
    for name in ("lines.bin", "model.safetensors", "poetgen.json"):
        (run / name).write_bytes(zero_a_half((run / name).read_bytes()))
        assert "train --resume" in cli("styles", "--model", run).err
        assert "rebuilt" in cli("train", "--resume", run, "--device", "cpu").err
        assert cli("styles", "--model", run).status == 0
    (run / "checkpoint.safetensors").write_bytes(flip_a_bit((run / "checkpoint.safetensors").read_bytes()))
    assert "checksum). To train on from its model, use --init" in cli("train", "--resume", run, "--device", "cpu").err
    (run / "model.safetensors").unlink()
    assert "start a new run" in cli("train", "--resume", run, "--device", "cpu").err


def test_writing_and_scoring_on_the_cpu_import_no_torch():
    commands = [["generate", "--strategy", name, "--form", "五绝"] for name in ("auto", "mask-predict")]
    commands += [["trace", "--form", "line5"], ["score", STORK_TOWER]]
    code = f"import sys; from poetgen.cli.app import run; print([run(c) for c in {commands!a}], 'torch' in sys.modules)"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, cwd=ROOT)
    assert result.stdout.splitlines()[-1] == b"[0, 0, 0, 0] False"
