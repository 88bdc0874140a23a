"""Draw the loss curve of a run, or of several stages end to end.

python -m scripts.measure.curve METRICS.jsonl... OUT.svg
"""

import json
import sys
from math import log
from pathlib import Path

from poetgen.render.chart import Point, chart

_STEEP = 50  # steps, whose loss would dwarf the rest


def main(stages: list[Path], out: Path) -> None:
    training, validation, before = [], [], 0.0
    for stage in stages:
        rows = [json.loads(row) for row in stage.read_text(encoding="utf-8").splitlines()]
        for row in rows:
            tokens = before + row["tokens"] / 1e6
            if before or row["step"] > _STEEP:
                training.append(Point(tokens, row["loss"]))
            if "perplexity" in row:
                validation.append(Point(tokens, log(row["perplexity"])))
        before = tokens
    series = {"training": training, "validation": validation}
    out.write_text(chart(series, "million tokens", "nats a character"), encoding="utf-8")


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:-1]], Path(sys.argv[-1]))
