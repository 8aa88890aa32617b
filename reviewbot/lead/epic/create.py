"""From a requirement to a milestone of issues."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from rich.cells import cell_len

from reviewbot.core.errors import IncompleteError
from reviewbot.core.model import digest
from reviewbot.core.report import Report
from reviewbot.core.text import one_line
from reviewbot.github import markers
from reviewbot.github.api.issues import Issue, Milestone
from reviewbot.github.markers import PostMarker
from reviewbot.lead.agents import Agents, gate_feedback
from reviewbot.lead.documents import pages, split
from reviewbot.lead.documents.document import read_text
from reviewbot.lead.documents.split import Split, SplitIssue
from reviewbot.lead.posts import ItemMarker, Posts
from reviewbot.lead.replies import SplitReply
from reviewbot.lead.repository import HostedRepository
from reviewbot.lead.state import WorkFolder
from reviewbot.output.plain import padded
from reviewbot.review.request import GateDocument
from reviewbot.storage.files import write_atomic

DRAFT = "issues.yaml"


@dataclass
class Epic:
    """Splits a requirement into issues, gets the split through its gate, and creates it on GitHub."""

    repository: HostedRepository
    agents: Agents
    # The caller masks the requirement.
    requirement: str
    # The issues that are on GitHub already, by their id in the split.
    _existing: dict[str, tuple[Issue, ItemMarker]] = field(default_factory=dict)

    def run(self, confirm: Callable[[Split, Path], bool], *, retry: bool = False) -> Milestone | None:
        """Returns the milestone, or None if the user declines to create it."""
        with self._folder.claim("this epic"):
            milestone = self.repository.tracker.own_milestone(self._post_marker)
            self._existing = self._on_github() if milestone else {}
            latest = max(self._existing.values(), key=lambda pair: pair[0].number, default=None)
            if milestone and latest and len(self._existing) >= latest[1].total:
                self.repository.say("Its issues exist already.")
                # Issues are made and linked in turn, so only the last can be unfinished.
                self._finish(latest[1].item)
                return milestone
            draft = self._folder.path / DRAFT
            while True:
                approved, text = self._pass_gate(retry=retry)
                if not confirm(approved, draft):
                    return None
                if read_text(draft) == text:
                    return self._create(approved, milestone)
                self.repository.say("The draft was edited meanwhile, so the gate runs again.")

    @cached_property
    def posts(self) -> Posts:
        project = self.agents.project
        return Posts(project.config.library, project.masker, self.repository.trust)

    @cached_property
    def _post_marker(self) -> PostMarker:
        return PostMarker(key=digest("epic", self.requirement.split())[:16])

    @cached_property
    def _folder(self) -> WorkFolder:
        return self.repository.folder(f"epic-{self._post_marker.key[:8]}")

    def _on_github(self) -> dict[str, tuple[Issue, ItemMarker]]:
        """The epic's issues, including any that was moved to another milestone."""
        tracker, trust = self.repository.tracker, self.repository.trust
        # A workflow may post untrusted text with a marker, but that text cannot set an issue's milestone.
        own = (
            issue
            for issue in tracker.own()
            if issue.milestone or trust.believes_description(issue.user.login, issue.body)
        )
        marked = ((issue, tracker.marker(issue.user, issue.body, ItemMarker)) for issue in own)
        return {
            mark.item.id: (issue, mark)
            for issue, mark in marked
            if mark and mark.epic == self._post_marker.key
        }

    def _pass_gate(self, *, retry: bool) -> tuple[Split, str]:
        """The split that passed the gate, and its text."""
        agents, tip, folder, draft = self.agents, self.repository.tip, self._folder, self._folder.path / DRAFT
        state = folder.epic_state().read()
        if retry:
            state.debate.revisions = 0

        def write(report: Report | None) -> None:
            self.repository.say("Revising the split." if report else "Drafting the issues.")
            reply, engine = agents.ask(
                folder,
                "splitter",
                SplitReply,
                tip,
                requirement=self.requirement,
                fixed=[f"{name}: {one_line(mark.item.title)}" for name, (_, mark) in self._existing.items()],
                earlier=read_text(draft) if report else "",
                **gate_feedback(report),
            )
            items = self._with_existing(reply.issues)
            write_atomic(
                draft, Split(requirement=self.requirement, title=reply.title, issues=items).as_yaml()
            )
            state.debate.record(engine, reply.rebuttals, report)
            folder.epic_state().write(state)

        def read() -> GateDocument:
            return split.document(read_text(draft), str(draft), f"/{DRAFT}")

        if not draft.exists():
            write(None)
        passed = agents.revise_until_passed(folder, state.debate, tip, "", read, write).text
        approved = split.parse(passed, str(draft))
        text = self.posts.text(
            "epic", split=approved.model_dump(), graph=graph(approved), title=_title(approved)
        )
        pages.save(draft.with_suffix(".md"), text, _title(approved), self.posts.library)
        return approved, passed

    def _with_existing(self, drafted: list[SplitIssue]) -> list[SplitIssue]:
        """Joins the drafts with the existing issues, which stay as they are even under a new draft id."""
        made = {
            name: mark.item.model_copy(update={"body": markers.without(issue.body)})
            for name, (issue, mark) in self._existing.items()
        }
        by_title = {item.title.lower(): name for name, item in made.items()}
        renamed = {
            item.id: by_title[item.title.lower()] for item in drafted if item.title.lower() in by_title
        }
        # A draft that reuses an issue's id only rewords that issue, unless another draft has its title.
        reworded = made.keys() - renamed.values()
        new = [item for item in drafted if item.id not in renamed and item.id not in reworded]
        for item in (item for item in new if item.id in made):
            renamed[item.id] = f"{item.id}-new"
            item.id = renamed[item.id]
        for item in new:
            item.depends_on = [renamed.get(name, name) for name in item.depends_on]
        return [*made.values(), *new]

    def _create(self, approved: Split, milestone: Milestone | None) -> Milestone:
        repository, posts = self.repository, self.posts
        if milestone is None:
            description = posts.text("milestone", 2_000, requirement=self.requirement)
            milestone = repository.tracker.create_milestone(
                posts.title(_title(approved)), description, self._post_marker
            )
        total = len(self._existing.keys() | {item.id for item in approved.issues})
        for item in (item for wave in approved.waves() for item in wave):
            if item.id not in self._existing:
                marker = ItemMarker(epic=self._post_marker.key, item=self._compact(item), total=total)
                needs = [self._existing[name][0].number for name in dict.fromkeys(item.depends_on)]
                body = posts.marked("issue", marker, item=item.model_dump(), needs=needs)
                find = partial(self._find, item.id)
                issue = repository.tracker.create(posts.title(item.title), body, find, milestone.number)
                self._existing[item.id] = (issue, marker)
                repository.say(f"Created #{issue.number}: {one_line(issue.title)}")
            self._finish(item)
        return milestone

    def _compact(self, item: SplitIssue) -> SplitIssue:
        """The item for a marker: without its body, and masked, because anyone can decode a marker."""
        mask = self.posts.masker.mask
        scope = {key: list(map(mask, texts)) for key, texts in item.scope.model_dump().items()}
        return SplitIssue.model_validate(
            {**item.model_dump(), "title": mask(item.title), "body": "", "scope": scope}
        )

    def _find(self, name: str) -> Issue | None:
        found = self._on_github().get(name)
        return found[0] if found else None

    def _finish(self, item: SplitIssue) -> None:
        """Checks that the item's issue is in a milestone, and links it to the issues that it depends on."""
        if (issue := self._existing[item.id][0]).milestone is None:
            raise IncompleteError(
                f"GitHub left issue {issue.number} out of the milestone",
                hint="that needs push access to the repository; add it by hand, then run it again",
            )
        blockers = [
            self._existing[name][0] for name in dict.fromkeys(item.depends_on) if name in self._existing
        ]
        self.repository.tracker.link(issue, blockers)


def graph(approved: Split) -> str:
    """The dependencies as text, in waves of issues that can be built at the same time."""
    lines, width = [], max(cell_len(one_line(item.id)) for item in approved.issues)
    for number, wave in enumerate(approved.waves(), 1):
        lines.append(f"Wave {number}")
        for item in wave:
            needs = f"  <- {', '.join(item.depends_on)}" if item.depends_on else ""
            name = padded(one_line(item.id), width)
            lines.append(f"  {name}  {one_line(item.title, 100)}{needs and '  '}{one_line(needs)}")
    return "\n".join(lines)


def _title(approved: Split) -> str:
    return one_line(approved.title or approved.requirement, 80)
