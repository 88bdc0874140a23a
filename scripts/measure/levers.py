"""Short, equal-time runs on settings and data levers, scaled down so that each sees its poems about twice.

python -m scripts.measure.levers [SECONDS]
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import torch

from poetgen.corpus.loading import load_corpus
from poetgen.corpus.prepare import Corpus
from poetgen.corpus.records import FOUR_FORMS
from poetgen.model.scoring import perplexity, score_poems
from poetgen.training.checkpoint import Source
from poetgen.training.loop import Trainer
from poetgen.training.preset import load_preset
from poetgen.training.run import Run

SHARE = 32  # one poem in this many
TRIALS = {
    "the smoke preset": {},
    "another seed": {},
    "Tang three times": {"tang_weight": 3.0},
    "other shapes added": {"other_shapes": 1.0},
    "no cut couplets": {"couplets": 0.0},
    "twice the batch": {"batch_tokens": 4096},
    "half the rates": {"muon_rate": 0.015, "adam_rate": 0.0075},
    "twice the layers": {"layers": 4},
    "full softmax": {"negatives": 1.0},
}


def main(seconds: float) -> None:
    torch.set_flush_denormal(True)
    whole = load_corpus()
    corpus = Corpus(whole.split.train[::SHARE], whole.other_shapes[::SHARE])
    held_out = [poem for poem in whole.split.validation if poem.kind in FOUR_FORMS]
    for name, changes in TRIALS.items():
        preset = replace(load_preset("smoke"), minutes=seconds / 60, evaluate_every=1.0, patience=0, **changes)
        with tempfile.TemporaryDirectory() as folder:
            run = Run.start(Path(folder), corpus, Source(), preset, int(name == "another seed"), torch.device("cpu"))
            for _ in Trainer(run).steps(lambda: False):
                pass
        scores = score_poems(run.model, run.vocabulary, held_out)
        tang = [score for poem, score in zip(held_out, scores, strict=True) if poem.dynasty == "唐"]
        print(
            f"{name:20}{run.state.tokens:10,} tokens  perplexity {perplexity(scores):.0f}, Tang {perplexity(tang):.0f}",
            flush=True,
        )


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 30)
