"""The commands that need no model, as whole processes: median time and peak memory. Use an otherwise idle machine.

python -m scripts.benchmark.startup
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

ROUNDS = 5


def measure(command: list[str], cpu_time: bool = False) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    began = time.perf_counter()
    # An installed package has its bytecode, as torch does.
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    process = subprocess.Popen(
        [sys.executable, *command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=env
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) in (0, 1), command
    seconds = usage.ru_utime + usage.ru_stime if cpu_time else time.perf_counter() - began
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    commands = {"import torch": ["-c", "import torch"]}
    for arguments in ("--help", "check 白日依山尽，黄河入海流。", "forms", "rhymes 东"):
        commands[arguments.split()[0]] = ["-m", "poetgen", *arguments.split()]
    runs = [{name: measure(command) for name, command in commands.items()} for _ in range(ROUNDS)]
    for name in commands:
        seconds, megabytes = (median(values) for values in zip(*(run[name] for run in runs), strict=True))
        ratio = median(run[name][0] / run["import torch"][0] for run in runs)
        print(f"{name:14}{seconds:6.2f} s {megabytes:5.0f} MB  {ratio:.2f} of import torch")
    # A child's peak memory starts at its parent's, so the parent imports nothing large until here.
    from poetgen.corpus.loading import load_corpus

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "poems.txt")
        path.write_text("\n".join(poem.text for poem in load_corpus().split.train[::20][:10_000]), encoding="utf-8")
        print(f"check, 10,000 poems: {measure(['-m', 'poetgen', 'check', str(path)])[0]:.1f} s")


if __name__ == "__main__":
    main()
