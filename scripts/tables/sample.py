"""Copy a few poems of the test split into data/held_out_sample.txt, for `poetgen compare`'s row of real poems.

python -m scripts.tables.sample
"""

from poetgen.corpus.loading import load_corpus
from poetgen.corpus.records import FOUR_FORMS
from poetgen.paths import DATA

EACH = 20


def main() -> None:
    test = sorted(load_corpus().split.test, key=lambda poem: poem.lot)
    poems = [poem for kind in FOUR_FORMS for poem in [each for each in test if each.kind == kind][:EACH]]
    (DATA / "held_out_sample.txt").write_text("".join(poem.text + "\n" for poem in poems), encoding="utf-8")


if __name__ == "__main__":
    main()
