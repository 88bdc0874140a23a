"""A training run's loss curve, in characters."""

import math

from rich.cells import cell_len
from rich.text import Text

from poetgen.language import _, translate

_WIDTH, _HEIGHT = 60, 10


def loss_curve(metrics: list[dict[str, float]]) -> Text:
    training = [(row["step"], row["loss"]) for row in metrics]
    validation = [(row["step"], math.log(row["perplexity"])) for row in metrics if "perplexity" in row]
    if len(training) < 2:
        return Text()
    losses = [loss for _, loss in training + validation]
    low, high, last = min(losses), max(losses) + 1e-9, training[-1][0]
    grid = [[" "] * _WIDTH for _ in range(_HEIGHT)]
    for points, symbol in ((training, "."), (validation, "o")):
        for step, loss in points:
            grid[round((high - loss) / (high - low) * (_HEIGHT - 1))][round(step / last * (_WIDTH - 1))] = symbol
    rows = [f"{high - (high - low) * n / (_HEIGHT - 1):6.2f} |{''.join(row)}".rstrip() for n, row in enumerate(grid)]
    end = translate(_("step {step}", step=round(last)))
    footer = f"{'':7}+{'-' * _WIDTH}\n{'':8}0{' ' * (_WIDTH - 1 - cell_len(end))}{end}"
    return Text("\n".join([translate(_("Loss in nats a character (. training, o validation)")), *rows, footer]))
