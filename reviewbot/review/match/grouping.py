"""Joins findings that are evidently one defect. In doubt they stay apart, as a wrong join hides a defect."""

from collections.abc import Iterable, Sequence
from functools import cache

from reviewbot.core.findings import Finding, GroupMember, Severity
from reviewbot.review.match.similarity import likeness
from reviewbot.review.match.text_groups import LIKELY, clusters, lacks_place

# The less two findings' places agree, the more alike they must read to be joined.
_SAME_LINES, _OVERLAPPING, _NEARBY = 0.2, 0.3, 0.8
_FROM_ONE_REVIEWER = 0.9
_NEAR_LINES = 3
# Each finding is compared with this many that follow it in its file, so that thousands stay quick.
_MAX_COMPARED = 40

_DETAILS = (
    "category", "why", "impact", "reproduction", "verification", "recommendation", "recommendation_code",
    "reasoning", "criterion", "axis", "excuse", "judgement", "judgement_reason", "same_as",
)  # fmt: skip


def group(findings: Sequence[Finding], needed: float = LIKELY) -> list[Finding]:
    """Joins findings by place, and by words if they have none. The input's order does not matter.

    `needed` is how alike findings must read where only their words can join them.
    """
    by_file: dict[str, list[Finding]] = {}
    for finding in sorted(findings, key=lambda f: (f.file, f.span.start, f.sources)):
        if not lacks_place(finding):
            by_file.setdefault(finding.file, []).append(finding)
    placed = [merge(cluster) for same_file in by_file.values() for cluster in _clusters(same_file)]
    if unplaced := list(filter(lacks_place, findings)):
        return list(map(merge, clusters(placed + unplaced, needed)))
    return placed


def _clusters(findings: list[Finding]) -> list[list[Finding]]:
    """Joins the closest pairs first. Every member of a cluster must match every other, so no chains form."""
    spans = [finding.span for finding in findings]

    @cache
    def margin(i: int, j: int) -> float:
        return margin(j, i) if j < i else _margin(findings[i], findings[j], spans[i], spans[j])

    pairs = (
        (i, j) for i in range(len(findings)) for j in range(i + 1, min(i + 1 + _MAX_COMPARED, len(findings)))
    )
    cluster_of = {index: [index] for index in range(len(findings))}
    for i, j in sorted((pair for pair in pairs if margin(*pair) >= 0), key=lambda pair: -margin(*pair)):
        left, right = cluster_of[i], cluster_of[j]
        if left is not right and all(
            margin(a, b) >= 0 for a in left[:_MAX_COMPARED] for b in right[:_MAX_COMPARED]
        ):
            left += right
            cluster_of |= dict.fromkeys(right, left)
    distinct = {id(members): members for members in cluster_of.values()}
    return [[findings[index] for index in members] for members in distinct.values()]


def _margin(a: Finding, b: Finding, a_span: range, b_span: range) -> float:
    """Returns how far the pair's likeness exceeds what it needs to be joined. Negative means too little."""
    if (a.rule and b.rule and a.agents == b.agents) or a.side != b.side:
        return -1
    gap = max(a_span.start, b_span.start) - min(a_span.stop, b_span.stop)
    if not (a.anchored and b.anchored and a_span and b_span):
        needed = _NEARBY
    elif gap < 0:
        needed = _SAME_LINES if a_span == b_span and a.category == b.category else _OVERLAPPING
    elif gap < _NEAR_LINES and a.agents != b.agents and a.symbol == b.symbol:
        needed = _NEARBY
    else:
        return -1
    return likeness(a, b) - (_FROM_ONE_REVIEWER if a.agents == b.agents else needed)


def members_of(finding: Finding) -> list[GroupMember]:
    own = GroupMember(
        source=finding.sources[0], title=finding.title, problem=finding.problem, severity=finding.severity
    )
    return finding.members or [own]


def merge(findings: Sequence[Finding]) -> Finding:
    """Makes one finding with the most specific text, every source, and each member's own words."""
    if len(findings) == 1:
        return findings[0]
    ordered = sorted(findings, key=_specificity, reverse=True)
    best = ordered[0]
    members = [member for finding in ordered for member in members_of(finding)]
    ruled = next((finding for finding in ordered if finding.rule), best)
    details = {key: next(filter(None, (getattr(f, key) for f in ordered)), None) for key in _DETAILS}
    if best.is_brief:
        details["reproduction"] = next(
            (f.reproduction for f in ordered if f.reproduction and not f.is_brief), best.problem
        )
    if confirmed := next((finding for finding in ordered if finding.judgement == "confirmed"), None):
        details |= {"judgement": "confirmed", "judgement_reason": confirmed.judgement_reason}
    return best.model_copy(
        update={
            **details,
            "severity": min((member.severity for member in members), key=lambda severity: severity.rank),
            "scope": "fix_now" if any(finding.scope == "fix_now" for finding in ordered) else "followup",
            "agents": sorted({agent for finding in ordered for agent in finding.agents}),
            "sources": list(dict.fromkeys(source for finding in ordered for source in finding.sources)),
            "members": members,
            "harm": _highest(finding.harm for finding in ordered),
            "attention": _highest(finding.attention for finding in ordered),
            "rule": ruled.rule,
            "cached": all(finding.cached or finding.rule for finding in ordered),
            "certain": any(finding.certain for finding in ordered),
            "tentative": all(finding.tentative for finding in ordered),
        }
    )


def _highest(ratings: Iterable[int | None]) -> int | None:
    return max((rating for rating in ratings if rating is not None), default=None)


def is_same_place(a: Finding, b: Finding) -> bool:
    """Whether two findings are on the same or neighbouring lines, or one of them has no lines of its own."""
    if not (a.anchored and b.anchored and a.span and b.span) or a.is_secret or b.is_secret:
        return True
    gap = max(a.span.start, b.span.start) - min(a.span.stop, b.span.stop)
    return (a.file, a.side) == (b.file, b.side) and (gap < 0 or (gap < _NEAR_LINES and a.agents != b.agents))


def _specificity(finding: Finding) -> tuple[bool, bool, bool, bool, bool, bool, int, list[str]]:
    """Ranks a group's members. A secret is first, to keep its identity; a model's text beats a rule's."""
    text = (finding.problem, finding.why, finding.impact, finding.reproduction, finding.verification)
    return (
        finding.is_secret,
        finding.anchored,
        finding.rule is None,
        # Of the findings that it joins, the comparator rates and explains the clearest.
        finding.harm is not None,
        bool(finding.reproduction) and not finding.is_brief,
        finding.severity.at_least(Severity.MAJOR),
        sum(len(piece or "") for piece in text),
        finding.sources,
    )
