"""A pull request as GitHub describes it, and the requests that concern one."""

from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from typing import Any, Literal
from urllib.parse import quote

from pydantic import Field, ValidationError

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Lenient
from reviewbot.core.model import M, explain
from reviewbot.core.text import one_line
from reviewbot.github.api.client import Client, GitHubError, start

CONTEXT = "reviewbot"
# These roles have write access. Each can do all that those before it can.
WRITERS = ("write", "maintain", "admin")

Event = Literal["APPROVE", "REQUEST_CHANGES", "COMMENT"]

_THREADS = """query($owner:String!,$name:String!,$number:Int!,$first:Int!,$after:String){
  repository(owner:$owner,name:$name){pullRequest(number:$number){reviewThreads(first:$first,after:$after){
    totalCount pageInfo{startCursor endCursor hasNextPage hasPreviousPage}
    nodes{id isResolved viewerCanResolve comments(first:1){nodes{fullDatabaseId}}}}}}}"""


class User(Lenient):
    # GitHub calls a deleted account "ghost".
    login: str = "ghost"


class Repository(Lenient):
    full_name: str = ""
    clone_url: str = ""


class Branch(Lenient):
    ref: str
    sha: str = Field(pattern="^[0-9a-f]{40,64}$")
    repo: Repository = Field(default_factory=Repository)


class Comment(Lenient):
    """A comment in a conversation or in a review thread."""

    id: int
    body: str = ""
    user: User = Field(default_factory=User)
    html_url: str = ""
    created_at: str = ""
    in_reply_to_id: int | None = None
    # A comment in a thread has the place at which it was made. `line` is None once that place is outdated.
    path: str = ""
    diff_hunk: str = ""
    original_commit_id: str = Field("", pattern="^([0-9a-f]{40,64})?$")
    original_start_line: int | None = None
    original_line: int | None = None
    line: int | None = None
    side: str = "RIGHT"

    @property
    def is_outdated(self) -> bool:
        return self.original_line is not None and self.line is None


class Review(Comment):
    state: str = ""


class Pull(Lenient):
    """A pull request as GitHub describes it."""

    number: int
    state: str
    title: str = ""
    body: str = ""
    user: User = Field(default_factory=User)
    html_url: str = ""
    head: Branch
    base: Branch
    merged_at: str | None = None
    updated_at: str = ""
    comments: int = 0
    review_comments: int = 0

    @property
    def activity(self) -> tuple[str, int, int]:
        """A value that changes whenever anything is posted on the pull request."""
        return self.updated_at, self.comments, self.review_comments

    @property
    def closed(self) -> str | None:
        return None if self.state == "open" else "merged" if self.merged_at else "closed"


@dataclass(frozen=True)
class Thread:
    """A review thread's GraphQL id, and whether it is or can be resolved."""

    id: str
    resolved: bool
    can_resolve: bool


@dataclass(frozen=True)
class PullDiscussion:
    """What was said on a pull request, oldest first."""

    comments: list[Comment]
    reviews: list[Review]
    inline: list[Comment]


def same_account(login: str, name: str) -> bool:
    """Compares a REST login with a name from GraphQL or a person, which may lack the `[bot]` suffix."""
    return login.lower() in (name.lower(), f"{name.lower()}[bot]")


def is_app(login: str) -> bool:
    return login.lower().endswith("[bot]")


def viewer(client: Client) -> str:
    """The login of the token's account. Apps and Actions can learn it only through GraphQL."""
    return str(client.graphql("query{viewer{login}}")["viewer"]["login"])


def role_of(client: Client, login: str) -> str | None:
    """An account's role, such as `admin`, `maintain` or `write`. None where the token may not ask."""
    try:
        answer = client.get(f"collaborators/{quote(login, safe='')}/permission")
    except GitHubError as error:
        if not error.forbidden:
            raise
        return "none" if error.status == 404 else None
    return "maintain" if answer.get("role_name") == "maintain" else str(answer.get("permission"))


def set_status(client: Client, commit: str, state: str, description: str, url: str = "") -> None:
    plain = "".join(character for character in one_line(description, 140) if character <= "\uffff")
    client.write(
        "POST", f"statuses/{commit}", state=state, context=CONTEXT, description=plain, target_url=url or None
    )


def parse(model: type[M], data: object) -> M:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise GitHubError(
            f"GitHub's answer was not understood: {explain(error)}", hint="check GITHUB_API_URL"
        ) from None


@dataclass(frozen=True)
class PullApi:
    """The requests that read or change one pull request."""

    client: Client
    number: int
    _prefetched: list[Future[Pull]] = field(default_factory=list)

    def prefetch(self) -> None:
        """Starts the next `pull`, and with it the import of PyGithub, while the caller does other work."""
        self._prefetched.append(start(self._pull))

    def pull(self) -> Pull:
        return self._prefetched.pop().result() if self._prefetched else self._pull()

    def _pull(self) -> Pull:
        try:
            pull = parse(Pull, self.client.get(f"pulls/{self.number}"))
        except GitHubError as error:
            if error.status != 404:
                raise
            raise ReviewbotError(
                f"pull request {self.number} was not found in {self.client.address.full_name}",
                hint=f"check the number, --repo and what the token from {self.client.login.source} may read",
            ) from None
        # A renamed repository still answers reads under its old name, but not writes.
        owner, _, name = pull.base.repo.full_name.partition("/")
        if name:
            self.client.address = replace(self.client.address, owner=owner, name=name)
        return pull

    def discussion(self) -> PullDiscussion:
        comments: Future[list[Comment]] = start(self._list, Comment, f"issues/{self.number}/comments")
        reviews = self.reviews()
        # Every comment in a thread belongs to a review, so without reviews there are none.
        inline = self._list(Comment, f"pulls/{self.number}/comments") if reviews else []
        return PullDiscussion(comments.result(), reviews, inline)

    def reviews(self) -> list[Review]:
        return self._list(Review, f"pulls/{self.number}/reviews")

    def patches(self) -> dict[str, str]:
        """GitHub's own diff, by path. It leaves out large files, and all beyond 3,000."""
        try:
            files = list(self.client.pages(f"pulls/{self.number}/files"))
        except GitHubError as error:
            if error.status not in (406, 422):
                raise
            return {}
        return {file["filename"]: file.get("patch") or "" for file in files}

    def threads(self) -> dict[int, Thread]:
        """The review threads, by the id of their first comment."""
        address, path = self.client.address, ["repository", "pullRequest", "reviewThreads"]
        nodes = self.client.nodes(_THREADS, path, owner=address.owner, name=address.name, number=self.number)
        return {
            int(first["fullDatabaseId"]): Thread(node["id"], node["isResolved"], node["viewerCanResolve"])
            for node in nodes
            for first in node["comments"]["nodes"][:1]
        }

    def mark(self, thread: Thread, *, resolved: bool) -> None:
        name = "resolveReviewThread" if resolved else "unresolveReviewThread"
        self.client.mutate(name, threadId=thread.id)

    def review(self, commit: str, event: Event, body: str, comments: list[dict[str, Any]]) -> None:
        path = f"pulls/{self.number}/reviews"
        self.client.write("POST", path, commit_id=commit, event=event, body=body, comments=comments or None)

    def withdraw(self, review: Review, message: str) -> None:
        self.client.write("PUT", f"pulls/{self.number}/reviews/{review.id}/dismissals", message=message)

    def reply(self, first: Comment, body: str) -> None:
        self.client.write("POST", f"pulls/{self.number}/comments/{first.id}/replies", body=body)

    def put_comment(self, body: str, existing: Comment | None = None) -> Comment:
        """Adds a comment to the conversation, or makes `existing` say this."""
        if existing is None:
            return parse(Comment, self.client.write("POST", f"issues/{self.number}/comments", body=body))
        if existing.body.strip() != body.strip():
            self.client.write("PATCH", f"issues/comments/{existing.id}", body=body)
        return existing

    def _list(self, model: type[M], path: str) -> list[M]:
        return [parse(model, item) for item in self.client.pages(path)]
