"""The rules that ship with reviewbot, each parsed only when a change needs it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from posixpath import dirname
from typing import Any

from reviewbot.analysis.static.rule import SEVERITIES, Rule
from reviewbot.storage.library import BUNDLED, parse_yaml

STATIC = "rules/static"
# This is both the folder and the language name of the rules for every language.
ANY = "any"
FOLDERS = {
    "python": ("python",),
    "javascript": ("javascript", "typescript", "tsx"),
    "go": ("go",),
    "java": ("java",),
    "workflows": ("yaml",),
    ANY: (ANY,),
}
_SHARED = "utils.yaml"
_HEAD = re.compile(r"^(id|needs|ruff): (.*)$", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class LazyRule:
    """A rule that is parsed only when a change needs it, since parsing all of them takes 100 ms."""

    id: str
    languages: tuple[str, ...]
    needs: tuple[str, ...]
    ruff: tuple[str, ...]
    origin: str
    source: str | Rule

    def may_match(self, text: str) -> bool:
        return not self.needs or any(word in text for word in self.needs)

    @cached_property
    def rule(self) -> Rule:
        if isinstance(self.source, Rule):
            return self.source
        [document] = parse_yaml(self.source, self.origin)
        if "rule" in document:
            shared = read_bundled(f"{dirname(self.origin)}/{_SHARED}")
            matchers = [document.get(key) for key in ("rule", "constraints", "doubt")]
            document["utils"] = _used_utils(matchers, shared | document.get("utils", {}), {})
        return Rule(
            id=self.id,
            origin=self.origin,
            built_in=True,
            languages=tuple(document.get("language", self.languages)),
            severity=SEVERITIES[document["severity"]],
            certain=document.get("certain", False),
            document=document,
        )


@cache
def read_folder(folder: str) -> list[LazyRule]:
    """The rules of one folder. Each has `id`, `needs` and `ruff` on one line, to be read without YAML."""
    entries = []
    for path in sorted((BUNDLED / STATIC / folder).glob("*.yaml")):
        if path.name == _SHARED:
            continue
        origin = f"{STATIC}/{folder}/{path.name}"
        for source in path.read_text("utf-8").split("\n---\n"):
            head = dict(_HEAD.findall(source))
            needs, codes = _words(head.get("needs", "")), _words(head.get("ruff", ""))
            entries.append(LazyRule(head["id"], FOLDERS[folder], needs, codes, origin, source + "\n"))
    return entries


def _words(flow_list: str) -> tuple[str, ...]:
    return tuple(word[1:-1] if word[0] in "'\"" else word for word in flow_list[1:-1].split(", ") if word)


@cache
def read_bundled(name: str) -> dict[str, Any]:
    """A bundled YAML mapping, which is empty if there is no such file."""
    path = BUNDLED / name
    return parse_yaml(path.read_text("utf-8"), name)[0] if path.exists() else {}


def _used_utils(matcher: object, known: Mapping[str, Any], used: dict[str, Any]) -> dict[str, Any]:
    """The utils that a matcher needs. ast-grep compiles every util that it is given, for each search."""
    for name in references(matcher):
        if name not in used:
            used[name] = known[name]
            _used_utils(known[name], known, used)
    return used


def references(matcher: object) -> Iterator[str]:
    """The utils that a matcher names."""
    parts: Iterable[object] = matcher if isinstance(matcher, list) else ()
    if isinstance(matcher, dict):
        parts = matcher.values()
        if isinstance(name := matcher.get("matches"), str):
            yield name
    for part in parts:
        yield from references(part)
