"""The words that settle a reading: from the labelled list, the corpus's votes, and pypinyin's dictionary."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from pypinyin.phrases_dict import phrases_dict

from poetgen.paths import DATA
from scripts.tables import modern
from scripts.tables.evidence import Evidence
from scripts.tables.pingshui import CHANCE, PART_OF, Readings, usual_tone

Place = tuple[str, int, str]  # a character, 0 if its neighbour comes before it or 1 if after, and that neighbour

FIRM_VOTES, FIRM_SHARE = 8, 0.97
FREE_VOTES = 10  # before a word even prefers one tone of a free character
RARE_SHARE = 0.05  # a tone with fewer of a character's votes is ruled out by any well-attested word
# Poets use either tone of these in one meaning, so no word rules one out. Model-labelled.
FREE = "看过听望忘醒叹凭论探漫谩患翰誉虑防障妨撞敲拼判挠莹评售嘲纵吹胜污治如茫茗泯嵘巉暝瞑司场"


class Label(NamedTuple):
    sound: str
    general: bool  # used outside its words
    tone: str  # in 平水韵, or - if the sound says nothing about it
    rhyme: str  # in 平水韵, if the sound settles it
    words: list[str]


class Word(NamedTuple):
    tone: str
    classes: str
    firm: bool


def read_labels() -> dict[str, list[Label]]:
    labels = defaultdict(list)
    for row in Path(__file__).with_name("readings.txt").read_text(encoding="utf-8").splitlines():
        if not row.startswith("#"):
            character, sound, old, *words = row.split()
            labels[character].append(Label(sound.rstrip("*"), sound.endswith("*"), old[0], old[1:], words))
    return dict(labels)


def places(word: str) -> list[Place]:
    return [(word[0], 1, word[1]), (word[1], 0, word[0])]


def spelled(place: Place) -> str:
    character, side, other = place
    return character + other if side else other + character


def labelled_places(labels: dict[str, list[Label]]) -> dict[Place, Label]:
    return {
        place: label
        for character, own in labels.items()
        for label in own
        for word in label.words
        for place in places(word)
        if place[0] == character
    }


def dictionary_sounds() -> dict[Place, str]:
    """From words of two characters and the halves of idioms, where they all agree."""
    found: dict[Place, set[str]] = defaultdict(set)
    for phrase, sounds in phrases_dict.items():
        for start in {2: [0], 4: [0, 2]}.get(len(phrase), []):
            for place, heard in zip(places(phrase[start : start + 2]), sounds[start : start + 2], strict=True):
                found[place].update(heard)
    return {place: sounds.pop() for place, sounds in found.items() if len(sounds) == 1}


def is_firm(votes: Counter[str], overall: Counter[str]) -> bool:
    tone, count = votes.most_common(1)[0]
    share = overall[tone] / overall.total()
    telling = share >= 1 - RARE_SHARE or share**count <= CHANCE / 2
    return telling and count >= max(FIRM_VOTES, FIRM_SHARE * votes.total())


class Words:
    def __init__(self, pingshui: Readings, evidence: Evidence, pinyin: dict[str, list[str]]) -> None:
        self.pingshui, self.evidence, self.pinyin = pingshui, evidence, pinyin
        self.labels = read_labels()
        self.labelled = labelled_places(self.labels)
        known = {place: sound for place, sound in dictionary_sounds().items() if sound in pinyin.get(place[0], ())}
        self.disputed = {place for place, sound in known.items() if self._contradicted(place, sound)}
        self.dictionary = {place: sound for place, sound in known.items() if place not in self.disputed}

    def _label(self, character: str, sound: str) -> Label | None:
        """Only if the sound tells which old reading is meant."""
        own = self.labels.get(character, [])
        return next((label for label in own if label.sound == sound and label.tone != "-"), None)

    def _contradicted(self, place: Place, sound: str) -> bool:
        """Two characters that are a word today may be two words in verse (为人, 长大)."""
        label, votes = self._label(place[0], sound), self.evidence.words.get(place, Counter())
        return label is not None and votes.total() - votes[label.tone] > max(1, 0.15 * votes.total())

    def classical(self) -> dict[Place, Word]:
        words = {}
        two_toned = {character for character, own in self.pingshui.items() if len({tone for _, tone in own}) == 2}
        for place, votes in self.evidence.words.items():
            if place[0] in two_toned and votes.total() > 1:
                overall = self.evidence.tones[place[0]]
                if place[0] not in FREE and place not in self.disputed and is_firm(votes, overall):
                    words[place] = Word(votes.most_common(1)[0][0], "", True)
                elif (tone := usual_tone(votes, overall)) and (place[0] not in FREE or votes.total() >= FREE_VOTES):
                    words[place] = Word(tone, "", False)
        for word, votes in self.evidence.rhyme_words.items():
            rhyme, count = votes.most_common(1)[0]
            place, used = places(word)[1], {key for key, used in self.pingshui[word[1]].items() if used}
            if (rhyme, "P") in used and sum(tone == "P" for _, tone in used) > 1 and word[1] in self.labels:
                overall = self.evidence.rhymes[word[1]]
                tones = self.evidence.words.get(place, Counter())
                if is_firm(votes, overall) and tones["Z"] <= RARE_SHARE * tones.total():
                    words[place] = Word("P", f"{rhyme} {PART_OF[rhyme]}", True)
        by_sound = {place: self._label(place[0], sound) for place, sound in self.dictionary.items()}
        for place, label in (by_sound | self.labelled).items():
            if label and any(tone == label.tone for _, tone in self.pingshui.get(place[0], ())):
                named = label.rhyme and (label.rhyme, "P") in self.pingshui[place[0]]
                classes = f"{label.rhyme} {PART_OF[label.rhyme]}" if named else ""
                whole = place in self.labelled or spelled(place) in phrases_dict  # and not half an idiom
                firm = whole and not self._contradicted(place, label.sound)
                words[place] = Word(label.tone, classes, firm or (place in words and words[place].firm))
        return words

    def mandarin(self, general: dict[str, list[str]]) -> dict[Place, Word]:
        """`general` has the sounds that each character takes outside any word."""
        sounds: dict[Place, tuple[str, bool]] = {}
        for place, votes in self.evidence.words.items():  # a common pair that no dictionary reads otherwise
            own, plain = general.get(place[0], []), all(label.tone == "-" for label in self.labels.get(place[0], []))
            old_tones = {tone for (_, tone), used in self.pingshui[place[0]].items() if used}
            if len(own) == 1 and plain and len(old_tones) == 1 and votes.total() >= 4 * FIRM_VOTES:
                sounds[place] = own[0], place[0] not in FREE
        words = {}
        for place, word in self.classical().items():
            heirs = [
                label.sound
                for label in self.labels.get(place[0], [])
                if label.tone == word.tone and (not word.classes or label.rhyme in word.classes.split())
            ]
            if len(heirs) == 1:
                sounds[place] = heirs[0], word.firm
            elif heirs and len({modern.tone(sound) for sound in heirs}) == 1:
                words[place] = Word(modern.tone(heirs[0]), "", word.firm)
        sounds |= {place: (sound, True) for place, sound in self.dictionary.items()}
        sounds |= {place: (label.sound, True) for place, label in self.labelled.items()}

        books = [modern.classes_by_final(book) for book in (modern.XINYUN, modern.TONGYUN)]
        for place, (sound, firm) in sounds.items():
            readings = {(modern.tone(other), modern.final(other)) for other in self.pinyin.get(place[0], [])}
            tone, final = modern.tone(sound), modern.final(sound)
            if len(readings) > 1 and (tone, final) in readings:
                several = sum(other == tone for other, _ in readings) > 1
                words[place] = Word(tone, " ".join(book[final] for book in books) if several else "", firm)
        return words


def write_words(name: str, words: dict[Place, Word]) -> None:
    cells: dict[tuple[str, str, str], list[list[str]]] = defaultdict(lambda: [[], [], [], []])
    for (character, side, other), word in sorted(words.items()):
        cells[character, word.tone, word.classes][side if word.firm else 2 + side].append(other)
    rows = ["# character, tone, classes; neighbours before and after that demand it; those that only prefer it"]
    rows += ["\t".join([*key, *map("".join, lists)]) for key, lists in sorted(cells.items())]
    (DATA / "prosody" / f"{name}.tsv").write_text("\n".join(rows) + "\n", encoding="utf-8")
