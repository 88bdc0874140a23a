"""poetgen learn-gamma"""

import os
from pathlib import Path
from typing import Annotated

import typer

from poetgen.cli import terminal
from poetgen.errors import PoetgenError


def learn_gamma(
    model: Annotated[Path, typer.Option(help="A folder from `poetgen train`. The policies are saved in it.")],
    updates: Annotated[
        int, typer.Option(min=1, max=100_000, help="Updates for each policy, of 32 searches each.")
    ] = 50,
    held_out: Annotated[
        int, typer.Option(min=2, max=1000, help="Titles for validation, and as many for the comparison.")
    ] = 96,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    device: Annotated[str, typer.Option(help="cpu, cuda, mps or auto.")] = "cpu",
    precision: Annotated[str, typer.Option(help="exact, or int8: faster on a CPU.")] = "exact",
) -> None:
    """Learn --gamma auto, position and prefix by REINFORCE, and compare them with every fixed γ."""
    from poetgen.poet import Poet
    from poetgen.search.gamma import POLICY_FILE, VARIANTS, save_policies
    from poetgen.tools.reinforce import GammaLab

    poet = Poet.load(model, device, None, precision)
    folder = poet.model.folder
    if folder is None or poet.model.vocabulary is None:
        raise PoetgenError("A learned γ needs a model that poetgen trained.")
    if (folder / POLICY_FILE).exists():
        raise PoetgenError(f"{model} already has learned policies. To learn them again, delete {folder / POLICY_FILE}.")
    if not os.access(folder, os.W_OK):
        raise PoetgenError(f"Cannot write in {folder}. Copy the model to a folder of your own.")
    with terminal.progress() as report:
        done = 0

        def advance(searches: int) -> None:
            nonlocal done
            done += searches
            report("Learning γ", done, lab.searches(len(VARIANTS), updates))

        lab = GammaLab(poet, seed, held_out, advance)
        policies = {variant: lab.learn(variant, updates) for variant in VARIANTS}
        save_policies(folder, policies)
        results = lab.evaluate(policies)
    terminal.emit(f"{'gamma':9}{'reward':>7}  against the best fixed, with a 95% interval")
    for name, (reward, gap) in results.items():
        assert gap is not None
        terminal.emit(f"{name:9}{reward:7.3f}  {gap.mean:+.3f} ({gap.low:+.3f} to {gap.high:+.3f})")
