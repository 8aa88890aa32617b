"""Finds evidence on recent pull requests. Only people with write access can supply it."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from itertools import islice

from reviewbot.backlog.evidence import Evidence
from reviewbot.core.text import split_lines
from reviewbot.git.remotes import Source
from reviewbot.github import markers
from reviewbot.github.api import pulls
from reviewbot.github.api.client import Client
from reviewbot.github.api.pulls import Comment, Pull, PullApi, PullDiscussion
from reviewbot.github.pr import timeline
from reviewbot.github.pr.checkout import source_of
from reviewbot.github.pr.remember import requests_in
from reviewbot.github.pr.waivers import Waivers
from reviewbot.github.signatures import Trust, opens_as_ours
from reviewbot.workspace.project import Project

_PARALLEL_READS = 4
_ACTIONS = "github-actions[bot]"
# An edit this near to a comment's lines counts as its result, since a fix often adds a line beside them.
_NEAR = 3
_SHOWN_LINES = 12


@dataclass
class PullReader:
    """Reads pull requests, and changes nothing on them."""

    client: Client
    project: Project

    @cached_property
    def waivers(self) -> Waivers:
        return Waivers(self.client, self.project.config.settings.pr.waivers)

    def recent(self, count: int) -> list[Evidence]:
        """The evidence on the open and merged pull requests that were updated last, oldest first."""
        items = self.client.pages("pulls", state="all", sort="updated", direction="desc")
        listed = (pulls.parse(Pull, item) for item in items)
        chosen = list(islice((pull for pull in listed if pull.closed != "closed"), count))[::-1]
        gate = self.project.config.settings.pr.gate_identity or _ACTIONS
        trust = Trust.of(self.client, pulls.viewer(self.client), self.project.environ, gate)
        with ThreadPoolExecutor(_PARALLEL_READS) as executor:
            discussions = list(executor.map(self._discussion, chosen))
        found: list[Evidence] = []
        for pull, discussion in zip(chosen, discussions, strict=True):
            found += self._closed_findings(pull, discussion, replace(trust, number=pull.number))
            found += self._heeded_comments(pull, discussion)
            found += requests_in(discussion, pull.number, self.waivers)
        return found

    def _discussion(self, pull: Pull) -> PullDiscussion:
        return PullApi(self.client, pull.number).discussion()

    def _closed_findings(self, pull: Pull, discussion: PullDiscussion, trust: Trust) -> Iterator[Evidence]:
        """This machine cannot check a workflow's signatures, so there a person's own comment must agree."""
        history = timeline.read(discussion, trust)
        self.waivers.confirm(history, self.project.masker.mask)
        for case in history.cases.values():
            note, finding = case.claim or case.note, case.note.finding
            replies = [one.text for one in case.remarks if (one.login, one.verb) == (note.by, "reply")]
            if note.outcome == "fixed":
                yield Evidence.of_finding("fixed", finding, pull=pull.number)
            elif note.outcome == "dismissed" and not case.claim:
                yield Evidence.of_finding("dismissed", finding, note.reason, note.by, pull.number)
            elif note.outcome == "rebutted" and not case.claim:
                yield Evidence.of_finding("rebutted", finding, note.reason, note.by, pull.number)
            elif note.outcome == "rebutted" and replies and self.waivers.writes(note.by):
                yield Evidence.of_finding("rebutted", finding, replies[-1], note.by, pull.number)

    def _heeded_comments(self, pull: Pull, discussion: PullDiscussion) -> Iterator[Evidence]:
        """Yields the comments that opened a thread on lines which the pull request then changed."""
        comments = [
            first
            for first, *_ in timeline.threads(discussion)
            if first.path and first.user.login != pull.user.login and _is_review_remark(first.body)
            if first.original_commit_id != pull.head.sha and not self.project.masker.withholds(first.path)
            if self.waivers.writes(first.user.login)
        ]
        if not comments:
            return
        source = source_of(PullApi(self.client, pull.number), pull, self.project.repo)
        source.recover(pull.head.sha, *{one.original_commit_id for one in comments if one.original_commit_id})
        for comment in comments:
            if (change := self._change_after(comment, pull, source)) is not None:
                login, path = comment.user.login, comment.path
                found = Evidence.of_comment("comment", comment.id, comment.body, login, pull.number, path)
                yield found.model_copy(update=dict(zip(("code", "became"), change, strict=True)))

    def _change_after(self, comment: Comment, pull: Pull, source: Source) -> tuple[str, str] | None:
        """The commented code before and after, or None if it is unchanged."""
        commits = (comment.original_commit_id, pull.head.sha)
        if not all(commit and source.repo.commit(commit) for commit in commits):
            hunk = "\n".join(comment.diff_hunk.split("\n")[-_SHOWN_LINES:])
            return (hunk, "") if comment.is_outdated else None
        project = replace(self.project, clone=source.repo)
        texts = (project.tree(commit).obtainable_text(comment.path) or "" for commit in commits)
        before, after = (split_lines(project.masker.mask(text, comment.path)) for text in texts)
        # A comment on a whole file or on removed lines has no lines here, so any edit to the file counts.
        last = comment.original_line if comment.side != "LEFT" else None
        lines = range((comment.original_start_line or last) - 1, last) if last else range(len(before))
        return _edit_near(before, after, lines)


def _is_review_remark(body: str) -> bool:
    return bool(body.strip()) and not (
        markers.is_marked(body) or opens_as_ours(body) or timeline.command(body)
    )


def _edit_near(before: Sequence[str], after: Sequence[str], lines: range) -> tuple[str, str] | None:
    """The first edit at or beside the lines with these indexes, with a line of context on each side."""
    for kind, start, stop, new_start, new_stop in SequenceMatcher(None, before, after).get_opcodes():
        if kind != "equal" and start <= lines.stop + _NEAR and stop >= lines.start - _NEAR:
            old = before[max(min(start, lines.start) - 1, 0) : max(stop, lines.stop) + 1]
            new = after[max(new_start - 1, 0) : new_stop + 1]
            return "\n".join(old[:_SHOWN_LINES]), "\n".join(new[:_SHOWN_LINES])
    return None
