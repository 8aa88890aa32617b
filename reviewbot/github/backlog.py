"""Opens issues for backlog items, and collects the findings that were deferred on pull requests."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice

from reviewbot.backlog import entry as entries
from reviewbot.backlog.entry import BacklogEntry
from reviewbot.backlog.record import BacklogBatch
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.text import one_line
from reviewbot.github import markers
from reviewbot.github.api import pulls
from reviewbot.github.api.client import Client
from reviewbot.github.api.issues import Tracker
from reviewbot.github.api.pulls import Comment, Pull, PullApi
from reviewbot.github.pr import timeline
from reviewbot.github.pr.cases import BlockerCase, Remark
from reviewbot.github.pr.comments import CommentWriter
from reviewbot.github.pr.waivers import Waivers
from reviewbot.github.signatures import Trust
from reviewbot.workspace.project import Project

_MAX_ISSUES_SEARCHED = 1_000


def open_issue(client: Client, entry: BacklogEntry, project: Project) -> tuple[str, bool]:
    """Returns the URL of the item's issue and whether it is new. An issue from another clone is reused."""
    if entries.status(entry) != "open":
        name = entry["id"]
        raise ReviewbotError(
            f"{name} is {entries.status(entry)}", hint=f"run `reviewbot backlog reopen {name}` first"
        )
    tracker, post_marker = (
        Tracker(client, pulls.viewer(client)),
        markers.PostMarker(key=entries.identity(entry)),
    )
    for issue in islice(tracker.own(), _MAX_ISSUES_SEARCHED):
        if tracker.marker(issue.user, issue.body, markers.PostMarker) == post_marker:
            return issue.html_url, False
    finding, masker = entries.as_finding(entry), project.masker
    # A title is not Markdown, so a mention in it cannot be quoted.
    title = one_line(masker.mask(finding.title), 200).replace("@", "@\u200b")
    body = CommentWriter(project.config, masker).issue(finding, entries.text(entry, "id"), post_marker)
    return pulls.parse(Comment, client.write("POST", "issues", title=title, body=body)).html_url, True


def recent(client: Client, limit: int) -> list[int]:
    """Returns the most recently updated pull requests, except those closed without merging."""
    listed = islice(client.pages("pulls", state="all", sort="updated", direction="desc"), limit)
    return [pull.number for item in listed if (pull := pulls.parse(Pull, item)).closed != "closed"]


def deferred(client: Client, numbers: Sequence[int], project: Project) -> list[BacklogBatch]:
    """Returns the deferred findings, including those whose `defer` command no run has answered yet."""
    settings, masker, batches = project.config.settings.pr, project.masker, []
    trust = Trust.of(client, pulls.viewer(client), project.environ, settings.gate_identity)
    waivers = Waivers(client, settings.waivers)
    with ThreadPoolExecutor(4) as pool:
        discussions = list(pool.map(lambda number: PullApi(client, number).discussion(), numbers))
    for number, discussion in zip(numbers, discussions, strict=True):
        history = timeline.read(discussion, replace(trust, number=number))
        waivers.confirm(history, masker.mask)
        days = {comment.id: comment.created_at[:10] for comment in (*discussion.comments, *discussion.inline)}
        for case in history.cases.values():
            if deferral := _deferral(case, waivers):
                who = f"Deferred by {deferral.login} on pull request {number}"
                seen = BacklogBatch(
                    review=f"pull-request-{number}-deferred",
                    day=days.get(deferral.id) or entries.today(),
                    findings=[case.note.finding.model_copy(update={"scope": "followup"})],
                    note=": ".join(filter(None, [who, one_line(masker.mask(deferral.text), 400)])),
                    siblings=list(history.cases),
                )
                batches.append(seen)
    return batches


def _deferral(case: BlockerCase, waivers: Waivers) -> Remark | None:
    note = case.note
    if note.outcome == "deferred":
        commands = (remark.id for remark in case.remarks if (remark.login, remark.verb) == (note.by, "defer"))
        latest = max((number for number in commands if number <= note.answers), default=note.answers)
        return Remark(latest, note.by, "defer", note.reason)
    given = waivers.given(case) if note.open else None
    return given if given and given.verb == "defer" else None
