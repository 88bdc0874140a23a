"""Peak memory of `generate --input`, for 500 requests and for 10,000.

python -m scripts.benchmark.streaming
"""

import tempfile
from pathlib import Path

from scripts.benchmark.startup import measure

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "requests.jsonl")
        for count in (500, 10_000):
            path.write_text('{"form": "line5", "strategy": "top-p"}\n' * count)
            seconds, megabytes = measure(["-m", "poetgen", "generate", "--input", str(path)])
            print(f"{count:,} requests: {seconds:.0f} s, {megabytes:.0f} MB")
