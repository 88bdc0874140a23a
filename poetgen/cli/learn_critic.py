"""poetgen learn-critic"""

import random
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from poetgen.cli import terminal
from poetgen.cli.learning import folder_to_add_to
from poetgen.language import _, translate

if TYPE_CHECKING:
    from poetgen.critic.ratings import Rating


def learn_critic(
    model: Annotated[Path, typer.Option(help=_("A folder from `poetgen train`. The critic is saved in it."))],
    spoiled: Annotated[
        int, typer.Option(min=0, max=20_000, help=_("Spoiled real poems to learn from. With 0, no corpus is needed."))
    ] = 900,
    device: Annotated[str, typer.Option(help=_("cpu, cuda, mps or auto."))] = "cpu",
) -> None:
    """Fit the critic that the default strategy reranks with, from the shipped ratings."""
    from poetgen.corpus.loading import load_corpus
    from poetgen.critic.critic import CRITIC_FILE
    from poetgen.critic.features import features
    from poetgen.critic.fitting import fit
    from poetgen.critic.negatives import real_and_spoiled
    from poetgen.critic.ratings import ratings_for_critic
    from poetgen.engines.loading import load_engine

    engine = load_engine(model, device)
    folder = folder_to_add_to(engine, CRITIC_FILE)
    ratings, poems = ratings_for_critic(), []
    with terminal.progress() as report:
        if spoiled:
            ratings += real_and_spoiled(load_corpus(report=report).split.validation, spoiled, random.Random(0))
        for poem in features(engine, [rating.poem for rating in ratings]):
            poems.append(poem)
            report(_("Reading the rated poems"), len(poems), len(ratings))
        report(_("Fitting the critic"), 0, None)
        apart = {rating.group for rating in ratings if rating.poem.title and rating.is_held_out}
        seen, unseen = (
            [n for n, each in enumerate(ratings) if (each.group in apart) == side] for side in (False, True)
        )
        trial = fit([ratings[n] for n in seen], [poems[n] for n in seen])
        fit(ratings, poems).save(folder)
    _report([ratings[n] for n in unseen], trial.scores([poems[n] for n in unseen]))


def _report(ratings: list["Rating"], predictions: list[float]) -> None:
    import numpy as np

    from poetgen.critic.ratings import rank_correlation

    read = [n for n, rating in enumerate(ratings) if not rating.assumed]
    scores, predicted = np.array([ratings[n].score for n in read]), np.array(predictions)[read]
    terminal.emit(_("Rank correlation with {count:,} ratings on unseen titles:", count=len(read)))
    for name, groups in (
        (_("among one search's poems"), [ratings[n].source for n in read]),
        (_("among one search's poems on one title"), [ratings[n].source + ratings[n].group for n in read]),
        (_("among all"), [""] * len(read)),
    ):
        terminal.emit(f"{rank_correlation(scores, predicted, groups):5.2f}  {translate(name)}")
    if real := [score for rating, score in zip(ratings, predictions, strict=True) if rating.source == "real"]:
        terminal.emit(_("Unseen real poems score {score:.1f} on average.", score=np.mean(real)))
