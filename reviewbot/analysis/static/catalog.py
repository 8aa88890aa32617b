"""The built-in rules, with a project's own on top."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from reviewbot.analysis.static.rule import SEVERITIES, Rule
from reviewbot.storage.library import BUNDLED, Library, parse_yaml

STATIC = "rules/static"
# Rules for every language are in this folder, under this name.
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
class Entry:
    """Enough of a rule to tell whether a change needs it. Most never do, and parsing all takes 100 ms."""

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
            shared = _shared_utils(self.origin.rpartition("/")[0]) | document.get("utils", {})
            document["utils"] = _used_utils(
                [document.get(key) for key in ("rule", "constraints", "doubt")], shared, {}
            )
        return Rule(
            id=self.id,
            origin=self.origin,
            built_in=True,
            languages=tuple(document.get("language", self.languages)),
            severity=SEVERITIES[document["severity"]],
            certain=document.get("certain", False),
            document=document,
        )


class Catalog:
    """The rules in force. Raises `ReviewbotError` for a project rule that cannot work."""

    def __init__(self, library: Library) -> None:
        self._own: Mapping[str, Rule | None] = {}
        if names := [name for name in sorted(library.project) if _is_static(name)]:
            from reviewbot.analysis.static.project_rules import read_project_rules

            built_in = {entry.id: entry for folder in FOLDERS for entry in _built_in(folder)}
            self._own = read_project_rules(library, names, built_in)

    def entries(self, language: str) -> list[Entry]:
        folders = [folder for folder, languages in FOLDERS.items() if language in languages]
        kept = [entry for folder in folders for entry in _built_in(folder) if entry.id not in self._own]
        return kept + [_entry(rule) for rule in self._own.values() if rule and language in rule.languages]

    def coded(self, language: str, id: str) -> Rule | None:
        """A rule that reviewbot's own code decides, unless the project replaced or disabled it."""
        rule = next((entry.rule for entry in self.entries(language) if entry.id == id), None)
        return None if rule is None or rule.matcher else rule

    def rules(self) -> list[Rule]:
        kept = [entry.rule for folder in FOLDERS for entry in _built_in(folder) if entry.id not in self._own]
        return kept + [rule for rule in self._own.values() if rule]


def _is_static(name: str) -> bool:
    if not name.startswith("rules/") or not name.lower().endswith((".yaml", ".yml")):
        return False
    # A file named like one of reviewbot's other data files overrides that file.
    other = name in ("rules/focus.yaml", "rules/domains.yaml") or (BUNDLED / name).is_file()
    return name.startswith(f"{STATIC}/") or not other


def _entry(rule: Rule) -> Entry:
    needs, codes = (tuple(rule.document.get(key, ())) for key in ("needs", "ruff"))
    return Entry(rule.id, rule.languages, needs, codes, rule.origin, rule)


@cache
def _built_in(folder: str) -> list[Entry]:
    """Built-in rules keep `id`, `needs` and `ruff` on one line each, so that these can be read alone."""
    entries = []
    for path in sorted((BUNDLED / STATIC / folder).glob("*.yaml")):
        if path.name == _SHARED:
            continue
        origin = f"{STATIC}/{folder}/{path.name}"
        for source in path.read_text("utf-8").split("\n---\n"):
            head = dict(_HEAD.findall(source))
            needs, codes = _words(head.get("needs", "")), _words(head.get("ruff", ""))
            entries.append(Entry(head["id"], FOLDERS[folder], needs, codes, origin, source + "\n"))
    return entries


def _words(flow_list: str) -> tuple[str, ...]:
    return tuple(word[1:-1] if word[0] in "'\"" else word for word in flow_list[1:-1].split(", ") if word)


@cache
def _shared_utils(folder: str) -> dict[str, Any]:
    path = BUNDLED / folder / _SHARED
    return parse_yaml(path.read_text("utf-8"), f"{folder}/{_SHARED}")[0] if path.exists() else {}


def _used_utils(matcher: object, known: Mapping[str, Any], used: dict[str, Any]) -> dict[str, Any]:
    """ast-grep compiles every util that it is given, for each search."""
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
