"""Opening a pull request, answering its findings, and merging it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from reviewbot.core.model import digest
from reviewbot.github import markers
from reviewbot.github.api.client import Client, GitHubError
from reviewbot.github.api.issues import Tracker, create_once
from reviewbot.github.api.pulls import Pull, PullApi, PullDiscussion, parse
from reviewbot.github.markers import PostMarker
from reviewbot.github.pr import timeline
from reviewbot.github.signatures import Trust

_PASSING = ("success", "neutral", "skipped")


class MergeablePull(Pull):
    """A pull request, with what GitHub says about whether it can be merged."""

    # This is None until GitHub has worked it out.
    mergeable: bool | None = None
    mergeable_state: str = ""
    draft: bool = False


class Checks(NamedTuple):
    """The names of a commit's checks that have failed, and of those still running."""

    failed: list[str]
    pending: list[str]


def default_branch(client: Client) -> str:
    return str(client.get("")["default_branch"])


def of_branch(client: Client, branch: str) -> list[Pull]:
    """The pull requests from a branch of this repository, open or not, with the newest first."""
    listed = client.pages("pulls", head=f"{client.address.owner}:{branch}", state="all")
    return [pull for item in listed if (pull := parse(Pull, item)).head.ref == branch]


def create(client: Client, branch: str, base: str, title: str, body: str) -> Pull:
    return create_once(
        lambda: next((pull for pull in of_branch(client, branch) if not pull.closed), None),
        lambda: parse(Pull, client.write("POST", "pulls", head=branch, base=base, title=title, body=body)),
    )


def checks(client: Client, commit: str, mergeable_state: str = "") -> Checks:
    """The latest commit status of each context, and the check runs.

    A fine-grained token may not read check runs. Workflow runs then stand in for those of Actions, and the
    pull request's `mergeable_state` for those of other apps.
    """
    states: dict[str, str] = {}
    for status in client.pages(f"commits/{commit}/statuses"):
        states.setdefault(status["context"].lower(), status["state"])
    runs = _if_allowed(client.pages(f"commits/{commit}/check-runs", "check_runs"))
    unread = runs is None
    if runs is None:
        runs = [
            run
            | {"name": run.get("name") or "a workflow", "check_suite": {"id": run.get("check_suite_id", 0)}}
            for run in _workflow_runs(client, commit)
        ]
    found = list(states.items()) + [
        (run["name"], run["conclusion"] if run["status"] == "completed" else "pending")
        for run in _not_replaced(client, commit, runs)
    ]
    if unread and mergeable_state in ("unstable", "unknown") and all(state in _PASSING for _, state in found):
        found.append(("checks that have not passed, which this token may not read", "pending"))
    return Checks(
        [name for name, state in found if state not in (*_PASSING, "pending")],
        [name for name, state in found if state == "pending"],
    )


def _if_allowed(items: Iterable[Any]) -> list[Any] | None:
    try:
        return list(items)
    except GitHubError as error:
        if not error.forbidden:
            raise
        return None


def _workflow_runs(client: Client, commit: str) -> list[Any]:
    return _if_allowed(client.pages("actions/runs", "workflow_runs", head_sha=commit)) or []


def _not_replaced(client: Client, commit: str, runs: list[Any]) -> list[Any]:
    """The check runs, without those cancelled to make way for a later run of the same job."""
    if all(run["conclusion"] != "cancelled" for run in runs):
        return runs
    workflows = {run.get("check_suite_id"): run["workflow_id"] for run in _workflow_runs(client, commit)}

    def job(run: Any) -> tuple[str, int | None]:
        return run["name"], workflows.get(_suite(run))

    ran = (
        run for run in runs if _suite(run) in workflows and run["conclusion"] not in ("cancelled", "skipped")
    )
    latest = {job(run): _suite(run) for run in sorted(ran, key=_suite)}
    return [run for run in runs if run["conclusion"] != "cancelled" or latest.get(job(run), 0) <= _suite(run)]


def _suite(run: Any) -> int:
    return int((run.get("check_suite") or {}).get("id", 0))


@dataclass(frozen=True)
class OwnPull:
    """A pull request that reviewbot opened. reviewbot may rebut its findings and merge it."""

    tracker: Tracker
    number: int

    def read(self) -> MergeablePull:
        return parse(MergeablePull, self.tracker.client.get(f"pulls/{self.number}"))

    def merge(self, commit: str, method: str, title: str, message: str) -> None:
        """Merges the pull request. GitHub answers 409 unless `commit` is still its head."""
        values = {"sha": commit, "merge_method": method, "commit_title": title, "commit_message": message}
        create_once(
            lambda: self.read().merged_at,
            lambda: self.tracker.client.write("PUT", f"pulls/{self.number}/merge", **values),
        )

    def rebut(self, fingerprint: str, text: str, trust: Trust) -> None:
        """Posts a rebuttal, at most once for each answer from the reviewer.

        The comment opens with `/reviewbot reply`, so `text` cannot be read as a command.
        """
        api, tracker = PullApi(self.tracker.client, self.number), self.tracker
        case = timeline.read(discussion := api.discussion(), replace(trust, number=self.number)).cases.get(
            fingerprint
        )
        if not case or not case.note.open:
            return
        post_marker = PostMarker(key=digest(fingerprint, case.note.answers)[:16])

        def is_posted(discussion: PullDiscussion) -> bool | None:
            comments = discussion.inline if case.thread else discussion.comments
            return (
                any(
                    tracker.marker(comment.user, comment.body, PostMarker) == post_marker
                    for comment in comments
                )
                or None
            )

        def post() -> bool:
            if case.thread:
                api.reply(case.thread, markers.marked(f"/reviewbot reply\n\n{text}", post_marker))
            else:
                key = fingerprint[: timeline.KEY_LENGTH]
                api.put_comment(markers.marked(f"/reviewbot reply {key}\n\n{text}", post_marker))
            return True

        if not is_posted(discussion):
            create_once(lambda: is_posted(api.discussion()), post)
