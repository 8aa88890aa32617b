"""The backlog's two ties to GitHub: issues for its items, and findings deferred on pull requests."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from reviewbot.backlog import entry as entries
from reviewbot.backlog.entry import Entry
from reviewbot.backlog.record import Sighting
from reviewbot.config.load import Config
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.text import one_line
from reviewbot.github import history, markers, pulls
from reviewbot.github.client import Client
from reviewbot.github.comments import Writer
from reviewbot.github.pulls import Comment, Pull, PullApi
from reviewbot.github.waivers import Waivers
from reviewbot.masking.masker import Masker
from reviewbot.masking.scanner import Scanner

_OWN_ISSUES = 1_000


def open_issue(client: Client, entry: Entry, config: Config, environ: Mapping[str, str]) -> tuple[str, bool]:
    """The address of the item's issue, and whether it is new. An issue from another clone counts too."""
    if entries.status(entry) != "open":
        name = entry["id"]
        raise ReviewbotError(
            f"{name} is {entries.status(entry)}", hint=f"run `reviewbot backlog reopen {name}` first"
        )
    viewer, stamp = pulls.viewer(client), markers.Stamp(key=entries.identity(entry))
    for item in islice(client.pages("issues", creator=viewer, state="all"), _OWN_ISSUES):
        issue = pulls.parse(Comment, item)
        if pulls.same_account(issue.user.login, viewer) and markers.read(issue.body, markers.Stamp) == stamp:
            return issue.html_url, False
    finding, masker = entries.as_finding(entry), Masker(Scanner(), client.login.among(environ))
    # A title is not Markdown, so a mention in it cannot be quoted.
    title = one_line(masker.mask(finding.title), 200).replace("@", "@\u200b")
    body = Writer(config, masker).issue(finding, entries.text(entry, "id"), stamp)
    return pulls.parse(Comment, client.write("POST", "issues", title=title, body=body)).html_url, True


def recent(client: Client, limit: int) -> list[int]:
    """The latest pull requests to be updated, without those whose code was given up."""
    listed = islice(client.pages("pulls", state="all", sort="updated", direction="desc"), limit)
    return [pull.number for item in listed if (pull := pulls.parse(Pull, item)).closed != "closed"]


def deferred(
    client: Client, numbers: Sequence[int], config: Config, environ: Mapping[str, str]
) -> list[Sighting]:
    """Also those that no run has answered yet, as when the pull request was merged straight after."""
    settings, masker, sightings = config.settings.pr, Masker(Scanner(), client.login.among(environ)), []
    viewer, waivers = pulls.viewer(client), Waivers(client, settings.waivers)
    with ThreadPoolExecutor(4) as pool:
        talks = list(pool.map(lambda number: PullApi(client, number).talk(), numbers))
    for number, talk in zip(numbers, talks, strict=True):
        for case in history.read(talk, viewer, settings.gate_identity).cases.values():
            given = waivers.given(case) if case.note.open else None
            if given.verb == "defer" if given else case.note.outcome == "deferred":
                by, reason = (given.login, given.text) if given else (case.note.by, case.note.reason)
                note = ": ".join(
                    filter(
                        None,
                        [f"Deferred by {by} on pull request {number}", one_line(masker.mask(reason), 400)],
                    )
                )
                finding = case.note.finding.model_copy(update={"scope": "followup"})
                review = f"pull-request-{number}-deferred"
                sightings.append(Sighting(review=review, day=entries.today(), findings=[finding], note=note))
    return sightings
