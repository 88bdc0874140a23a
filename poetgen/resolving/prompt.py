"""A spec -> what the model is told."""

import difflib

from poetgen.corpus.keywords import MAX_KEYWORDS
from poetgen.engines.prompt import Prompt
from poetgen.errors import PoetgenError
from poetgen.language import _, sentences
from poetgen.spec import Spec
from poetgen.text.script import simplify
from poetgen.text.verse import tidy

_MOST_AHEAD = 24  # fixed characters named in the prompt; training never saw many more


def find_style(style: str, styles: list[str]) -> str:
    """The model's own name for a style: 唐 for 唐代 too."""
    plain = simplify(tidy(style).strip())
    matches = [name for name in styles if name.lower() == plain.lower()] or [
        name for name in styles if name == plain.rstrip("代朝诗")
    ]
    if plain and not matches:
        close = [_("Did you mean {name}?", name=name) for name in difflib.get_close_matches(plain, styles, 1, 0.5)]
        raise PoetgenError(
            sentences([_("This model has no style {style}.", style=style), *close, _("`poetgen styles` lists them.")])
        )
    return matches[0] if plain else ""


def build_prompt(spec: Spec, fixed: dict[int, str], styles: list[str]) -> Prompt:
    form = spec.form
    # A beginning needs no announcing: the model reads it before it writes anything.
    opening = next(position for position in range(form.size + 1) if position not in fixed)
    ahead = [
        (position, fixed[position]) for position in sorted(fixed) if position > opening or opening == 1 < len(fixed)
    ]
    return Prompt(
        form.kind,
        form.lengths,
        form.marks,
        tune=form.tune,
        style=find_style(spec.style, styles) or (spec.strategy.style if spec.strategy.style in styles else ""),
        title=spec.title,
        occasion=spec.occasion,
        mood=spec.mood,
        keywords=(*spec.keywords, *spec.hints)[:MAX_KEYWORDS],
        ahead=tuple(ahead[:_MOST_AHEAD]),
        text=spec.prompt,
    )
