"""The JSON file in which an agent's CLI keeps its hooks, beside the user's other hooks and settings."""

import json
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from stat import S_IMODE
from typing import Any

from reviewbot.core.agent_clis import AgentCli
from reviewbot.core.errors import ReviewbotError
from reviewbot.storage import json_text
from reviewbot.storage.files import parse_json, read_if_present, write_atomic

_HOOKS = "hooks"
# `missing` uses these names beside those of events.
FILE, _OBJECT = "the file", "the object"
_EMPTY = "{\n}\n"


class SettingsFile:
    """Reads the file, and refuses one that it could not put back exactly. Edits count once it is saved."""

    def __init__(self, path: Path) -> None:
        self.path = path
        data = read_if_present(path)
        self._exists = data is not None
        try:
            self._text = (data or b"").decode()
        except UnicodeDecodeError:
            self._text = "\0"
        if "\0" in self._text:
            raise ReviewbotError(f"{path} is not in UTF-8", hint="save it as UTF-8; it has not been changed")
        self._saved, values = self._text, self._values()
        hooks = values.get(_HOOKS, {}) if isinstance(values, dict) else None
        if not isinstance(hooks, dict):
            raise self._misshapen(f'an object, in which "{_HOOKS}" is an object')

    def missing(self, events: Collection[str]) -> list[str]:
        """What `add` would have to make, so that `remove` can take just that away."""
        values = self._values()
        absent = {FILE: not self._exists, _OBJECT: self._is_blank(), _HOOKS: _HOOKS not in values}
        absent |= {event: event not in values.get(_HOOKS, {}) for event in events}
        return [name for name, is_absent in absent.items() if is_absent]

    def add(self, hooks: Mapping[str, dict[str, Any]]) -> None:
        """Adds a hook for each event, after the others, because codex knows a trusted hook by its place."""
        missing = self.missing(hooks)
        if _OBJECT in missing:
            self._text = f"{self._text}\n{_EMPTY}" if self._text else _EMPTY
        if _HOOKS in missing:
            self._text = json_text.add(self._text, [], {}, _HOOKS)
        for event, hook in hooks.items():
            if event in missing:
                self._text = json_text.add(self._text, [_HOOKS], [], event)
            elif not isinstance(self._values()[_HOOKS][event], list):
                raise self._misshapen(f'a list under "{event}"')
            self._text = json_text.add(self._text, [_HOOKS, event], {_HOOKS: [hook]})

    def events_with(self, word: str) -> set[str]:
        """The events that have a hook whose command holds the word."""
        return {str(path[1]) for path in self._places(word)}

    def remove(self, word: str, made: Collection[str]) -> None:
        """Removes the hooks whose command holds the word, and what was `made` for them if it is now empty."""
        while path := next(self._places(word), None):
            self._text = json_text.remove(self._text, path)
        for event, groups in self._values().get(_HOOKS, {}).items():
            if event in made and groups == []:
                self._text = json_text.remove(self._text, [_HOOKS, event])
        if _HOOKS in made and self._values().get(_HOOKS) == {}:
            self._text = json_text.remove(self._text, [_HOOKS])
        if _OBJECT in made and not self._values():
            is_all = "".join(self._text.split()) == "{}" and FILE in made
            self._text = "" if is_all else self._text.removesuffix(_EMPTY).removesuffix("\n")
        self._exists = self._exists and bool(self._text or FILE not in made)

    def save(self) -> None:
        if not (self._text or self._exists):
            self.path.unlink(missing_ok=True)
        elif self._text != self._saved:
            mode = S_IMODE(self.path.stat().st_mode) if self.path.exists() else None
            write_atomic(self.path, self._text, mode=mode)

    def obstacles(self, cli: AgentCli) -> list[str]:
        """Why the CLI would run no hook from this file."""
        values, body = self._values(), self._text.removeprefix("\ufeff")
        switches = values.get("hooksConfig")
        found = {
            "has a byte order mark": body != self._text and not cli.reads_bom,
            "has comments": json_text.plain(body) != body and not cli.reads_comments,
            "sets disableAllHooks": values.get("disableAllHooks") is True,
            "sets hooksConfig.enabled to false": isinstance(switches, dict)
            and switches.get("enabled") is False,
        }
        causes = [cause for cause, holds in found.items() if holds]
        return [f"{cli.name} runs no hook from {self.path} while it {cause}." for cause in causes]

    def _places(self, word: str) -> Iterator[json_text.JsonPath]:
        """The path of each such hook, or of its group if the user has added no other to that."""
        for event, groups in self._values().get(_HOOKS, {}).items():
            for number, group in enumerate(groups if isinstance(groups, list) else ()):
                if isinstance(group, dict) and isinstance(hooks := group.get(_HOOKS), list):
                    for position in (n for n, hook in enumerate(hooks) if word in json.dumps(hook)):
                        path = [_HOOKS, event, number]
                        yield [*path, _HOOKS, position] if hooks[1:] else path

    def _is_blank(self) -> bool:
        return not json_text.plain(self._text).strip()

    def _values(self) -> Any:
        return {} if self._is_blank() else parse_json(json_text.plain(self._text).encode(), str(self.path))

    def _misshapen(self, wanted: str) -> ReviewbotError:
        return ReviewbotError(f"{self.path} must hold {wanted}", hint="correct it; it has not been changed")
