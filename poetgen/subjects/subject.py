"""A request's sentence, title, occasion, mood and acrostic -> its subject."""

import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from poetgen.corpus.title_labels import occasion_of_title
from poetgen.errors import PoetgenError
from poetgen.language import _, sentences
from poetgen.subjects.classifier import STRONG, WEAK, cue_votes, shown_moods
from poetgen.subjects.names import is_name
from poetgen.subjects.recipient import find_age, find_person
from poetgen.subjects.sentence import (
    CONGRATULATIONS,
    GLAD,
    IMPERSONAL,
    SAD,
    SEASONS,
    Understanding,
    named_things,
    understand,
)
from poetgen.subjects.tables import Mood, Occasion, moods, occasions, things
from poetgen.subjects.taboos import taboo_words
from poetgen.subjects.titles import Title, compose_title, draw_title
from poetgen.subjects.wording import plain
from poetgen.text.script import HAN_RUN, simplify
from poetgen.text.verse import tidy

_HINTS = 2
_WISTFUL = re.compile("怀屈原|怀人|思[乡亲]|祭|扫墓|独坐")  # in a composed title, whatever the festival's usual mood
_IMAGES = ("flower", "thing", "sky", "pet")  # the kinds of things that a line can name
_PLACES = ("place", "peak")  # in a poem between people, nothing says who is there


@dataclass(frozen=True)
class Subject:
    title: str = ""  # what the model reads
    occasion: str = ""
    mood: str = ""
    hints: tuple[str, ...] = ()  # words that the model is shown, and need not use
    avoid: tuple[str, ...] = ()  # the words that the user rules out
    taboos: frozenset[str] = frozenset()  # those that the occasion, the mood and the person rule out
    form: str = ""  # that the sentence asks for
    name: str = ""  # the acrostic, if it is somebody's name
    note: str = ""  # what was understood


def find_subject(
    about: str = "",
    title: str = "",
    occasion: str = "",
    mood: str = "",
    avoid: Sequence[str] = (),
    acrostic: str = "",
) -> Subject:
    """`title` and `acrostic` are in simplified characters, and the rest as typed. An option beats the sentence, which
    beats the title, which beats the acrostic."""
    occasion = _choose("--occasion", occasion, occasions())
    mood = _choose("--mood", mood, moods())
    name = acrostic if acrostic and is_name(acrostic) and not _is_message(acrostic) else ""
    if about:
        understood = _read_sentence(about, occasion or _personal(occasion_of_title(title)), name)
    elif title:
        understood = _read_title(title, occasion, name)
    elif acrostic:
        understood = _read_acrostic(acrostic, occasion, name)
    else:
        usual = occasions()[occasion].mood if occasion else ""
        understood = Understanding(occasion=occasion, mood=usual)
    if mood:
        understood = replace(understood, mood=mood, denied_moods=())
    avoided = tuple(dict.fromkeys([*_avoided_words(avoid), *understood.avoid]))

    made = Title("")
    if about or understood.occasion or understood.things:
        made = compose_title(understood, avoided)
    if understood.mood == GLAD and not mood and _WISTFUL.search(made.text):
        understood = replace(understood, mood="深情")
    steer = title or made.text
    kinds = (*_IMAGES, *_PLACES) if understood.occasion in IMPERSONAL else _IMAGES
    images = [thing.name for thing in understood.things if thing.kind in kinds and thing.name not in steer]
    hints = tuple(word for word in images if not any(part in word for part in avoided))[:_HINTS] if about else ()
    subject = Subject(
        title=steer,
        occasion=understood.occasion,
        mood=understood.mood,
        hints=hints,
        avoid=avoided,
        taboos=taboo_words(understood, made.taboos, own=steer),
        form=understood.form,
        name=name,
    )
    return replace(subject, note=_describe(subject)) if about else subject


def draw_subject(subject: Subject, seed: int) -> Subject:
    """Give a subject that has no title one from the list, that does not go against its mood or what it avoids."""
    title, occasion = draw_title(seed, (*subject.avoid, *subject.taboos))
    taboos = taboo_words(Understanding(occasion=occasion, mood=subject.mood), own=title)
    return replace(subject, title=title, occasion=occasion, taboos=taboos)


def _personal(occasion: str) -> str:
    return occasion if occasion in (*CONGRATULATIONS, "悼念") else ""


def _read_sentence(about: str, occasion: str, name: str) -> Understanding:
    """A name is no subject: 给王梅写藏头诗 is for her, and not on plum blossom."""
    if name:
        about = simplify(tidy(about)).replace(name, "你")
    understood = understand(about, occasion)
    told = (
        occasion or _personal(understood.occasion) or cue_votes(understood.text).get(understood.occasion, 0) >= STRONG
    )
    if name and not told:
        return understand(about, "赞人")
    return understood


def _read_title(title: str, occasion: str, name: str) -> Understanding:
    """A title is read with care: it sets a mood only where the occasion leaves no doubt."""
    occasion = occasion or occasion_of_title(title) or _settled_occasion(title) or ("赞人" if name else "")
    cheerful = title[0] in "贺祝庆" and occasion != "悼念"
    if cheerful and not title.startswith(("贺兰", "祝融", "祝英")):
        return Understanding(title, occasion or "赞人", GLAD, find_person(title), find_age(title))
    mood = occasions()[occasion].mood if _personal(occasion) or not occasion_of_title(title) and occasion else ""
    if SAD in shown_moods(title) and occasion != "悼念":
        mood = SAD
    seasons = tuple(things()[season] for season in SEASONS if season in title)
    return Understanding(title, occasion, mood, find_person(title), find_age(title), seasons)


def _read_acrostic(acrostic: str, occasion: str, name: str) -> Understanding:
    """生日快乐 names its occasion, and 春江花月 its scene. Anything else is taken to be for somebody, and is kind."""
    named = () if name else named_things(acrostic)
    occasion = occasion or _settled_occasion(acrostic) or ("寿" if "寿" in acrostic[2:] else "")
    if not occasion and not named:
        occasion = "感怀" if SAD in shown_moods(acrostic) else "赞人"
    mood = occasions()[occasion].mood if occasion else ""
    return Understanding(acrostic, occasion, mood, None if name else find_person(acrostic), find_age(acrostic), named)


def _settled_occasion(text: str) -> str:
    votes = cue_votes(text)
    return next((occasion for occasion, vote in votes.items() if vote == max(votes.values()) and vote >= STRONG), "")


def _is_message(acrostic: str) -> bool:
    thing = things().get(acrostic)
    return (
        bool(_settled_occasion(acrostic)) and len(acrostic) == 2 or bool(thing and thing.kind not in ("figure", "none"))
    )


def _choose(option: str, typed: str, table: Mapping[str, Occasion | Mood]) -> str:
    if not typed:
        return ""
    wanted = plain(typed).strip(",")
    for entry in table.values():
        if wanted == entry.name:
            return entry.name
    for entry in table.values():
        if wanted in entry.synonyms:
            return entry.name
    if option == "--occasion":
        votes = cue_votes(wanted)
        guesses = [max(votes, key=votes.__getitem__)] if max(votes.values(), default=0) >= WEAK else []
    else:
        guesses = [] if re.search("[不没无别]| no", wanted) else shown_moods(wanted)
    if guesses:
        return guesses[0]
    known = {word.strip(): entry.name for entry in table.values() for word in entry.synonyms}
    if close := difflib.get_close_matches(wanted.strip(), known, 1, 0.75):
        raise PoetgenError(
            _(
                "{option} cannot be {typed}. Did you mean {close} ({meaning})?",
                option=option,
                typed=typed,
                close=close[0],
                meaning=known[close[0]],
            )
        )
    raise PoetgenError(
        _(
            "{option} cannot be {typed}. Use one of: {names}. For a sentence, use --about.",
            option=option,
            typed=typed,
            names=", ".join(table),
        )
    )


def _avoided_words(typed: Sequence[str]) -> list[str]:
    """Chinese words as they are; an English one by what a poem would call it."""
    words = []
    for text in typed:
        words += HAN_RUN.findall(simplify(tidy(text)))
        for english in re.findall(r"[^\W\d_]+(?: [^\W\d_]+)*", HAN_RUN.sub(",", tidy(text))):
            if plain(english) not in things():
                raise PoetgenError(
                    _("--avoid does not know the word {english}. Give it in Chinese characters.", english=english)
                )
            words += things()[plain(english)].spellings
        if not any(character.isalpha() for character in text):
            raise PoetgenError(_("--avoid takes words, not {text}.", text=text))
    return words


def _describe(subject: Subject) -> str:
    occasion, mood = occasions()[subject.occasion], moods()[subject.mood]
    parts = [
        _(
            "Understood: {occasion}, {mood}, titled {title}.",
            occasion=_glossed(occasion.name, occasion.english),
            mood=_glossed(mood.name, mood.english),
            title=subject.title,
        )
    ]
    if subject.form:
        parts.append(_("Form: {form}.", form=subject.form))
    if subject.hints:
        parts.append(_("Images: {names}.", names="、".join(subject.hints)))
    if subject.avoid:
        parts.append(_("Without: {names}.", names="、".join(subject.avoid)))
    return sentences(parts)


def _glossed(name: str, english: str) -> str:
    return _("{name} ({english})", name=name, english=english)
