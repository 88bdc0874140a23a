"""Traces as one self-contained HTML page. This file prepares their text and figures; trace.js draws them."""

import json
import re
from dataclasses import asdict
from itertools import accumulate
from pathlib import Path
from typing import Any

from poetgen.language import _, language, translate
from poetgen.render.trace import visible, why_removed
from poetgen.search.trace import Row, Trace, TraceStep

_CANDIDATES_LISTED = 12

Record = dict[str, Any]


def trace_page(traces: list[Trace], command: str) -> str:
    record: Record = {"command": command, "title": traces[0].title, "traces": [_trace(trace) for trace in traces]}
    record |= {"language": language(), "labels": {label: translate(_(label)) for label in page_labels()}}
    # With < escaped no text can end the script, and the page puts text in only as text nodes.
    data = json.dumps(record, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    page = _source("trace.html").replace("TRACE_CSS", _source("trace.css")).replace("TRACE_JS", _source("trace.js"))
    return page.replace("TRACE_DATA", data)  # last, since the user's text could hold a placeholder


def page_labels() -> list[str]:
    """The messages that trace.js marks, as the Python code does."""
    return re.findall(r'\b_\("([^"]+)"', _source("trace.js"))


def _source(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _trace(trace: Trace) -> Record:
    marks = dict(zip(accumulate(trace.lengths), trace.marks, strict=True))  # by the length of the text before them
    return {
        "strategy": trace.strategy,
        "explanation": translate(trace.explanation),
        "poem": trace.poem.replace("\n", "") if trace.lengths else visible(trace.poem),
        "summary": [visible(translate(line)) for line in trace.summary],
        "lineEnds": list(marks),
        "headers": [translate(column.header) for column in trace.columns],
        "grouped": any(column.name == "group" for column in trace.columns),
        "steps": [_step(trace, step, marks) for step in trace.steps],
        "rounds": [asdict(each) for each in trace.rounds],
    }


def _step(trace: Trace, step: TraceStep, marks: dict[int, str]) -> Record:
    return {
        "rows": [_row(trace, row, marks) for row in step.rows],
        "pushedOut": [_row(trace, row, marks) | {"fate": "pushed"} for row in step.pushed_out],
        "removed": [
            {
                "prefix": _prefix(each.prefix, marks),
                "character": _token(each.character),
                "probability": each.probability,
                "why": why_removed(each),
            }
            for each in step.removed
        ],
    }


def _row(trace: Trace, row: Row, marks: dict[int, str]) -> Record:
    record: Record = {
        "prefix": _prefix(row.text.removesuffix(row.new), marks),
        "token": _token(row.new),
        "parent": row.parent,
        "group": row.group,
        "winner": row.winner,
        "fate": "ended" if row.ended else "pruned" if row.pruned and not row.winner else "",
        "probability": f"{row.probability:.3f}" if row.probability >= 0.0005 else f"{row.probability:.0e}",
        # As text, because JSON has no infinity.
        "figures": [f"{row.values[column.name]:.{column.decimals}f}" for column in trace.columns],
    }
    if row.candidates:
        record["draw"] = _draw(row.candidates, row.drawn)
    return record


def _draw(candidates: list[tuple[str, float]], drawn: str | None) -> Record:
    """The likeliest candidates, and the drawn one however far down it was."""
    drawn_rank = next((rank for rank, (token, _) in enumerate(candidates, 1) if token == drawn), None)
    listed = [
        {"rank": rank, "token": _token(token), "probability": round(probability, 6), "drawn": rank == drawn_rank}
        for rank, (token, probability) in enumerate(candidates, 1)
        if rank <= _CANDIDATES_LISTED or rank == drawn_rank
    ]
    rest = [p for rank, (_, p) in enumerate(candidates, 1) if rank > _CANDIDATES_LISTED and rank != drawn_rank]
    return {"kept": len(candidates), "listed": listed, "rest": round(sum(rest), 6)}


def _prefix(text: str, marks: dict[int, str]) -> str:
    return visible("".join(character + marks.get(end, "") for end, character in enumerate(text, 1)))


def _token(text: str) -> str:
    return visible(text).replace(" ", "·")
