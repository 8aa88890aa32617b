"""The agents of one issue or epic. The lead's steps wait for them one at a time."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from reviewbot.core.errors import IncompleteError
from reviewbot.core.findings import Finding
from reviewbot.core.report import Report
from reviewbot.core.text import MASK, one_line, plural, show_json
from reviewbot.git.snapshot import snapshot
from reviewbot.github.pr.run import Watch
from reviewbot.lead import roles
from reviewbot.lead.documents import pages
from reviewbot.lead.documents.document import Document
from reviewbot.lead.documents.gate import Gate, open_workspace
from reviewbot.lead.documents.rebuttals import Rebuttal, finding_id
from reviewbot.lead.posts import Posts
from reviewbot.lead.repository import HostedRepository
from reviewbot.lead.state import ROUNDS, GateProgress, StoppedError, WorkFolder
from reviewbot.masking.scanner import Scanner
from reviewbot.review.prepare.guidelines import Guidelines
from reviewbot.review.prepare.prompts import quoted
from reviewbot.runner.replies import R
from reviewbot.runner.roster import Roster
from reviewbot.runner.runner import Runner, Task, open_run
from reviewbot.storage.run_folder import RunFolder
from reviewbot.workspace.project import Project
from reviewbot.writing.writer import require_model

T = TypeVar("T")

RETRY = f"or pass --retry for {ROUNDS} more rounds"

_TOLD = {"id", "title", "file", "lines", "quote", "problem", "reproduction", "recommendation", "verification"}


@dataclass
class Agents:
    site: HostedRepository
    scanner: Scanner
    # Settings that were given as flags.
    flags: dict[str, Any]
    watch: Watch
    use_cache: bool = True
    _loop: asyncio.Runner = field(default_factory=asyncio.Runner)

    @contextmanager
    def working(self) -> Iterator[None]:
        with self._loop:
            try:
                yield
            finally:
                if "roster" in vars(self):
                    self.wait(self.roster.close())

    @cached_property
    def project(self) -> Project:
        """Gives the settings and guidelines, which are the default branch's."""
        site, token = self.site, self.site.client.login.token
        return Project.open(site.repo, site.environ, self.flags, scanner=self.scanner, token=token).based_on(
            site.tip
        )

    @cached_property
    def roster(self) -> Roster:
        roster = self.wait(Roster.choose(self.project.config, self.site.environ))
        require_model(roster)
        return roster

    @cached_property
    def posts(self) -> Posts:
        return Posts(self.project.config.library, self.project.masker, self.site.trust)

    def run(self, folder: WorkFolder, name: str, work: Callable[[Runner], Coroutine[Any, Any, T]]) -> T:
        """Each piece of work has its own logs."""
        runner = open_run(RunFolder.numbered(folder.path / "logs", name), self.roster, self.project.masker)
        with self.watch(runner.events):
            return self.wait(work(runner))

    def wait(self, work: Coroutine[Any, Any, T]) -> T:
        return self._loop.run(work)

    def prompt(self, role: str, **values: object) -> str:
        project, config = self.project, self.project.config
        guidelines = Guidelines(project.trusted.base, project.masker).covering("")
        return config.library.render(
            f"prompts/lead-{role}.md.j2",
            **{"mask": MASK, "language": config.language, "guidelines": guidelines, **values},
            quoted=lambda text: quoted(text, 200_000),
        )

    def ask(
        self, folder: WorkFolder, role: str, reply: type[R], commit: str, **values: object
    ) -> tuple[R, str]:
        """An agent that reads `commit`. Also returns its engine."""
        with snapshot(self.project.tree(commit), self.project.masker) as workdir:
            prompt = self.prompt(role, **values)
            task = Task(role, role, prompt, reply, roles.seats(self.roster, role), workdir)
            outcome = self.run(folder, role, lambda runner: runner.run(task))
        if outcome.reply is None:
            raise IncompleteError(f"the {role} failed. {outcome.record.error}", hint="run it again to go on")
        return outcome.reply, outcome.record.engine

    def revise_until_passed(
        self,
        folder: WorkFolder,
        debate: GateProgress,
        commit: str,
        task: str,
        read: Callable[[], Document],
        revise: Callable[[Report], None],
    ) -> Document:
        """Returns the document, revised until its gate passes. `revise` calls `record`, and saves."""
        while True:
            document = read()
            workspace, path = open_workspace(self.project, commit, document, self.site.tip)
            name, kind = str(folder.path), document.kind
            gate = Gate(
                workspace, path, document, name, debate.author, task, debate.rebuttals, self.use_cache
            )
            report = self.run(folder, f"{kind}-gate", gate.run)
            remedy = f"edit {folder.path / document.path.lstrip('/')} and run it again, {RETRY}"
            if self.passes(folder, f"{kind} gate", report, debate.revisions, remedy):
                return document
            revise(report)

    def passes(self, folder: WorkFolder, gate: str, report: Report, revisions: int, remedy: str) -> bool:
        """Keeps a gate's verdict. False means that there is another round; without one it raises."""
        name = gate.replace(" ", "-")
        saved = folder.path / f"{name}-{len(list(folder.path.glob(f'{name}-*.md'))) + 1}.md"
        pages.save_verdict(saved, report, self.project.config.library)
        blocking = plural(report.summary.blocking, "finding")
        if report.verdict == "pass":
            self.site.say(f"The {gate} passed.")
        elif report.incomplete:
            reason = one_line(" ".join(report.incomplete), 600)
            raise IncompleteError(f"the {gate} is incomplete. {reason}", hint="run it again to go on")
        elif revisions + 1 >= ROUNDS:
            message = f"the {gate} still has {blocking} after {ROUNDS} rounds"
            raise StoppedError(message, hint=remedy, dispute=report, saved=saved)
        else:
            self.site.say(f"The {gate} has {blocking} in round {revisions + 1} of {ROUNDS}: {saved}")
        return report.verdict == "pass"


def record(debate: GateProgress, author: str, rebuttals: Sequence[Rebuttal], answered: Report | None) -> None:
    """A rebuttal that held stays, as the next reviewer may raise its finding again."""
    debate.author = author
    if answered:
        debate.revisions += 1
        open_ids = {finding.id for finding in answered.findings}
        debate.rebuttals = {name: it for name, it in debate.rebuttals.items() if name not in open_ids}
        debate.rebuttals |= {name: it.text for it in rebuttals if (name := finding_id(it.id)) in open_ids}


def findings_json(findings: Sequence[Finding]) -> str:
    cases = [finding.model_dump(include=_TOLD, exclude_none=True) for finding in findings]
    return show_json(cases) if cases else ""
