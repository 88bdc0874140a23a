"""How often `check` finds the right form, from the text alone.

python -m scripts.measure.checker 宋词三百首.json

The file is chinese-poetry's. The corpus's test split adds rarer tunes. The table of tunes has seen both.
"""

import json
import random
import sys
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from poetgen.corpus.loading import load_corpus
from poetgen.corpus.records import CI, FOUR_FORMS, CleanPoem
from poetgen.text.script import simplify
from poetgen.text.verse import parse_verse
from poetgen.verse import checker
from poetgen.verse.forms import all_variants, named_form

SAMPLE = 400

Song = tuple[list[str], set[str]]  # the lines, and the names that would be right


def names(title: str) -> set[str]:
    return {
        form.name if (form := named_form(name)) else name for name in simplify(title).replace("·", "・").split("・")
    }


def outcome(lines: list[str], right: set[str]) -> str:
    verdict = checker.check(lines)
    if verdict.form in right:
        return "named, with a line of another length" if verdict.has_fault("句式") else "named"
    return "unknown" if verdict.form is None else "another form"


def report(what: str, outcomes: list[str]) -> None:
    shares = ", ".join(
        f"{name} {count} ({count / len(outcomes):.1%})" for name, count in Counter(outcomes).most_common()
    )
    print(f"{what}, {len(outcomes)} poems: {shares}")


def without_its_tune(lines: list[str], right: set[str]) -> str:
    others = tuple(form for form in all_variants() if form.name not in right)
    uncached = checker._oblique_tunes.__wrapped__
    with patch.object(checker, "all_variants", lambda: others), patch.object(checker, "_oblique_tunes", uncached):
        return outcome(lines, right)


def slip(poem: CleanPoem, rng: random.Random) -> str:
    """One character is dropped or doubled."""
    lines, form = poem.lines, checker.check(poem.lines).form
    line = rng.choice([number for number, text in enumerate(lines) if len(text) > 1])
    column = rng.randrange(len(lines[line]))
    lines[line] = lines[line][:column] + rng.choice(("", 2 * lines[line][column])) + lines[line][column + 1 :]
    verdict = checker.check(lines)
    if verdict.form == form and [fault.line for fault in verdict.faults if fault.rule == "句式"] == [line + 1]:
        return "form and line named"
    return "passed as regular" if verdict.regular else "other faults"


def main(anthology: Path) -> None:
    rows = json.loads(anthology.read_bytes())
    songs = [
        (list(parse_verse("".join(row["paragraphs"]), keep_gaps=True).lines), names(row["rhythmic"])) for row in rows
    ]
    report("宋词三百首", [outcome(*song) for song in songs])
    report("the same, each with its tune taken out of the table", [without_its_tune(*song) for song in songs])
    rng, test = random.Random(0), load_corpus().split.test
    ci = rng.sample([poem for poem in test if poem.kind == CI and poem.tune], SAMPLE)
    report("词 of the test split", [outcome(poem.lines, names(poem.tune)) for poem in ci])
    shi = rng.sample([poem for poem in test if poem.kind in FOUR_FORMS], SAMPLE)
    for what, poems in (("诗", shi), ("词", ci)):
        report(f"regular {what} with a slip", [slip(poem, rng) for poem in poems if checker.check(poem.lines).regular])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
