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
from reviewbot.github.markers import Stamp
from reviewbot.lead.agents import Agents, findings_json, record
from reviewbot.lead.documents import pages, split
from reviewbot.lead.documents.document import Document, read_text
from reviewbot.lead.documents.split import Item, Split
from reviewbot.lead.posts import ItemMarker
from reviewbot.lead.replies import SplitReply
from reviewbot.lead.state import EpicState, WorkFolder
from reviewbot.output.plain import padded
from reviewbot.storage.files import read_stored, write_atomic

DRAFT = "issues.yaml"


@dataclass
class Epic:
    crew: Agents
    requirement: str
    # What is on GitHub already, by id.
    _made: dict[str, tuple[Issue, ItemMarker]] = field(default_factory=dict)

    def run(self, confirm: Callable[[Split, Path], bool], *, retry: bool = False) -> Milestone | None:
        """None if the user declines."""
        with self._folder.claim("this epic"):
            milestone = self.crew.site.tracker.own_milestone(self._stamp)
            self._made = self._on_github() if milestone else {}
            latest = max(self._made.values(), key=lambda it: it[0].number, default=None)
            if milestone and latest and len(self._made) >= latest[1].total:
                self.crew.site.say("Its issues exist already.")
                # They are made and linked in turn, so only the last can be unfinished.
                self._finish(latest[1].item)
                return milestone
            draft = self._folder.path / DRAFT
            while True:
                agreed, text = self._agree(retry=retry)
                if not confirm(agreed, draft):
                    return None
                if read_text(draft) == text:
                    return self._create(agreed, milestone)
                self.crew.site.say("The draft was edited meanwhile, so the gate runs again.")

    @cached_property
    def _stamp(self) -> Stamp:
        return Stamp(key=digest("epic", self.requirement.split())[:16])

    @cached_property
    def _folder(self) -> WorkFolder:
        return self.crew.site.folder(f"epic-{self._stamp.key[:8]}")

    def _on_github(self) -> dict[str, tuple[Issue, ItemMarker]]:
        """Also an issue that was since moved to another milestone."""
        tracker, trust = self.crew.site.tracker, self.crew.site.trust
        # Text that a workflow repeats can hold a marker, but cannot put its issue in a milestone.
        own = (
            issue
            for issue in tracker.own()
            if issue.milestone or trust.believes_description(issue.user.login, issue.body)
        )
        marked = ((issue, tracker.marker(issue.user, issue.body, ItemMarker)) for issue in own)
        return {mark.item.id: (it, mark) for it, mark in marked if mark and mark.epic == self._stamp.key}

    def _agree(self, *, retry: bool) -> tuple[Split, str]:
        """The split that passed the gate, and its text."""
        crew, folder, draft = self.crew, self._folder, self._folder.path / DRAFT
        state = read_stored(folder.state, EpicState) or EpicState()
        if retry:
            state.debate.revisions = 0

        def write(report: Report | None) -> None:
            crew.site.say("Revising the split." if report else "Drafting the issues.")
            reply, engine = crew.ask(
                *(folder, "splitter", SplitReply, crew.site.tip),
                requirement=self.requirement,
                fixed=[f"{name}: {one_line(mark.item.title)}" for name, (_, mark) in self._made.items()],
                earlier=read_text(draft) if report else "",
                findings=findings_json(report.findings if report else []),
                notes=report.notes if report else [],
            )
            items = self._with_made(reply.issues)
            write_atomic(
                draft, Split(requirement=self.requirement, title=reply.title, issues=items).as_yaml()
            )
            record(state.debate, engine, reply.rebuttals, report)
            folder.save(state)

        def read() -> Document:
            return split.document(read_text(draft), str(draft), f"/{DRAFT}")

        if not draft.exists():
            write(None)
        passed = crew.revise_until_passed(folder, state.debate, crew.site.tip, "", read, write).text
        agreed = split.parse(passed, str(draft))
        text = crew.posts.text("epic", split=agreed.model_dump(), graph=graph(agreed), title=_title(agreed))
        pages.save(draft.with_suffix(".md"), text, _title(agreed), crew.project.config.library)
        return agreed, passed

    def _with_made(self, drafted: list[Item]) -> list[Item]:
        """An issue that exists stays as it is, also where a new draft gives it another id."""
        made = {
            name: mark.item.model_copy(update={"body": markers.without(it.body)})
            for name, (it, mark) in self._made.items()
        }
        by_title = {item.title.lower(): name for name, item in made.items()}
        renamed = {it.id: by_title[it.title.lower()] for it in drafted if it.title.lower() in by_title}
        # Its id is the same issue in other words, unless that issue was found under another id.
        reworded = made.keys() - renamed.values()
        new = [it for it in drafted if it.id not in renamed and it.id not in reworded]
        for item in (it for it in new if it.id in made):
            renamed[item.id] = f"{item.id}-new"
            item.id = renamed[item.id]
        for item in new:
            item.depends_on = [renamed.get(name, name) for name in item.depends_on]
        return [*made.values(), *new]

    def _create(self, agreed: Split, milestone: Milestone | None) -> Milestone:
        site, posts = self.crew.site, self.crew.posts
        if milestone is None:
            description = posts.text("milestone", 2_000, requirement=self.requirement)
            milestone = site.tracker.create_milestone(posts.title(_title(agreed)), description, self._stamp)
        total = len(self._made.keys() | {item.id for item in agreed.issues})
        for item in (item for wave in agreed.waves() for item in wave):
            if item.id not in self._made:
                marker = ItemMarker(epic=self._stamp.key, item=self._compact(item), total=total)
                needs = [self._made[name][0].number for name in dict.fromkeys(item.depends_on)]
                body = posts.marked("issue", marker, item=item.model_dump(), needs=needs)
                find = partial(self._find, item.id)
                issue = site.tracker.create(posts.title(item.title), body, find, milestone.number)
                self._made[item.id] = (issue, marker)
                site.say(f"Created #{issue.number}: {one_line(issue.title)}")
            self._finish(item)
        return milestone

    def _compact(self, item: Item) -> Item:
        """Masked, as a marker is no hiding place."""
        mask = self.crew.project.masker.mask
        scope = {key: list(map(mask, texts)) for key, texts in item.scope.model_dump().items()}
        return Item.model_validate(
            {**item.model_dump(), "title": mask(item.title), "body": "", "scope": scope}
        )

    def _find(self, name: str) -> Issue | None:
        found = self._on_github().get(name)
        return found[0] if found else None

    def _finish(self, item: Item) -> None:
        """Sees that its issue is in a milestone, and links it to those that it needs."""
        if (issue := self._made[item.id][0]).milestone is None:
            raise IncompleteError(
                f"GitHub left issue {issue.number} out of the milestone",
                hint="that needs push access to the repository; add it by hand, then run it again",
            )
        blockers = [self._made[name][0] for name in dict.fromkeys(item.depends_on) if name in self._made]
        self.crew.site.tracker.link(issue, blockers)


def graph(agreed: Split) -> str:
    """The issues of one wave can be built at once."""
    lines, width = [], max(cell_len(one_line(item.id)) for item in agreed.issues)
    for number, wave in enumerate(agreed.waves(), 1):
        lines.append(f"Wave {number}")
        for item in wave:
            needs = f"  <- {', '.join(item.depends_on)}" if item.depends_on else ""
            name = padded(one_line(item.id), width)
            lines.append(f"  {name}  {one_line(item.title, 100)}{needs and '  '}{one_line(needs)}")
    return "\n".join(lines)


def _title(agreed: Split) -> str:
    return one_line(agreed.title or agreed.requirement, 80)
