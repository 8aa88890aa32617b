"""The overview's keys in a reply. They are read in any shape, as they are not worth a second call."""

import re
from typing import Any

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from reviewbot.core.findings import Lenient, is_concrete
from reviewbot.core.lines import lines_of, read_line
from reviewbot.core.overview import FileGroup, KeyPlace

# A place may be written as one text, such as "cart.py:7 the new rounding".
_PLACE = re.compile(r"(?s)`?(?P<file>[^\s:`]*)(?::(?P<line>\d+)[-\d]*)?`?[\s:,\u2013\u2014-]*(?P<why>.*)")


class WithOverview(Lenient):
    """A reply that may have an overview. Its schema asks for none, unless a subclass declares the keys."""

    overview: SkipJsonSchema[str | None] = None
    look_at: SkipJsonSchema[list[KeyPlace]] = Field(default_factory=list)
    groups: SkipJsonSchema[list[FileGroup]] = Field(default_factory=list)

    @model_validator(mode="before")
    @classmethod
    def _with_overview(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        given = data.get("overview")
        keys = data | given if isinstance(given, dict) else data
        text = _text(_first(given, "text", "summary", "overview") if isinstance(given, dict) else given)
        return data | {
            "overview": text if is_concrete(text) else None,
            "look_at": list(map(_place, _listed(_first(keys, "look_at", "places")))),
            "groups": _groups(keys.get("groups")),
        }


def _first(values: dict[str, Any], *keys: str) -> Any:
    return next((values[key] for key in keys if values.get(key)), None)


def _listed(value: object) -> list[Any]:
    return [item for item in (value if isinstance(value, list) else [value]) if item]


def _text(value: object) -> str:
    return " ".join(item.strip() for item in _listed(value) if isinstance(item, str))


def _place(value: object) -> KeyPlace:
    if isinstance(value, str) and (written := _PLACE.match(value.strip())):
        value = written.groupdict()
    keys = value if isinstance(value, dict) else {}
    file, why = _text(_first(keys, "file", "path")), _text(_first(keys, "why", "reason"))
    return KeyPlace(file=file, line=read_line(lines_of(keys)), why=why)


def _groups(value: object) -> list[FileGroup]:
    if isinstance(value, dict) and "files" not in value:
        value = [{"title": title, "files": files} for title, files in value.items()]
    return [
        FileGroup(title=title, files=list(map(_text, _listed(_first(group, "files", "paths")))))
        for group in _listed(value)
        if isinstance(group, dict) and (title := _text(_first(group, "title", "purpose", "name")))
    ]
