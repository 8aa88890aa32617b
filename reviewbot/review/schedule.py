"""Overlaps the static rules, the reviewers and the comparator, so that a review takes less time."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from reviewbot.analysis import static
from reviewbot.core.findings import Finding
from reviewbot.core.requirements import RequirementCheck
from reviewbot.review.judge.comparison import Comparison
from reviewbot.review.judge.rating import RatingComparator, rating_template
from reviewbot.review.match.grouping import group
from reviewbot.review.match.identity import KnownFindings
from reviewbot.review.overview.writer import OverviewWriter
from reviewbot.review.prepare.plan import AssignmentResult, ReviewPlan
from reviewbot.review.prepare.setup import Setup
from reviewbot.review.requirements import outcome
from reviewbot.review.requirements.checker import RequirementsChecker
from reviewbot.review.result import coverage
from reviewbot.review.reviewers import RuleResult, apply_rules, raised_by_models, run_assignment
from reviewbot.runner.runner import Runner

# The static rules hold Python's GIL, so they wait this many seconds for the first model calls to start.
_HEAD_START = 0.25


@dataclass(frozen=True)
class Raised:
    """What the reviewers raised, before it is grouped or judged."""

    findings: list[Finding]
    # The plan, with the results of the reviewers that answered.
    plan: ReviewPlan
    rules: RuleResult
    # Why a file that should have been reviewed was not, by path.
    gaps: dict[str, str]
    requirements: RequirementCheck | None


class Schedule:
    """Starts a review's model calls. Closing it cancels those that are still running."""

    def __init__(self, setup: Setup, runner: Runner, known: KnownFindings) -> None:
        self._setup, self._runner, self._known = setup, runner, known
        self._reviewers: list[asyncio.Task[AssignmentResult]] = []
        self._requirements: asyncio.Task[RequirementCheck | None] | None = None
        self.overview = OverviewWriter(setup)
        self._comparator = None
        if setup.workdir:
            template = rating_template(setup.workspace.config, setup.prompts.changed, setup.prompts.focus)
            self._comparator = RatingComparator(
                *(runner, template, setup.locator, setup.cache, known, setup.workdir, setup.change_digest()),
                parts=setup.plan.parts,
                overview=self.overview,
            )

    def close(self) -> None:
        if self._comparator:
            self._comparator.cancel()
        for call in filter(None, (*self._reviewers, self._requirements)):
            call.cancel()

    async def raise_findings(self) -> Raised:
        """Runs the static rules, every assignment of the plan, and the check of the requirements."""
        setup, plan, library = self._setup, self._setup.plan, self._setup.workspace.config.library
        if setup.workdir and any(name.endswith((".yml", ".yaml")) for name in library.project):
            static.list_rules(library)  # A mistake in the project's rules shows before any call is paid for.
        for assignment in plan.assignments:
            work = run_assignment(assignment, setup, self._runner, self._known, self.overview)
            self._reviewers.append(asyncio.create_task(work))
        if checker := RequirementsChecker.if_needed(setup, self._runner.pool):
            self._requirements = asyncio.create_task(checker.check(self._runner))
        if self._reviewers:
            await asyncio.wait(self._reviewers, timeout=_HEAD_START, return_when=asyncio.FIRST_COMPLETED)
        rules = await apply_rules(setup)
        plan = await self._await_reviewers(rules.findings)
        check = await self._requirements if self._requirements else None
        missed = outcome.missed(check, setup) if checker and not checker.is_done_elsewhere else []
        findings = [*rules.findings, *raised_by_models(plan, setup.locator), *missed]
        return Raised(findings, plan, rules, coverage.gaps(setup.changed, plan, self._runner.pool), check)

    async def compare(self, findings: list[Finding], carried: Sequence[Finding]) -> Comparison:
        """Has the comparator judge what it has not judged yet. Without a model, nothing is judged."""
        if not self._comparator:
            return Comparison(findings)
        return await self._comparator.compare(
            [*findings, *carried], [blocker.sources[0] for blocker in carried]
        )

    async def _await_reviewers(self, by_rules: list[Finding]) -> ReviewPlan:
        """Returns the plan with its results. Meanwhile, full batches of findings go to the comparator."""
        plan, running, sent = self._setup.plan, set(self._reviewers), 0
        comparator = self._comparator if self._setup.request.verify_early else None
        # The rules' findings are judged early only if there are several shards. Else one call is enough.
        if comparator and len(plan.work) < len(plan.assignments):
            comparator.start(group(by_rules), early=1, reviewers=len(running))
        while running:
            done, running = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
            for reviewer in filter(done.__contains__, self._reviewers):
                plan = plan.with_result(reviewer.result())
            unfinished = {part.file.path for work in plan.work for part in work.missing}
            ready = sum(
                len(result.findings)
                for work in plan.work
                for part, result in work.results.items()
                if part.file.path not in unfinished
            )
            if comparator and running and ready >= sent + comparator.batch_size:
                sent = ready
                grouped = group([*by_rules, *raised_by_models(plan, self._setup.locator)])
                finished = [finding for finding in grouped if finding.file not in unfinished]
                comparator.start(finished, early=comparator.batch_size // 2, reviewers=len(running))
        return plan
