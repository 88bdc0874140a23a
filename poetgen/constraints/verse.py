"""A form, its rules and the user's text -> the constraints of one search."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from poetgen.constraints.alphabet import EITHER, OBLIQUE, Alphabet, Sounds
from poetgen.constraints.base import Constraint, Shape
from poetgen.constraints.couplets import couplet_echoes, couplet_patterns
from poetgen.constraints.given import RARE, lane_costs, least_cost
from poetgen.constraints.keywords import Keywords
from poetgen.constraints.lattice import Lattice
from poetgen.constraints.lead_in import LeadIn
from poetgen.constraints.originality import Originality
from poetgen.constraints.parallel import Parallel
from poetgen.constraints.pinning import Pinner
from poetgen.constraints.rare_readings import RareReadings
from poetgen.constraints.repeats import NoRepeats
from poetgen.constraints.rhyme import Rhyme
from poetgen.constraints.rhyme_groups import rhyme_groups, rhymes_agree
from poetgen.constraints.tones import Tones, word_joints
from poetgen.corpus.line_index import LineIndex
from poetgen.errors import ConflictError, PoetgenError
from poetgen.language import _
from poetgen.spec import Spec
from poetgen.verse.books import Book
from poetgen.verse.form import Form
from poetgen.verse.meter import from_patterns, meter_of
from poetgen.verse.template import BLANK

_LONGEST_FREE_KEYWORD = 3  # a longer one has so few places that fixing it loses nothing


@dataclass(frozen=True)
class Rules:
    constraints: list[Constraint]
    fixed: dict[int, str]  # the user's characters, with any keyword that had to be placed in advance


def verse_rules(spec: Spec, alphabet: Alphabet, lines: LineIndex | None) -> Rules:
    """The search places the keywords if it can be sure to. If not, they are fixed in advance."""
    form = spec.form
    if form.real_lines:  # the constraint that quotes the lines sees to all the rules
        tokens = {position: _token(character, alphabet) for position, character in spec.fixed.items()}
        return Rules([Shape(alphabet.is_character, tokens, {})], dict(spec.fixed))
    written = "\n".join(form.split("".join(spec.fixed.get(position, BLANK) for position in range(form.size))))
    wanted = [word for word in spec.keywords if word not in written]
    wanted = [word for word in wanted if not any(word in other and word != other for other in wanted)]
    free = [word for word in wanted if _can_go_free(word, form, alphabet)]
    if rules := _assemble(spec, alphabet, lines, _pin(spec, [word for word in wanted if word not in free]), free):
        return rules
    rules = _assemble(spec, alphabet, lines, _pin(spec, wanted), [])
    assert rules is not None
    return rules


def _can_go_free(word: str, form: Form, alphabet: Alphabet) -> bool:
    needs_answer = bool(form.opposed) and len(set(word)) < len(word)  # the other line must repeat as it does
    return len(word) <= _LONGEST_FREE_KEYWORD and all(each in alphabet.ids for each in word) and not needs_answer


def _pin(spec: Spec, words: list[str]) -> dict[int, str]:
    if not words:
        return dict(spec.fixed)
    lattice = _lattice(spec, spec.fixed)

    def rhymes(fixed: Mapping[int, str]) -> bool:
        return spec.level == "none" or rhymes_agree(spec, _fitted(lattice, spec.book, fixed), fixed)

    return Pinner(lattice, spec.book, rhymes).pin(words, spec.fixed)


@lru_cache(maxsize=64)
def _usual_lattice(form: Form, level: str, order: str | None, rescue: bool) -> Lattice:
    return Lattice.of(form, meter_of(form, level, order, rescue))


def _lattice(spec: Spec, fixed: Mapping[int, str]) -> Lattice:
    form, level = spec.form, spec.level
    if form.opposed and level != "none":
        lattice = Lattice.of(form, from_patterns(form, couplet_patterns(form, spec.book, fixed, level)))
    else:
        lattice = _usual_lattice(form, level, spec.order, rescue=level == "standard")
    if fixed and form.orders and level == "strict":  # it writes 拗救 only to make good the user's own characters
        rescuing = _usual_lattice(form, level, spec.order, rescue=True)
        if least_cost(rescuing, spec.book, fixed) < least_cost(lattice, spec.book, fixed) - RARE / 2:
            lattice = rescuing
    if spec.rhyme and not any(form.rhymes):  # a line or a couplet rhymes only on request
        last = form.end(form.closing_line)
        if (lattice.at(last) == OBLIQUE).all():
            raise ConflictError(
                _(
                    "--rhyme {rhyme} needs a level ending, but this {form} must end oblique.",
                    rhyme=spec.rhyme,
                    form=form.name,
                )
            )
        lattice = lattice.preferring(last, lattice.tones[:, last] != OBLIQUE)
    return lattice


def _fitted(lattice: Lattice, book: Book, fixed: Mapping[int, str]) -> Lattice:
    """Only the paths that suit the fixed characters best."""
    if not fixed:
        return lattice
    lattice, first_end = lattice.cheapest(lane_costs(lattice, book, fixed)), lattice.form.end(0)
    if lattice.form.first_may_rhyme and first_end in fixed:  # a two-toned ending need not bind the rhyme
        return lattice.preferring(first_end, lattice.tones[:, first_end] == OBLIQUE)
    return lattice


def _echoes(form: Form, fixed: dict[int, str]) -> tuple[dict[int, int], dict[int, str]]:
    """The echoes that are left to the search, and the fixed characters with their own echoes."""
    echoes = couplet_echoes(form, fixed) if form.opposed else form.echoed_positions()
    for target, source in [*reversed(echoes.items()), *echoes.items()]:  # an echo may be echoed in turn
        if character := fixed.get(source) or fixed.get(target):
            fixed = {source: character, target: character, **fixed}
    return {target: source for target, source in echoes.items() if target not in fixed}, fixed


def _assemble(
    spec: Spec, alphabet: Alphabet, lines: LineIndex | None, fixed: dict[int, str], keywords: list[str]
) -> Rules | None:
    """None if the search could not be sure to place the keywords."""
    form, book, ruled = spec.form, spec.book, spec.level != "none"
    echoes, fixed = _echoes(form, fixed) if ruled else ({}, fixed)
    tokens = {position: _token(character, alphabet) for position, character in fixed.items()}
    constraints: list[Constraint] = [Shape(alphabet.is_character, tokens, echoes)]
    if not ruled and not keywords:
        return Rules(constraints, fixed)
    lattice = _fitted(_lattice(spec, fixed), book, fixed)
    groups = rhyme_groups(spec, lattice, fixed, tokens, echoes) if ruled else []

    unambiguous = [group.optional for group in groups if group.optional is not None]
    sounds = alphabet.sounds(book)
    tones = Tones(_yielding(lattice, alphabet, sounds, tokens, echoes), sounds, tokens, unambiguous)

    words = [[alphabet.ids[character] for character in word] for word in keywords]
    keyword_tokens = [token for word in words for token in word]
    distinct = ruled and not spec.repeats
    rhyme = None
    if ruled:
        constraints.append(tones)
    if ruled and (rare := RareReadings(lattice, book, alphabet, fixed)).masks:
        constraints.append(rare)
    if groups:
        spoken_for = np.zeros(alphabet.size, bool)
        avoided = [alphabet.ids[word] for word in spec.avoid if word in alphabet.ids]
        spoken_for[[*tokens.values(), *keyword_tokens, *avoided]] = True
        constraints.append(rhyme := Rhyme(groups, tones, spoken_for, distinct))
        rhyme.refuse_thin_classes()
    if distinct:
        constraints.append(NoRepeats(form, alphabet.size, tokens, echoes, keyword_tokens))
    if ruled and lines:
        constraints.append(Originality(form, alphabet, lines, fixed, echoes, keyword_tokens))
    bound = {*echoes, *(slot for group in groups for slot in group.slots)}
    if ruled and form.borrowed_rhymes:
        constraints.append(lead_in := LeadIn(form, alphabet, sounds, fixed, echoes, keyword_tokens))
        bound |= lead_in.masks.keys()
    if ruled and form.keeps_parallel and form.parallel:
        constraints.append(Parallel(form, alphabet, tokens, bound, keyword_tokens))
    if words:
        placing = Keywords(form, words, tones, rhyme, tokens, echoes, exclusive=distinct)
        if not placing.feasible:
            return None
        constraints.append(placing)
    return Rules(constraints, fixed)


def _yielding(
    lattice: Lattice, alphabet: Alphabet, sounds: Sounds, tokens: Mapping[int, int], echoes: Mapping[int, int]
) -> Lattice:
    """The user's characters stay, whatever their tone, and an echo and its source take a tone that suits both."""
    form, blank = lattice.form, int(alphabet.is_character.argmin())
    heard = sounds.in_context(np.array([[tokens.get(at, blank) for at in range(form.size)]]), word_joints(form))[0]
    tones = lattice.tones.copy()
    for position, token in tokens.items():
        tones[tones[:, position] & sounds.tones[token] & heard[position] == 0, position] = EITHER
    for target, source in sorted(echoes.items(), reverse=True):
        both = tones[:, source] & tones[:, target]
        ends_line = form.end(form.places[target][0]) == target  # where they clash, an ending counts for more
        tones[:, source] = np.where(both, both, tones[:, target if ends_line else source])
        tones[:, target] = np.where(both, both, EITHER)
    return replace(lattice, tones=tones)


def _token(character: str, alphabet: Alphabet) -> int:
    token = alphabet.ids.get(character, alphabet.unknown)
    if token is None:
        raise PoetgenError(
            _("This model has no token for {character}, and none for an unknown character.", character=character)
        )
    return token
