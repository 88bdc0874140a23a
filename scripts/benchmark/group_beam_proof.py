"""`group-beam --carry-penalty` equals the group beam search of transformers 4.56.2, the last release that has one.

pip install --target OLD transformers==4.56.2
PYTHONPATH=OLD python -m scripts.benchmark.group_beam_proof
"""

import torch
import transformers

from poetgen import Poet, Request
from poetgen.paths import MODELS


def main() -> None:
    poet = Poet.load()
    model = transformers.AutoModelForCausalLM.from_pretrained(MODELS / "default").eval()
    special = [token for token, character in enumerate(poet.model.characters) if not character]
    # No title names a season, since that would bar the words of the others.
    for title, size, groups, diversity in (("江上", 20, 5, 2.0), ("山居", 6, 3, 0.5), ("送别", 8, 8, 1.0)):
        options = {"beam_size": size, "groups": groups, "diversity": diversity, "carry_penalty": True}
        request = Request(form="line7", rules="none", title=title, strategy="group-beam", **options)
        (task,) = poet.run([request], explain=True)
        theirs = model.generate(
            torch.tensor([task.glue[0]]),
            max_new_tokens=7,
            num_beams=size,
            num_beam_groups=groups,
            diversity_penalty=diversity,
            num_return_sequences=size,
            length_penalty=0.0,
            suppress_tokens=special,
            return_dict_in_generate=True,
            output_scores=True,
        )
        last = task.ranked()[0].origin.steps[-1]
        assert sorted(theirs.sequences[:, -7:].tolist()) == sorted(last.tokens.tolist())
        gap = abs(-theirs.sequences_scores.numpy() - sorted(last.choice.key)).max()
        assert gap < 1e-3
        print(
            f"transformers {transformers.__version__}, {size} in {groups} groups: the same lines, keys within {gap:.0e}"
        )


if __name__ == "__main__":
    main()
