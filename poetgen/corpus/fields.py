"""A JSON object or a table's row -> an entry."""

import difflib
from functools import lru_cache
from typing import Any

from poetgen.corpus.entries import Entry
from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.text.script import simplify
from poetgen.text.verse import tidy

Fields = dict[str, Any]  # by `key`

_NAMES = {
    "text": "paragraphs para lines content contents poem text body verse verses "
    "内容 正文 诗句 诗文 词文 原文 全文 诗歌 诗词 诗 上联",
    "title": "title chapter name 题目 标题 诗题 诗名 题名 篇名 名称",
    "author": "author authorname poet writer 作者 诗人 词人",
    "dynasty": "dynasty 朝代 年代 时代",
    "tune": "rhythmic tune cipai 词牌 词牌名",
}
COLUMNS = {field: tuple(names.split()) for field, names in _NAMES.items()}
DYNASTIES = dict(zip(("tang", "song", "jin", "yuan", "ming", "qing", "sui"), "唐宋金元明清隋", strict=True))


class NoPoems(PoetgenError):
    """A file of something else."""


@lru_cache(maxsize=1024)
def key(name: str) -> str:
    return simplify(tidy(name)).strip().strip("*\"'").lower()


def has_text(row: Fields) -> bool:
    return any(name in row for name in COLUMNS["text"])


def value_of(row: Fields, field: str) -> Any:
    return next((row[name] for name in COLUMNS[field] if row.get(name) not in (None, "")), None)


def entry_of(row: Fields, source: str, label_column: str | None) -> Entry:
    values = {}
    for field in COLUMNS:
        value = value_of(row, field)
        value = value.get("name") if isinstance(value, dict) else value
        values[field] = _joined(value)
    if "上联" in row and values["text"] == row["上联"]:
        values["text"] = _joined([row[part] for part in ("上联", "下联", "横批") if row.get(part)])
    values["dynasty"] = plain_dynasty(values["dynasty"])
    return Entry(source=source, label=_label(row, label_column, source) if label_column else "", **values)


def plain_dynasty(name: str) -> str:
    name = name.strip()
    return DYNASTIES.get(name.lower(), name.removesuffix("代").removesuffix("朝") if name[:1] in "唐宋元明清" else name)


def _joined(value: Any) -> str:
    return "\n".join(map(_joined, value)) if isinstance(value, list) else str(value or "")


def _label(row: Fields, column: str, source: str) -> str:
    """A dot reaches into a nested object, and a nested object alone gives its first value."""
    value: Any = row
    for part in key(column).split("."):
        names = difflib.get_close_matches(part, list(value), 1, 0.8) if isinstance(value, dict) else []
        if not names:
            raise PoetgenError(
                _(
                    "{source} has no column {column}. It has: {names}.",
                    source=source,
                    column=column,
                    names=", ".join(row),
                )
            )
        value = value[names[0]]
    value = next(iter(value.values()), None) if isinstance(value, dict) else value
    return "" if value is None else str(value)
