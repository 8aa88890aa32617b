"""A gate: the strict review of one document against the code."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from reviewbot.core.change import Edit, FileChange, SourceFile
from reviewbot.core.findings import Dismissal, Finding
from reviewbot.core.model import digest
from reviewbot.core.report import (
    GATE,
    FileReport,
    Metadata,
    PlannedTask,
    Preview,
    Report,
    failures,
    timestamp,
)
from reviewbot.core.settings import RULES
from reviewbot.core.text import MASK, one_line, printable, split_lines
from reviewbot.git.overlay import with_file
from reviewbot.git.snapshot import snapshot
from reviewbot.git.target import Target
from reviewbot.lead import roles
from reviewbot.lead.documents.document import Document
from reviewbot.lead.documents.rebuttals import TO_ALL
from reviewbot.output.phrases import phrases_for
from reviewbot.review.judge.batch import EvidenceRule, code_outside_change, quoted_code
from reviewbot.review.judge.blockers import BlockerJudge, missing_parts
from reviewbot.review.judge.cached_call import cached_call
from reviewbot.review.judge.comparator import Comparator, Comparison, comparator_template
from reviewbot.review.locate.anchor import Locator, Place
from reviewbot.review.match.identity import KnownFindings
from reviewbot.review.prepare import preview
from reviewbot.review.prepare.guidelines import Guidelines
from reviewbot.review.prepare.plan import ReviewPlan
from reviewbot.review.prepare.prompts import quoted
from reviewbot.review.replies import ReviewerReply
from reviewbot.review.result import coverage, verdict
from reviewbot.review.result.calibrate import calibrate
from reviewbot.review.state.ledger import Ledger
from reviewbot.runner.roster import Roster
from reviewbot.runner.runner import Runner, Task
from reviewbot.storage.cache import Cache
from reviewbot.workspace.project import Project
from reviewbot.workspace.workspace import Workspace

_REBUTTAL = 12_000


def open_workspace(
    project: Project, commit: str, document: Document, trusted: str | None = None
) -> tuple[Workspace, str]:
    """The commit with the document in it, and the document's path there.

    `trusted` is the commit whose settings apply, where that is another.
    """
    aside, tree, path = with_file(project.repo, commit, document.path, document.text)
    scope = f"{document.kind} gate on {path}"
    target = Target(
        commit, tree, trusted or commit, scope, project.repo.branch, title=f"{document.kind} gate"
    )
    return replace(project, clone=aside, flags=project.flags | {"strict": True}).workspace(target), path


@dataclass
class Gate:
    workspace: Workspace
    path: str
    document: Document
    # Findings keep their ids among the runs that share this name.
    name: str
    # The engine that wrote the document.
    author: str = ""
    # What the document is meant to achieve. Untrusted.
    task: str = ""
    # By finding id.
    rebuttals: Mapping[str, str] = field(default_factory=dict)
    use_cache: bool = True
    _incomplete: list[str] = field(default_factory=list)
    _notes: list[str] = field(default_factory=list)

    async def run(self, runner: Runner) -> Report:
        started, workspace, roster = time.monotonic(), self.workspace, runner.roster
        runner.events.emit("skill_start", scope=workspace.target.scope, files=1)
        ledger = Ledger(workspace.repo, f"{GATE} {self.name}")
        known = [seen.finding for seen in ledger.read().seen.values()]
        raised, comparison = list[Finding](), Comparison([])
        # Code's own findings are the same again only by their title.
        memory = KnownFindings([it for it in known if not it.rule], self._locator.text)
        # First, for it teaches the masker the repository's secrets, which the document may repeat.
        with snapshot(workspace.head.tree, workspace.masker) as workdir:
            flaws = self._flaws()
            if roster.choices:
                raised = await self._review(runner, workdir)
                template = comparator_template(workspace.config, [self.path], "gate-comparator")
                tools = (self._locator, memory, self._cache, workdir, workspace.target.head)
                comparator = Comparator(runner, template, *tools, evidence_rule=self._evidence_rule)
                comparison = await comparator.compare(raised)
            elif not roster.rules_only:
                self._incomplete.append(
                    coverage.no_model(roster).replace("the static rules", "the code checks")
                )
        # A misquoted finding that the comparator confirms is still one about the document.
        placed = [self._on_document(it) if it.judgement == "confirmed" else it for it in comparison.findings]
        settled = [calibrate(it, existed_at_base=False) for it in memory.recognise(placed)]
        shown, dropped = verdict.decide([*flaws, *settled], workspace.config.settings)
        dropped += comparison.dropped
        with ledger.editing() as state:
            shown = state.number(shown)
            for finding in shown:
                state.remember(finding, None)
        shown, themes = verdict.connect(await self._hear(runner, shown), comparison.themes)
        dropped += [verdict.drop(it, f"rebutted: {it.dismissal.reason}") for it in shown if it.dismissal]
        shown = [it for it in shown if not it.dismissal]

        records, reviewers = runner.records, [RULES, *([self._role] if roster.choices else [])]
        self._incomplete += failures(records)
        self._notes += [
            f"{it.id} fell back to {it.engine}." for it in records if it.fallback_from and not it.error
        ]
        report = Report(
            verdict=verdict.verdict_of(shown, self._incomplete),
            incomplete=self._incomplete,
            notes=self._notes + workspace.settings_notes() + roster.unmet_wishes(),
            metadata=Metadata(
                date=timestamp(),
                scope=workspace.target.scope,
                branch=workspace.target.branch,
                base=workspace.target.base,
                head=workspace.target.head,
                files_changed=1,
                variant=GATE,
                language=workspace.config.language,
                agents_run=list(dict.fromkeys([*reviewers, *(it.role for it in records)])),
                deep_focus_detected=[],
                tasks=records,
                seconds=round(time.monotonic() - started, 2),
            ),
            summary=verdict.summarise(shown),
            themes=themes,
            findings=shown,
            files=[self._file(reviewed=not self._incomplete)],
            dropped=dropped,
            review_stats=coverage.stats(reviewers, [*flaws, *raised], shown, ReviewPlan(), records),
            validation_warnings=comparison.warnings + self._cache.warnings,
        )
        runner.events.emit("skill_end", verdict=report.verdict)
        return report

    async def preview(self, roster: Roster) -> Preview:
        tasks, target, cached = [], self.workspace.target, False
        for seat in roles.seats(roster, self._role, self.author)[:1]:
            tokens = round(len(self._prompt.encode()) / preview.BYTES_PER_TOKEN)
            named = {"id": self._role, "role": self._role, "engine": seat.engine.name}
            if not (cached := bool(self._cache.get([self._key(roster)], ReviewerReply))):
                tasks.append(
                    PlannedTask(**named, model=seat.model, files=[self.path], estimated_tokens=tokens)
                )
        return Preview(
            scope=target.scope,
            base=target.base,
            head=target.head,
            files=[self._file(reviewed=True)],
            deep_focus=[],
            shards=[],
            engines=await preview.planned_engines(roster),
            tasks=tasks,
            cached_files=int(cached),
            estimated_tokens=sum(task.estimated_tokens for task in tasks),
            notes=["If there are findings, the comparator runs too."] if tasks else [],
        )

    def _flaws(self) -> list[Finding]:
        placed, seen = list[Finding](), Counter[str]()
        flaws = self.document.flaws
        # In one scan, as there may be hundreds. Masking keeps the lines.
        said = split_lines(self.workspace.masker.mask("\n".join(f"{it.title}\n{it.problem}" for it in flaws)))
        for number, (flaw, title, problem) in enumerate(zip(flaws, said[::2], said[1::2], strict=True), 1):
            found = self._locator.at(flaw, self.path, Place("new", flaw.span))
            update = {"title": title, "problem": problem, "agents": [RULES], "sources": [f"GC-{number:03}"]}
            seen[title] += 1
            name = digest(title, seen[title])[:16]
            placed.append(found.model_copy(update=update | {"fingerprint": name, "confidence": "high"}))
        return placed

    async def _review(self, runner: Runner, workdir: Path) -> list[Finding]:
        key, seats = self._key(runner.roster), roles.seats(runner.roster, self._role, self.author)
        task = Task(self._role, self._role, self._prompt, ReviewerReply, seats, workdir, premasked=True)
        outcome = await cached_call(
            runner, self._cache, task, lambda seat: key, is_complete=lambda reply: not reply.unreviewed
        )
        if (reply := outcome.reply) and reply.unreviewed:
            self._incomplete.append(
                f"The reviewer could not read {one_line(', '.join(reply.unreviewed), 200)}."
            )
        findings = []
        for number, claim in enumerate(reply.findings if reply else (), 1):
            finding = Finding(**dict(claim), agents=[self._role], sources=[f"GR-{number:03}"])
            finding = self._locator.anchor(finding.model_copy(update={"scope": "fix_now"}))
            # What is missing has no lines of its own, and may well name a file that is yet to be written.
            findings.append(finding if finding.quote else self._on_document(finding))
        return findings

    def _on_document(self, finding: Finding) -> Finding:
        """Unless it has a place."""
        whole = {"file": self.path, "lines": None, "quote": None, "anchored": True}
        return finding if finding.anchored else finding.model_copy(update=whole)

    async def _hear(self, runner: Runner, findings: Sequence[Finding]) -> list[Finding]:
        """A finding whose rebuttal holds gets a dismissal."""
        config, mask = self.workspace.config, self.workspace.masker.mask
        if stray := sorted(self.rebuttals.keys() - {TO_ALL, *(it.id for it in findings)}):
            self._notes.append(f"No open finding has the id {one_line(', '.join(stray), 200)}.")
        if certain := [it.id for it in findings if it.certain and it.id in self.rebuttals]:
            self._notes.append(f"Code found {', '.join(certain)}, so no rebuttal counts. Correct the file.")
        disputes = [
            (it, [{"from": "the author", "new_reply": mask(said)[:_REBUTTAL]}])
            for it in findings
            if not it.certain and (said := self.rebuttals.get(it.id, self.rebuttals.get(TO_ALL)))
        ]
        judges = BlockerJudge(self.workspace, runner, self._cache, self._locator)
        rulings = await judges.rebuttals(disputes, evidence_rule=self._evidence_rule)
        self._incomplete += judges.shortfalls
        for finding, _ in disputes:
            if ruling := rulings.get(finding.fingerprint):
                lacks = missing_parts(ruling, phrases_for(config.language, config.library), strict=True)
                if ruling.accepted and not lacks:
                    finding.dismissal = Dismissal(reason=ruling.reason)
                else:
                    why = one_line(" ".join([*([] if ruling.accepted else [ruling.reason]), *lacks]))
                    self._notes.append(f"The rebuttal of {finding.id} was not accepted. {why}")
        return list(findings)

    @property
    def _evidence_rule(self) -> EvidenceRule:
        return code_outside_change if self.document.kind == "plan" else quoted_code

    @property
    def _role(self) -> str:
        return f"{self.document.kind}_gate"

    def _key(self, roster: Roster) -> str:
        seat = roles.seats(roster, self._role, self.author)[0]
        return digest(self._prompt, self.workspace.target.head, seat.identity)

    def _file(self, *, reviewed: bool) -> FileReport:
        lines = len(split_lines(self.document.text))
        reason = None if reviewed else "the gate is incomplete"
        return FileReport(
            path=self.path, status="added", additions=lines, deletions=0, reviewed=reviewed, reason=reason
        )

    @cached_property
    def _cache(self) -> Cache:
        return Cache(self.workspace.repo.state, read=self.use_cache)

    @cached_property
    def _locator(self) -> Locator:
        """The document is the one changed file, and all of it is new."""
        head, text = self.workspace.head, self.workspace.masker.mask(self.document.text, self.path)
        entry, added = head.tree.entries[self.path], Edit(range(1, 1), range(1, len(split_lines(text)) + 1))
        change = FileChange(self.path, self.path, "added", None, entry.mode, None, entry.blob, (added,))
        return Locator({self.path: SourceFile(change, "", text)}, head, head.tree.entries)

    @cached_property
    def _prompt(self) -> str:
        workspace, config = self.workspace, self.workspace.config
        return config.library.render(
            f"prompts/gate-{self.document.kind}.md.j2",
            mask=MASK,
            language=config.language,
            path=self.path,
            lines=split_lines(printable(self._locator.changed[self.path].new)),
            task=quoted(workspace.masker.mask(self.task), 20_000),
            guidelines=Guidelines(workspace.trusted.base, workspace.masker).covering(""),
        )
