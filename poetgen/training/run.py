"""A training run: its folder, model, optimiser and state, started afresh or from a checkpoint."""

import json
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path

import torch

from poetgen.corpus.labels import PLAIN, WRITTEN
from poetgen.corpus.line_index import MIN_LINE, LineIndex, line_hashes
from poetgen.corpus.prepare import Corpus
from poetgen.corpus.written import written_poems
from poetgen.engines.folder import is_whole, load_lines, read_model, save_lines
from poetgen.engines.prompt import format_2_tokens, new_vocabulary
from poetgen.engines.shape import Shape
from poetgen.engines.torch_folder import SavedModel, save_model
from poetgen.engines.transformer import Transformer
from poetgen.engines.vocabulary import MASK, Vocabulary, latent_token, style_token
from poetgen.errors import PoetgenError
from poetgen.files import write_atomically
from poetgen.language import _
from poetgen.training.checkpoint import RunState, Source, save_checkpoint
from poetgen.training.examples import characters_and_styles
from poetgen.training.inheriting import inherit
from poetgen.training.latents import Clusters
from poetgen.training.optimizer import Optimizer
from poetgen.training.preset import Preset

METRICS = "metrics.jsonl"
_SAME_CORPUS = 0.98  # share of the text that must be known; today's cleaning may read a little more


class Run:
    def __init__(self, folder: Path, corpus: Corpus, state: RunState, device: torch.device) -> None:
        preset = state.preset
        self.folder, self.corpus, self.state = folder, corpus, state
        self.vocabulary = Vocabulary(state.vocabulary)
        shape = Shape(len(self.vocabulary), preset.layers, preset.width, preset.heads, preset.ffn_width)
        shape = replace(shape, rope_theta=state.rope_theta, norm_eps=state.norm_eps)
        self.model = Transformer(shape, causal=not preset.latents)
        self.model.initialize(state.seed)
        self.model.to(device)
        self.optimizer = Optimizer(self.model, preset.muon_rate, preset.adam_rate, preset.weight_decay)
        self.clusters = Clusters(corpus.split.train, self.vocabulary, state.seed) if preset.latents else None

    @classmethod
    def start(
        cls,
        folder: Path,
        corpus: Corpus,
        source: Source,
        preset: Preset,
        seed: int,
        device: torch.device,
        base: SavedModel | None = None,
    ) -> "Run":
        if len(corpus.poems) < 2:
            raise PoetgenError(
                _(
                    "Training needs at least 2 poems, and {count} were kept. `poetgen data inspect` says why.",
                    count=len(corpus.poems),
                )
            )
        characters, styles = characters_and_styles(corpus)
        if preset.written_weight:
            styles += [PLAIN, WRITTEN]
        vocabulary = base.vocabulary if base else new_vocabulary(characters, styles)
        vocabulary = vocabulary.extended([*map(style_token, styles), *characters])
        if corpus.published or not base:  # a few poems would leave these untrained, and worse than none
            vocabulary = vocabulary.extended(format_2_tokens())
        if base:
            shape = base.transformer.shape
            # A bidirectional model may start from a causal one's first layers.
            converting = preset.latents and base.transformer.causal
            layers = min(preset.layers, shape.layers) if converting else shape.layers
            layers += preset.added_layers
            latents = preset.latents if converting else len(base.vocabulary.latents)
            preset = replace(preset, layers=layers, width=shape.width, heads=shape.heads, ffn_width=shape.ffn_width)
            preset = replace(preset, latents=latents)
        if preset.latents:
            vocabulary = vocabulary.extended([MASK, *map(latent_token, range(preset.latents))])
        state = RunState(preset, source, corpus.fingerprint, seed, vocabulary.tokens, base.training if base else None)
        if base:
            state.rope_theta, state.norm_eps = shape.rope_theta, shape.norm_eps
        run = cls(folder, corpus, state, device)
        if base:
            inherit(run.model, vocabulary, base)
        return run

    @classmethod
    def resume(
        cls, folder: Path, corpus: Corpus, state: RunState, tensors: dict[str, torch.Tensor], device: torch.device
    ) -> "Run":
        if not state.fingerprint and _began_on(corpus, folder, state):
            state.fingerprint = corpus.fingerprint
        if corpus.fingerprint != state.fingerprint:
            raise PoetgenError(
                _(
                    "Cannot resume {folder}: the corpus has changed since the run began, so its vocabulary and split "
                    "no longer hold. Restore the files, or start a new run with --init {folder}.",
                    folder=folder,
                )
            )
        run = cls(folder, corpus, state, device)
        for name, tensor in run._tensors().items():
            tensor.copy_(tensors[name])
        for leftover in folder.glob(".*.partial"):  # from a run that was killed while it wrote
            leftover.unlink(missing_ok=True)
        return run

    def create_folder(self, base: SavedModel | None) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        self._save_lines(base)
        self.export()
        self.save()

    def mend_folder(self) -> list[str]:
        """Write again whatever is damaged, and say what that has cost."""
        notes = []
        if self.model.causal:
            try:
                load_lines(self.folder)
            except PoetgenError:
                self._save_lines(None)
                notes.append(_("The index of lines was damaged. It is rebuilt, from this run's own corpus alone."))
        if not is_whole(self.folder):
            self.export()
            notes.append(_("The model was damaged. It is rebuilt from the checkpoint's weights, which are the latest."))
        return notes

    def _save_lines(self, base: SavedModel | None) -> None:
        if self.model.causal:
            preset = self.state.preset
            written = written_poems() if preset.written_weight else []
            lines = chain(self.corpus.all_lines(), *(poem.lines for poem in written))
            index = (
                base.lines.extended(lines) if base and base.lines and preset.inherit_lines else LineIndex.build(lines)
            )
            save_lines(self.folder, index)

    def save(self) -> None:
        save_checkpoint(self.folder, self.state, self._tensors())
        rows = "".join(json.dumps(row) + "\n" for row in self.state.metrics)
        write_atomically(self.folder / METRICS, rows.encode())

    def export(self) -> None:
        state = self.state
        facts = {"corpus": state.fingerprint, "seed": state.seed, "steps": state.step, "tokens": state.tokens}
        measured = {"minutes": round(state.seconds / 60, 1), "validation_perplexity": state.best_perplexity}
        prior = {"latent_prior": self.clusters.prior} if self.clusters else {}
        training = {**facts, **measured, **prior, "preset": asdict(state.preset), "base": state.base}
        save_model(self.folder, self.model, self.vocabulary, training)

    def _tensors(self) -> dict[str, torch.Tensor]:
        return {**self.model.state_dict(), **self.optimizer.state}


def _began_on(corpus: Corpus, folder: Path, state: RunState) -> bool:
    """Without a fingerprint: the run's index holds the corpus's lines, or else its vocabulary their text."""
    lines = [line for poem in corpus.split.train for line in poem.lines if len(line) >= MIN_LINE]
    if not lines:
        return False
    if is_whole(folder) and (index := read_model(folder).lines):
        return bool(index.holds(line_hashes(lines)).mean() >= _SAME_CORPUS)
    vocabulary, text = set(state.vocabulary), "".join(lines)
    return sum(character in vocabulary for character in text) >= _SAME_CORPUS * len(text)
