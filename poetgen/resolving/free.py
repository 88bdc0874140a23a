"""A request for free text: no verse, and the whole vocabulary of a Hugging Face model."""

from dataclasses import replace

from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.options import flag, options_of
from poetgen.request import Request
from poetgen.resolving.parts import choose_parts, command_line
from poetgen.seeds import new_seed
from poetgen.spec import Spec
from poetgen.strategies import DEFAULT_FOR_TEXT
from poetgen.verse.books import find_book
from poetgen.verse.form import Form

_OWN_OPTIONS = ("max_tokens", "length_penalty")
_SHARED_OPTIONS = ("form", "prompt", "n", "seed")
_TOKENS = 20


def asks_for_text(request: Request) -> bool:
    free = (request.form or "").strip().lower() == "free"
    if not free and (given := request.given(*_OWN_OPTIONS)):
        raise PoetgenError(_("{option} has no effect without --form free.", option=flag(given[0])))
    return free


def resolve_text(request: Request) -> Spec:
    for name in request.given(*options_of(Request)):
        if name not in (*_OWN_OPTIONS, *_SHARED_OPTIONS):
            raise PoetgenError(_("{option} has no effect with --form free. Remove it.", option=flag(name)))
    strategy, constraints, scorers = choose_parts(replace(request, strategy=request.strategy or DEFAULT_FOR_TEXT))
    if not strategy.writes_text:
        raise PoetgenError(
            _("With these options {strategy} writes only verse. Try --strategy beam or top-p.", strategy=strategy.name)
        )
    if request.length_penalty is not None and not strategy.pools:
        raise PoetgenError(
            _(
                "--length-penalty has no effect on {strategy}. Remove it, or use --strategy beam.",
                strategy=strategy.name,
            )
        )
    form = Form(name="free", family="free", lengths=(request.max_tokens or _TOKENS,), marks="。")
    strategy.check_size(form)
    seed = new_seed() if request.seed is None else request.seed
    return Spec(
        form=form,
        book=find_book(form.default_book),
        level="none",
        prompt=request.prompt or "",
        free=True,
        length_penalty=1.0 if request.length_penalty is None else request.length_penalty,
        strategy=strategy,
        constraints=constraints,
        scorers=scorers,
        n=request.n,
        seed=seed,
        arguments=command_line(request, strategy, max_tokens=form.size, seed=seed),
    )
