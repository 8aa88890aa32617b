"""Groups findings by their words, where no lines say which belong together."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field

from reviewbot.core.findings import Finding
from reviewbot.core.model import digest
from reviewbot.review.match.text_links import links

# Two groups must be this similar to be joined. benchmarks/grouping.py measures both thresholds.
LIKELY = 0.15
# This stricter threshold applies when a model joins the rest, as the model cannot split a group again.
EVIDENT = 0.35


def lacks_place(finding: Finding) -> bool:
    """Whether the finding names no lines. One whose quote was not found does name a place, if a wrong one."""
    return not finding.span and (finding.anchored or not finding.quote)


@dataclass
class _Group:
    members: list[int]
    reviewers: frozenset[str]
    file: str
    # Whether the group holds a secret or a finding grouped by place. Words never join two such groups.
    fixed: bool
    # For each other group, the sum of the likenesses between its members and these.
    links: dict[int, float] = field(default_factory=dict)

    def can_join(self, other: "_Group") -> bool:
        elsewhere = self.file and other.file and self.file != other.file
        return not elsewhere and not (self.fixed and other.fixed)

    def affinity(self, other: "_Group", total: float) -> float:
        """Returns the mean likeness of the members, reduced by the share of reviewers who are in both groups.

        A reviewer seldom reports one defect twice. So where the same reviewers wrote both groups, these are
        two defects, however much vocabulary they share.
        """
        apart = len(self.reviewers ^ other.reviewers) / (len(self.reviewers | other.reviewers) or 1)
        return apart * total / (len(self.members) * len(other.members))


def clusters(findings: Sequence[Finding], needed: float) -> list[list[Finding]]:
    """Joins the two most alike groups until none are alike enough. The input's order does not matter."""
    # A text may be compared only with its neighbours, so equal texts are ordered by digest, not by reviewer.
    ordered = sorted(findings, key=lambda finding: (_text(finding), digest(finding.sources)))
    groups = {
        index: _Group(
            [index], frozenset(finding.agents), finding.file, finding.is_secret or not lacks_place(finding)
        )
        for index, finding in enumerate(ordered)
    }
    queue: list[tuple[float, int, int]] = []

    def link(a: int, b: int, total: float) -> None:
        groups[a].links[b] = groups[b].links[a] = total
        if groups[a].can_join(groups[b]) and (affinity := groups[a].affinity(groups[b], total)) >= needed:
            heapq.heappush(queue, (-affinity, a, b))

    for pair, likeness in links(list(map(_text, ordered))).items():
        link(*pair, likeness)
    name = len(ordered)
    while queue:
        _, a, b = heapq.heappop(queue)
        if a in groups and b in groups:
            left, right = groups.pop(a), groups.pop(b)
            groups[name] = _Group(
                left.members + right.members,
                left.reviewers | right.reviewers,
                left.file or right.file,
                left.fixed or right.fixed,
            )
            for other in left.links | right.links:
                if other in groups:
                    link(other, name, left.links.get(other, 0) + right.links.get(other, 0))
            name += 1
    return [[ordered[index] for index in group.members] for group in groups.values()]


def _text(finding: Finding) -> str:
    """Returns the text to compare, without a title that only repeats words of the problem."""
    repeated = finding.title.rstrip(".…") in finding.problem
    return finding.problem if repeated else f"{finding.title}\n{finding.problem}"
