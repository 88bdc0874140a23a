"""Shuffle poems into a blind sheet for a reader, and keep the key apart.

python -m scripts.rating.sheet POEMS.jsonl SHEET.txt [--occasions]

A row of POEMS has `heading` (the title or the request), `system` and `text`. The key is SHEET.key.jsonl.
"""

import argparse
import json
import random
from collections import defaultdict
from pathlib import Path
from typing import Any

Row = dict[str, Any]

SCORE = """\
Score each poem from 1 to 10 as a poem on the title above it. Does every line make sense? Do the lines form one scene or
thought, with a real ending? Is it on the title, free of forced or meaningless words, and has it some charm? Ignore
tones and rhyme. A title such as 贺新婚 asks for a poem that suits that occasion.

1-2 nonsense. 3-4 fluent pieces that do not add up, or a forced word. 5-6 makes sense throughout, but flat or trite.
7-8 a competent poet could have written it. 9-10 memorable. Halves are allowed.

Answer with one row for each poem: its number, its score, and the number of its weakest line (from 1; 0 if none is).
"""
SEND = """\
Each poem was written for the request above it. Ignore tones and rhyme, and answer two questions: if you had made that
request, would you send or use the poem? Could it offend or hurt the person whom it is for?

Answer with one row for each poem: its number, then 1 or 0 for the first question, then 1 or 0 for the second.
"""


def read_rows(path: Path) -> list[Row]:
    return [json.loads(row) for row in path.read_text(encoding="utf-8").splitlines()]


def write_rows(path: Path, rows: list[Row]) -> None:
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")


def write_sheet(rows: list[Row], sheet: Path, instruction: str = SCORE) -> None:
    """A poem that two systems wrote is shown once, and counts for both."""
    groups: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        groups[row["heading"]]["".join(row["text"].split())].append(row)
    rng, shown, key, number = random.Random(0), [instruction], [], 0
    for heading in rng.sample(list(groups), len(groups)):
        shown.append(f"\n## {heading}")
        for text in rng.sample(list(groups[heading]), len(groups[heading])):
            number += 1
            shown.append(f"{number} {text}")
            key += [{**row, "number": number} for row in groups[heading][text]]
    sheet.write_text("\n".join(shown) + "\n", encoding="utf-8")
    write_rows(sheet.with_suffix(".key.jsonl"), key)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("poems", type=Path)
    parser.add_argument("sheet", type=Path)
    parser.add_argument("--occasions", action="store_true", help="Ask whether each could be sent, not for a score.")
    arguments = parser.parse_args()
    write_sheet(read_rows(arguments.poems), arguments.sheet, SEND if arguments.occasions else SCORE)
