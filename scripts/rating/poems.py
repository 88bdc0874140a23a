"""Write the poems for the published ratings: today's default, a released one, and for a title the real poem.

python -m scripts.rating.poems titles|occasions POEMS.jsonl --released CHECKOUT

CHECKOUT is a copy of the release to compare with. The titles are those of held-out poems of the later dynasties, which
neither a model-written poem nor a rated one has (for a 词, with the same tune).
"""

import argparse
import json
import os
import random
import subprocess
import sys
from pathlib import Path
from typing import Any

from poetgen.corpus.loading import load_corpus
from poetgen.corpus.records import CleanPoem
from poetgen.corpus.written import written_poems
from poetgen.critic.ratings import read_ratings
from scripts.rating.sheet import Row, write_rows

COUNTS = {"七绝": 100, "五律": 30, "七律": 30, "词": 30}
SHORT_TUNES = "浣溪沙 鹧鸪天 西江月 清平乐 卜算子 菩萨蛮 点绛唇 采桑子 如梦令 忆江南 长相思".split()


def generated(requests: list[dict[str, Any]], checkout: Path, *options: str) -> list[str]:
    """Each request's poem, or the error that it gave."""
    command = [sys.executable, "-m", "poetgen", "generate", "--input", "-", "--seed", "0", *options]
    rows = "".join(json.dumps(request) + "\n" for request in requests).encode()
    environment = {**os.environ, "PYTHONPATH": str(checkout.resolve())}
    output = subprocess.run(command, input=rows, cwd=checkout, env=environment, stdout=subprocess.PIPE, check=True)
    return [row.get("text") or "(no poem)" for row in map(json.loads, output.stdout.splitlines())]


def real_poems() -> list[CleanPoem]:
    known = {(poem.title, poem.tune) for poem in (*written_poems(), *(rating.poem for rating in read_ratings()))}
    split = load_corpus().split
    tunes = [poem for poem in split.validation if poem.tune]  # the test split has too few short 词 with a title
    test = [poem for poem in (*split.test, *tunes) if poem.later and 2 <= len(poem.title) <= 6]
    chosen = []
    for kind, count in COUNTS.items():
        fitting = {
            p.title: p
            for p in test
            if p.kind == kind and p.tune in ("", *SHORT_TUNES) and (p.title, p.tune) not in known
        }
        chosen += random.Random(1).sample(list(fitting.values()), count)
        known |= {(poem.title, poem.tune) for poem in chosen}
    return chosen


def cases(which: str) -> tuple[list[Row], list[dict[str, Any]], list[str]]:
    """For each case its heading and part, its request, and its real poem if there are any."""
    if which == "titles":
        poems = real_poems()
        labels = [{"heading": p.title + (f"（{p.tune}）" if p.tune else ""), "part": p.kind} for p in poems]
        return labels, [{"title": p.title, "form": p.tune or p.kind} for p in poems], [p.text for p in poems]
    _, *sentences, last = Path(__file__).with_name("requests.txt").read_text(encoding="utf-8").splitlines()
    names = last.split()[1:]
    labels = [{"heading": sentence, "part": "sentences"} for sentence in sentences]
    labels += [{"heading": f"送给{name}的藏头诗", "part": "names"} for name in names]
    return labels, [*({"about": sentence} for sentence in sentences), *({"acrostic": name} for name in names)], []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("which", choices=("titles", "occasions"))
    parser.add_argument("poems", type=Path)
    parser.add_argument("--released", type=Path, required=True)
    arguments = parser.parse_args()
    labels, requests, real = cases(arguments.which)
    systems = {"default": generated(requests, Path()), "released": generated(requests, arguments.released)}
    if real:
        old_model = str(arguments.released.resolve() / "models" / "default")
        systems["real"] = real
        for name, options in {
            "default, exact": ("--precision", "exact"),
            "guided": ("--strategy", "guided"),
            "guided, released model": ("--strategy", "guided", "--model", old_model),
        }.items():
            systems[name] = generated(requests[: COUNTS["七绝"]], Path(), *options)
    rows = [
        {**label, "system": system, "text": text}
        for system, texts in systems.items()
        for label, text in zip(labels, texts, strict=False)
    ]
    write_rows(arguments.poems, rows)


if __name__ == "__main__":
    main()
