"""The screens of `reviewbot rules`."""

from collections.abc import Sequence
from textwrap import indent

from reviewbot.analysis.checklists import Checklist
from reviewbot.analysis.static import RuleSummary
from reviewbot.cli import console
from reviewbot.core.text import one_line, plural
from reviewbot.maintenance.rules import RuleTestResult, is_project_file
from reviewbot.output.plain import table


def show_list(rules: Sequence[RuleSummary], checklists: Sequence[Checklist]) -> None:
    rows = [
        (rule.id, rule.severity + "*" * rule.certain, rule.language, _origin(rule.origin) + rule.title)
        for rule in rules
    ]
    console.show(f"Static rules\n{table(rows, margin=2)}")
    console.show(f"\nChecklists\n{table(map(_checklist_row, checklists), margin=2)}")
    console.show(
        f"\n{plural(len(rules), 'rule')} and {plural(len(checklists), 'checklist')}."
        " * is near certain, and needs no model's confirmation to block."
    )


def show_test(result: RuleTestResult) -> None:
    for failure in result.failures:
        console.show(one_line(f"{failure.rule} ({failure.origin}): {failure.problem}"))
        console.show_whole(indent(failure.example.rstrip(), "  | ", lambda line: True) + "\n")
    if result.without_examples:
        console.show(one_line(f"Without `invalid` or `valid` examples: {', '.join(result.without_examples)}"))
    outcome = f"Failed: {len(result.failures):,} of" if result.failures else "Passed:"
    console.show(
        f"{outcome} {plural(result.examples, 'example')} of {plural(result.rules, 'rule')}."
        f" {plural(result.checklists, 'checklist')} read."
    )


def _origin(origin: str) -> str:
    return f"[{origin}] " if is_project_file(origin) else ""


def _checklist_row(checklist: Checklist) -> tuple[str, str]:
    words = f", holding {' or '.join(checklist.contains)}" if checklist.contains else ""
    return checklist.name, _origin(checklist.origin) + (", ".join(checklist.paths) or "every file") + words
