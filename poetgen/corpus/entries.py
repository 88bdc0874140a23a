"""What the readers make of a file."""

from typing import NamedTuple

from poetgen.language import _, sentences


class Entry(NamedTuple):
    """A poem as its file has it."""

    text: str
    source: str  # file and row, for messages
    title: str = ""
    author: str = ""
    dynasty: str = ""
    tune: str = ""
    label: str = ""
    notes: str = ""  # whatever else stood with the poem: its number, its form, the names of its fields
    error: str = ""  # set for a row that should have held a poem, and has no text


class Remark(NamedTuple):
    """Text that was skipped, or that could have been divided another way."""

    source: str  # file and rows
    reason: str  # a whole sentence
    text: str = ""  # all that was skipped; empty if nothing was

    def __str__(self) -> str:
        words = " ".join(self.text.split())
        said = sentences([self.reason, words if len(words) <= 24 else words[:24] + "…"])
        return _("{source}: {message}", source=self.source, message=said)


def summary(remarks: list[Remark], most: int = 20) -> list[str]:
    rows = [str(remark) for remark in remarks[:most]]
    if len(remarks) > most:
        rows.append(
            _(
                "There are {count:,} more of these. `poetgen data inspect --json` lists them all.",
                count=len(remarks) - most,
            )
        )
    return rows


def source_of(name: str, first_row: int, last_row: int) -> str:
    return f"{name}:{first_row}" if first_row == last_row else f"{name}:{first_row}-{last_row}"
