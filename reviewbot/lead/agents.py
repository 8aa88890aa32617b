"""The agents of one issue or epic. The lead's steps wait for them one at a time."""

import asyncio
import os
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import cycle
from typing import Any, TypeVar

from reviewbot.core.errors import IncompleteError
from reviewbot.core.findings import Finding
from reviewbot.core.report import Report
from reviewbot.core.text import MASK, one_line, plural, quoted, show_json
from reviewbot.git.snapshot import snapshot
from reviewbot.github.api.pulls import PullApi
from reviewbot.github.pr.collect import PullOptions
from reviewbot.github.pr.run import PullResult, Watch, review_pull
from reviewbot.lead import roles
from reviewbot.lead.documents import pages
from reviewbot.lead.repository import HostedRepository
from reviewbot.lead.state import ROUNDS, GateProgress, StoppedError, WorkFolder
from reviewbot.masking.scanner import Scanner
from reviewbot.review.public.prompts import Guidelines
from reviewbot.review.public.run import Gate
from reviewbot.review.request import GateDocument
from reviewbot.runner.pool import EnginePool
from reviewbot.runner.replies import R
from reviewbot.runner.runner import Runner, Task, open_run, refuse_nesting
from reviewbot.storage.run_folder import RunFolder
from reviewbot.workspace.project import Project
from reviewbot.writing.writer import require_model

T = TypeVar("T")

RETRY = f"or pass --retry for {ROUNDS} more rounds"

_PROMPT_FIELDS = {
    "id",
    "title",
    "file",
    "lines",
    "quote",
    "problem",
    "reproduction",
    "recommendation",
    "verification",
}


@dataclass
class Agents:
    """Runs the lead's agents and gates, and blocks until each has ended. `open_agents` makes one."""

    project: Project
    scanner: Scanner
    # Shows each run while it lasts.
    watch: Watch
    say: Callable[[str], None]
    use_cache: bool = True
    _loop: asyncio.Runner = field(default_factory=asyncio.Runner)

    def close(self) -> None:
        with self._loop:
            if "pool" in vars(self):
                self.wait(self.pool.close())

    @cached_property
    def pool(self) -> EnginePool:
        pool = self.wait(EnginePool.choose(self.project.config, self.project.environ))
        require_model(pool)
        return pool

    def run(self, folder: WorkFolder, name: str, work: Callable[[Runner], Coroutine[Any, Any, T]]) -> T:
        """Does `work` as a run of its own, with numbered logs in `folder`."""
        runner = open_run(RunFolder.numbered(folder.path / "logs", name), self.pool, self.project.masker)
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
        """Asks an agent that can read `commit`. Returns its reply and the name of its engine."""
        with snapshot(self.project.tree(commit), self.project.masker) as workdir:
            prompt = self.prompt(role, **values)
            task = Task(role, role, prompt, reply, roles.backends(self.pool, role), workdir)
            outcome = self.run(folder, role, lambda runner: runner.run(task))
        if outcome.reply is None:
            raise IncompleteError(f"the {role} failed. {outcome.record.error}", hint="run it again to go on")
        return outcome.reply, outcome.record.engine

    def revise_until_passed(
        self,
        folder: WorkFolder,
        progress: GateProgress,
        commit: str,
        task: str,
        read: Callable[[], GateDocument],
        revise: Callable[[Report], None],
    ) -> GateDocument:
        """Returns the document once it passes its gate. `revise` must record its revision in `progress`."""
        while True:
            document = read()
            kind, backends = document.kind, partial(roles.backends, author=progress.author)
            gate = Gate(
                self.project,
                commit,
                document,
                str(folder.path),
                backends,
                task,
                progress.rebuttals,
                self.use_cache,
            )
            report = self.run(folder, f"{kind}-gate", gate.run)
            remedy = f"edit {folder.path / document.path.lstrip('/')} and run it again, {RETRY}"
            if self.passes(folder, f"{kind} gate", report, progress.revisions, remedy):
                return document
            revise(report)

    def passes(self, folder: WorkFolder, gate: str, report: Report, revisions: int, remedy: str) -> bool:
        """Saves a gate's report and says whether it passed. Raises if incomplete or out of rounds."""
        name = gate.replace(" ", "-")
        saved = folder.path / f"{name}-{len(list(folder.path.glob(f'{name}-*.md'))) + 1}.md"
        pages.save_verdict(saved, report, self.project.config.library)
        blocking = plural(report.summary.blocking, "finding")
        if report.verdict == "pass":
            self.say(f"The {gate} passed.")
        elif report.incomplete:
            reason = one_line(" ".join(report.incomplete), 600)
            raise IncompleteError(f"the {gate} is incomplete. {reason}", hint="run it again to go on")
        elif revisions + 1 >= ROUNDS:
            message = f"the {gate} still has {blocking} after {ROUNDS} rounds"
            raise StoppedError(message, hint=remedy, dispute=report, saved=saved)
        else:
            self.say(f"The {gate} has {blocking} in round {revisions + 1} of {ROUNDS}: {saved}")
        return report.verdict == "pass"

    def review_pull_request(self, api: PullApi, developer: str) -> PullResult:
        """Posts a strict review. Reviewers with no engine in the settings avoid the `developer` engine."""
        project, pool = self.project, self.pool
        others = pool.others(developer or roles.backends(pool, "developer")[0].engine.name)
        unassigned = [role for role in ("direct", "indirect", "deep") if role not in pool.settings.roles]
        flags = project.flags | {"strict": True, "roles": dict(zip(unassigned, cycle(others)))}
        options = PullOptions(post=True, use_cache=self.use_cache, flags=flags)
        result = review_pull(
            api, project.repo, project.environ, options, scanner=self.scanner, watch=self.watch
        )
        for warning in result.warnings:
            self.say(warning)
        return result


@contextmanager
def open_agents(
    connect: Callable[[], HostedRepository],
    flags: dict[str, Any],
    scanner: Scanner,
    watch: Watch,
    *,
    use_cache: bool,
) -> Iterator[tuple[HostedRepository, Agents]]:
    """Sets the lead up. A lead that an agent started is refused before it connects to GitHub."""
    refuse_nesting(os.environ)
    repository = connect()
    agents = Agents(repository.project(flags, scanner), scanner, watch, repository.say, use_cache)
    with closing(agents):
        yield repository, agents


def findings_json(findings: Sequence[Finding]) -> str:
    """The findings as an agent is shown them, or nothing if there are none."""
    cases = [finding.model_dump(include=_PROMPT_FIELDS, exclude_none=True) for finding in findings]
    return show_json(cases) if cases else ""


def gate_feedback(report: Report | None) -> dict[str, object]:
    """What an author is told of the gate's last report, if there is one."""
    findings, notes = (report.findings, report.notes) if report else ([], [])
    return {"findings": findings_json(findings), "notes": notes}
