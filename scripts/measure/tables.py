"""The checker on real poems, and the derived tunes against 钦定词谱 patterns.

python -m scripts.measure.tables PATTERNS.json

The file maps a tune to its `variants`, each with `marked` sentences (中仄平平句…韵) and `rhyme_groups`, as in
the checker couyun.
"""

import json
import random
import re
import sys
from itertools import accumulate
from pathlib import Path

from poetgen.corpus.loading import load_corpus
from poetgen.corpus.records import CI, FOUR_FORMS
from poetgen.verse.checker import check
from poetgen.verse.forms import Form, find_form, named_form


def contradictions(form: Form, variant: dict) -> int | None:
    """None unless the shape and the rhyme positions agree. A 读 is a pause that editions may leave unmarked."""
    tones, ends, pauses = variant["tones"], set(), set()
    rhymes = {abs(position) + 1 for group in variant["rhyme_groups"].values() for position in group}
    marked = re.sub("换[平仄]韵|叠韵|[叶叠]", "韵", "".join(variant["marked"]))
    position = 0
    for text, mark in re.findall("([平仄中]+)([句读韵])", marked):
        # 仄韵 and 平韵 name the rhyme's tone with one extra character.
        position += len(text) - (mark == "韵" and position + len(text) not in rhymes and text[-1] == text[-2:-1])
        (pauses if mark == "读" else ends).add(position)
    ours = set(accumulate(form.lengths))
    our_pauses = {end for end, mark in zip(form.starts[1:], form.marks, strict=True) if mark == "、"}
    our_rhymes = {form.starts[line + 1] for line, group in enumerate(form.rhymes) if group}
    if len(tones) != form.size or our_rhymes != rhymes or not ours - our_pauses <= ends | pauses or not ends <= ours:
        return None
    return sum({a, b} in ({"P", "仄"}, {"Z", "平"}) for a, b in zip(form.tones.upper(), tones, strict=True))


def main(patterns: Path) -> None:
    matched = positions = wrong = 0
    for name, tune in json.loads(patterns.read_bytes()).items():
        form = find_form(name)
        counts = [count for variant in tune["variants"] if (count := contradictions(form, variant)) is not None]
        print(f"  {name}: {f'{min(counts)} of {form.size} contradict' if counts else 'no variant has this shape'}")
        if counts:
            matched, positions, wrong = matched + 1, positions + form.size, wrong + min(counts)
    print(f"{matched} tunes match a variant; fixed tones contradict it at {wrong} of {positions} positions")

    poems = load_corpus().poems
    for kind in FOUR_FORMS:
        sample = random.Random(0).sample([poem for poem in poems if poem.kind == kind and poem.dynasty == "唐"], 400)
        print(f"Tang {kind}: {sum(check(poem.lines).regular for poem in sample) / 400:.0%} regular")
    usual = [p for p in poems if p.kind == CI and (f := named_form(p.tune)) and f.lengths == tuple(map(len, p.lines))]
    sample = random.Random(0).sample(usual, 400)
    print(f"Song 词 in their tune's shape: {sum(check(poem.lines).regular for poem in sample) / 400:.0%} regular")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
