"""What commands do to the backlog. Each action first takes in the follow-ups that wait in the inbox."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from string import hexdigits

from reviewbot.backlog import entry as entries
from reviewbot.backlog import inbox
from reviewbot.backlog.dismissals import OwnDismissals
from reviewbot.backlog.entry import BacklogEntry
from reviewbot.backlog.people_only import refuse_agent
from reviewbot.backlog.record import BacklogBatch, Recorded, record_all
from reviewbot.backlog.store import Backlog, Store
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Finding
from reviewbot.git.repo import Repo
from reviewbot.storage.files import locked


@dataclass
class BacklogActions:
    """A repository's backlog. `say` tells the user what came in from the inbox."""

    repo: Repo
    say: Callable[[str], None]

    def deliver(self, seen: BacklogBatch | None = None) -> None:
        """Adds `seen` and the inbox to the backlog. A failure is only a warning."""
        try:
            if seen:
                inbox.post(self.repo, seen)
            recorded = inbox.deliver(self.repo, lambda text: self.say(f"warning: {text}"))
        except (ReviewbotError, OSError) as error:
            self.say(f"warning: the backlog was not updated: {error}")
            return
        for verb, changed in (("added", recorded.added), ("seen again", recorded.repeated)):
            if changed:
                self.say(f"Backlog: {', '.join(str(entry['id']) for entry in changed)} {verb}.")

    def read(self) -> Backlog:
        self.deliver()
        return Store(self.repo).read()

    def editing(self) -> AbstractContextManager[Backlog]:
        self.deliver()
        return Store(self.repo).editing()

    def add(self, batches: Sequence[BacklogBatch]) -> Recorded:
        with self.editing() as backlog:
            return record_all(backlog, batches, self.repo)

    def add_by_hand(self, finding: Finding, note: str | None) -> Recorded:
        return self.add([BacklogBatch(review=None, day=entries.today(), findings=[finding], note=note)])

    def resolve(self, name: str, commit: str | None, approach: str | None) -> BacklogEntry:
        # HEAD and branches move on, so they are stored as the commit that they name now.
        if commit and not set(commit) <= set(hexdigits):
            commit = self.repo.commit(commit) or commit
        with self.editing() as backlog:
            entry = backlog.get(name)
            entries.close(entry, "resolved", "resolution", commit=commit, approach=approach)
        return entry

    def dismiss(self, name: str, reason: str) -> BacklogEntry:
        refuse_agent(self.repo)
        with self.editing() as backlog:
            entries.close(entry := backlog.get(name), "dismissed", "dismissal", reason=reason)
        # The team's dismissal counts only once it is merged. The user's own copy counts at once.
        OwnDismissals(self.repo).add(entries.as_finding(entry), reason)
        return entry

    def reopen(self, name: str) -> BacklogEntry:
        with self.editing() as backlog:
            entries.reopen(entry := backlog.get(name))
        OwnDismissals(self.repo).remove(entries.identity(entry))
        return entry

    def link_issue(
        self, name: str, open_issue: Callable[[BacklogEntry], tuple[str, bool]]
    ) -> tuple[BacklogEntry, bool]:
        """Gives an item an issue, unless it has one. Returns the item, and whether the issue is new."""
        # A separate lock is used, so that a slow GitHub does not keep reviews waiting for the backlog.
        with locked(self.repo.state / "backlog-issue.lock"):
            if (entry := self.read().get(name)).get("issue"):
                return entry, False
            url, new = open_issue(entry)
            with self.editing() as backlog:
                (entry := backlog.get(name))["issue"] = url
        return entry, new
