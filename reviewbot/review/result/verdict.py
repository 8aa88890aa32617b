"""From judged findings to a verdict: what blocks, what is shown, and the totals."""

from collections import Counter
from collections.abc import Sequence
from typing import get_args

from reviewbot.core.findings import Finding, Severity, Tier
from reviewbot.core.report import Dropped, Report, Summary, Theme, Verdict
from reviewbot.core.settings import ProjectSettings
from reviewbot.review.result.calibrate import blocks, obstacle
from reviewbot.review.result.ratings import importance

_TIERS = get_args(Tier)
_CONFIDENCE = {"high": 0, "medium": 1, "review": 2}
_MAX_RELATED = 10
_TOP_PRIORITIES = 3


def drop(finding: Finding, reason: str) -> Dropped:
    return Dropped(**{**dict(finding), "blocking": False}, reason=reason)


def urgency(finding: Finding) -> tuple[int, ...]:
    """A sort key: by tier, with dismissed findings last in theirs, and then by ratings and severity."""
    return (
        _TIERS.index(finding.tier),
        bool(finding.dismissal),
        finding.severity is not Severity.CRITICAL,
        -importance(finding),
        finding.severity.rank,
        finding.scope != "fix_now",
    )


def worst_first(findings: Sequence[Finding]) -> list[Finding]:
    def rank(finding: Finding) -> tuple[object, ...]:
        place = (finding.file, finding.span.start)
        return urgency(finding), _CONFIDENCE[finding.confidence], place, finding.title

    return sorted(findings, key=rank)


def decide(findings: Sequence[Finding], settings: ProjectSettings) -> tuple[list[Finding], list[Dropped]]:
    """Marks the blockers, and returns the findings to show and those to hide. No blocker is ever hidden."""
    shown, dropped, nits = [], [], 0
    for finding in worst_first(
        [finding.model_copy(update={"blocking": blocks(finding, settings)}) for finding in findings]
    ):
        reason = None
        if finding.blocking or finding.dismissal:
            pass
        elif settings.strict and finding.scope == "fix_now":
            reason = f"strict: {obstacle(finding, settings)}"
        elif not finding.severity.at_least(settings.severity_threshold):
            reason = f"below severity_threshold ({settings.severity_threshold})"
        elif finding.severity is Severity.NIT and settings.max_nits is not None:
            nits += 1
            reason = f"beyond max_nits ({settings.max_nits})" if nits > settings.max_nits else None
        if finding.tier == "folded" and finding.is_brief and not finding.dismissal:
            finding.reproduction = None
        if reason:
            dropped.append(drop(finding, reason))
        else:
            shown.append(finding)
    return shown, dropped


def connect(findings: Sequence[Finding], themes: Sequence[Theme]) -> tuple[list[Finding], list[Theme]]:
    """Lists each finding's related ones, and makes the themes name finding ids in place of source ids."""
    id_of = {source: finding.id for finding in findings for source in finding.sources}
    named = []
    for theme in themes:
        ids = sorted({id_of[source] for source in theme.findings if source in id_of})
        if ids or (findings and not theme.findings):
            named.append(theme.model_copy(update={"findings": ids}))
    neighbours: dict[tuple[str, str], list[str]] = {}
    for finding in findings:
        if finding.symbol:
            neighbours.setdefault((finding.file, finding.symbol), []).append(finding.id)

    def related(finding: Finding) -> list[str]:
        groups = [theme.findings for theme in named if finding.id in theme.findings]
        groups.append(neighbours.get((finding.file, finding.symbol or ""), []))
        ids = {name for group in groups for name in group[: _MAX_RELATED + 1]}
        return sorted(ids - {finding.id})[:_MAX_RELATED]

    return [finding.model_copy(update={"related": related(finding)}) for finding in findings], named


def verdict_of(
    findings: Sequence[Finding], incomplete: Sequence[str], *, overridden: bool = False
) -> Verdict:
    """Returns the verdict. A person's override excuses work that was not done, but never a blocker."""
    if any(finding.blocking for finding in findings):
        return "blocked"
    return "incomplete" if incomplete and not overridden else "pass"


def summarise(findings: Sequence[Finding]) -> Summary:
    counts = Counter(word for finding in findings for word in (finding.severity.value, finding.scope))
    tiers = Counter(finding.tier for finding in findings if not finding.dismissal)
    shown = [finding for finding in findings if finding.tier != "folded" and not finding.dismissal]
    agreed = sum(len(finding.agents) > 1 for finding in findings)
    return Summary(
        total=len(findings),
        **{str(word): counts[word] for word in (*Severity, "fix_now", "followup")},
        blocking=sum(finding.blocking for finding in findings),
        notable=tiers["notable"],
        folded=tiers["folded"],
        dismissed=sum(bool(finding.dismissal) for finding in findings),
        consensus_rate=round(agreed / len(findings), 2) if findings else 0,
        top_priorities=[finding.id for finding in shown[:_TOP_PRIORITIES]],
    )


def revised(
    report: Report, findings: Sequence[Finding], incomplete: Sequence[str] = (), *, overridden: bool = False
) -> Report:
    """Returns a finished report with other findings or more reasons to be incomplete, and its new verdict."""
    ordered, reasons = worst_first(findings), [*report.incomplete, *incomplete]
    verdict = verdict_of(ordered, reasons, overridden=overridden)
    update = {"findings": ordered, "incomplete": reasons, "summary": summarise(ordered), "verdict": verdict}
    removed = {finding.id for finding in report.findings} - {finding.id for finding in ordered}
    return report.model_copy(
        update=update | {"progress": report.progress and report.progress.without(removed)}
    )
