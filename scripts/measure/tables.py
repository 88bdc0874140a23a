"""The rhyme books and the tunes against other people's tables, and the checker on real poems.

python -m scripts.measure.tables FOLDER 宋词三百首.json

docs/tables.md says which files the folder holds. The anthology is chinese-poetry's.
"""

import json
import random
import sys
from collections import defaultdict
from pathlib import Path

from poetgen.corpus.loading import load_corpus
from poetgen.corpus.records import CI, FOUR_FORMS
from poetgen.poet import Poet
from poetgen.request import Request
from poetgen.resolving.resolve import resolve
from poetgen.text.script import HAN_RUN, simplify
from poetgen.verse.books import find_book
from poetgen.verse.checker import check
from poetgen.verse.form import Form
from poetgen.verse.forms import all_variants, named_form, tunes
from scripts.tables.tune_names import standard_name

DRAWS = 50
SAMPLE = 400


def other_books(folder: Path) -> dict[str, dict[str, set[str]]]:
    """Book -> character -> its readings there: a class and a tone, or for 平水韵 the tone alone."""
    books: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for tone, name in (("P", "crrd_pingsheng.txt"), ("Z", "crrd_zesheng.txt")):
        for character in (folder / name).read_text(encoding="utf-8"):
            books["平水韵"][character].add(tone)
    for book, name in (("词林正韵", "cilin.json"), ("中华新韵", "xinyun.json")):
        for rhyme, tones in json.loads((folder / name).read_bytes()).items():
            for tone, characters in tones.items():
                for character in characters:
                    books[book][simplify(character)].add(rhyme + ("P" if tone[0] == "平" else "Z"))
    return books


def measure_books(folder: Path) -> None:
    """On the 3,755 commonest characters, which are GB 2312's first level."""
    common = bytes(byte for row in range(0xB0, 0xD8) for cell in range(0xA1, 0xFF) for byte in (row, cell))
    for name, theirs in other_books(folder).items():
        shared = [character for character in common[: 2 * 3755].decode("gb2312") if character in theirs]
        differing = ""
        for character in shared:
            used = [reading for reading in find_book(name).readings(character) if reading.used]
            ours = {reading.tone if name == "平水韵" else reading.rhyme + reading.tone for reading in used}
            if not ours or ours - theirs[character]:
                differing += character
        print(f"{name}: of {len(shared)} common characters, {len(differing)} differ: {differing}")


def printed_variants(path: Path) -> dict[str, list[dict]]:
    """By each of their tune's names."""
    found = defaultdict(list)
    for name, tune in json.loads(path.read_bytes()).items():
        for each in (name, *tune["aliases"]):
            found[simplify(each)] += tune["variants"]
    return found


def fits(form: Form, tones: str, variant: dict) -> bool:
    """Whether a poem with these tones and the form's rhymes has every tone and rhyme that the variant asks for."""
    if len(variant["tones"]) != form.size:
        return False
    groups = {form.end(line) + 1: group for line, group in enumerate(form.rhymes)}
    rhymed = all(len(own := {groups.get(at, 0) for at in group}) == 1 and 0 not in own for group in variant["rhymes"])
    return rhymed and all(a + b not in ("P仄", "Z平") for a, b in zip(tones, variant["tones"], strict=True))


def share_fitting(form: Form, printed: dict[str, list[dict]]) -> float:
    """Of the tone sequences that `strict` allows, each free position drawn evenly."""
    variants = [variant for name in (form.name, *form.aliases) for variant in printed.get(name, [])]
    draw, strict = random.Random(0), form.tune_tones("strict")
    poems = ["".join(draw.choice("PZ") if tone == "." else tone for tone in strict) for _ in range(DRAWS)]
    return sum(any(fits(form, tones, variant) for variant in variants) for tones in poems) / DRAWS


def measure_patterns(path: Path) -> None:
    printed = printed_variants(path)
    for name, forms in (("default", tunes()), ("writable", [form for form in all_variants() if form.writable])):
        shares = {form.title: share_fitting(form, printed) for form in forms}
        print(
            f"{len(shares)} {name} variants: {sum(shares.values()) / len(shares):.1%} of strict poems fit one in print"
        )
    print("  below 90%:", " ".join(title for title, share in shares.items() if share < 0.9))


def keeps_variant(text: str, variant: dict, book: dict[str, set[str]]) -> bool:
    """By other people's tables alone. Any reading of a character may serve, and one that the book lacks passes."""
    if len(variant["tones"]) != len(text):
        return False
    wanted = [{"平": "P", "仄": "Z"}.get(tone, "PZ") for tone in variant["tones"]]
    parts = {
        at: {reading[:-1] for reading in book[character] if reading[-1] in tones}
        for at, (character, tones) in enumerate(zip(text, wanted, strict=True), 1)
        if character in book
    }
    groups = ([parts[at] for at in group if at in parts] for group in variant["rhymes"])
    return all(parts.values()) and all(set.intersection(*group) - {""} for group in groups if group)


def measure_poems(folder: Path, poems: dict[Form, str]) -> None:
    printed, books = printed_variants(folder / "ci_patterns.json"), other_books(folder)
    cilin = books["词林正韵"]
    both = {character: readings | books["平水韵"].get(character, set()) for character, readings in cilin.items()}
    for heard, book in (("词林正韵 alone", cilin), ("with 平水韵's tones too", both)):
        missing = []
        for form, text in poems.items():
            variants = (variant for name in (form.name, *form.aliases) for variant in printed.get(name, []))
            if not any(keeps_variant(text, variant, book) for variant in variants):
                missing.append(form.name)
        print(f"{heard}: {len(poems) - len(missing)} of {len(poems)} greedy poems fit a printed variant; not", *missing)


def greedy_poems() -> dict[Form, str]:
    poet = Poet.load()
    requests = {form: Request(form=form.name, strategy="greedy", seed=0) for form in tunes()}
    return {form: "".join(poet.write(resolve(request)).poems[0].lines) for form, request in requests.items()}


def measure_anthology(path: Path) -> None:
    poems = json.loads(path.read_bytes())
    named = regular = 0
    for poem in poems:
        verdict = check(HAN_RUN.findall("".join(poem["paragraphs"])))
        heading = simplify(poem["rhythmic"])
        forms = [named_form(name) for name in (standard_name(heading)[0], *heading.split("・"))]
        if verdict.form in [form.name for form in forms if form]:
            named, regular = named + 1, regular + verdict.regular
        else:
            print(f"  {poem['author']}'s {heading} is taken for {verdict.form}")
    print(f"宋词三百首: the tune of {named} of {len(poems)} is named, and {regular} of those are regular")


def measure_corpus() -> None:
    poems = load_corpus().poems
    for kind in FOUR_FORMS:
        sample = random.Random(0).sample([poem for poem in poems if poem.kind == kind and poem.dynasty == "唐"], SAMPLE)
        print(f"Tang {kind}: {sum(check(poem.lines).regular for poem in sample) / SAMPLE:.0%} regular")
    song = random.Random(0).sample([poem for poem in poems if poem.kind == CI and poem.dynasty == "宋"], SAMPLE)
    print(f"Song 词: {sum(check(poem.lines).regular for poem in song) / SAMPLE:.0%} regular")


if __name__ == "__main__":
    measure_books(Path(sys.argv[1]))
    measure_patterns(Path(sys.argv[1]) / "ci_patterns.json")
    measure_poems(Path(sys.argv[1]), greedy_poems())
    measure_anthology(Path(sys.argv[2]))
    measure_corpus()
