"""Draw a run's loss curve.

python -m scripts.measure.curve RUN_FOLDER OUT.svg
"""

import json
import sys
from math import log
from pathlib import Path

from poetgen.render.chart import Point, chart

if __name__ == "__main__":
    rows = [json.loads(row) for row in Path(sys.argv[1], "metrics.jsonl").read_text().splitlines()]
    series = {
        "training": [Point(row["tokens"] / 1e6, row["loss"]) for row in rows if row["step"] > 50],
        "validation": [Point(row["tokens"] / 1e6, log(row["perplexity"])) for row in rows if "perplexity" in row],
    }
    Path(sys.argv[2]).write_text(chart(series, "million tokens", "nats a character"), encoding="utf-8")
