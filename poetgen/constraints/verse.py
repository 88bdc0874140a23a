"""A form, its rules and the user's text -> the constraints of one search."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from poetgen.constraints.alphabet import EITHER, OBLIQUE, Alphabet
from poetgen.constraints.base import Constraint, Shape
from poetgen.constraints.demands import Demands
from poetgen.constraints.given import (
    BLANK,
    couplet_echoes,
    couplet_patterns,
    lane_costs,
    pin_keyword,
)
from poetgen.constraints.keywords import Keywords
from poetgen.constraints.lattice import Lattice
from poetgen.constraints.originality import Originality
from poetgen.constraints.repeats import NoRepeats
from poetgen.constraints.rhyme import Rhyme
from poetgen.constraints.rhyme_groups import rhyme_groups
from poetgen.constraints.tones import Tones, word_joints
from poetgen.corpus.line_index import LineIndex
from poetgen.errors import ConflictError, PoetgenError
from poetgen.verse.form import Form
from poetgen.verse.meter import from_patterns, meter_of

_LONGEST_FREE_KEYWORD = 3  # a longer one has so few places that fixing it loses nothing


@dataclass(frozen=True)
class Rules:
    constraints: list[Constraint]
    fixed: dict[int, str]  # the user's characters, with any keyword that had to be placed in advance


def verse_rules(demands: Demands, alphabet: Alphabet, lines: LineIndex | None) -> Rules:
    form, book = demands.form, demands.book
    fixed = dict(demands.fixed)
    lattice = _lattice(demands)
    written = "\n".join(form.split("".join(fixed.get(position, BLANK) for position in range(form.size))))
    wanted = [word for word in demands.keywords if word not in written]
    wanted = [word for word in wanted if not any(word in other and word != other for other in wanted)]
    free = [word for word in wanted if len(word) <= _LONGEST_FREE_KEYWORD and all(c in alphabet.ids for c in word)]
    for word in wanted:
        if word not in free:
            fixed = pin_keyword(word, lattice, book, fixed)
    if rules := _assemble(demands, alphabet, lines, lattice, fixed, free):
        return rules
    for word in sorted(free, key=len, reverse=True):
        fixed = pin_keyword(word, lattice, book, fixed)
    rules = _assemble(demands, alphabet, lines, lattice, fixed, [])
    assert rules is not None
    return rules


@lru_cache(maxsize=64)
def _usual_lattice(form: Form, level: str, order: str | None) -> Lattice:
    return Lattice.of(form, meter_of(form, level, order))


def _lattice(demands: Demands) -> Lattice:
    form, level = demands.form, demands.level
    if form.opposed and level != "none":
        lattice = Lattice.of(form, from_patterns(form, couplet_patterns(form, demands.book, demands.fixed, level)))
    else:
        lattice = _usual_lattice(form, level, demands.order)
    if demands.rhyme and not any(form.rhymes):  # a line or a couplet rhymes only on request
        last = form.size - 1
        if (lattice.at(last) == OBLIQUE).all():
            raise ConflictError(f"--rhyme {demands.rhyme} needs a level ending, but this {form.name} must end oblique.")
        lattice = lattice.preferring(last, lattice.tones[:, last] != OBLIQUE)
    return lattice


def _assemble(
    demands: Demands,
    alphabet: Alphabet,
    lines: LineIndex | None,
    lattice: Lattice,
    fixed: dict[int, str],
    keywords: list[str],
) -> Rules | None:
    """None if the search could not be sure to place the keywords."""
    form, book, ruled = demands.form, demands.book, demands.level != "none"
    echoes = {} if not ruled else couplet_echoes(form, fixed) if form.opposed else form.echoed_positions()
    for target, source in echoes.items():
        if character := fixed.get(source) or fixed.get(target):
            fixed = {source: character, target: character, **fixed}
    echoes = {target: source for target, source in echoes.items() if target not in fixed}
    tokens = {position: _token(character, alphabet) for position, character in fixed.items()}
    constraints: list[Constraint] = [Shape(alphabet.is_character, tokens, echoes)]
    if not ruled and not keywords:
        return Rules(constraints, fixed)

    lattice = lattice.cheapest(lane_costs(lattice, book, fixed))
    if form.first_may_rhyme and form.end(0) in fixed:  # a two-toned ending need not bind the rhyme
        lattice = lattice.preferring(form.end(0), lattice.tones[:, form.end(0)] == OBLIQUE)
    groups = rhyme_groups(demands, lattice, fixed, tokens, echoes) if ruled else []

    sounds = alphabet.sounds(book)
    blank = int(alphabet.is_character.argmin())
    heard = sounds.in_context(np.array([[tokens.get(at, blank) for at in range(form.size)]]), word_joints(form))[0]
    plans = lattice.tones.copy()
    for position, token in tokens.items():  # the user's characters stay, whatever their tone
        plans[plans[:, position] & sounds.tones[token] & heard[position] == 0, position] = EITHER
    for target, source in echoes.items():
        both = plans[:, source] & plans[:, target]
        plans[:, source], plans[:, target] = np.where(both, both, plans[:, source]), np.where(both, both, EITHER)
    unambiguous = [group.optional for group in groups if group.optional is not None]
    tones = Tones(replace(lattice, tones=plans), sounds, tokens, unambiguous)

    words = [[alphabet.ids[character] for character in word] for word in keywords]
    keyword_tokens = [token for word in words for token in word]
    distinct = ruled and not demands.repeats
    rhyme = None
    if ruled:
        constraints.append(tones)
    if groups:
        spoken_for = np.zeros(alphabet.size, bool)
        spoken_for[[*tokens.values(), *keyword_tokens]] = True
        constraints.append(rhyme := Rhyme(groups, tones, spoken_for, distinct))
    if distinct:
        constraints.append(NoRepeats(form, alphabet.size, tokens, echoes, keyword_tokens))
    if ruled and lines:
        constraints.append(Originality(form, alphabet, lines, fixed, echoes))
    if words:
        placing = Keywords(form, words, tones, rhyme, tokens, echoes, exclusive=distinct)
        if not placing.feasible:
            return None
        constraints.append(placing)
    return Rules(constraints, fixed)


def _token(character: str, alphabet: Alphabet) -> int:
    token = alphabet.ids.get(character, alphabet.unknown)
    if token is None:
        raise PoetgenError(f"This model has no token for {character}, and none for an unknown character.")
    return token
