"""Looks up a finding by its id in the saved reviews."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Finding
from reviewbot.core.report import Report
from reviewbot.git.repo import Repo
from reviewbot.review.state.report_reader import load_report
from reviewbot.review.state.saved_reviews import all_reviews, open_saved

_MAX_SEARCHED_REVIEWS = 100


class SavedFinding(NamedTuple):
    """A finding, and the review that holds it."""

    finding: Finding
    path: Path
    report: Report
    # What names the review in a command. It is None for the branch's latest.
    named: str | None
    # Why the finding may be out of date.
    warning: str | None


def finding_in(report: Report, path: Path, name: str) -> Finding:
    """Looks up a finding by its fingerprint or its id, which may be written as `CR-001`, `cr-1` or `1`."""
    digits = name.upper().removeprefix("CR-")
    wanted = f"CR-{int(digits):03}" if digits.isdecimal() else name
    for finding in report.findings:
        if wanted == finding.id or name == finding.fingerprint:
            return finding
    known = ", ".join(finding.id for finding in report.findings[:20]) or "none"
    raise ReviewbotError(f"{path.parent.name} has no finding {name}", hint=f"its findings: {known}")


def open_finding(repo: Repo | None, review: str | None, name: str) -> SavedFinding:
    """Finds it in the named review, or else in the latest of the branch's reviews that has it."""
    path, report, warning = open_saved(repo, review)
    try:
        return SavedFinding(finding_in(report, path, name), path, report, review, warning)
    except ReviewbotError:
        is_branch = repo and not review and report.metadata.branch
        for older in reversed(all_reviews(repo.root)[-_MAX_SEARCHED_REVIEWS:] if repo and is_branch else []):
            with suppress(ReviewbotError):
                if (earlier := load_report(older)).metadata.branch == report.metadata.branch:
                    finding, folder = finding_in(earlier, older, name), older.parent.name
                    warning = f"{finding.id} is not in the latest review. This is how {folder} had it."
                    return SavedFinding(finding, older, earlier, folder, warning)
        raise
