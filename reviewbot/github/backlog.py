"""The backlog's two ties to GitHub: issues for its items, and findings deferred on pull requests."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice

from reviewbot.backlog import entry as entries
from reviewbot.backlog.entry import BacklogEntry
from reviewbot.backlog.record import Sighting
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.text import one_line
from reviewbot.github import markers
from reviewbot.github.api import pulls
from reviewbot.github.api.client import Client
from reviewbot.github.api.issues import Tracker
from reviewbot.github.api.pulls import Comment, Pull, PullApi
from reviewbot.github.pr import timeline
from reviewbot.github.pr.cases import Case, Remark
from reviewbot.github.pr.comments import Writer
from reviewbot.github.pr.waivers import Waivers
from reviewbot.github.signatures import Trust
from reviewbot.workspace.project import Project

_OWN_ISSUES = 1_000


def open_issue(client: Client, entry: BacklogEntry, project: Project) -> tuple[str, bool]:
    """The address of the item's issue, and whether it is new. An issue from another clone counts too."""
    if entries.status(entry) != "open":
        name = entry["id"]
        raise ReviewbotError(
            f"{name} is {entries.status(entry)}", hint=f"run `reviewbot backlog reopen {name}` first"
        )
    tracker, stamp = Tracker(client, pulls.viewer(client)), markers.Stamp(key=entries.identity(entry))
    for issue in islice(tracker.own(), _OWN_ISSUES):
        if tracker.marker(issue.user, issue.body, markers.Stamp) == stamp:
            return issue.html_url, False
    finding, masker = entries.as_finding(entry), project.masker
    # A title is not Markdown, so a mention in it cannot be quoted.
    title = one_line(masker.mask(finding.title), 200).replace("@", "@\u200b")
    body = Writer(project.config, masker).issue(finding, entries.text(entry, "id"), stamp)
    return pulls.parse(Comment, client.write("POST", "issues", title=title, body=body)).html_url, True


def recent(client: Client, limit: int) -> list[int]:
    """The latest pull requests to be updated, without those whose code was given up."""
    listed = islice(client.pages("pulls", state="all", sort="updated", direction="desc"), limit)
    return [pull.number for item in listed if (pull := pulls.parse(Pull, item)).closed != "closed"]


def deferred(client: Client, numbers: Sequence[int], project: Project) -> list[Sighting]:
    """Also those that no run has answered yet, as when the pull request was merged straight after."""
    settings, masker, sightings = project.config.settings.pr, project.masker, []
    trust = Trust.of(client, pulls.viewer(client), project.environ, settings.gate_identity)
    waivers = Waivers(client, settings.waivers)
    with ThreadPoolExecutor(4) as pool:
        talks = list(pool.map(lambda number: PullApi(client, number).discussion(), numbers))
    for number, talk in zip(numbers, talks, strict=True):
        past = timeline.read(talk, replace(trust, number=number))
        waivers.confirm(past, masker.mask)
        cases = past.cases
        days = {it.id: it.created_at[:10] for it in (*talk.comments, *talk.inline)}
        for case in cases.values():
            if deferral := _deferral(case, waivers):
                who = f"Deferred by {deferral.login} on pull request {number}"
                seen = Sighting(
                    review=f"pull-request-{number}-deferred",
                    day=days.get(deferral.id) or entries.today(),
                    findings=[case.note.finding.model_copy(update={"scope": "followup"})],
                    note=": ".join(filter(None, [who, one_line(masker.mask(deferral.text), 400)])),
                    siblings=list(cases),
                )
                sightings.append(seen)
    return sightings


def _deferral(case: Case, waivers: Waivers) -> Remark | None:
    note = case.note
    if note.outcome == "deferred":
        commands = (it.id for it in case.remarks if (it.login, it.verb) == (note.by, "defer"))
        latest = max((it for it in commands if it <= note.answers), default=note.answers)
        return Remark(latest, note.by, "defer", note.reason)
    given = waivers.given(case) if note.open else None
    return given if given and given.verb == "defer" else None
