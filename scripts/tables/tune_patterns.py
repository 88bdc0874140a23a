"""The poems of one variant -> its lines, tones, rhymes and customs, in the notation of tunes.tsv."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import pairwise

import numpy as np

from poetgen.verse.parallelism import line_score
from scripts.tables.tune_clusters import BOOK, CLAUSE, LEVEL, MARKS, OBLIQUE, PAUSE, SONG, STOP, Poem, loosened
from scripts.tables.tune_names import ENTERING_BY_CUSTOM, STANZA_ENDS

FIRM = 0.955  # share of poems with one tone at a position, for `check` to demand it
PRIOR_POEMS = 6  # the weight, in poems, of what the same kind of line does in well-attested tunes
FREE_SHARE, FREE_POEMS = 0.3, 60  # share and number of poems in the other tone, for `strict` to leave a position free
FREE_PRIOR = 0.8  # and that kind of line must agree less than this there in other tunes
FREE_SIZE = 62  # printed patterns leave far less free in longer tunes
PATTERN_SHARE = 0.4  # of poems that must agree with the pattern poem, for its tone to beat the majority's
FOLLOWED_SHARE = 0.2  # the same for a labelled pattern; below it, the edition is likelier at fault
LONE_SONG_POEMS = 2  # with no more than these, later poets had only the one pattern
STRAY_COST = 30  # in places among the masters, for a poem none of whose tones is the usual one
SONG_WEIGHT = 2
COPIED, OPTIONAL, RHYMING, REQUIRED = 0.22, 0.35, 0.6, 0.8  # shares of poems in which a line rhymes
ECHO, PARALLEL, ENTERING = 0.6, 0.7, 0.7
CUSTOM_POEMS = 10  # fewer cannot show a custom
SHORTEST_WITH_STANZAS = 36
ENTERING_PARTS = sum(1 << BOOK.classes.index(part) for part in BOOK.entering_classes)

Prior = dict[tuple[str | int, int], float]  # (a line's usual tones, or its length; a column) -> usual agreement there


@dataclass
class Line:
    start: int
    end: int
    mark: int
    group: int = 0
    optional: bool = False
    echo: str = ""
    parallel: str = ""


class Variant:
    def __init__(self, tune: str, poems: list[Poem]) -> None:
        self.tune, self.poems, self.size = tune, poems, len(poems[0].text)
        self.tones, self.marks, self.parts = (
            np.stack([getattr(poem, name) for poem in poems]) for name in ("tones", "marks", "parts")
        )
        self.weights = np.array([SONG_WEIGHT if poem.dynasty == SONG or poem.by_master else 1 for poem in poems])
        self.votes = np.stack([self.weights @ (self.tones == tone) for tone in (LEVEL, OBLIQUE)])  # [2, size]
        self.usual = np.where(self.votes[0] > self.votes[1], LEVEL, OBLIQUE)
        strays = ((self.tones > 0) & (self.tones != self.usual)).mean(1)
        later = [0 if weight == SONG_WEIGHT else STRAY_COST for weight in self.weights]
        self.pattern_poem = poems[int(np.argmin(STRAY_COST * strays + later + [poem.rank for poem in poems]))]
        self.lines = self._lines()
        self._find_rhymes()

    def _share(self, of_poems: np.ndarray) -> np.ndarray:
        return self.weights @ of_poems / self.weights.sum()

    def _lines(self) -> list[Line]:
        """A break that most editions have, or a pause that a third mark."""
        broken, paused = self._share(self.marks > 0), self._share(self.marks == PAUSE)
        clear = np.convolve(broken > 0.5, np.ones(5), "same") == 0  # of a firmer break within two characters
        ends = [0, *np.flatnonzero((broken > 0.5) | ((paused >= 0.3) & clear)) + 1]
        return [Line(start, end, PAUSE if paused[end - 1] >= 0.3 else CLAUSE) for start, end in pairwise(ends)]

    def _is_echo(self, start: int, end: int, back: int, share: float = ECHO) -> bool:
        repeats = [poem.text[start:end] == poem.text[start - back : end - back] for poem in self.poems]
        return bool(self._share(np.array(repeats)) >= share)

    def _pattern_rhymes(self, position: int, group: list[int]) -> bool:
        poem = self.pattern_poem
        parts = loosened(poem.parts) if poem.marks[position] == STOP else poem.parts
        alike = (parts[group] & parts[position] > 0) & (self.usual[group] == self.usual[position])
        return poem.by_master and poem.marks[position] >= CLAUSE and bool(alike.mean() >= 0.5)

    def _exemplar_strays(self, position: int, group: list[int]) -> bool:
        """Whether a well-known poem rhymes there only by ear, as 壁 with 雪."""
        return any(
            np.mean(poem.parts[group] & poem.parts[position] > 0) < 0.5
            and np.mean(loosened(poem.parts)[group] & poem.parts[position] > 0) > 0.5
            and poem.marks[position] == STOP
            for poem in self.poems
            if poem.exemplar
        )

    def _find_rhymes(self) -> None:
        ends = [line.end - 1 for line in self.lines]
        parts, stopped = self.parts[:, ends], self._share(self.marks[:, ends] == STOP)
        stopped[-1] = 1
        few = len(self.poems) < CUSTOM_POEMS
        exact, loose = (
            np.tensordot(self.weights, (each[:, :, None] & each[:, None]) > 0, 1) / self.weights.sum()
            for each in (parts, loosened(parts))
        )
        same_tone = self.usual[ends][:, None] == self.usual[ends]
        # Across the tones (叶韵) chance rhymes are not ruled out by the tone, so the evidence must be exact.
        agreement = np.where(same_tone, loose, exact * (len(self.poems) > 1 or self.pattern_poem.default))
        groups: list[list[int]] = []
        for line in sorted(range(len(ends)), key=lambda line: (stopped[line] < 0.5, line)):
            scores = [agreement[line, group].mean() for group in groups]
            if scores and max(scores) >= RHYMING and (stopped[line] >= 0.3 or not few):
                groups[int(np.argmax(scores))].append(line)
            elif stopped[line] >= 0.5:
                groups.append([line])
        groups = sorted((group for group in groups if len(group) > 1), key=min)[:9]
        for number, group in enumerate(groups, 1):
            for line in group:
                share = np.mean([loose[line, other] for other in group if other != line])
                usual = np.median([loose[one, other] for one in group for other in group if one != other])
                strayed = self._exemplar_strays(ends[line], [ends[other] for other in group])
                optional = share < REQUIRED * usual or stopped[line] < 0.5 or strayed
                self.lines[line].group, self.lines[line].optional = number, bool(optional) and line < len(ends) - 1
        for line, own in enumerate(self.lines):
            for number, group in enumerate(groups, 1):
                often = (
                    not few and (exact * same_tone)[line, group].mean() >= OPTIONAL and stopped[line] >= OPTIONAL / 2
                )
                # A rhyme of the pattern poem that few poets copied is an accident.
                copied = (exact * same_tone)[line, group].mean() >= COPIED
                if not own.group and (often or copied and self._pattern_rhymes(ends[line], [ends[at] for at in group])):
                    own.group, own.optional = number, True
        for before, line in pairwise(self.lines):
            if before.group == line.group:
                length = line.end - line.start
                if length <= before.end - before.start and self._is_echo(line.start, line.end, length):
                    line.echo, line.optional = "=", before.optional
                elif line.group and not few and self._is_echo(line.end - 1, line.end, length, REQUIRED):
                    line.echo = "^"
        for line, after in zip(self.lines, [*self.lines[1:], None], strict=True):
            stuttering = after and after.echo and line.end - line.start == 1
            line.mark = PAUSE if stuttering else STOP if line.group or not after else line.mark

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(line.end for line in self.lines if line.mark != PAUSE)

    @cached_property
    def rhyme_scheme(self) -> frozenset[tuple[int, int, int]]:
        return frozenset((line.end, line.group, self.usual[line.end - 1]) for line in self.lines if line.group)

    @property
    def rhyme_kind(self) -> str:
        tones = {tone for _, _, tone in self.rhyme_scheme}
        if len(tones) == 1:
            return "平韵" if LEVEL in tones else "仄韵"
        return "换韵" if len({group for _, group, _ in self.rhyme_scheme}) > 1 else "叶韵"

    def is_sound(self) -> bool:
        """Whether the rhymes were found: the last line has one, and so do most stops."""
        stops = (self._share(self.marks == STOP) >= 0.5).sum()
        return bool(self.lines[-1].group) and len(self.rhyme_scheme) >= 0.6 * stops

    @property
    def disputes(self) -> int:
        """The positions where poets are divided, and most part with the pattern poem."""
        own = self.pattern_poem.tones
        return int(((own > 0) & (own != self.usual) & (self.agreement < 0.9)).sum())

    def usual_text(self, line: Line) -> str:
        return "".join(" PZ"[tone] for tone in self.usual[line.start : line.end])

    @cached_property
    def agreement(self) -> np.ndarray:
        return self.votes.max(0) / np.maximum(self.votes.sum(0), 1)

    def _strict_tones(self) -> np.ndarray:
        """Where poets differ: the pattern poem's tone if enough share it, and otherwise the commoner one."""
        pattern = self.pattern_poem
        followed = pattern.followed or 0 < (self.weights == SONG_WEIGHT).sum() <= LONE_SONG_POEMS
        dissent = 1 - self.agreement
        enough = (dissent >= (FOLLOWED_SHARE if followed else PATTERN_SHARE)) | (len(self.poems) < CUSTOM_POEMS)
        return np.where((pattern.tones > 0) & enough, pattern.tones, self.usual)

    def written_tones(self, prior: Prior) -> str:
        """P or Z where `check` demands the tone, p or z where only `strict` does, and . where it is free."""
        counted, pattern = (self.tones > 0).sum(0), self.pattern_poem
        strict = self._strict_tones()
        models = [poem for poem in self.poems if poem.exemplar or poem is pattern and poem.by_master]
        tones = []
        for line in self.lines:
            for column, position in enumerate(range(line.start, line.end)):
                expected = prior.get((self.usual_text(line), column), prior.get((line.end - line.start, column), 0.8))
                share, count, usual = self.agreement[position], counted[position], self.usual[position]
                firmness = (share * count + expected * PRIOR_POEMS) / (count + PRIOR_POEMS)
                exception = any(poem.tones[position] not in (0, usual) for poem in models)
                if (
                    line.group
                    and position == line.end - 1
                    or (count and firmness >= FIRM and not exception and strict[position] == usual)
                ):
                    tones.append(" PZ"[usual])
                elif (
                    1 - share >= FREE_SHARE
                    and (1 - share) * count >= FREE_POEMS
                    and expected < FREE_PRIOR
                    and self.size <= FREE_SIZE
                ):
                    tones.append(".")
                else:
                    tones.append(" pz"[strict[position]])
            if line.echo == "=":
                length = line.end - line.start
                tones[-length:] = tones[-2 * length : -length]
        return "".join(tones)

    def find_parallels(self) -> None:
        """A line that answers the one before, or (as in 沁园春's fours) the one before that."""
        if len(self.poems) < CUSTOM_POEMS:
            return
        taken: set[int] = set()
        candidates = []
        for second, line in enumerate(self.lines):
            for first in range(max(0, second - 2), second):
                length, other = line.end - line.start, self.lines[first]
                between = any(each.mark == STOP for each in self.lines[first + 1 : second])
                if length >= 3 and other.end - other.start - length in (0, 1) and not line.echo and not between:
                    pairs = [
                        (p.text[other.end - length : other.end], p.text[line.start : line.end]) for p in self.poems
                    ]
                    share = float(np.mean([line_score(*pair) > 0 for pair in pairs[:200]]))
                    candidates.append((share, first, second))
        for share, first, second in sorted(candidates, reverse=True):
            if share >= PARALLEL and not taken & {first, second} and not {first + 1} & set(self.stanza_ends):
                taken |= {first, second}
                self.lines[second].parallel = "&" * (second - first)

    def _entering_groups(self) -> set[int]:
        groups = set()
        for group in {line.group for line in self.lines} - {0}:
            ends = [line.end - 1 for line in self.lines if line.group == group]
            if (self.usual[ends] == OBLIQUE).all() and self.rhyme_kind == "仄韵":
                entering = ((self.parts[:, ends] & ENTERING_PARTS) > 0).mean(1) > 0.5
                shown = len(self.poems) >= CUSTOM_POEMS and self._share(entering) >= ENTERING
                if shown or (self.tune in ENTERING_BY_CUSTOM and self._share(entering) >= 0.4):
                    groups.add(group)
        return groups

    @cached_property
    def stanza_ends(self) -> list[int]:
        """In lines. As most editions have them; or else the break after a rhyme that makes the halves most alike."""
        if self.size < SHORTEST_WITH_STANZAS:
            return []
        ends = [line.end for line in self.lines]
        labelled = STANZA_ENDS.get((self.tune, self.size))
        if labelled is not None and set(labelled) <= set(ends):
            return [ends.index(end) + 1 for end in labelled]
        shown = Counter(
            poem.stanza_ends for poem in self.poems if poem.stanza_ends and set(poem.stanza_ends) <= set(ends[:-1])
        )
        for stanza_ends, _ in shown.most_common(1):
            return [ends.index(end) + 1 for end in stanza_ends]
        lengths = [line.end - line.start for line in self.lines]

        def likeness(split: int) -> float:
            halves = lengths[:split], lengths[split:]
            return SequenceMatcher(None, *halves).ratio() - 3 * abs(sum(halves[0]) - sum(halves[1])) / self.size

        splits = [number + 1 for number, line in enumerate(self.lines[:-1]) if line.mark == STOP]
        return [max(splits, key=likeness)] if splits else []

    def stanzas(self, prior: Prior) -> list[str]:
        tones, entering = self.written_tones(prior), self._entering_groups()
        written = []
        for line in self.lines:
            rhyme = f"{line.group or ''}{'!' if line.group in entering else ''}{'?' if line.optional else ''}"
            entering.discard(line.group)
            written.append(f"{tones[line.start : line.end]}{rhyme}{line.echo}{line.parallel}{MARKS[line.mark]}")
        return ["".join(written[start:end]) for start, end in pairwise([0, *self.stanza_ends, len(written)])]


def learn_prior(variants: list[Variant], fewest_poems: int = 30) -> Prior:
    """How well poets keep each position of each kind of line, in the variants that have many poems."""
    shares: dict[tuple[str | int, int], list[float]] = defaultdict(list)
    for variant in variants:
        if len(variant.poems) >= fewest_poems:
            for line in variant.lines:
                for column, share in enumerate(variant.agreement[line.start : line.end]):
                    shares[variant.usual_text(line), column].append(share)
                    shares[line.end - line.start, column].append(share)
    return {key: float(np.median(each)) for key, each in shares.items() if len(each) >= 3}
