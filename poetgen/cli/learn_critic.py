"""poetgen learn-critic"""

import os
import random
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from poetgen.cli import terminal
from poetgen.errors import PoetgenError
from poetgen.language import _, translate

if TYPE_CHECKING:
    from poetgen.corpus.records import CleanPoem
    from poetgen.engines.interface import Engine, Floats

_PIECE = 250  # poems between reports of progress


def learn_critic(
    model: Annotated[Path, typer.Option(help=_("A folder from `poetgen train`. The critic is saved in it."))],
    spoiled: Annotated[
        int, typer.Option(min=0, max=20_000, help=_("Spoiled real poems to learn from. With 0, no corpus is needed."))
    ] = 900,
    device: Annotated[str, typer.Option(help=_("cpu, cuda, mps or auto."))] = "cpu",
) -> None:
    """Fit the critic that the default strategy reranks with, from the shipped ratings."""
    import numpy as np

    from poetgen.corpus.loading import load_corpus
    from poetgen.critic.critic import CRITIC_FILE
    from poetgen.critic.fitting import fit, held_out, rank_correlation
    from poetgen.critic.negatives import spoiled_pairs
    from poetgen.critic.ratings import read_ratings
    from poetgen.engines.loading import load_engine

    engine = load_engine(model, device)
    folder = engine.folder
    if folder is None or engine.vocabulary is None:
        raise PoetgenError(_("A critic needs a model that poetgen trained."))
    if (folder / CRITIC_FILE).exists():
        raise PoetgenError(
            _("{model} already has a critic. To fit it again, delete {file}.", model=model, file=folder / CRITIC_FILE)
        )
    if not os.access(folder, os.W_OK):
        raise PoetgenError(_("Cannot write in {folder}. Copy the model to a folder of your own.", folder=folder))
    ratings = read_ratings()
    with terminal.progress() as report:
        pairs = spoiled_pairs(load_corpus(report=report).split.train, spoiled, random.Random(0)) if spoiled else []
    table = _read(engine, [*(rating.poem for rating in ratings), *(poem for pair in pairs for poem in pair)])
    rated, paired = np.split(table, [len(ratings)])
    spoiling = paired[::2] - paired[1::2]

    apart = held_out(ratings)
    trial = fit([ratings[index] for index in np.flatnonzero(~apart)], rated[~apart], spoiling)
    unseen = [ratings[index] for index in np.flatnonzero(apart)]
    scores, predicted = np.array([rating.score for rating in unseen]), rated[apart] @ trial.weights
    fit(ratings, rated, spoiling).save(folder)
    terminal.emit(_("Rank correlation with {count:,} ratings on unseen titles:", count=len(unseen)))
    for name, groups in (
        (_("among one search's poems"), [rating.search for rating in unseen]),
        (_("among the poems on one title"), [rating.group for rating in unseen]),
        (_("among all"), [""] * len(unseen)),
    ):
        terminal.emit(f"{rank_correlation(scores, predicted, groups):5.2f}  {translate(name)}")


def _read(engine: "Engine", poems: list["CleanPoem"]) -> "Floats":
    import numpy as np

    from poetgen.critic.features import features

    pieces = []
    with terminal.progress() as report:
        for start in range(0, len(poems), _PIECE):
            report(_("Reading the rated poems"), start, len(poems))
            pieces.append(features(engine, poems[start : start + _PIECE]))
    return np.vstack(pieces)
