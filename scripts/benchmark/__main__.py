"""poetgen beside transformers and CTranslate2 on the shipped weights, as the tables of docs/speed.md.

    pip install ctranslate2
    python -m scripts.benchmark [--rounds N] [--cpu-time]

Use an otherwise idle machine. Every engine gets one thread for each processor that the command may run on.
"""

import argparse
import subprocess
import sys
import time
from importlib.metadata import version
from statistics import median

from poetgen.engines.onnx_session import thread_count
from scripts.benchmark.startup import measure

PEERS = [
    ("beam 20, exact", "transformers"),
    ("beam 20, exact", "ctranslate2"),
    ("beam 20, int8", "ctranslate2"),
    ("one sample, exact", "transformers"),
    ("one sample, exact", "ctranslate2"),
    ("one sample, int8", "ctranslate2"),
]
COMMANDS = [
    "generate --strategy beam",
    "generate --title 秋夜 --seed 0",
    "generate --about 秋天的夜里想念家乡 --seed 0",
    "generate --occasion birthday --seed 0",
]
_TORCH = "import torch"


class Worker:
    """An engine in a process of its own, so that no two share a pool of threads."""

    def __init__(self, engine: str, cpu_time: bool) -> None:
        clock = "process_time" if cpu_time else "perf_counter"
        command = [sys.executable, "-m", "scripts.benchmark.engines", engine, clock]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def time(self, case: str) -> float:
        time.sleep(0.1)  # the last engine's threads stop spinning
        print(case, file=self.process.stdin, flush=True)
        return float(self.process.stdout.readline())


def searches(rounds: int, cpu_time: bool) -> None:
    workers = {name: Worker(name, cpu_time) for name in ("poetgen", "transformers", "ctranslate2")}
    ours = workers["poetgen"]
    for case, peer in PEERS:  # to warm up
        ours.time(case)
        workers[peer].time(case)
    print("| a 七绝 | our ms | against | their ms | their time over ours |\n|---|---|---|---|---|")
    for case, peer in PEERS:
        mine, theirs = zip(*((ours.time(case), workers[peer].time(case)) for _ in range(rounds)), strict=True)
        ratio = median(b / a for a, b in zip(mine, theirs, strict=True))
        print(
            f"| {case} | {median(mine) * 1000:.0f} | {peer} | {median(theirs) * 1000:.0f} | {ratio:.2f} |", flush=True
        )
    batch, in_turn = ours.time("default, as a batch"), ours.time("default, in turn")
    print(f"\nEight titles under the default: {batch:.1f} s as a batch, {in_turn:.1f} s in turn.\n")
    for worker in workers.values():
        worker.process.communicate()


def processes(rounds: int, cpu_time: bool) -> None:
    commands = {_TORCH: ["-c", _TORCH]} | {command: ["-m", "poetgen", *command.split()] for command in COMMANDS}
    runs = [{name: measure(command, cpu_time) for name, command in commands.items()} for _ in range(rounds)]
    print(f"| the whole process | s | share of `{_TORCH}` | peak MB |\n|---|---|---|---|")
    for name in commands:
        seconds, megabytes = (median(values) for values in zip(*(run[name] for run in runs), strict=True))
        share = median(run[name][0] / run[_TORCH][0] for run in runs)
        print(f"| `{name}` | {seconds:.2f} | {share:.2f} | {megabytes:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--cpu-time", action="store_true", help="count processor time, on a machine that is not idle")
    options = parser.parse_args()
    libraries = ", ".join(f"{name} {version(name)}" for name in ("onnxruntime", "torch", "transformers", "ctranslate2"))
    print(f"Threads: {thread_count()}. {libraries}.\n")
    searches(options.rounds, options.cpu_time)  # first, since it fills the cache of graphs
    processes(options.rounds, options.cpu_time)


if __name__ == "__main__":
    main()
