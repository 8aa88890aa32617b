"""Finds evidence in what this clone has saved: dismissals, rebuttals and fixed findings."""

import re
from collections.abc import Iterator

from reviewbot.backlog.evidence import Evidence, EvidenceKind
from reviewbot.evaluation.fates import DefectTracker

# This is how the report of a pull request words a waiver or an accepted rebuttal.
_CLOSED_ON_A_PULL = re.compile(r"(?s)(Dismissed|Rebutted) by (\S+?): (.*)")


def from_reviews(tracker: DefectTracker) -> Iterator[Evidence]:
    """Yields the findings that were fixed, or dismissed or rebutted on a pull request, oldest first."""
    for defect in tracker.defects.values():
        finding = defect.finding
        pull = next((review.pr for review in defect.seen.values() if review and review.pr), None)
        if defect.status == "fixed":
            yield Evidence.of_finding("fixed", finding, pull=pull)
        elif pull and finding.dismissal and (said := _CLOSED_ON_A_PULL.match(finding.dismissal.reason)):
            kind: EvidenceKind = "dismissed" if said[1] == "Dismissed" else "rebutted"
            yield Evidence.of_finding(kind, finding, said[3], said[2], pull)
