"""What a request is about: its title, occasion and mood, and the words that come of them."""

from dataclasses import replace

from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.request import Request
from poetgen.spec import Spec
from poetgen.subjects.names import remainder
from poetgen.subjects.subject import Subject, draw_subject, find_subject
from poetgen.subjects.tables import real_words
from poetgen.text.script import HAN_RUN, simplify, simplify_name
from poetgen.text.traditional import to_traditional
from poetgen.text.verse import tidy

MAX_TITLE_TYPED = 40
MAX_AVOIDED = 200


def read_subject(request: Request, acrostic: str) -> Subject:
    title = simplify("".join(HAN_RUN.findall(tidy(request.title or ""))))
    if len(title) > MAX_TITLE_TYPED:
        raise PoetgenError(
            _(
                "The title has {count} characters; the limit is {limit}. For a sentence, use --about.",
                count=len(title),
                limit=MAX_TITLE_TYPED,
            )
        )
    subject = find_subject(
        about=request.about or ("" if title else request.title or ""),  # a title in English is read as a sentence
        title=title,
        occasion=request.occasion or "",
        mood=request.mood or "",
        avoid=request.avoid,
        acrostic=simplify_name(acrostic),
    )
    if len(subject.avoid) > MAX_AVOIDED:
        raise PoetgenError(
            _("There are {count:,} words to avoid; the limit is {limit}.", count=len(subject.avoid), limit=MAX_AVOIDED)
        )
    return subject


def with_subject(spec: Spec, request: Request, subject: Subject, acrostic: str) -> Spec:
    """`spec` has the form and the user's characters."""
    if spec.form.occasion and not subject.occasion:
        subject = read_subject(replace(request, occasion=spec.form.occasion), acrostic)
    bare = not (subject.title or spec.fixed or spec.keywords or spec.prompt or spec.form.opposed)
    if bare and spec.strategy.draws_subject:
        subject = draw_subject(subject, spec.seed)
    if "藏头" in simplify(request.about or "") and not acrostic:
        spec = replace(spec, notes=(*spec.notes, _("For an acrostic, give its characters with --acrostic.")))
    if subject.name and spec.fixed.keys() == set(spec.form.starts[: len(acrostic)]) and not request.template:
        spec = _complete_name(spec, subject, acrostic)
    avoid = (*subject.avoid, *subject.taboos)
    return replace(
        spec,
        avoid=frozenset(word for word in avoid if not any(word in keyword for keyword in spec.keywords)),
        openings=_openings(spec) if acrostic and spec.level != "none" else {},
        title=subject.title,
        occasion=subject.occasion,
        mood=subject.mood,
        hints=tuple(word for word in subject.hints if word not in spec.keywords),
        shown_title=" ".join((request.title or "").split()) or _fitting_title(spec, subject, acrostic),
        notes=(subject.note, *spec.notes) if subject.note else spec.notes,
    )


def _complete_name(spec: Spec, subject: Subject, name: str) -> Spec:
    heads = spec.form.starts[len(name) : -1]
    wish = "" if spec.form.opposed else remainder(subject.occasion, len(heads), subject.avoid)
    if not wish or set(wish) & set("".join([*spec.fixed.values(), *spec.keywords])):
        return spec
    added = dict(zip(heads, wish, strict=True))
    note = _(
        "The lines begin with {name}{wish}. For other words, give them all in --acrostic.",
        name=name,
        wish=_in_script(spec, wish),
    )
    return replace(spec, fixed={**spec.fixed, **added}, excused=spec.excused | set(added), notes=(*spec.notes, note))


def _openings(spec: Spec) -> dict[int, str]:
    """A word can begin at a line's first, third or fifth character, short of its last two."""
    openings = {}
    for position in spec.excused:
        line, column = spec.form.places[position]
        if column % 2 == 0 and column + 2 < spec.form.lengths[line] and spec.fixed[position] in real_words():
            openings[position + 1] = real_words()[spec.fixed[position]]
    return openings


def _fitting_title(spec: Spec, subject: Subject, acrostic: str) -> str:
    if subject.name and subject.occasion == "赞人":
        return _in_script(spec, "赠") + acrostic
    if subject.title:
        return _in_script(spec, subject.title)
    words = list(spec.typed_keywords.values())
    if len(words) == 1 and len(words[0]) == 1:
        return _in_script(spec, "咏") + words[0]
    return next((word for word in words if len(word) > 1), "")


def _in_script(spec: Spec, text: str) -> str:
    return to_traditional(text) if spec.traditional else text
