"""Chooses the findings that `reviewbot walk` goes through, and their order."""

from collections.abc import Collection, Mapping, Sequence

from reviewbot.core.findings import Finding, Severity


def select(findings: Sequence[Finding], kinds: Collection[str], categories: Collection[str]) -> list[Finding]:
    """`kinds` holds severities, scopes and "blocking". An empty filter lets everything through."""
    severities, scopes = set(kinds) & set(Severity), set(kinds) & {"fix_now", "followup"}
    return [
        finding
        for finding in findings
        if (not severities or finding.severity in severities)
        and (not scopes or finding.scope in scopes)
        and (finding.blocking or "blocking" not in kinds)
        and (not categories or finding.category in categories)
    ]


def pending(findings: Sequence[Finding], answers: Mapping[str, str], *, deferred: bool) -> list[Finding]:
    """The findings with no answer, then the skipped ones, then the deferred ones if they are wanted."""
    order = (None, "skipped", "deferred") if deferred else (None, "skipped")
    return [finding for answer in order for finding in findings if answers.get(finding.id) == answer]
