"""A request -> its spec: the form, the fixed characters, the words and the rules that it comes to."""

import os
from pathlib import Path

from poetgen.constraints import avoided, cento, openings  # noqa: F401  # they register themselves
from poetgen.corpus.entries import Entry
from poetgen.corpus.keywords import MAX_KEYWORDS
from poetgen.corpus.readers import parse_entries, read_entries
from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.options import choose, flag
from poetgen.request import Request
from poetgen.resolving.free import asks_for_text, resolve_text
from poetgen.resolving.parts import choose_parts, command_line
from poetgen.resolving.subject import read_subject, with_subject
from poetgen.seeds import new_seed
from poetgen.spec import Spec
from poetgen.subjects.names import asked_acrostic
from poetgen.text.script import HAN_RUN, simplify, simplify_name
from poetgen.text.verse import tidy
from poetgen.verse.books import find_book
from poetgen.verse.layout import ACROSTIC_PLACES, Layout, lay_out_request
from poetgen.verse.rules import LEVELS


def _chinese(name: str, text: str) -> list[str]:
    runs = HAN_RUN.findall(tidy(text))
    if not runs or any(character.isalnum() for character in HAN_RUN.sub("", tidy(text))):
        raise PoetgenError(_("{option} takes Chinese characters only, not {text}.", option=flag(name), text=text))
    return runs


def resolve(request: Request) -> Spec:
    if asks_for_text(request):
        return resolve_text(request)
    strategy, constraints, scorers = choose_parts(request)
    level = choose("rules", request.rules, LEVELS)
    if level == "none" and (ignored := request.given("rhyme", "rhyme_book", "pattern")):
        raise PoetgenError(_("{option} has no effect with --rules none. Remove one of them.", option=flag(ignored[0])))
    acrostic = "".join(_chinese("acrostic", request.acrostic)) if request.acrostic else ""
    acrostic = acrostic or asked_acrostic(request.about or "")
    subject = read_subject(request, acrostic)
    answered = _answered_poem(request.answer) if request.answer else ""
    layout = _layout(request, request.form or ("" if answered else subject.form), acrostic, answered)
    form, typed, excused = layout.form, layout.typed, layout.excused
    strategy.check_size(form)

    words = [word for text in request.keywords for word in _chinese("keywords", text)]
    keywords = {simplify_name(word) if len(word) == 1 else simplify(word): word for word in words}
    if len(keywords) > MAX_KEYWORDS:
        raise PoetgenError(
            _("There are {count} keywords; the limit is {limit}.", count=len(keywords), limit=MAX_KEYWORDS)
        )

    text = simplify("".join(typed.get(position, "_") for position in range(form.size)))
    named = {at for at in excused if typed[at] in acrostic}
    seed = new_seed() if request.seed is None else request.seed
    spec = Spec(
        form=form,
        book=find_book(request.rhyme_book or form.default_book),
        level=level,
        order=layout.order,
        rhyme=request.rhyme,
        fixed={at: simplify_name(typed[at]) if at in named else text[at] for at in sorted(typed)},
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
        notes=layout.notes,
        arguments=command_line(request, strategy, form=request.form or form.name, rules=level, seed=seed),
    )
    return with_subject(spec, request, subject, acrostic)


def _layout(request: Request, form: str, acrostic: str, answer: str) -> Layout:
    if request.acrostic_at and not acrostic:
        raise PoetgenError(_("--acrostic-at has no effect without --acrostic."))
    return lay_out_request(
        form=form,
        template=request.template,
        acrostic=acrostic,
        acrostic_at=choose("acrostic_at", request.acrostic_at, ACROSTIC_PLACES),
        variant=request.variant,
        lines=request.lines,
        length=request.length,
        answer=answer,
        pattern=request.pattern,
        rhyme=request.rhyme,
        rhyme_book=request.rhyme_book,
    )


def _answered_poem(given: str) -> str:
    """From its text or its file, with or without a title above it."""
    if os.path.isfile(given):
        entries = list(read_entries(Path(given)))
    elif not HAN_RUN.search(given) or Path(given).suffix[1:].isascii() and Path(given).suffix[1:].isalpha():
        raise PoetgenError(_("--answer is neither a file nor a Chinese poem: {given}", given=given[:80]))
    else:
        entries = list(parse_entries(given.replace("\\n", "\n"), "--answer")) or [Entry(given, "--answer")]
    if len(entries) != 1:
        raise PoetgenError(_("--answer takes one poem, and it has {count}.", count=len(entries)))
    return entries[0].text
