"""poetgen train"""

import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Annotated

import typer

from poetgen.cli import terminal
from poetgen.cli.options import Encoding, Label
from poetgen.errors import PoetgenError
from poetgen.files import claimed_folder, locked_folder
from poetgen.language import _
from poetgen.paths import model_folder

if TYPE_CHECKING:
    import torch

    from poetgen.corpus.prepare import Corpus
    from poetgen.training.checkpoint import Source
    from poetgen.training.run import Run

_LEARNED = 0.99  # of the perplexity before


def train(
    corpus: Annotated[
        list[Path] | None,
        typer.Argument(help=_("Files or folders of poems. Default: Tang to Qing poetry, downloaded.")),
    ] = None,
    preset: Annotated[
        str | None,
        typer.Option(help=_("smoke (1 minute), default (15), shipped, finetune, parallel, or a YAML file.")),
    ] = None,
    minutes: Annotated[float | None, typer.Option(help=_("A time budget, which the schedule fits."))] = None,
    steps: Annotated[int | None, typer.Option(help=_("A number of steps in its place: reproducible."))] = None,
    out: Annotated[
        Path | None, typer.Option("--out", "--output", "-o", help=_("A new folder. Default: the next runs/N."))
    ] = None,
    init: Annotated[str | None, typer.Option(help=_("Fine-tune this model: a folder, or default."))] = None,
    resume: Annotated[Path | None, typer.Option(help=_("Continue the run in this folder."))] = None,
    label: Label = None,
    encoding: Encoding = None,
    seed: Annotated[int | None, typer.Option(help=_("Seeds the weights and the order. Default: 0."))] = None,
    device: Annotated[str, typer.Option(help=_("auto, cpu, cuda or mps."))] = "auto",
) -> None:
    """Train a model, on the default corpus if none is given."""
    from poetgen.training.preset import load_preset

    if minutes is not None and steps is not None:
        raise PoetgenError(_("--minutes and --steps both set the run's length. Give one."))
    if steps is not None and steps < 1:
        raise PoetgenError(_("--steps must be 1 or more, not {steps}.", steps=steps))
    budget = {"steps": steps} if steps else {"minutes": minutes, "steps": 0} if minutes is not None else {}
    if resume:
        fixed = {"--preset": preset, "--init": init, "--label": label, "--seed": seed}
        fixed["--out"] = None if out in (None, resume) else str(out)
        if given := [name for name, value in fixed.items() if value is not None]:
            raise PoetgenError(
                _("--resume continues a run with its own settings and folder. Remove {given}.", given=given[0])
            )
    else:
        settings = replace(load_preset(preset or ("finetune" if init else "default")), **budget)
        if settings.added_layers and not init:
            raise PoetgenError(_("This preset adds layers to a trained model. Name that model with --init."))

    from poetgen.engines.torch_folder import load_model
    from poetgen.training.checkpoint import Source, load_checkpoint
    from poetgen.training.processes import joined
    from poetgen.training.run import Run

    paths = [str(path.resolve()) for path in corpus or ()]
    with joined(device) as (where, first), ExitStack() as held:
        terminal.silence(not first)
        if first:  # the others write nothing
            out = held.enter_context(locked_folder(resume) if resume else claimed_folder(out))
        if resume:
            state, tensors = load_checkpoint(resume)
            state.preset = replace(state.preset, **budget)
            state.source = replace(
                state.source, paths=paths or state.source.paths, encoding=encoding or state.source.encoding
            )
            run = Run.resume(resume, _load(state.source), state, tensors, where)
            for note in run.mend_folder() if first else ():
                terminal.say(note)
            state.finished = state.finished and not budget or state.progress >= 1
        else:
            base = load_model(model_folder(init)) if init else None
            source = Source(paths, label, encoding)
            run = Run.start(out or Path(), _load(source), source, settings, seed or 0, where, base)
            if first:
                run.create_folder(base)
        _train(run, where, first)


def _load(source: "Source") -> "Corpus":
    from poetgen.corpus.loading import RELEASES, load_corpus
    from poetgen.render.corpus import corpus_report

    with terminal.progress() as report:
        paths, releases = [Path(path) for path in source.paths], RELEASES if source.later_dynasties else RELEASES[:1]
        corpus = load_corpus(paths, source.label_column, source.encoding, report, releases)
    terminal.messages().print(corpus_report(corpus))
    return corpus


def _train(run: "Run", device: "torch.device", first: bool) -> None:
    from poetgen.render.curve import loss_curve
    from poetgen.training.loop import Trainer

    state, folder = run.state, terminal.quoted(str(run.folder))
    size = sum(weight.numel() for weight in run.model.parameters()) / 1e6
    terminal.say(
        _("Training {size:.1f} million parameters on {device}, in {folder}.", size=size, device=device, folder=folder)
    )
    trainer = Trainer(run)
    if state.preset.compile and not (trainer.compiled or trainer.int8):
        terminal.say(_("There is no C++ compiler, so the run goes without `compile`, and is slower."))
    if state.preset.cpu_int8 and device.type == "cpu" and not trainer.int8:
        terminal.say(
            _(
                "The run goes without `cpu_int8`, and is slower. That needs AVX-512 VNNI, a C++ compiler, a single "
                "process, and heads and an ffn_width in multiples of 32."
            )
        )
    with _stop_on_signal() as stop, terminal.progress() as show:
        for report in trainer.steps(stop.is_set):
            left = state.seconds * (1 - report.progress) / report.progress
            clock = f"{left // 60:.0f}:{int(left % 60):02d}"
            status = _("step {step}  loss {loss:.2f}  {clock} left", step=state.step, loss=report.loss, clock=clock)
            show(status, report.progress, 1)
            if report.perplexity and first:
                terminal.say(
                    _(
                        "{progress:4.0%}  {status}  validation perplexity {perplexity:.1f}",
                        progress=report.progress,
                        status=status,
                        perplexity=report.perplexity,
                    )
                )
                terminal.say(f"      {_sample(run)}")
    if not first:
        return
    terminal.messages().print(loss_curve(state.metrics))
    if not state.finished:
        terminal.say(_("Stopped and saved. To go on:"))
        terminal.emit(f"poetgen train --resume {folder}")
        return
    if state.progress < 1:
        terminal.say(_("Stopped early: the model had begun to overfit. The best one is kept."))
    before, after = state.first_perplexity, state.best_perplexity or 0.0
    if before is None:
        terminal.say(_("Best validation perplexity {after:.1f}.", after=after))
    else:
        terminal.say(_("Validation perplexity {before:.1f} before, and {after:.1f} after.", before=before, after=after))
        if after > _LEARNED * before:
            terminal.say(_("The model has learned next to nothing from these poems. Give it more, or newer ones."))
    terminal.say(_("To write with this model:"))
    terminal.emit(
        f"poetgen generate {'--model' if run.model.causal else '--strategy mask-predict --parallel-model'} {folder}"
    )


def _sample(run: "Run") -> str:
    from poetgen.engines.torch_engine import TorchEngine
    from poetgen.poet import Poet

    if not run.model.causal:
        return ""
    poem = run.corpus.split.validation[run.state.step % len(run.corpus.split.validation)]
    model = TorchEngine(run.model, run.vocabulary)
    form = poem.kind.replace("律", "绝").replace("词", "忆江南")
    (sample,) = Poet(model).generate(form=form, rules="none", strategy="top-p", seed=run.state.step)
    return sample.text.replace("\n", "")


@contextmanager
def _stop_on_signal() -> Iterator[Event]:
    """Ctrl-C and SIGTERM let the step end, so that the checkpoint is of a whole step."""
    stop = Event()
    previous = {
        number: signal.signal(number, lambda *details: stop.set()) for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
