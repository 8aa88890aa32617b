"""Decides who may waive a finding or override an incomplete review, and finds their commands."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from reviewbot.github.api import pulls
from reviewbot.github.api.client import Client
from reviewbot.github.api.pulls import WRITERS
from reviewbot.github.markers import MAX_REASON
from reviewbot.github.pr.cases import BlockerCase, Remark
from reviewbot.github.pr.timeline import VERB_OF, PullHistory, command

VERBS = ("dismiss", "defer")

_COMMIT = re.compile(r"[0-9a-f]{7,64}")
# A shorter prefix of a commit id could be forged by another commit.
_MIN_COMMIT_DIGITS = 12


class Waivers:
    """Checks `dismiss`, `defer` and `override` commands against their authors' access."""

    def __init__(self, client: Client, allowed: Sequence[str] | None) -> None:
        """`allowed` is `pr.waivers`: logins and `role:` entries, which narrow write access."""
        self._client = client
        self._allowed = allowed
        self._roles: dict[str, str | None] = {}

    @property
    def unchecked(self) -> list[str]:
        """The logins whose access the token was not allowed to look up."""
        return [login for login, role in self._roles.items() if role is None]

    def writes(self, login: str) -> bool:
        """Whether a person has write access. An app never counts, as it could be repeating anyone's text."""
        if pulls.is_app(login):
            return False
        if login not in self._roles:
            self._roles[login] = pulls.role_of(self._client, login)
        return self._roles[login] in WRITERS

    def may(self, login: str) -> bool:
        """Whether the account may waive."""
        if not self.writes(login):
            return False
        role = self._roles[login]
        held = [f"role:{name}" for name in WRITERS[: WRITERS.index(role) + 1]]
        return self._allowed is None or any(
            entry in held or pulls.same_account(login, entry.removeprefix("@")) for entry in self._allowed
        )

    def given(self, case: BlockerCase) -> Remark | None:
        """Returns the latest valid waiver that is still unanswered. A dismissal must give a reason."""
        for remark in reversed(case.unanswered):
            if remark.verb in VERBS and (remark.text or remark.verb == "defer") and self.may(remark.login):
                return remark
        return None

    def confirm(self, history: PullHistory, mask: Callable[[str], str]) -> None:
        """Closes each case whose claimed waiver is borne out by the person's own comment.

        The waiver is for the finding as it was posted, so it lapses as any other does.
        """
        for name, case in history.cases.items():
            claim = case.claim
            if not claim or (verb := VERB_OF.get(claim.outcome)) not in VERBS:
                continue
            answered = [remark for remark in case.remarks if remark.id <= claim.answers]
            commands = [remark for remark in answered if remark.verb == verb]
            if given := self.given(replace(case, remarks=commands)):
                answers = max(remark.id for remark in answered)
                waiver = {"outcome": claim.outcome, "by": given.login, "answers": answers, "answered": False}
                note = case.note.model_copy(update=waiver | {"reason": mask(given.text)[:MAX_REASON]})
                history.cases[name] = replace(case, note=note, claim=None)

    def override(self, history: PullHistory, head: str) -> Remark | None:
        """Returns the override for `head`: one that names it, or that was given after it was reported."""
        for comment in reversed(history.conversation):
            given = command(comment.body)
            if not given or given.verb != "override":
                continue
            word, rest, *_ = *given.text.split(maxsplit=1), "", ""
            reported = history.current and history.state.head == head
            applies, reason = reported and comment.id > history.state.since, given.text
            if _COMMIT.fullmatch(word := word.strip("`:").lower()):
                applies, reason = head.startswith(word) and (applies or len(word) >= _MIN_COMMIT_DIGITS), rest
            if applies and reason and self.may(comment.user.login):
                return Remark(comment.id, comment.user.login, given.verb, reason)
        return None
