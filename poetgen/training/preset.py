"""Training settings, read from YAML. No torch."""

import sys
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

import msgspec
import msgspec.inspect
from msgspec import Meta

from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.paths import DATA
from poetgen.text.reading import read_yaml

_PRESETS = DATA / "presets"
_FINITE = sys.float_info.max
# msgspec tests "> 0" as "≥ the least denormal", which equals 0 once training has the CPU flush denormals.
_ABOVE_ZERO = sys.float_info.min

_Count = Annotated[int, Meta(ge=0)]
_Size = Annotated[int, Meta(ge=1)]
_Positive = Annotated[float, Meta(ge=_ABOVE_ZERO, le=_FINITE)]
_Share = Annotated[float, Meta(ge=0, le=1)]
_PositiveShare = Annotated[float, Meta(ge=_ABOVE_ZERO, le=1)]
_Weight = Annotated[float, Meta(ge=_ABOVE_ZERO, le=20)]


@dataclass(frozen=True)
class Preset:
    layers: Annotated[int, Meta(ge=1, le=48)] = 4
    width: Annotated[int, Meta(ge=1, le=2048)] = 192
    heads: _Size = 3
    ffn_width: Annotated[int, Meta(ge=1, le=8192)] = 512
    added_layers: _Count = 0  # to the model of --init, which otherwise sets the size
    latents: Annotated[int, Meta(ge=0, le=256)] = 0  # above 0: a bidirectional model with this many values of z

    minutes: _Positive = 15.0
    steps: _Count = 0  # above 0: the schedule follows steps, not the clock, and the run is reproducible
    batch_tokens: Annotated[int, Meta(ge=1, le=1 << 20)] = 4096
    micro_batch_tokens: _Size = 2048
    muon_rate: _Positive = 0.01
    adam_rate: _Positive = 0.004
    weight_decay: Annotated[float, Meta(ge=0, le=_FINITE)] = 0.03
    warmup_steps: _Count = 20
    decay_share: _PositiveShare = 0.6  # the learning rate falls linearly over this last share of the run
    negatives: _PositiveShare = 0.15  # share of the tokens absent from a micro-batch that its softmax samples
    compile: bool = False  # torch.compile; needs a C++ compiler
    cpu_bf16: bool = False  # mixed precision on a CPU that has bf16 instructions
    cpu_int8: bool = False  # products in int8, on a CPU with AVX-512 VNNI; needs a C++ compiler
    inherit_lines: bool = True  # keep the index of lines of the model of --init, and add to it

    corpus_share: _PositiveShare = 1.0  # share of the corpus that an epoch draws on, afresh each time
    tang_weight: _Weight = 1.0  # times that a Tang poem is seen in an epoch
    later_weight: _Weight = 1.0  # the same, for a poem of the default corpus's second collection
    ci_weight: _Weight = 1.0  # the same, for a 词
    occasion_weight: _Weight = 1.0  # the same, for a poem on one of the occasions that the corpus has few of
    plain_weight: _Weight = 1.0  # the same, for a poem that is labelled as plain
    written_weight: Annotated[float, Meta(ge=0, le=100)] = 0.0  # the same, for the model-written poems in data/poems
    requests_weight: _Weight = 1.0  # a further factor, for those of them that answer everyday requests
    clauses: _Share = 0.0  # share of 律诗 and 词 that lend a couplet of several clauses, or of an unusual length
    couplets: _Share = 0.15  # share of 律诗 that lend a middle couplet to an epoch
    quatrains: _Share = 0.0  # share of 律诗 that lend a half to an epoch, as a 绝句
    other_shapes: _Share = 0.0  # share of the short poems of other shapes that an epoch sees
    passages: _Share = 0.0  # share of the long ones that it sees, cut into passages
    titles: _Share = 0.6  # share of the prompts that have the poem's title
    keywords: _Share = 0.35  # share that have some of its words

    evaluate_every: _Positive = 0.1  # share of the run between validations
    checkpoint_seconds: _Positive = 120.0
    keep_best: bool = True  # if not, the folder holds the model as last validated
    patience: _Count = 2  # on a corpus seen whole, stop after this many validations without a new best; 0 never stops

    def __post_init__(self) -> None:
        for field in fields(self):
            _read_setting(field.name, getattr(self, field.name), field.type, strict=True)
        if self.width % (2 * self.heads):
            raise PoetgenError(
                _("width ({width}) must be a multiple of twice heads ({heads}).", width=self.width, heads=self.heads)
            )


def _read_setting(name: str, value: Any, schema: Any, *, strict: bool) -> Any:
    try:
        return msgspec.convert(value, schema, strict=strict)
    except msgspec.ValidationError:
        raise PoetgenError(_complaint(name, repr(value)[:40], msgspec.inspect.type_info(schema))) from None


def _complaint(name: str, shown: str, kind: msgspec.inspect.Type) -> str:
    if not isinstance(kind, msgspec.inspect.IntType | msgspec.inspect.FloatType):
        return _("{name} must be true or false, not {shown}.", name=name, shown=shown)
    bounds = "> 0" if kind.ge == _ABOVE_ZERO else f"≥ {kind.ge}"
    if kind.le not in (None, _FINITE):
        bounds += f", ≤ {kind.le}"
    if isinstance(kind, msgspec.inspect.IntType):
        return _("{name} must be a whole number ({bounds}), not {shown}.", name=name, bounds=bounds, shown=shown)
    return _("{name} must be a number ({bounds}), not {shown}.", name=name, bounds=bounds, shown=shown)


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
    known = {field.name: field.type for field in fields(Preset)}
    if unknown := [str(key) for key in settings if key not in known]:
        raise PoetgenError(
            _(
                "{path} has an unknown setting, {unknown}. The settings are: {names}.",
                path=path,
                unknown=unknown[0],
                names=", ".join(known),
            )
        )
    try:
        # Not strictly, since YAML 1.1 reads 1e-3 as text.
        return Preset(**{key: _read_setting(key, value, known[key], strict=False) for key, value in settings.items()})
    except PoetgenError as error:
        raise PoetgenError(_("{source}: {message}", source=path, message=error)) from error
