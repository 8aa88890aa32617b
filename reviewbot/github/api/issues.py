"""Issues, milestones and dependencies. What is created carries a marker, and is created once."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import Field

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Lenient
from reviewbot.core.settings import nearest
from reviewbot.core.text import one_line
from reviewbot.github import markers
from reviewbot.github.api.client import Client, GitHubError
from reviewbot.github.api.pulls import Comment, User, is_app, parse, same_account
from reviewbot.github.markers import K, PostMarker

T = TypeVar("T")

MAX_DEPENDENCIES = 50
_GONE = (404, 410)

# This matches "Depends on #1 (why) and #2", or the words "Depends on" above a list.
_DEPENDS_ON = re.compile(
    r"(?im)^[ \t#*_>-]*(?:depends on|blocked by)[*_:\s]*?"
    r"(?:((?:\n *[-*+] (?:\[.\] )?#\d.*)+)|(#\d(?:#?\d|[,& \t]|and|\([^()\n]*\))*))"
)


class Milestone(Lenient):
    """A milestone as GitHub describes it."""

    number: int
    title: str
    state: str = "open"
    description: str = ""
    creator: User = Field(default_factory=User)
    html_url: str = ""


class Issue(Comment):
    """An issue as GitHub describes it."""

    number: int
    title: str = ""
    state: str = "open"
    state_reason: str = ""
    milestone: Milestone | None = None
    # GitHub lists pull requests among the issues, and sets this key on them.
    pull_request: dict[str, Any] | None = None

    @property
    def is_reopened(self) -> bool:
        return (self.state, self.state_reason) == ("open", "reopened")


def create_once(find: Callable[[], T | None], create: Callable[[], T]) -> T:
    """Creates something. If the answer is lost, GitHub may have stored it, so `find` looks for it."""
    try:
        return create()
    except GitHubError as error:
        if 0 < error.status < 500 or (found := find()) is None:
            raise
        return found


@dataclass(frozen=True)
class Tracker:
    """The repository's issues and milestones, as seen by the token's account, `viewer`."""

    client: Client
    viewer: str

    def marker(self, author: User, body: str, model: type[K]) -> K | None:
        """The marker in a body that the viewer wrote. Other people's are ignored: anyone can paste one."""
        if not same_account(author.login, self.viewer):
            return None
        return (markers.read_untrusted if is_app(author.login) else markers.read)(markers.latest(body), model)

    def issue(self, number: int) -> Issue | None:
        try:
            return parse(Issue, self.client.get(f"issues/{number}"))
        except GitHubError as error:
            if error.status not in _GONE:
                raise
            return None

    def issues(self, **query: str | int) -> Iterator[Issue]:
        listed = (parse(Issue, item) for item in self.client.pages("issues", state="all", **query))
        return (issue for issue in listed if issue.pull_request is None)

    def own(self, **query: str | int) -> Iterator[Issue]:
        return self.issues(creator=self.viewer, **query)

    def create(
        self, title: str, body: str, find: Callable[[], Issue | None], milestone: int | None = None
    ) -> Issue:
        values = {"title": title, "body": body, "milestone": milestone}
        return create_once(find, lambda: parse(Issue, self.client.write("POST", "issues", **values)))

    def close(self, number: int) -> None:
        if (issue := self.issue(number)) and issue.state == "open":
            self.client.write("PATCH", f"issues/{number}", state="closed", state_reason="completed")

    def reopened_since(self, number: int, moment: str) -> bool:
        events = self.client.pages(f"issues/{number}/events")
        return any(event.get("event") == "reopened" and event["created_at"] > moment for event in events)

    def milestones(self) -> list[Milestone]:
        return [parse(Milestone, item) for item in self.client.pages("milestones", state="all")]

    def milestone_named(self, word: str) -> Milestone:
        """Finds a milestone by its number, title or URL."""
        known, wanted = self.milestones(), word.lower()
        for matches in (
            lambda milestone: str(milestone.number) == wanted.lstrip("#"),
            lambda milestone: milestone.title.lower() == wanted,
            lambda milestone: (
                "/milestone/" in wanted and milestone.html_url.lower().endswith(wanted.rstrip("/"))
            ),
        ):
            if found := next(filter(matches, known), None):
                return found
        titles = [one_line(milestone.title) for milestone in known[:20]]
        raise ReviewbotError(
            f"{self.client.address.full_name} has no milestone {word!r}",
            hint=nearest(word, titles) if titles else "`reviewbot lead epic` creates one",
        )

    def own_milestone(self, post_marker: PostMarker) -> Milestone | None:
        for milestone in self.milestones():
            if self.marker(milestone.creator, milestone.description, PostMarker) == post_marker:
                return milestone
        return None

    def create_milestone(self, title: str, description: str, post_marker: PostMarker) -> Milestone:
        if any(milestone.title.lower() == title.lower() for milestone in self.milestones()):
            title = f"{title} ({post_marker.key[:6]})"  # GitHub refuses two milestones with one title.
        values = {"title": title, "description": markers.marked(description, post_marker)}
        return create_once(
            lambda: self.own_milestone(post_marker),
            lambda: parse(Milestone, self.client.write("POST", "milestones", **values)),
        )

    def linked_blockers(self, issue: Issue) -> list[Issue] | None:
        """The issues that block this one, or None on a server without issue dependencies."""
        try:
            return [parse(Issue, item) for item in self.client.pages(_dependencies(issue))]
        except GitHubError as error:
            if error.status not in _GONE:
                raise
            return None

    def link(self, issue: Issue, blockers: list[Issue]) -> None:
        def linked(blocker: Issue) -> Issue | None:
            return next(
                (other for other in self.linked_blockers(issue) or () if other.id == blocker.id), None
            )

        def add(blocker: Issue) -> None:
            create_once(
                lambda: linked(blocker),
                lambda: self.client.write("POST", _dependencies(issue), issue_id=blocker.id),
            )

        if blockers and (present := self.linked_blockers(issue)) is not None:
            for blocker in blockers[:MAX_DEPENDENCIES]:
                if blocker.id not in {other.id for other in present}:
                    add(blocker)

    def waits_for(self, issue: Issue, known: dict[int, Issue] | None = None) -> list[Issue]:
        """The issue's open dependencies: linked ones, and those in a line such as "Depends on #12"."""
        blockers = self.linked_blockers(issue) or []
        # A linked issue may be in another repository, where its number means another issue.
        here = f"/{self.client.address.full_name.lower()}/"
        linked = {issue.number, *(blocker.number for blocker in blockers if here in blocker.html_url.lower())}
        for number in written_dependencies(issue.body)[: MAX_DEPENDENCIES * 2]:
            if number not in linked:
                blockers += filter(None, [(known or {}).get(number) or self.issue(number)])
        return [blocker for blocker in blockers if blocker.state == "open"]


def written_dependencies(body: str) -> list[int]:
    numbers = []
    for listed, line in _DEPENDS_ON.findall(body):
        numbers += re.findall(r"\n.*?#(\d{1,9})", listed)
        numbers += re.findall(r"#(\d{1,9})", re.sub(r"\(.*?\)", "", line))
    return list(dict.fromkeys(map(int, numbers)))


def _dependencies(issue: Issue) -> str:
    return f"issues/{issue.number}/dependencies/blocked_by"
