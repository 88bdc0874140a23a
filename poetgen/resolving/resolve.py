"""A request -> its spec: the form, the fixed characters, the words and the rules that it comes to."""

from poetgen.constraints import avoided, openings  # noqa: F401  # they register themselves
from poetgen.corpus.keywords import MAX_KEYWORDS
from poetgen.errors import ConflictError, PoetgenError
from poetgen.options import choose, flag
from poetgen.request import Request
from poetgen.resolving.free import asks_for_text, resolve_text
from poetgen.resolving.parts import choose_parts, command_line
from poetgen.resolving.subject import read_subject, with_subject
from poetgen.resolving.template import ACROSTIC_PLACES, place_acrostic, read_template
from poetgen.seeds import new_seed
from poetgen.spec import Spec
from poetgen.text.script import HAN_RUN, simplify, simplify_name
from poetgen.text.verse import tidy
from poetgen.verse.books import find_book
from poetgen.verse.forms import Form, find_form
from poetgen.verse.rules import LEVELS, find_order


def _chinese(name: str, text: str) -> list[str]:
    runs = HAN_RUN.findall(tidy(text))
    if not runs or any(character.isalnum() for character in HAN_RUN.sub("", tidy(text))):
        raise PoetgenError(f"{flag(name)} takes Chinese characters only, not {text}.")
    return runs


def resolve(request: Request) -> Spec:
    if asks_for_text(request):
        return resolve_text(request)
    strategy, constraints, scorers = choose_parts(request)
    level = choose("rules", request.rules, LEVELS)
    if level == "none" and (ignored := request.given("rhyme", "rhyme_book", "pattern")):
        raise PoetgenError(f"{flag(ignored[0])} has no effect with --rules none. Remove one of them.")
    acrostic = "".join(_chinese("acrostic", request.acrostic)) if request.acrostic else ""
    subject = read_subject(request, acrostic)
    form, typed, excused = _layout(request, acrostic, request.form or subject.form)
    if request.pattern and not form.orders:
        raise PoetgenError(f"--pattern has no effect on {form.name}. Remove it.")
    strategy.check_size(form)

    words = [word for text in request.keywords for word in _chinese("keywords", text)]
    keywords = {simplify_name(word) if len(word) == 1 else simplify(word): word for word in words}
    if len(keywords) > MAX_KEYWORDS:
        raise PoetgenError(f"There are {len(keywords)} keywords; the limit is {MAX_KEYWORDS}.")

    text = simplify("".join(typed.get(position, "_") for position in range(form.size)))
    seed = new_seed() if request.seed is None else request.seed
    spec = Spec(
        form=form,
        book=find_book(request.rhyme_book or form.default_book),
        level=level,
        order=find_order(simplify(request.pattern.strip()), form.lengths[0]) if request.pattern else None,
        rhyme=request.rhyme,
        fixed={at: simplify_name(typed[at]) if at in excused else text[at] for at in sorted(typed)},
        excused=excused,
        keywords=tuple(keywords),
        repeats=request.allow_repeats,
        style=request.style or "",
        prompt=request.prompt or "",
        strategy=strategy,
        constraints=constraints,
        scorers=scorers,
        n=request.n,
        seed=seed,
        typed=typed,
        typed_keywords=keywords,
        traditional=choose("script", request.script, ("simplified", "traditional")) == "traditional",
        arguments=command_line(request, strategy, form=request.form or form.name, rules=level, seed=seed),
    )
    return with_subject(spec, request, subject, acrostic)


def _layout(request: Request, acrostic: str, name: str) -> tuple[Form, dict[int, str], frozenset[int]]:
    """The form, the fixed characters, and which of them the acrostic alone fixes."""
    form = find_form(name) if name else None
    if request.acrostic_at and not acrostic:
        raise PoetgenError("--acrostic-at has no effect without --acrostic.")
    typed: dict[int, str] = {}
    if request.template:
        form, typed = read_template(request.template, form, 0 if form else min(len(acrostic), 8))
    form = form or find_form("七绝" if len(acrostic) <= 4 else "七律")
    placed = place_acrostic(acrostic, choose("acrostic_at", request.acrostic_at, ACROSTIC_PLACES), form)
    for position, character in placed.items():
        if simplify(typed.get(position, character)) != simplify(character):
            raise ConflictError(
                f"The acrostic puts {character} at {form.describe(position)}, where the template has {typed[position]}."
            )
    return form, {**placed, **typed}, frozenset(placed.keys() - typed.keys())
