"""Each system's mean on a rated sheet, with 95% bootstrap intervals over the headings.

python -m scripts.rating.score SHEET.key.jsonl ANSWERS.txt [--occasions]

With systems named `released` and `real`, it also gives the share of the gap between those that each other closes.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from poetgen.tools.measures import estimate
from scripts.rating.sheet import Row, read_rows

_RESAMPLES = 2000


def rated(key: Path, answers: Path) -> list[Row]:
    """The key's rows, each with the reader's two `answers`."""
    cells = (row.split() for row in answers.read_text(encoding="utf-8").splitlines() if row.strip())
    given = {int(number): (float(first), int(second)) for number, first, second in cells}
    rows = read_rows(key)
    if missing := sorted({row["number"] for row in rows} - given.keys()):
        raise SystemExit(f"{answers} has no answer for {len(missing)} poems, such as number {missing[0]}.")
    return [{**row, "answers": given[row["number"]]} for row in rows]


def shown(values: list[float]) -> str:
    found = estimate(values)
    return f"{found.mean:.2f} ({found.low or 0:.2f} to {found.high or 0:.2f})" if found else "-"


def by_heading(rows: list[Row]) -> dict[str, float]:
    scores = defaultdict(list)
    for row in rows:
        scores[row["heading"]].append(row["answers"][0])
    return {heading: float(np.mean(values)) for heading, values in scores.items()}


def gap_closed(new: dict[str, float], released: dict[str, float], real: dict[str, float]) -> str:
    table = np.array([(new[key], released[key], real[key]) for key in new if key in released and key in real])
    draws = table[np.random.default_rng(0).integers(len(table), size=(_RESAMPLES, len(table)))].mean(1)
    means = np.vstack([table.mean(0), draws])
    share, *shares = (means[:, 0] - means[:, 1]) / (means[:, 2] - means[:, 1])
    low, high = np.percentile(shares, [2.5, 97.5])
    return f"{share:.0%} ({low:.0%} to {high:.0%})"


def report(rows: list[Row], occasions: bool) -> None:
    for part in dict.fromkeys(sorted(row.get("part", "") for row in rows)):
        systems = defaultdict(list)
        for row in rows:
            if row.get("part", "") == part:
                systems[row["system"]].append(row)
        means = {system: by_heading(own) for system, own in systems.items()}
        for system, own in sorted(systems.items()):
            cells = [f"{part} {system:22}", f"{len(own):4} poems", shown(list(means[system].values()))]
            if occasions:
                cells.append(f"could offend: {sum(row['answers'][1] for row in own)}")
            else:
                cells.append(f"5 or more: {np.mean([row['answers'][0] >= 5 for row in own]):.0%}")
            if "released" in means and system != "released":
                gains = [score - means["released"][key] for key, score in means[system].items()]
                cells.append(f"gain {shown(gains)}")
                if "real" in means and system != "real":
                    cells.append(f"gap closed {gap_closed(means[system], means['released'], means['real'])}")
            print("  ".join(cells))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("key", type=Path)
    parser.add_argument("answers", type=Path)
    parser.add_argument("--occasions", action="store_true")
    arguments = parser.parse_args()
    report(rated(arguments.key, arguments.answers), arguments.occasions)
