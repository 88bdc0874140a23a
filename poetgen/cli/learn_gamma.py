"""poetgen learn-gamma"""

from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from poetgen.cli import terminal
from poetgen.errors import PoetgenError
from poetgen.files import write_atomically


def learn_gamma(
    model: Annotated[Path, typer.Option(help="A folder from `poetgen train`. The policies are saved in it.")],
    updates: Annotated[
        int, typer.Option(min=1, max=100_000, help="Updates for each policy, of 32 searches each.")
    ] = 50,
    held_out: Annotated[int, typer.Option(min=2, max=1000, help="Prompts kept for the comparison.")] = 96,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    device: Annotated[str, typer.Option(help="cpu, cuda, mps or auto.")] = "cpu",
) -> None:
    """Learn --gamma auto, position and prefix by REINFORCE, and compare them with every fixed γ."""
    import safetensors.numpy

    from poetgen.search.gamma import GRID, POLICY_FILE, VARIANTS

    if (model / POLICY_FILE).exists():
        raise PoetgenError(f"{model} already has learned policies. To learn them again, delete {model / POLICY_FILE}.")
    from poetgen.poet import Poet
    from poetgen.tools.reinforce import GammaLab

    lab = GammaLab(Poet.load(model, device), seed, held_out)
    with terminal.progress() as report:
        done, total = count(1), len(VARIANTS) * (updates + 1) + len(GRID)

        def advance() -> None:
            report("Learning γ", next(done), total)

        policies = {variant: lab.learn(variant, updates, advance) for variant in VARIANTS}
        write_atomically(model / POLICY_FILE, safetensors.numpy.save(policies))
        results = lab.evaluate(policies, advance)
    terminal.emit(f"{'gamma':9}{'reward':>7}  against the best fixed, with a 95% interval")
    for name, (reward, gap) in results.items():
        assert gap is not None
        terminal.emit(f"{name:9}{reward:7.3f}  {gap.mean:+.3f} ({gap.low:+.3f} to {gap.high:+.3f})")
