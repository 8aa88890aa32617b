"""Runs the ast-grep rules on the files of a change."""

from collections.abc import Callable, Iterator, Sequence

from ast_grep_py import SgNode

from reviewbot.analysis.languages import language_of
from reviewbot.analysis.static.ast_grep import MatcherError, search
from reviewbot.analysis.static.catalog import Catalog
from reviewbot.analysis.static.introduced import introduced
from reviewbot.analysis.static.rule import PLACEHOLDER, Rule, RuleMatch
from reviewbot.analysis.syntax import MAX_PARSED_CHARACTERS, lines_of
from reviewbot.core.change import SourceFile
from reviewbot.core.text import show_path

# A rule runs when one of its `needs` is within this many lines of an edit.
_NEEDS_DISTANCE = 40
_MINIFIED_LINE = 2000


def check_patterns(
    files: Sequence[SourceFile], catalog: Catalog, visit: Callable[[SourceFile], None]
) -> tuple[list[RuleMatch], list[str]]:
    """The matches that the change introduced, and what could not be checked.

    `visit` gets each file at its turn, so that another check can share its syntax tree.
    """
    matches: list[RuleMatch] = []
    failures = []
    for file in files:
        visit(file)
        language = language_of(file.path)
        if not (language and file.new):
            continue
        rules = list(_needed(file, language, catalog))
        if rules and len(file.new) > MAX_PARSED_CHARACTERS:
            if not any(len(line) >= _MINIFIED_LINE for line in file.new_lines):
                failures.append(
                    f"{show_path(file.path)} is too large for the static rules; add it to `ignore`"
                )
            continue
        for rule in rules:
            try:
                found = _matches(rule, file.path, file.new, language)
            except MatcherError as error:
                failures.append(f"rule {rule.id} could not run on {show_path(file.path)}: {error}")
            else:
                if rule.built_in:
                    found = [m for m in found if len(file.new_lines[m.lines[0] - 1]) < _MINIFIED_LINE]
                matches += found
    try:
        return introduced(matches, files, _old_matches), failures
    except MatcherError as error:
        return matches, [*failures, f"a static rule could not run on the old version: {error}"]


def _needed(file: SourceFile, language: str, catalog: Catalog) -> Iterator[Rule]:
    """The rules whose `needs` are near an edit, and those that apply only since the file was renamed."""
    lines, nearby, end = file.new_lines, [], 0
    for edit in file.change.edits:
        start, end = max(end, edit.new.start - 1 - _NEEDS_DISTANCE), edit.new.stop + _NEEDS_DISTANCE
        nearby += lines[start:end]
    text, old_path = "\n".join(nearby), file.change.old_path
    for entry in catalog.entries(language):
        edited = bool(file.change.edits) and entry.may_match(text)
        if entry.ruff or not (edited or (old_path != file.path and entry.may_match(file.new))):
            continue
        if _applies(entry.rule, file.path) and (edited or not _applies(entry.rule, old_path)):
            yield entry.rule


def _applies(rule: Rule, path: str) -> bool:
    return bool(rule.matcher) and language_of(path) in rule.languages and rule.covers(path)


def _old_matches(file: SourceFile, rule: Rule) -> list[RuleMatch]:
    language = language_of(file.change.old_path)
    if language is None or language not in rule.languages or len(file.old) > MAX_PARSED_CHARACTERS:
        return []
    return _matches(rule, file.path, file.old, language)


def _matches(rule: Rule, path: str, text: str, language: str) -> list[RuleMatch]:
    nodes = search(rule, text, language)
    if not nodes:
        return []
    names = set(PLACEHOLDER.findall(" ".join([*rule.texts("en").values(), *rule.texts("ko").values()])))
    doubtful = set(search(rule, text, language, doubtful=True))
    return [RuleMatch(rule, path, lines_of(n), n.text(), _values(n, names), n in doubtful) for n in nodes]


def _values(node: SgNode, names: set[str]) -> dict[str, str]:
    values = {}
    for name in names:
        one = node.get_match(name)
        nodes = [one] if one else node.get_multiple_matches(name)
        if text := node.get_transformed(name) or " ".join(part.text() for part in nodes):
            values[name] = text.replace(" ,", ",")
    return values
