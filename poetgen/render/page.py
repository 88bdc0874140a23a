"""A trace as one self-contained HTML page."""

import json
from dataclasses import asdict
from pathlib import Path

from poetgen.search.trace import Trace

_CANDIDATES_KEPT = 12


def trace_page(traces: list[Trace], command: str) -> str:
    record = asdict(traces[0]) | {"options": command}
    for row in (row for step in record["steps"] for row in step["rows"] if row["candidates"]):
        row["kept"], row["candidates"] = len(row["candidates"]), row["candidates"][:_CANDIDATES_KEPT]
    # With < escaped no text can end the script, and the page puts text in only as text nodes.
    data = json.dumps(record, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    return Path(__file__).with_name("trace.html").read_text(encoding="utf-8").replace("TRACE_JSON", data)
