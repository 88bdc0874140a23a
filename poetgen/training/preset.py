"""Training settings, read from YAML. No torch."""

import math
from dataclasses import dataclass, fields
from pathlib import Path

from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.paths import DATA
from poetgen.text.reading import read_yaml

_PRESETS = DATA / "presets"
_LEVERS = ("couplets", "clauses", "quatrains", "other_shapes", "passages", "titles", "keywords")
_MAY_BE_ZERO = {
    "steps",
    "weight_decay",
    "patience",
    "latents",
    "added_layers",
    "warmup_steps",
    "written_weight",
    *_LEVERS,
}
_MOST = {
    **dict.fromkeys(("decay_share", "negatives", "corpus_share", *_LEVERS), 1),
    **{"layers": 48, "width": 2048, "ffn_width": 8192, "latents": 256, "batch_tokens": 1 << 20},
    **{"tang_weight": 20, "occasion_weight": 20, "plain_weight": 20, "written_weight": 100},
}


@dataclass(frozen=True)
class Preset:
    layers: int = 4
    width: int = 192
    heads: int = 3
    ffn_width: int = 512
    added_layers: int = 0  # to the model of --init, which otherwise sets the size
    latents: int = 0  # above 0: a bidirectional model with this many values of z

    minutes: float = 15.0
    steps: int = 0  # above 0: the schedule follows steps, not the clock, and the run is reproducible
    batch_tokens: int = 4096
    micro_batch_tokens: int = 2048
    muon_rate: float = 0.01
    adam_rate: float = 0.004
    weight_decay: float = 0.03
    warmup_steps: int = 20
    decay_share: float = 0.6  # the learning rate falls linearly over this last share of the run
    negatives: float = 0.15  # share of the tokens absent from a micro-batch that its softmax samples
    compile: bool = False  # torch.compile; needs a C++ compiler
    cpu_bf16: bool = False  # mixed precision on a CPU that has bf16 instructions
    inherit_lines: bool = True  # keep the index of lines of the model of --init, and add to it

    corpus_share: float = 1.0  # share of the corpus that an epoch draws on, afresh each time
    tang_weight: float = 1.0  # times that a Tang poem is seen in an epoch
    occasion_weight: float = 1.0  # the same, for a poem on one of the occasions that the corpus has few of
    plain_weight: float = 1.0  # the same, for a poem that is labelled as plain
    written_weight: float = 0.0  # the same, for the model-written poems in data/poems
    clauses: float = 0.0  # share of 律诗 and 词 that lend a couplet of several clauses, or of an unusual length
    couplets: float = 0.15  # share of 律诗 that lend a middle couplet to an epoch
    quatrains: float = 0.0  # share of 律诗 that lend a half to an epoch, as a 绝句
    other_shapes: float = 0.0  # share of the short poems of other shapes that an epoch sees
    passages: float = 0.0  # share of the long ones that it sees, cut into passages
    titles: float = 0.6  # share of the prompts that have the poem's title
    keywords: float = 0.35  # share that have some of its words

    evaluate_every: float = 0.1  # share of the run between validations
    checkpoint_seconds: float = 120.0
    patience: int = 2  # on a corpus seen whole, stop after this many validations without a new best; 0 never stops

    def __post_init__(self) -> None:
        for field in fields(self):
            name, value = field.name, getattr(self, field.name)
            if type(value) not in {bool: (bool,), int: (int,), float: (int, float)}[type(field.default)]:
                raise PoetgenError(
                    _(
                        "{name} must be a {kind}, not {value!r}.",
                        name=name,
                        kind=type(field.default).__name__,
                        value=value,
                    )
                )
            if field.type is bool:
                continue
            if not math.isfinite(value) or value < 0 or (value == 0 and name not in _MAY_BE_ZERO):
                raise PoetgenError(_("{name} must be a positive number, not {value}.", name=name, value=value))
            if value > _MOST.get(name, math.inf):
                raise PoetgenError(
                    _("{name} must be at most {limit}, not {value}.", name=name, limit=_MOST[name], value=value)
                )
        if self.width % (2 * self.heads):
            raise PoetgenError(
                _("width ({width}) must be a multiple of twice heads ({heads}).", width=self.width, heads=self.heads)
            )


def preset_names() -> list[str]:
    return sorted(path.stem for path in _PRESETS.glob("*.yaml"))


def load_preset(name: str) -> Preset:
    path = _PRESETS / f"{name}.yaml" if name in preset_names() else Path(name)
    if not path.is_file():
        raise PoetgenError(
            _(
                "There is no preset {name}. Give a YAML file, or one of: {names}.",
                name=name,
                names=", ".join(preset_names()),
            )
        )
    settings = read_yaml(path)
    known = [field.name for field in fields(Preset)]
    if unknown := [str(key) for key in settings if key not in known]:
        raise PoetgenError(
            _(
                "{path} has an unknown setting, {unknown}. The settings are: {names}.",
                path=path,
                unknown=unknown[0],
                names=", ".join(known),
            )
        )
    for key, value in settings.items():
        if isinstance(value, str) and "e-" in value.lower() and value.lower().replace("e-", "").isdigit():
            settings[key] = float(value)  # YAML 1.1 reads 1e-3 as text
    try:
        return Preset(**settings)
    except PoetgenError as error:
        raise PoetgenError(_("{source}: {message}", source=path, message=error)) from error
