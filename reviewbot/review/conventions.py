"""Shows the findings that the team's conventions ask for, and folds those that they excuse."""

from collections.abc import Sequence

from reviewbot.analysis.conventions.document import Convention
from reviewbot.analysis.conventions.guard import is_protected
from reviewbot.core.findings import Finding
from reviewbot.review.judge.conventions import ConventionJudge
from reviewbot.review.prepare.setup import Setup
from reviewbot.review.result.verdict import worst_first
from reviewbot.runner.runner import Runner


async def apply_conventions(
    findings: Sequence[Finding], reports: Sequence[Finding], setup: Setup, runner: Runner
) -> tuple[list[Finding], list[str]]:
    """Returns the findings, none of which is dropped, and notes for the report.

    `reports` are the findings as each reviewer raised them. Merging keeps only one reviewer's category.
    """
    result = [_attributed(finding, reports, setup.conventions) for finding in findings]
    if not setup.conventions or not setup.workdir:
        return result, []
    protected = {source for report in reports if is_protected(report) for source in report.sources}
    candidates = {
        index: finding
        for index, finding in enumerate(result)
        if finding.tier != "folded" and not finding.dismissal and not finding.raised_by
        if protected.isdisjoint(finding.sources)
    }
    judge = ConventionJudge(setup.workspace.config, runner, setup.cache, setup.workdir, setup.change_digest())
    matches = await judge.match(setup.conventions, list(candidates.values()))
    for index, matched in zip(candidates, matches, strict=True):
        if matched:
            update = {"blocking": False, "folded": True, "folded_by": matched[0].name}
            result[index] = result[index].model_copy(update=update)
    notes = [f"Conventions could not be applied, so their findings are shown. {why}" for why in judge.errors]
    return worst_first(result), sorted(notes)


def _attributed(finding: Finding, reports: Sequence[Finding], conventions: Sequence[Convention]) -> Finding:
    """Credits the convention that a reviewer named, if it covers the file, and unfolds its finding."""
    own = (report for report in reports if report.raised_by and report.sources[0] in finding.sources)
    named = {(one.raised_by or "").strip(" `\"'").lower() for one in (finding, *own)}
    checks = (one for one in conventions if one.kind == "start" and one.covers(finding.file))
    if name := next((one.name for one in checks if one.name.lower() in named), None):
        is_shown = finding.anchored and finding.scope == "fix_now"
        return finding.model_copy(update={"raised_by": name, "folded": finding.folded and not is_shown})
    return finding.model_copy(update={"raised_by": None}) if finding.raised_by else finding
