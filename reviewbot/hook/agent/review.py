"""Reviews what an agent changed in its turn, and tells its blockers from the person's."""

import asyncio
import os
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from reviewbot.analysis.symbols import definition_at
from reviewbot.backlog.dismissals import with_dismissals
from reviewbot.core.errors import IncompleteError
from reviewbot.core.events import Events
from reviewbot.core.findings import Finding
from reviewbot.core.report import Report
from reviewbot.git.checkout import Checkout, CheckoutState, line_checksums
from reviewbot.git.repo import Repo, path_name
from reviewbot.git.turn import turn_target
from reviewbot.hook.agent.install import LONGEST_REVIEW
from reviewbot.hook.agent.turn import Turn
from reviewbot.hook.review import review_for_hook
from reviewbot.review.public.run import session
from reviewbot.review.request import ReviewRequest
from reviewbot.runner.pool import EnginePool
from reviewbot.runner.sync import with_engines
from reviewbot.workspace.project import Project
from reviewbot.workspace.workspace import Workspace

# Outside a function, an edit this many lines away may be a finding's cause.
_NEAR = 3
_KEPT_FINGERPRINTS = 200


@dataclass(frozen=True)
class TurnReview:
    report: Report
    # Whether a model that should have answered did not.
    has_failed: bool
    # The blockers in the agent's work, and those of them that it should be sent back for.
    own: list[Finding]
    to_send: list[Finding]


def review_turn(
    agent: str, checkout: Checkout, turn: Turn, edited: Sequence[str], made: Sequence[str]
) -> TurnReview | None:
    """Reviews the files that agents wrote. Returns None if this turn's edits left no change to review.

    The files of earlier turns come from the cache. With them, a pass usually covers the whole push.
    """
    project = Project.open(Repo(checkout.root, checkout.git_dir, checkout.common_dir), os.environ)
    if not (target := turn_target(project.repo, agent, turn.written, made)):
        turn.written = {}
        return None
    workspace = project.workspace(target)
    in_change = {path for file in workspace.files for path in (file.old_path, file.path)}
    turn.written = {name: digest for name, digest in turn.written.items() if _shown(name) in in_change}
    if turn.older is None:
        seen = session.branch_file_of(workspace).read().seen
        turn.older = [fingerprint for fingerprint, earlier in seen.items() if earlier.open]
    report, had_model = with_engines(workspace.config, lambda pool: _review(workspace, pool, agent))
    touched = set(map(_shown, edited))
    own = [found for found in report.findings if found.blocking and _is_own(found, turn, touched, workspace)]
    turn.owned = list(dict.fromkeys([*turn.owned, *(found.fingerprint for found in own)]))[
        -_KEPT_FINGERPRINTS:
    ]
    # An edit to a finding's line, such as an added ignore comment, can bring it back under another id.
    standing = {(found.file, found.title) for found in report.findings}
    turn.fixed += [found.id for found in report.fixed if (found.file, found.title) not in standing]
    has_failed = not had_model or any(task.error for task in report.metadata.tasks)
    to_send = [] if has_failed else [finding for finding in own if finding.id not in turn.disputes]
    return TurnReview(report, has_failed, own, to_send)


def _shown(name: str) -> str:
    """A file's name as reports have it, which differs where the name is not UTF-8."""
    return path_name(os.fsencode(name))


async def _review(workspace: Workspace, pool: EnginePool, agent: str) -> tuple[Report, bool]:
    """Returns the report, and whether it had the models that the user wants."""
    pool.author = agent
    max_wait = workspace.config.settings.hook.max_wait
    limit = min(max_wait or LONGEST_REVIEW, LONGEST_REVIEW)
    request = with_dismissals(workspace, ReviewRequest())
    try:
        report, _ = await asyncio.wait_for(review_for_hook(workspace, request, pool, Events()), limit)
    except TimeoutError:
        raise IncompleteError(
            f"the review had no verdict after {limit:g} s{' (hook.max_wait)' if limit == max_wait else ''}",
            hint="the answers so far are kept for the next review",
        ) from None
    return report, bool(pool.choices) or pool.rules_only


def _is_own(finding: Finding, turn: Turn, touched: set[str], workspace: Workspace) -> bool:
    """Whether the turn may have caused a blocker. The agent is not sent to edit the person's work."""
    if finding.id in turn.sent:
        return True
    places = [place for place in finding.each_place() if place.file in touched]
    if not places:  # An edit can break a file that it does not touch.
        return finding.fingerprint not in (turn.older or ())
    return finding.fingerprint in turn.owned or not all(
        _is_earlier_work(place, turn.start, workspace) for place in places
    )


def _is_earlier_work(finding: Finding, start: CheckoutState, workspace: Workspace) -> bool:
    """Whether the finding is at an edit from before the turn, and the turn changed nothing around it."""
    path, tree = finding.file, workspace.head.tree
    file = next((file for file in workspace.files if file.path == path), None)
    if not file or not finding.span or finding.side != "new":
        return False
    if path in start.edited:
        before = start.lines.get(path, "").split()
    else:
        before = line_checksums(tree.at(start.head).read(path) or b"")
    around = definition_at(path, tree.text(path) or "", finding.span.start)
    around = around or range(finding.span.start - _NEAR, finding.span.stop + _NEAR)

    def is_around(lines: range) -> bool:
        """An empty range is a deletion just before its line."""
        if not lines:
            return around.start < lines.start <= around.stop
        return lines.start < max(around.stop, finding.span.stop) and around.start < lines.stop

    steps = SequenceMatcher(None, before, line_checksums(tree.read(path) or b"")).get_opcodes()
    by_agent = (range(first + 1, last + 1) for kind, _, _, first, last in steps if kind != "equal")
    return not any(map(is_around, by_agent)) and any(is_around(edit.new) for edit in file.edits)
