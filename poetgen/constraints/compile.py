"""A form, its rules and the user's text -> the constraints of one search."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from poetgen.constraints.alphabet import EITHER, OBLIQUE, Alphabet
from poetgen.constraints.base import Constraint, Shape
from poetgen.constraints.demands import Demands
from poetgen.constraints.given import (
    BLANK,
    couplet_echoes,
    couplet_patterns,
    pin_keyword,
    plan_costs,
)
from poetgen.constraints.keywords import Keywords
from poetgen.constraints.originality import Originality
from poetgen.constraints.repeats import NoRepeats
from poetgen.constraints.rhyme import Rhyme
from poetgen.constraints.rhyme_groups import rhyme_groups
from poetgen.constraints.tones import Tones, plan_patterns, to_plans, word_joints
from poetgen.corpus.line_index import LineIndex
from poetgen.engines.interface import Ints
from poetgen.errors import ConflictError, PoetgenError
from poetgen.verse.forms import Form

_LONGEST_FREE_KEYWORD = 3  # a longer one has so few places that fixing it loses nothing


@dataclass(frozen=True)
class Rules:
    constraints: list[Constraint]
    fixed: dict[int, str]  # the user's characters, with any keyword that had to be placed in advance


def compile_rules(demands: Demands, alphabet: Alphabet, lines: LineIndex | None) -> Rules:
    form, book = demands.form, demands.book
    fixed = dict(demands.fixed)
    plans = _plans(demands)
    written = "\n".join(form.split("".join(fixed.get(position, BLANK) for position in range(form.size))))
    wanted = [word for word in demands.keywords if word not in written]
    wanted = [word for word in wanted if not any(word in other and word != other for other in wanted)]
    free = [word for word in wanted if len(word) <= _LONGEST_FREE_KEYWORD and all(c in alphabet.ids for c in word)]
    for word in wanted:
        if word not in free:
            fixed = pin_keyword(word, plans, form, book, fixed)
    if rules := _assemble(demands, alphabet, lines, plans, fixed, free):
        return rules
    for word in sorted(free, key=len, reverse=True):
        fixed = pin_keyword(word, plans, form, book, fixed)
    rules = _assemble(demands, alphabet, lines, plans, fixed, [])
    assert rules is not None
    return rules


@lru_cache(maxsize=64)
def _standard_plans(form: Form, level: str, order: str | None) -> Ints:
    return to_plans(["." * form.size] if level == "none" else plan_patterns(form, level, order))


def _plans(demands: Demands) -> Ints:
    form, level = demands.form, demands.level
    if form.family == "couplet" and level != "none":
        plans = to_plans(couplet_patterns(form, demands.book, demands.fixed, level))
    else:
        plans = _standard_plans(form, level, demands.order)
    if demands.rhyme and not any(form.rhymes):  # a line or a couplet rhymes only on request
        plans = plans[plans[:, -1] != OBLIQUE]
        if not len(plans):
            raise ConflictError(f"--rhyme {demands.rhyme} needs a level ending, but this {form.name} must end oblique.")
    return plans


def _assemble(
    demands: Demands,
    alphabet: Alphabet,
    lines: LineIndex | None,
    plans: Ints,
    fixed: dict[int, str],
    keywords: list[str],
) -> Rules | None:
    """None if the search could not be sure to place the keywords."""
    form, book, ruled = demands.form, demands.book, demands.level != "none"
    echoes = {} if not ruled else couplet_echoes(form, fixed) if form.family == "couplet" else form.echoed_positions()
    for target, source in echoes.items():
        if character := fixed.get(source) or fixed.get(target):
            fixed = {source: character, target: character, **fixed}
    echoes = {target: source for target, source in echoes.items() if target not in fixed}
    tokens = {position: _token(character, alphabet) for position, character in fixed.items()}
    constraints: list[Constraint] = [Shape(alphabet.is_character, tokens, echoes)]
    if not ruled and not keywords:
        return Rules(constraints, fixed)

    costs = plan_costs(plans, form, book, fixed)
    plans = plans[costs == costs.min()]
    first_end = form.lengths[0] - 1
    if form.family == "regulated" and first_end in fixed and (plans[:, first_end] == OBLIQUE).any():
        plans = plans[plans[:, first_end] == OBLIQUE]  # a two-toned ending need not bind the rhyme
    groups = rhyme_groups(demands, plans, fixed, tokens, echoes) if ruled else []

    sounds = alphabet.sounds(book)
    blank = int(alphabet.is_character.argmin())
    heard = sounds.in_context(np.array([[tokens.get(at, blank) for at in range(form.size)]]), word_joints(form))[0]
    for position, token in tokens.items():  # the user's characters stay, whatever their tone
        plans[plans[:, position] & sounds.tones[token] & heard[position] == 0, position] = EITHER
    for target, source in echoes.items():
        both = plans[:, source] & plans[:, target]
        plans[:, source], plans[:, target] = np.where(both, both, plans[:, source]), np.where(both, both, EITHER)
    tones = Tones(form, sounds, plans, tokens, [group.optional for group in groups if group.optional is not None])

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
