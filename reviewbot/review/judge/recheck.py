"""Asks the comparator whether a finding still holds after a fix."""

from pathlib import Path

from reviewbot.core.findings import Finding
from reviewbot.review.judge.comparator import Comparator, comparator_template
from reviewbot.review.match.identity import KnownFindings
from reviewbot.review.prepare.changed_files import locator_of
from reviewbot.runner.runner import Runner
from reviewbot.storage.cache import Cache
from reviewbot.workspace.workspace import Workspace


async def recheck(change: Workspace, runner: Runner, finding: Finding, workdir: Path) -> Finding | None:
    """Returns the finding with its new judgement, or None if the comparator shows that it is gone."""
    locator, source = locator_of(change), finding.id or "CR-001"
    placed = locator.anchor(finding).model_copy(update={"sources": [source], "judgement": None})
    template = comparator_template(change.config, [file.path for file in change.files])
    cache, known = Cache(change.repo.state, read=False), KnownFindings([], locator.text)
    comparator = Comparator(runner, template, locator, cache, known, workdir, change.target.head)
    comparison = await comparator.compare([placed], [source])
    return None if comparison.rejected else comparison.findings[0]
