"""Which of a change's own settings and rules cannot loosen its review, and so may apply to it."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.settings import ProjectSettings
from reviewbot.storage.library import Library, parse_yaml

_YAML = (".yaml", ".yml")


def _ignores_no_more(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether the new list only drops patterns or adds exceptions. Order counts, as later patterns win."""
    if not new:
        return True
    remaining = list(old)
    for pattern in new:
        if pattern in remaining:
            position = remaining.index(pattern)
            if any(dropped.startswith("!") for dropped in remaining[:position]):
                return False
            del remaining[: position + 1]
        elif not pattern.startswith("!"):
            return False
    return not any(dropped.startswith("!") for dropped in remaining)


# Each function compares a setting's trusted value with the change's. A change cannot alter unlisted settings.
_IS_AS_STRICT: dict[str, Callable[[Any, Any], bool]] = {
    "language": lambda old, new: True,
    "block_on": lambda old, new: old.at_least(new),
    "severity_threshold": lambda old, new: old.at_least(new),
    "strict": lambda old, new: new,
    "ignore": _ignores_no_more,
    "max_nits": lambda old, new: new is None or (old is not None and new >= old),
    "max_calls": lambda old, new: new <= old,
    "deep_focus": lambda old, new: new.max_categories >= old.max_categories and {*new.force} >= {*old.force},
}


def partition_settings(
    trusted: ProjectSettings, proposed: ProjectSettings
) -> tuple[dict[str, Any], list[str]]:
    """Of the settings that differ, the values that may apply and the names of the others."""
    allowed, refused = {}, []
    for name in ProjectSettings.model_fields:
        old, new = getattr(trusted, name), getattr(proposed, name)
        if old == new:
            continue
        if name in _IS_AS_STRICT and _IS_AS_STRICT[name](old, new):
            allowed[name] = new
        else:
            refused.append(name)
    return allowed, refused


def only_adds_rules(name: str, text: str, trusted: Mapping[str, str]) -> bool:
    """Whether a file is a new one of static rules, none of which replaces or hides another."""
    library = Library(trusted)
    if not (name.startswith("rules/") and name.endswith(_YAML)) or name in (names := library.names("rules")):
        return False
    try:
        rules = parse_yaml(text, name)
    except ReviewbotError:
        return False
    taken = "\n".join(library.text(other) for other in names if other.endswith(_YAML))
    return all(
        isinstance(rule, dict)
        and "rule" in rule
        # Of two rules that see the same harm in the same code, only one is reported.
        and "harm" not in rule
        and not re.search(rf"(?<![\w-]){re.escape(str(rule.get('id', '')))}(?![\w-])", taken)
        for rule in rules
    )
