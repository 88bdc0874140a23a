"""poetgen learn-gamma"""

from pathlib import Path
from typing import Annotated

import typer

from poetgen.cli import terminal
from poetgen.cli.learning import folder_to_add_to
from poetgen.language import _


def learn_gamma(
    model: Annotated[Path, typer.Option(help=_("A folder from `poetgen train`. The policies are saved in it."))],
    updates: Annotated[
        int, typer.Option(min=1, max=100_000, help=_("Updates for each policy, of 32 searches each."))
    ] = 50,
    held_out: Annotated[
        int, typer.Option(min=2, max=1000, help=_("Titles for validation, and as many for the comparison."))
    ] = 96,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    device: Annotated[str, typer.Option(help=_("cpu, cuda, mps or auto."))] = "cpu",
    precision: Annotated[str, typer.Option(help=_("exact, or int8: faster on a CPU."))] = "exact",
) -> None:
    """Learn --gamma auto, position and prefix by REINFORCE, and compare them with every fixed γ."""
    from poetgen.poet import Poet
    from poetgen.search.gamma import POLICY_FILE, VARIANTS, save_policies
    from poetgen.tools.reinforce import GammaLab

    poet = Poet.load(model, device, None, precision)
    folder = folder_to_add_to(poet.model, POLICY_FILE)
    with terminal.progress() as report:
        done = 0

        def advance(searches: int) -> None:
            nonlocal done
            done += searches
            report(_("Learning γ"), done, lab.searches(len(VARIANTS), updates))

        lab = GammaLab(poet, seed, held_out, advance)
        policies = {variant: lab.learn(variant, updates) for variant in VARIANTS}
        save_policies(folder, policies)
        results = lab.evaluate(policies)
    terminal.emit(_("gamma     reward  against the best fixed, with a 95% interval"))
    for name, (reward, gap) in results.items():
        assert gap is not None
        terminal.emit(
            _(
                "{name:9}{reward:7.3f}  {mean:+.3f} ({low:+.3f} to {high:+.3f})",
                name=name,
                reward=reward,
                mean=gap.mean,
                low=gap.low,
                high=gap.high,
            )
        )
