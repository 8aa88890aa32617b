"""The fixed words of a report, in its language."""

import re
from collections.abc import Mapping

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.text import one_line
from reviewbot.storage.library import Library

_SLOT = re.compile(r"\{(\w+)\}")


class Phrases:
    """Translates an English phrase. `{name}` takes a value, and `(s)` agrees with the number `n`."""

    def __init__(self, translations: Mapping[str, str] | None = None) -> None:
        self._translations = translations or {}

    def __call__(self, phrase: str, /, **values: object) -> str:
        text = self._translations.get(phrase, phrase)
        if not values:
            return text

        def fill(slot: re.Match[str]) -> str:
            value = values.get(slot[1], slot[0])
            return f"{value:,}" if isinstance(value, int) else str(value)

        return _SLOT.sub(fill, text.replace("(s)", "" if values.get("n") == 1 else "s"))


def phrases_for(language: str, library: Library) -> Phrases:
    """The phrases for a language. `pt_BR` takes `pt-br.yaml`, or else `pt.yaml`, or else English."""
    tag = language.lower().replace("_", "-")
    known = {name.lower().replace("_", "-"): name for name in library.names("templates/locales")}
    for candidate in (tag, tag.partition("-")[0]):
        if name := known.get(f"templates/locales/{candidate}.yaml"):
            return Phrases(_read(name, library))
    return Phrases()


def _read(name: str, library: Library) -> dict[str, str]:
    translations: dict[str, str] = {}
    for document in library.documents(name):
        if not isinstance(document, dict) or not all(isinstance(text, str) for text in document.values()):
            raise ReviewbotError(
                f"{library.origin(name)} must map each English phrase to its translation",
                hint='write one pair a line, in quotes: "Findings": "Befunde"',
            )
        translations |= {phrase: one_line(text) for phrase, text in document.items()}
    return translations
