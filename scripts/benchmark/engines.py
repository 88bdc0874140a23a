"""One engine as a worker: it reads a case's name, runs it once and prints the milliseconds.

python -m scripts.benchmark.engines poetgen|transformers|ctranslate2
"""

import sys
import tempfile
import time
from functools import partial

import torch

from poetgen.paths import MODELS

FOLDER = str(MODELS / "default")
TOKENS = 31  # a 七绝: 28 characters and the markers between its lines


def poetgen_cases():
    from poetgen import Poet

    write = Poet.load().generate
    cases = {
        "one sample": partial(write, strategy="top-p"),
        "20 samples": partial(write, strategy="top-p", n=20),
        "beam 20": partial(write, strategy="beam"),
        "group beam": partial(write, strategy="group-beam", carry_penalty=True),
        "default": write,
    }
    cases |= {name: partial(write, strategy=name) for name in ("diverse-beam", "group-beam", "stochastic-beam")}
    return cases | {f"beam {size}": partial(write, strategy="beam", beam_size=size) for size in (200, 1000)}


def prompt():
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(FOLDER)
    ids = tokenizer("<七绝><行:1.7，>")["input_ids"]
    return ids, tokenizer.convert_ids_to_tokens(ids)


def transformers_cases():
    import transformers

    transformers.logging.set_verbosity_error()
    model = transformers.AutoModelForCausalLM.from_pretrained(FOLDER).eval()
    write = partial(model.generate, torch.tensor([prompt()[0]]), max_new_tokens=TOKENS)
    sample = partial(write, do_sample=True, top_p=0.8, top_k=0)
    return {
        "one sample": sample,
        "20 samples": partial(sample, num_return_sequences=20),
        "beam 20": partial(write, num_beams=20, length_penalty=0.0),
        "group beam": partial(write, num_beams=20, num_beam_groups=5, diversity_penalty=2.0, length_penalty=0.0),
    }


def ctranslate2_cases():
    import ctranslate2

    with tempfile.TemporaryDirectory() as folder:
        ctranslate2.converters.TransformersConverter(FOLDER).convert(folder, force=True)
        generator = ctranslate2.Generator(folder, compute_type="float32", intra_threads=torch.get_num_threads())
    options = {"max_length": TOKENS, "min_length": TOKENS, "include_prompt_in_result": False}
    write = partial(generator.generate_batch, [prompt()[1]], **options)
    sample = partial(write, sampling_topk=0, sampling_topp=0.8)
    return {
        "one sample": sample,
        "20 samples": partial(sample, num_hypotheses=20),
        "beam 20": partial(write, beam_size=20, length_penalty=0),
    }


if __name__ == "__main__":
    cases = globals()[f"{sys.argv[1]}_cases"]()
    for name in sys.stdin:
        began = time.perf_counter()
        cases[name.strip()]()
        print((time.perf_counter() - began) * 1000, flush=True)
