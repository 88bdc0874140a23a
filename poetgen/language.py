"""Messages in the user's language. `_` marks a message, and `translate` turns it into Chinese where it is shown.

A message is an English string, so JSON and the Python API never change with the language. It keeps its template and
fields for `translate`. An f-string or a join would lose them: pass one message to another as a field.
"""

import gettext
import io
import os
import sys
from collections.abc import Iterable
from functools import cache, reduce

from poetgen.paths import DATA

LANGUAGES = ("en", "zh")
CATALOGUE = DATA / "locale" / "zh.po"
_WINDOWS_CHINESE = 0x04  # the low ten bits of a language's identifier

_language = "en"


class Message(str):
    template: str
    fields: dict[str, object]

    def __str__(self) -> str:
        return self  # so that str(error) can still be translated


def _(template: str, /, **fields: object) -> str:
    message = Message(template.format(**fields) if fields else template)
    message.template, message.fields = template, fields
    return message


def sentences(parts: Iterable[str]) -> str:
    return reduce(lambda first, second: _("{first} {second}", first=first, second=second), filter(None, parts))


def either(names: Iterable[str]) -> str:
    listed = list(names)
    return reduce(lambda first, second: _("{first} or {second}", first=first, second=second), listed) if listed else ""


def translate(text: str) -> str:
    """Any string but a message comes back as it is, so users' text is never translated."""
    if _language == "en" or not isinstance(text, Message):
        return text
    template = _catalogue().gettext(text.template)
    fields = {
        name: translate(str(value)) if isinstance(value, Message | Exception) else value
        for name, value in text.fields.items()
    }
    return template.format(**fields) if fields else template


@cache
def _catalogue() -> gettext.GNUTranslations:
    import polib

    return gettext.GNUTranslations(io.BytesIO(polib.pofile(str(CATALOGUE), encoding="utf-8").to_binary()))


def language() -> str:
    return _language


def set_language(name: str) -> None:
    global _language
    _language = name


def system_language() -> str:
    """The first of gettext's variables that is set decides. LANGUAGE can list several, as in fr:zh_CN:en."""
    for variable in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        if locales := os.environ.get(variable):
            return next(filter(None, map(language_of, locales.split(":"))), "en")
    if sys.platform == "win32":
        import ctypes

        if ctypes.windll.kernel32.GetUserDefaultUILanguage() & 0x3FF == _WINDOWS_CHINESE:
            return "zh"
    return "en"


def language_of(locale: str) -> str | None:
    """zh for zh_CN.UTF-8, zh-Hans or ZH; None for a language that poetgen does not speak."""
    name = locale.strip().lower()
    return name[:2] if name[:2] in LANGUAGES and not name[2:3].isalpha() else None
