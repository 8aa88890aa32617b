"""The built-in rules, with a project's own on top."""

from collections.abc import Mapping

from reviewbot.analysis.static.built_in import FOLDERS, STATIC, LazyRule, read_folder
from reviewbot.analysis.static.rule import Rule
from reviewbot.storage.library import BUNDLED, Library


class Catalog:
    """The rules in force. Raises `ReviewbotError` for a project rule that cannot work."""

    def __init__(self, library: Library) -> None:
        self._own: Mapping[str, Rule | None] = {}
        if names := [name for name in sorted(library.project) if _is_static(name)]:
            from reviewbot.analysis.static.project_rules import read_project_rules

            built_in = {entry.id: entry for folder in FOLDERS for entry in read_folder(folder)}
            self._own = read_project_rules(library, names, built_in)

    def entries(self, language: str) -> list[LazyRule]:
        folders = [folder for folder, languages in FOLDERS.items() if language in languages]
        kept = [entry for folder in folders for entry in read_folder(folder) if entry.id not in self._own]
        return kept + [_as_lazy(rule) for rule in self._own.values() if rule and language in rule.languages]

    def coded_rule(self, language: str, id: str) -> Rule | None:
        """A rule that reviewbot's own code decides, unless the project replaced or disabled it."""
        rule = next((entry.rule for entry in self.entries(language) if entry.id == id), None)
        return None if rule is None or rule.matcher else rule

    def rules(self) -> list[Rule]:
        kept = [
            entry.rule for folder in FOLDERS for entry in read_folder(folder) if entry.id not in self._own
        ]
        return kept + [rule for rule in self._own.values() if rule]


def _is_static(name: str) -> bool:
    if not name.startswith("rules/") or not name.lower().endswith((".yaml", ".yml")):
        return False
    # A file named like one of reviewbot's other data files overrides that file.
    other = name in ("rules/focus.yaml", "rules/domains.yaml") or (BUNDLED / name).is_file()
    return name.startswith(f"{STATIC}/") or not other


def _as_lazy(rule: Rule) -> LazyRule:
    needs, codes = (tuple(rule.document.get(key, ())) for key in ("needs", "ruff"))
    return LazyRule(rule.id, rule.languages, needs, codes, rule.origin, rule)
