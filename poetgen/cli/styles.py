"""poetgen styles"""

from typing import Any

from poetgen.cli import terminal
from poetgen.cli.options import MODEL, Json, load_poet, takes
from poetgen.language import _, translate


@takes(MODEL)
def styles(as_json: Json = False, **options: Any) -> None:
    """List the values that --style takes: dynasties, labels, and poets, the most prolific first."""
    names = load_poet(options).styles
    if as_json:
        for name in names:
            terminal.emit_json({"style": name})
    else:
        terminal.results().print("  ".join(names) or translate(_("This model has no styles.")))
