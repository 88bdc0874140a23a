"""How far each precision's costs lie from those of transformers, over sampled 七律.

python -m scripts.benchmark.precision
"""

import numpy as np
import torch
from transformers import AutoModelForCausalLM

from poetgen import Poet
from poetgen.engines.interface import PRECISIONS
from poetgen.paths import MODELS

POEMS = 50


def main() -> None:
    poet, oracle = Poet.load(), AutoModelForCausalLM.from_pretrained(MODELS / "default", dtype=torch.float32).eval()
    rows = [(poem.token_ids, poem.scored) for poem in poet.generate(form="七律", strategy="top-p", n=POEMS, seed=0)]
    theirs = []
    for tokens, scored in rows:
        with torch.no_grad():
            logp = oracle(torch.tensor([tokens])).logits[0].log_softmax(-1)
        theirs.append(-sum(logp[index - 1, tokens[index]].item() for index in scored))
    for precision in PRECISIONS:
        ours = np.array([reading.costs.sum(dtype=float) for reading in poet.model.score(rows, precision=precision)])
        gaps = np.abs(ours - theirs)
        print(f"{precision}: off by {gaps.mean():.2g} on average, {gaps.max():.2g} at most, of {np.mean(theirs):.0f}")


if __name__ == "__main__":
    main()
