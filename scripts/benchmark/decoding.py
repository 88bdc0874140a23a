"""Time poetgen, transformers and CTranslate2 in turn on the shipped weights. Use an otherwise idle machine.

    pip install ctranslate2
    pip install --target OLD transformers==4.56.2
    python -m scripts.benchmark.decoding OLD [ROUNDS]

poetgen runs with every rule on, and the peers with none.
"""

import os
import subprocess
import sys
import time
from statistics import median

SHARED = ("one sample", "20 samples", "beam 20")
VARIANTS = ("diverse-beam", "group-beam", "stochastic-beam", "default", "beam 200", "beam 1000")


class Worker:
    def __init__(self, engine: str, path: str = "") -> None:
        env = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, [path, os.environ.get("PYTHONPATH")]))}
        command = [sys.executable, "-m", "scripts.benchmark.engines", engine]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=env)

    def time(self, case: str) -> float:
        time.sleep(0.03)  # the last engine's threads stop spinning
        print(case, file=self.process.stdin, flush=True)
        return float(self.process.stdout.readline())


def main(old_transformers: str, rounds: int) -> None:
    ours = Worker("poetgen")
    peers = {"transformers": Worker("transformers"), "CTranslate2": Worker("ctranslate2")}
    peers["transformers 4.56.2"] = Worker("transformers", old_transformers)
    for worker in (ours, *peers.values()):
        worker.time("beam 20")
    pairs = [(case, name, peers[name], case) for case in SHARED for name in ("transformers", "CTranslate2")]
    pairs.append(("group beam", "transformers 4.56.2", peers["transformers 4.56.2"], "group beam"))
    pairs += [("beam 20", case, ours, case) for case in VARIANTS]
    print(f"{'poetgen':12}{'ms':>6}  {'against':20}{'ms':>6}  their time over ours")
    for case, name, worker, their_case in pairs:
        count = 3 if their_case in VARIANTS[-2:] else rounds
        mine, theirs = zip(*((ours.time(case), worker.time(their_case)) for _ in range(count)), strict=True)
        ratio = median(b / a for a, b in zip(mine, theirs, strict=True))
        print(f"{case:12}{median(mine):6.0f}  {name:20}{median(theirs):6.0f}  {ratio:.2f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 9)
