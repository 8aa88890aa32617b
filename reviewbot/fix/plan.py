"""Chooses the findings to fix, and finds their places in the code as it is now."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Finding, Severity
from reviewbot.core.report import Report
from reviewbot.fix.fixer import FixOutcome, fixed_in
from reviewbot.git import ancestry, branches, commits
from reviewbot.git.repo import Repo
from reviewbot.git.target import Target
from reviewbot.git.trust import trusted_by_review
from reviewbot.git.uncommitted import edited_paths
from reviewbot.review.public.change import locator_of
from reviewbot.review.public.findings import Locator
from reviewbot.workspace.workspace import Workspace

# A quote with fewer characters could match unrelated code in another file.
_MIN_DISTINCTIVE_QUOTE = 20
# A fix takes one call each for the fixer, two reviewers and the comparator, and one for each other place.
_MIN_CALLS_PER_FIX = 4


@dataclass
class FixPlan:
    """The findings that will be fixed, at their current places, and those that will not."""

    # The commit that the fixes start from.
    start: str
    findings: list[Finding] = field(default_factory=list)
    skipped: list[FixOutcome] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def calls(self) -> int:
        return sum(_MIN_CALLS_PER_FIX + len(finding.other_places) for finding in self.findings)

    @property
    def files(self) -> set[str]:
        return {at.file for finding in self.findings for at in finding.each_place()}


def default_findings(report: Report) -> list[Finding]:
    """The findings to fix when the user names none."""
    return [
        finding
        for finding in report.findings
        if finding.scope == "fix_now" and finding.severity is not Severity.NIT and not finding.dismissal
        if finding.tier != "folded"
    ]


def target_of(repo: Repo, report: Report) -> Target:
    """The change from the review's base to HEAD, or to the reviewed branch if HEAD does not contain it."""
    head, branch = repo.commit("HEAD"), report.metadata.branch
    if head is None:
        raise ReviewbotError("this branch has no commits yet", hint="commit your work; fixes go on top of it")
    reviewed = repo.commit(report.metadata.head)
    elsewhere = branch and branch != repo.branch and not (reviewed and commits.contains(repo, head, reviewed))
    if branch and elsewhere and (tip := branches.tip(repo, branch) or reviewed):
        head = tip
    else:
        branch = repo.branch
    base = repo.commit(report.metadata.base) or head
    # Settings are not read from the base, which in a push's review is one of the branch's own commits.
    trusted = trusted_by_review(repo, report.metadata.trusted, head, branch)
    return Target(repo.ask("merge-base", base, head) or head, head, trusted, report.metadata.scope, branch)


def make_plan(workspace: Workspace, report: Report, findings: Sequence[Finding]) -> FixPlan:
    repo, start = workspace.repo, workspace.target.head
    reviewed = repo.commit(report.metadata.head)
    renames = ancestry.renames(repo, reviewed, start) if reviewed else {}
    applied = fixed_in(repo, reviewed or workspace.target.base, start, findings)
    plan, locator, edited = FixPlan(start), locator_of(workspace), set(edited_paths(repo))
    for finding in findings:
        moved = [at.model_copy(update={"file": renames.get(at.file, at.file)}) for at in finding.each_place()]
        skipped = FixOutcome.of(finding, status="skipped")
        if commit := applied.get(finding.fingerprint):
            skipped.reason, skipped.commit = "it is fixed already", commit
        elif finding.is_secret:
            skipped.reason = "no commit can take a secret back: revoke it, and remove it from the commits"
        elif placed := _relocate_all(moved, locator):
            plan.findings.append(placed)
            continue
        elif any(at.file in edited for at in moved):
            skipped.reason, skipped.incomplete = "its code is in no commit; commit it first", True
        else:
            skipped.reason, skipped.incomplete = "its code cannot be found any more; review again", True
        plan.skipped.append(skipped)
    if plan.calls > (limit := workspace.config.settings.max_calls):
        raise ReviewbotError(
            f"these fixes need at least {plan.calls:,} model calls, and max_calls is {limit:,}",
            hint="name some findings by id, or raise max_calls",
        )
    if busy := sorted(edited & plan.files):
        plan.notes.append(f"The fixes start from the last commit, without your edits to {', '.join(busy)}.")
    return plan


def _relocate_all(places: Sequence[Finding], locator: Locator) -> Finding | None:
    """The finding at those of its places whose code remains. If the first is gone, the next one leads."""
    remaining = [found for place in places if (found := relocate(place, locator))]
    if not remaining:
        return None
    first, *others = remaining
    update = {"fingerprint": places[0].fingerprint, "other_places": [other.as_place() for other in others]}
    return first.model_copy(update=update)


def relocate(finding: Finding, locator: Locator) -> Finding | None:
    """Finds the finding's code: exactly, then approximately, then in the one other file that has it."""
    for found in (locator.follow(finding), locator.anchor(finding)):
        if found and found.anchored and (found.side == finding.side or not finding.anchored):
            return found
    quote = finding.quote or ""
    if finding.side == "old" or len(quote.strip()) < _MIN_DISTINCTIVE_QUOTE:
        return None
    holders = [path for path in locator.changed if locator.finder(path).exactly(quote)]
    return locator.follow(finding.model_copy(update={"file": holders[0]})) if len(holders) == 1 else None
