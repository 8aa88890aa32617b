"""Turns checked requirements into findings, and into the list that a report shows."""

from collections.abc import Sequence

from reviewbot.core.findings import Finding, Severity
from reviewbot.core.requirements import REQUIREMENTS, CheckedRequirement, Requirement, RequirementCheck
from reviewbot.review.overview.checks import default_place
from reviewbot.review.prepare.setup import Setup
from reviewbot.review.result.report import ReviewResult


def missed(check: RequirementCheck | None, setup: Setup) -> list[Finding]:
    """Returns a finding for each requirement that the change claims and does not meet."""
    return [
        _finding(source, one, setup)
        for source, one in _by_source(check).items()
        if one.status == "not_met" and one.claimed
    ]


def titles_now_met(check: RequirementCheck | None) -> set[str]:
    """Returns the titles of the findings whose requirement has since been shown to be met."""
    return {one.title for one in _by_source(check).values() if one.status == "met" and one.title}


def add_to(result: ReviewResult, check: RequirementCheck, setup: Setup, rejected: Sequence[Finding]) -> None:
    """Gives the result its requirements. The comparator may have shown that a missed one is met."""
    ids = {source: finding.id for finding in result.findings for source in finding.sources}
    refuted = {source: finding for finding in rejected for source in finding.sources}
    settled = []
    for source, one in _by_source(check).items():
        if source in refuted:
            one = CheckedRequirement(
                text=one.text, status="met", reason=refuted[source].judgement_reason or ""
            )
        settled.append(one)
        place = setup.locator.anchor(_claim(source, one))
        line = place.span.start if one.quote and place.anchored and place.side == "new" else None
        values = one.model_dump(include=set(Requirement.model_fields))
        values |= {"line": setup.file_lines.line_in_file(place.file, line), "finding": ids.get(source)}
        result.requirements.append(Requirement(**values))
    result.requirement_check = check.model_copy(update={"requirements": settled})


def _by_source(check: RequirementCheck | None) -> dict[str, CheckedRequirement]:
    return {f"RQ-{number:03}": one for number, one in enumerate(check.requirements if check else (), 1)}


def _finding(source: str, one: CheckedRequirement, setup: Setup) -> Finding:
    """What is missing has no line of its own, so a finding without a valid place gets one in the change."""
    locator, claim = setup.locator, _claim(source, one)
    if (finding := locator.anchor(claim)).anchored:
        return finding
    place = default_place((), locator)
    lines = str(place.line) if place.line else None
    return locator.anchor(claim.model_copy(update={"file": place.file, "lines": lines, "quote": None}))


def _claim(source: str, one: CheckedRequirement) -> Finding:
    problem = f'{one.reason} This misses the requirement "{one.text}".'.strip()
    return Finding(
        title=one.title or one.text,
        severity=Severity.MAJOR,
        category="correctness",
        file=one.file or "",
        lines=str(one.line) if one.line else None,
        quote=one.quote,
        problem=problem,
        reproduction=problem,
        agents=[REQUIREMENTS],
        sources=[source],
    )
