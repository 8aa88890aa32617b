"""The static review: runs every check, applies ignore comments, and merges matches that share a cause."""

from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from reviewbot.analysis.static.callers.check import CallerCheck
from reviewbot.analysis.static.catalog import Catalog
from reviewbot.analysis.static.conflicts import check_conflicts
from reviewbot.analysis.static.ignores import ignore_for
from reviewbot.analysis.static.lint import check_lint
from reviewbot.analysis.static.patterns import check_patterns
from reviewbot.analysis.static.rule import RuleMatch
from reviewbot.analysis.static.wording import describe, is_certain
from reviewbot.core.change import SUBMODULE, SYMLINK, Codebase, SourceFile
from reviewbot.core.findings import Finding, Severity
from reviewbot.core.text import split_lines
from reviewbot.storage.library import Library

# For these kinds of harm, a certain rule and a broader one can match the same defect.
_OVERLAPPING = ("broken-file", "code-execution", "sql-injection")


@dataclass(frozen=True)
class StaticResult:
    """What the static review found, silenced and could not check."""

    findings: list[Finding]
    # Each silenced finding comes with the reason that its ignore comment gives.
    silenced: list[tuple[Finding, str]]
    # What could not be checked. Any of these makes the review incomplete.
    failures: list[str]


def check(
    files: Sequence[SourceFile],
    codebase: Codebase,
    library: Library,
    language: str,
    *,
    block_on: Severity = Severity.MAJOR,
    skipped: Collection[str] = (),
) -> StaticResult:
    """What the change introduced. `files` includes deleted and renamed ones, whose importers may break.

    An ignore comment that the change adds silences only findings below `block_on`. In the `skipped` paths,
    which changed but are not among `files`, every comment counts as added.
    """
    catalog = Catalog(library)
    files = [file for file in files if file.change.new_mode not in (SYMLINK, SUBMODULE)]
    callers = CallerCheck(files, codebase)
    # ast-grep runs in this thread while another one waits for ruff.
    with ThreadPoolExecutor(1) as pool:
        linting = pool.submit(check_lint, files, codebase, catalog)
        matches, failures = check_patterns(files, catalog, callers.visit)
        linted, lint_failures = linting.result()
    matches += [*linted, *callers.matches(catalog), *check_conflicts(files, catalog)]

    changed = {file.path: file for file in files}
    lines = {
        path: changed[path].new_lines if path in changed else split_lines(codebase.text(path) or "")
        for path in {match.path for match in matches}
    }
    silenced = []
    groups: dict[object, list[tuple[RuleMatch, bool]]] = {}
    for match in _distinct(matches):
        ignore = ignore_for(match, lines[match.path], changed.get(match.path))
        reason = ignore.reason if ignore and ignore.reason else match.excuse
        trusted = ignore and ignore.reason and not ignore.added and match.path not in skipped
        if reason and (trusted or not match.rule.severity.at_least(block_on)):
            silenced.append((describe(replace(match, excuse=None), lines[match.path], language), reason))
        else:
            key = (match.rule.id, match.cause or (match.path, match.lines[0]), reason)
            groups.setdefault(key, []).append((replace(match, excuse=reason), bool(ignore and not reason)))

    findings = []
    for (first, unexplained), *rest in groups.values():
        places = {(match.path, match.lines[0]): match for match, _ in rest}
        places.pop((first.path, first.lines[0]), None)
        others = list(places.values())
        findings.append(describe(first, lines[first.path], language, others=others, unexplained=unexplained))
    findings.sort(key=lambda finding: (finding.file, finding.span.start, finding.rule))
    return StaticResult(findings, silenced, failures + lint_failures)


def _distinct(matches: Iterable[RuleMatch]) -> list[RuleMatch]:
    """The matches, strongest first. Of two rules that see one harm in the same code, the stronger stays."""
    kept = []
    seen: dict[tuple[str, int, str], list[RuleMatch]] = {}
    for match in sorted(matches, key=lambda m: (not is_certain(m), m.rule.severity.rank, m.path, m.lines[0])):
        same_line = seen.setdefault((match.path, match.lines[0], match.rule.harm), [])
        if match.rule.harm not in _OVERLAPPING or not any(
            other.rule is not match.rule and (other.text in match.text or match.text in other.text)
            for other in same_line
        ):
            same_line.append(match)
            kept.append(match)
    return kept
