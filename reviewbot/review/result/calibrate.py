"""The rules that settle severity, scope and confidence, and whether a finding blocks."""

from reviewbot.core.findings import CRITERIA, Confidence, Finding, Severity, is_concrete
from reviewbot.core.settings import ProjectSettings
from reviewbot.review.result.ratings import by_harm, is_folded


def _has_scenario(finding: Finding) -> bool:
    """Whether the finding has a concrete reproduction, or is a leaked secret, which needs none."""
    return finding.is_secret or is_concrete(finding.reproduction)


def calibrate(finding: Finding, *, existed_at_base: bool, is_open: bool = False) -> Finding:
    """Settles severity, scope and confidence. The given severity is the worst that any reviewer gave.

    `is_open` says that the finding is a blocker from an earlier review.
    """
    severity, scope, changes = finding.severity, finding.scope, []
    opinions = sorted({member.severity for member in finding.members}, key=lambda severity: severity.rank)
    # A leaked secret is as bad as the scanner says, whatever a model made of the masked line.
    disputed = len(opinions) > 1 and not finding.is_secret
    if disputed:
        severity = Severity.MAJOR if severity is Severity.CRITICAL else severity
        changes.append(f"reviewers disagreed ({', '.join(opinions)}), which makes it {severity}")
    if severity is Severity.CRITICAL and finding.criterion not in CRITERIA:
        severity = Severity.MAJOR
        changes.append("critical needs a criterion, so it is major")
    if rated := by_harm(finding, severity, is_open=is_open):
        severity = rated
        changes.append(f"its harm is rated {finding.harm} of 100, so it is {severity}")
    if severity.at_least(Severity.MAJOR) and not _has_scenario(finding):
        changes.append(f"{severity} needs a concrete reproduction, so it is minor")
        severity = Severity.MINOR
    if scope == "followup" and not existed_at_base:
        scope = "fix_now"
        changes.append("its code is new in this change, so it is fix_now and not followup")
    return finding.model_copy(
        update={
            "severity": severity,
            "scope": scope,
            "folded": is_folded(finding, severity) and not is_open,
            "confidence": "review" if disputed or not finding.anchored else _confidence(finding),
            "severity_downgrade_reason": "; ".join(changes) or None,
            "needs_verification_plan": severity.at_least(Severity.MAJOR)
            and not is_concrete(finding.verification),
        }
    )


def _confidence(finding: Finding) -> Confidence:
    return "high" if len(finding.agents) > 1 or f"{finding.category}_deep" in finding.agents else "medium"


def obstacle(finding: Finding, settings: ProjectSettings) -> str | None:
    """Says why a finding cannot block however severe it is, or returns None if it can."""
    if not finding.anchored:
        return "its file or quote is not in the code"
    if finding.certainty == "tentative" and finding.judgement != "confirmed":
        return "its rule blocks only when a model confirms it"
    if settings.strict and not _has_scenario(finding):
        return "it has no concrete scenario"
    return None


def is_severe(finding: Finding, settings: ProjectSettings) -> bool:
    return settings.strict or finding.severity.at_least(settings.block_on)


def blocks(finding: Finding, settings: ProjectSettings) -> bool:
    open_now = finding.scope == "fix_now" and not finding.dismissal
    return open_now and is_severe(finding, settings) and not obstacle(finding, settings)
