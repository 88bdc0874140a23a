"""One engine as a worker: it reads a case's name, runs it once and prints the seconds.

python -m scripts.benchmark.engines poetgen|transformers|ctranslate2 CLOCK
"""

import sys
import tempfile
import time
from functools import partial

from poetgen.engines.folder import read_model
from poetgen.engines.onnx_session import thread_count
from poetgen.paths import MODELS

FOLDER = MODELS / "default"
PROMPT = ["<七绝>", "<行:1.7，>"]
TOKENS = 31  # a 七绝: 28 characters and the markers between its lines
TITLES = ("秋夜", "江上送友人", "春雪", "山居", "寒食", "闻笛", "渡口", "梅花")


def poetgen_cases():
    from poetgen import Poet, Request

    poet = Poet.load()
    cases = {}
    for precision in ("exact", "int8"):
        write = partial(Poet(poet.model, precision=precision).generate, form="七绝", seed=0)
        cases[f"beam 20, {precision}"] = partial(write, strategy="beam", beam_size=20)
        cases[f"one sample, {precision}"] = partial(write, strategy="top-p", top_p=0.8)
    requests = [Request(title=title, seed=0) for title in TITLES]
    cases["default, in turn"] = lambda: [poet.write(request) for request in requests]
    cases["default, as a batch"] = partial(poet.write_batch, requests)
    return cases


def transformers_cases():
    import torch
    import transformers

    torch.set_num_threads(thread_count())
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model = transformers.AutoModelForCausalLM.from_pretrained(FOLDER, dtype=torch.float32).eval()
    prompt = torch.tensor([read_model(FOLDER).vocabulary.encode(PROMPT)])
    write = partial(model.generate, prompt, max_new_tokens=TOKENS)
    return {
        "beam 20, exact": partial(write, num_beams=20, length_penalty=0.0),
        "one sample, exact": partial(write, do_sample=True, top_p=0.8, top_k=0),
    }


def ctranslate2_cases():
    import ctranslate2
    import transformers

    transformers.logging.disable_progress_bar()
    options = {"max_length": TOKENS, "min_length": TOKENS, "include_prompt_in_result": False}
    cases = {}
    with tempfile.TemporaryDirectory() as folder:
        ctranslate2.converters.TransformersConverter(str(FOLDER)).convert(folder, force=True)
        for precision, compute_type in (("exact", "float32"), ("int8", "int8")):
            generator = ctranslate2.Generator(folder, compute_type=compute_type, intra_threads=thread_count())
            write = partial(generator.generate_batch, [PROMPT], **options)
            cases[f"beam 20, {precision}"] = partial(write, beam_size=20, length_penalty=0)
            cases[f"one sample, {precision}"] = partial(write, sampling_topk=0, sampling_topp=0.8)
    return cases


if __name__ == "__main__":
    engines = {"poetgen": poetgen_cases, "transformers": transformers_cases, "ctranslate2": ctranslate2_cases}
    cases, clock = engines[sys.argv[1]](), getattr(time, sys.argv[2])
    for name in sys.stdin:
        began = clock()
        cases[name.strip()]()
        print(clock() - began, flush=True)
