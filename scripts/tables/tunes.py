"""Derive the tunes (词牌) and their variants from the corpus, into data/prosody/tunes.tsv. Build the books first.

python -m scripts.tables.tunes
"""

from collections import Counter, defaultdict

import numpy as np

from poetgen.corpus.loading import load_corpus
from poetgen.corpus.records import CI
from poetgen.paths import DATA
from scripts.tables.tune_clusters import SONG, Poem, by_tune, clusters
from scripts.tables.tune_names import ALIASES, DEFAULTS
from scripts.tables.tune_patterns import Prior, Variant, learn_prior

WRITE_POEMS = 20  # for a variant to be written in
SURE_POEMS, MOST_DISPUTES = 45, 4  # with fewer poems than the first, it may have no more disputed tones than the second
WRITE_SHARE = 0.05  # of the default's poems, for another variant to be
CHECK_POEMS = 4  # for `check` to know a variant that no master wrote in
RARE_SHARE = 0.03  # of the commonest variant's poems, likewise
TWIN_SHARE = 0.08  # of a variant's poems, for one with the same lines and rhymes to count for its tones alone
AT_HOME = 0.25  # of the positions, that a well-known poem may differ in and still be of a variant
LONG = 80  # characters
TWIN_TONES = 0.15  # of the positions, that such a variant must differ in


def fits(variant: Variant, known: Variant) -> bool:
    """Whether the known variant would do for these poems, but for a few tones."""
    if variant.size != known.size or len(set(variant.shape) ^ set(known.shape)) > len(known.shape) // 4:
        return False
    ours, theirs = ({(end, tone) for end, _, tone in each.rhyme_scheme} for each in (variant, known))
    optional = {line.end for line in known.lines if line.optional}
    return variant.rhyme_kind == known.rhyme_kind and all(end in optional for end, _ in theirs - ours)


def tones_differ(variant: Variant, known: Variant) -> bool:
    sure = (variant.agreement >= 0.8) & (known.agreement >= 0.8)
    return bool(np.mean((variant.usual != known.usual) & sure) >= TWIN_TONES)


def sounds_same(variant: Variant, known: Variant) -> bool:
    """In a long tune the tones alone leave no doubt, however the lines are marked."""
    sure = known.agreement >= 0.9
    return variant.size >= LONG and bool(np.mean(variant.usual[sure] == known.usual[sure]) >= 0.9)


def is_new(variant: Variant, kept: list[Variant]) -> bool:
    """A few poems that only differ from a common variant in a rhyme or a tone are faulty, and no variant."""
    count, by_master = len(variant.poems), any(poem.by_master for poem in variant.poems)
    if kept and not by_master and count < RARE_SHARE * len(kept[0].poems):
        return False
    for known in (known for known in kept if known.size == variant.size):
        common = count >= max(CHECK_POEMS, TWIN_SHARE * len(known.poems))
        shared = {(end, tone) for end, _, tone in variant.rhyme_scheme} & {(end, t) for end, _, t in known.rhyme_scheme}
        near = len(shared) >= len(known.rhyme_scheme) - 1 and len(set(variant.shape) ^ set(known.shape)) <= 1
        if near and not common:
            return False
        more_rhymes = len(variant.rhyme_scheme) > len(known.rhyme_scheme) + 1
        if fits(variant, known) and not (common and (more_rhymes or tones_differ(variant, known))):
            return False
    return True


def find_variants(name: str, poems: list[Poem]) -> list[Variant]:
    """The default first."""
    kept: list[Variant] = []
    for members in clusters(poems):
        if len(members) >= CHECK_POEMS or any(poem.by_master for poem in members):
            variant = Variant(name, members)
            if variant.is_sound() and is_new(variant, kept):
                kept.append(variant)
    for poem in (poem for poem in poems if poem.exemplar):
        own = Variant(name, [poem])
        homes = [known for known in kept if fits(own, known) and len(set(own.shape) ^ set(known.shape)) <= 2]
        home = next((known for known in homes if np.mean(own.usual != known.usual) <= AT_HOME), None)
        for number, known in enumerate(kept):
            others = [other for other in known.poems if other is not poem]
            if known is home:
                kept[number] = Variant(name, [*others, poem])
            elif others and len(others) < len(known.poems):
                kept[number] = Variant(name, others)
        if not home:
            kept = [*(known for known in kept if known.poems != [poem]), own]
    default = max(kept, key=claim, default=None)
    return sorted(kept, key=lambda variant: variant is not default)


def claim(variant: Variant) -> tuple[bool, bool, int]:
    """To be its tune's default."""
    asked = DEFAULTS.get(variant.tune) == (variant.size, " PZ"[variant.usual[-1]])
    among_song = sum(poem.dynasty == SONG for poem in variant.poems)
    enough = len(variant.poems) >= WRITE_POEMS
    return asked or any(poem.default for poem in variant.poems), enough, 10 * among_song + len(variant.poems)


def is_writable(variant: Variant, default: Variant) -> bool:
    if variant.pattern_poem.exemplar:
        return variant is default or is_writable(default, default)
    enough = len(variant.poems) >= max(WRITE_POEMS, WRITE_SHARE * len(default.poems))
    settled = len(variant.poems) >= SURE_POEMS or variant.pattern_poem.followed or variant.disputes <= MOST_DISPUTES
    return enough and settled and any(poem.dynasty == SONG or poem.by_master for poem in variant.poems)


def labels(variants: list[Variant]) -> list[str]:
    """Each variant is named for what first tells it from those before it: its rhymes, its size, or its poet."""
    if len(variants) == 1:
        return [""]
    names: list[str] = []
    for number, variant in enumerate(variants):
        poet, size, earlier = variant.pattern_poem, f"{variant.size}字", variants[:number]
        author = f"{poet.author}体" if poet.author and poet.author != "无名氏" else "又一体"
        options = [size, author, size + author]
        if any(other.size == variant.size for other in earlier):
            options.remove(size)
        if poet.exemplar and number:
            options.insert(0, author)
        kinds = Counter(other.rhyme_kind for other in variants if len(other.poems) >= CHECK_POEMS or other is variant)
        if len(kinds) > 1 and all(other.rhyme_kind != variant.rhyme_kind for other in earlier):
            options.insert(0, variant.rhyme_kind)
        options += [f"{size}{author}{count}" for count in range(2, len(variants) + 2)]
        names.append(next(option for option in options if option not in names))
    return names


def rows(name: str, variants: list[Variant], prior: Prior) -> list[str]:
    written = []
    for variant, label in zip(variants, labels(variants), strict=True):
        writable = is_writable(variant, variants[0]) and is_writable(variants[0], variants[0])
        if writable:
            variant.find_parallels()
        aliases = "" if written else " ".join(ALIASES.get(name, []))
        cells = [name, aliases, label, str(len(variant.poems)), "write" if writable else "check"]
        written.append("\t".join([*cells, *variant.stanzas(prior)]))
    return written


def is_misnamed(variant: Variant, same_size: list[Variant]) -> bool:
    """A far commoner tune has the same lines, rhymes and tones, so the heading is wrong or only another name."""
    return not variant.pattern_poem.exemplar and any(
        known.tune != variant.tune
        and len(known.poems) >= 3 * len(variant.poems)
        and (fits(variant, known) or sounds_same(variant, known))
        and not tones_differ(variant, known)
        for known in same_size
    )


def derive(poems: dict[str, list[Poem]]) -> list[str]:
    names = sorted(poems, key=lambda name: (-len(poems[name]), name))
    found = [variant for name in names for variant in find_variants(name, poems[name])]
    by_size: dict[int, list[Variant]] = defaultdict(list)
    for variant in found:
        by_size[variant.size].append(variant)
    tunes: dict[str, list[Variant]] = defaultdict(list)
    for variant in found:
        labelled_default = variant.tune in ALIASES and variant.tune not in tunes
        if labelled_default or not is_misnamed(variant, by_size[variant.size]):
            tunes[variant.tune].append(variant)
    prior = learn_prior(found)
    return [row for name, variants in tunes.items() for row in rows(name, variants, prior)]


def main() -> None:
    written = derive(by_tune([poem for poem in load_corpus().poems if poem.kind == CI]))
    header = "# name, aliases, variant, poems, write or check, then each stanza; docs/verse.md explains the notation"
    (DATA / "prosody" / "tunes.tsv").write_text("\n".join([header, *written]) + "\n", encoding="utf-8")
    cells = [row.split("\t") for row in written]
    for use, wanted in (("to write in", {"write"}), ("in all", {"write", "check"})):
        names = [row[0] for row in cells if row[4] in wanted]
        print(f"{len(set(names))} tunes with {len(names)} variants {use}")


if __name__ == "__main__":
    main()
