"""Time and memory to prepare the default corpus, or several times as much.

python -m scripts.benchmark.corpus [TIMES]
"""

import random
import resource
import sys
import time

from poetgen.corpus.download import fetch
from poetgen.corpus.prepare import prepare
from poetgen.corpus.readers import read_entries


def entries(times: int):
    """Each further copy has its characters permuted, so that it is no duplicate."""
    codes = range(0x4E00, 0x9FA6)
    for copy in range(times):
        table = dict(zip(codes, random.Random(copy).sample(codes, len(codes)), strict=True))
        for file in fetch(lambda *_: None):
            for entry in read_entries(file, encoding="utf-8"):
                yield entry._replace(text=entry.text.translate(table)) if copy else entry


if __name__ == "__main__":
    began = time.perf_counter()
    corpus = prepare(entries(int(sys.argv[1]) if len(sys.argv) > 1 else 1))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{len(corpus.poems):,} poems kept, {time.perf_counter() - began:.0f} s, {megabytes:.0f} MB")
