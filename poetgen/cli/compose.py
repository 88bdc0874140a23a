"""poetgen compose"""

import contextlib
import re
import sys
from pathlib import Path
from typing import Any

from poetgen.cli import terminal
from poetgen.cli.options import MODEL, PRECISION, load_poet, takes
from poetgen.cli.requests import of_request, request_options
from poetgen.errors import PoetgenError
from poetgen.language import _, translate
from poetgen.request import Request
from poetgen.resolving.resolve import resolve
from poetgen.tools.composing import Draft

_HELP = _("""\
  1-5        take that line          m or Enter  more suggestions
  孤舟泊晚江  write your own          孤舟___江    blanks (_ ? □) get suggestions
  b N        go back to line N       u           undo
  f          finish the rest         s FILE      save
  q          print the poem and quit h           this help""")


@takes(of_request("shape", "content", "seed", "script"), MODEL, PRECISION)
def compose(**options: Any) -> None:
    """Write a poem together, line by line."""
    request = Request(**request_options(options))
    spec = resolve(request)
    if spec.form.real_lines:
        raise PoetgenError(_("A 集句 cannot be composed line by line. Give your lines to `generate` with --template."))
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401  # so that Backspace removes a whole Chinese character
    draft = Draft(load_poet(options), request, spec)
    for row in (f"{draft.form.name}  {spec.shown_title}  --seed {draft.seed}", *draft.notes, _HELP):
        terminal.say(row)
    try:
        _Dialogue(draft).run()
    except (KeyboardInterrupt, EOFError):
        terminal.say("")
    terminal.emit(draft.text)


def _tell(message: str) -> None:
    terminal.say(f"  {translate(message)}")


class _Dialogue:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.saved: set[Path] = set()
        self.line: int | None = None
        self.pattern: str | None = None
        self.offers: list[str] = []
        self.seen: set[str] = set()

    def run(self) -> None:
        self._go_to(self.draft.first_open())
        while (typed := self._ask()).lower() not in ("q", "quit", "exit"):
            try:
                self._obey(typed)
            except PoetgenError as error:
                _tell(str(error))

    def _ask(self) -> str:
        prompt = translate(
            _("done (b N, u, s FILE, q)> ") if self.line is None else _("line {line}> ", line=self.line + 1)
        )
        if sys.stdout.isatty():
            return input(prompt).strip()
        print(prompt, end="", file=sys.stderr, flush=True)
        return input().strip()

    def _obey(self, typed: str) -> None:
        from poetgen.text.script import HAN_RUN
        from poetgen.text.verse import tidy

        draft, plain = self.draft, tidy(typed).lower()
        if plain in ("h", "help", "?"):
            terminal.say(_HELP)
        elif plain in ("u", "undo"):
            before = draft.lines
            draft.undo()
            changed = [number for number, line in enumerate(draft.lines) if line != before[number]]
            self._go_to(changed[0] if changed else draft.first_open())
        elif plain in ("f", "finish"):
            draft.finish()
            self._go_to(None)
        elif plain.split()[:1] in (["s"], ["save"]):
            self._save(Path("".join(typed.split(maxsplit=1)[1:]) or "poem.txt").expanduser())
        elif back := re.fullmatch(r"b(?:ack)?\s*([0-9]{0,3})", plain):
            number = int(back[1]) if back[1] else len(draft.lines) if self.line is None else self.line
            if not 1 <= number <= len(draft.lines):
                raise PoetgenError(_("Give a line from 1 to {count}.", count=len(draft.lines)))
            self._go_to(number - 1)
        elif self.line is None:
            raise PoetgenError(_("The poem is whole. Use b N to revise a line, s FILE to save, or q to quit."))
        elif plain in ("", "m", "more"):
            self._offer(self.line, self.pattern)
        elif plain in map(str, range(1, len(self.offers) + 1)):
            draft.put(self.line, self.offers[int(plain) - 1])
            self._go_to(draft.first_open())
        elif HAN_RUN.search(plain):
            self._take_own(self.line, draft.read_line(self.line, typed))
        else:
            raise PoetgenError(_("“{typed}” is not a choice. Type h for help.", typed=typed[:20]))

    def _take_own(self, number: int, line: str) -> None:
        if "_" in line:
            self._offer(number, line)
            return
        faults = self.draft.put(number, line, own=True)
        for text in [_("{fault} (u undoes it)", fault=fault) for fault in faults] or [_("Your line fits the rules.")]:
            _tell(text)
        self._go_to(self.draft.first_open())

    def _go_to(self, number: int | None) -> None:
        self.line, self.pattern, self.offers, self.seen = number, None, [], set()
        rows = [
            f"{'>' if at == number else ' '} {at + 1:2}  {self._toned(line)}"
            for at, line in enumerate(self.draft.lines)
        ]
        terminal.say("\n" + "\n".join(rows))
        if number is not None:
            self.seen.add(self.draft.lines[number])
            self._offer(number, None)

    def _offer(self, number: int, pattern: str | None) -> None:
        offers = self.draft.suggest(number, pattern, self.seen if pattern == self.pattern else set())
        self.pattern, self.offers = pattern, offers or self.offers
        self.seen.update(offers)
        rows = [f"    [{index}] {self._toned(line)}" for index, line in enumerate(offers, 1)]
        terminal.say("\n" + ("\n".join(rows) or "  " + translate(_("There are no other suggestions."))))

    def _toned(self, line: str) -> str:
        from poetgen.render.verdict import tone_row
        from poetgen.text.script import simplify

        return (
            line.replace("_", "＿")
            if "_" in line
            else f"{line}  {tone_row(self.draft.book.tones_in_line(simplify(line)))}"
        )

    def _save(self, path: Path) -> None:
        if path.exists() and path not in self.saved:
            raise PoetgenError(_("{path} already exists. Give another name.", path=path))
        terminal.write_file(path, self.draft.text + "\n")
        self.saved.add(path)
        _tell(_("Saved to {path}.", path=path))
