"""A gate: the strict review of one document against the code."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from reviewbot.core.change import Edit, FileChange, SourceFile
from reviewbot.core.findings import Dismissal, Finding
from reviewbot.core.model import digest
from reviewbot.core.report import GATE, FileReport, Preview, Report, failures
from reviewbot.core.settings import RULES
from reviewbot.core.text import MASK, one_line, printable, quoted, split_lines
from reviewbot.git.overlay import with_file
from reviewbot.git.snapshot import snapshot
from reviewbot.git.target import at_commit
from reviewbot.review.judge.batch import code_outside_change, quoted_code
from reviewbot.review.judge.blockers import BlockerJudge
from reviewbot.review.judge.comparator import Comparator, comparator_template
from reviewbot.review.judge.comparison import Comparison
from reviewbot.review.locate.anchor import Locator
from reviewbot.review.match.identity import KnownFindings
from reviewbot.review.prepare.guidelines import Guidelines
from reviewbot.review.preview import build_preview, planned_task
from reviewbot.review.replies import ReviewerReply
from reviewbot.review.request import TO_ALL, GateDocument
from reviewbot.review.result import verdict
from reviewbot.review.result.coverage import no_model
from reviewbot.review.result.finish import finish
from reviewbot.review.result.report import ReviewResult, build_report
from reviewbot.review.state.branch_state import BranchFile
from reviewbot.runner.cached_call import cached_call
from reviewbot.runner.pool import Backend, EnginePool
from reviewbot.runner.runner import Runner, Task
from reviewbot.storage.cache import Cache
from reviewbot.workspace.project import Project

_MAX_REBUTTAL = 12_000
_MAX_TASK = 20_000


@dataclass
class Gate:
    """Reviews a plan or a decomposition. Every finding blocks, unless the author's rebuttal is accepted."""

    project: Project
    # The document is read against this commit.
    commit: str
    document: GateDocument
    # Findings keep their ids among the runs that share this name.
    name: str
    # Chooses the engines for the reviewer's role.
    backends: Callable[[EnginePool, str], list[Backend]]
    # What the document is meant to achieve. This text is untrusted.
    task: str = ""
    # The author's answers, by finding id.
    rebuttals: Mapping[str, str] = field(default_factory=dict)
    use_cache: bool = True

    def __post_init__(self) -> None:
        project, commit, title = self.project, self.commit, f"{self.document.kind} gate"
        # The workspace shows the commit with the document added to it, at `path`.
        overlay, tree, self.path = with_file(project.repo, commit, self.document.path, self.document.text)
        scope = f"{title} on {self.path}"
        target = at_commit(project.repo, commit, scope, project.settings_commit)
        target = replace(target, head=tree, branch=project.repo.branch, title=title)
        self.workspace = replace(project, clone=overlay, flags=project.flags | {"strict": True}).workspace(
            target
        )
        self._role = f"{self.document.kind}_gate"
        self._cache = Cache(self.workspace.repo.state, read=self.use_cache)
        # A plan's own words cannot refute a finding about it. A decomposition's can.
        self._evidence_rule = code_outside_change if self.document.kind == "plan" else quoted_code

    async def run(self, runner: Runner) -> Report:
        workspace, pool = self.workspace, runner.pool
        result = ReviewResult.start(runner.events, workspace.target, workspace.config, files=1)
        result.metadata.variant = GATE
        branch_file = BranchFile(workspace.repo, f"{GATE} {self.name}")
        # A flaw that code found is recognised by its title alone, so only the models' findings are matched.
        earlier = [seen.finding for seen in branch_file.read().seen.values() if not seen.finding.rule]
        raised, comparison = list[Finding](), Comparison([])
        # The snapshot comes first, so the masker knows the repository's secrets if the document has one.
        with snapshot(workspace.head.tree, workspace.masker) as workdir:
            flaws, known = self._flaws(), KnownFindings(earlier, self._locator.text)
            if pool.choices:
                raised, result.incomplete = await self._review(runner, workdir)
                comparison = await self._compare(raised, known, runner, workdir)
            elif not pool.rules_only:
                result.incomplete = [no_model(pool, "the code checks ran")]
        settings = workspace.config.settings
        shown, hidden = finish(comparison.findings, known, settings, lambda finding: False, final=flaws)
        with branch_file.editing() as state:
            shown = state.number(shown)
            for finding in shown:
                state.remember(finding, None)
        judge = BlockerJudge(workspace, runner, self._cache, self._locator)
        shown, notes = await self._judge_rebuttals(shown, judge)
        shown, result.themes = verdict.connect(shown, comparison.themes)
        rebutted = [verdict.drop(one, f"rebutted: {one.dismissal.reason}") for one in shown if one.dismissal]
        result.findings = [finding for finding in shown if not finding.dismissal]
        result.dropped = hidden + comparison.dropped + rebutted
        result.tasks = runner.records
        result.incomplete += judge.shortfalls + failures(result.tasks)
        result.files = [self._file_report(reviewed=not result.incomplete)]
        fallbacks = (task for task in result.tasks if task.fallback_from and not task.error)
        notes += [f"{task.id} fell back to {task.engine}." for task in fallbacks]
        result.notes = notes + workspace.settings_notes() + pool.unmet_wishes()
        result.warnings = comparison.warnings + self._cache.warnings
        result.count_by_reviewer([RULES, self._role] if pool.choices else [RULES], flaws + raised)
        return build_report(result, runner.events)

    async def preview(self, pool: EnginePool) -> Preview:
        backends, tasks, cached = self.backends(pool, self._role), [], False
        if backends and not (cached := bool(self._cache.get([self._cache_key(backends[0])], ReviewerReply))):
            tasks.append(planned_task(self._role, self._role, backends[0], [self.path], self._prompt))
        notes = ["If there are findings, the comparator runs too."] if tasks else []
        files = [self._file_report(reviewed=True)]
        return await build_preview(self.workspace.target, pool, files, tasks, notes, cached_files=int(cached))

    def _flaws(self) -> list[Finding]:
        """Returns what code found wrong with the document, masked, placed and with fingerprints."""
        flaws, placed, seen = self.document.flaws, list[Finding](), Counter[str]()
        # There may be hundreds of flaws, so they are masked in one scan. Masking keeps the line breaks.
        text = self.workspace.masker.mask("\n".join(f"{flaw.title}\n{flaw.problem}" for flaw in flaws))
        lines = split_lines(text)
        for number, (flaw, title, problem) in enumerate(zip(flaws, lines[::2], lines[1::2], strict=True), 1):
            found = self._locator.at(flaw, self.path)
            update = {"title": title, "problem": problem, "agents": [RULES], "sources": [f"GC-{number:03}"]}
            seen[title] += 1
            update |= {"fingerprint": digest(title, seen[title])[:16], "confidence": "high"}
            placed.append(found.model_copy(update=update))
        return placed

    async def _review(self, runner: Runner, workdir: Path) -> tuple[list[Finding], list[str]]:
        """Returns the reviewer's findings, and why its work is incomplete, if it says so."""
        backends = self.backends(runner.pool, self._role)
        key = self._cache_key(backends[0])
        task = Task(self._role, self._role, self._prompt, ReviewerReply, backends, workdir, premasked=True)
        outcome = await cached_call(
            runner, self._cache, task, lambda backend: key, is_complete=lambda reply: not reply.unreviewed
        )
        reply, findings = outcome.reply or ReviewerReply(findings=[]), []
        for number, claim in enumerate(reply.findings, 1):
            finding = Finding(**dict(claim), agents=[self._role], sources=[f"GR-{number:03}"])
            finding = self._locator.anchor(finding.model_copy(update={"scope": "fix_now"}))
            # A finding about an omission has no lines, and may name a file that is yet to be written.
            findings.append(finding if finding.quote else self._on_document(finding))
        unread = one_line(", ".join(reply.unreviewed), 200)
        return findings, [f"The reviewer could not read {unread}."] if reply.unreviewed else []

    async def _compare(
        self, findings: list[Finding], known: KnownFindings, runner: Runner, workdir: Path
    ) -> Comparison:
        template = comparator_template(self.workspace.config, [self.path], "gate-comparator")
        tree, rule = self.workspace.target.head, self._evidence_rule
        comparison = await Comparator(
            runner, template, self._locator, self._cache, known, workdir, tree, evidence_rule=rule
        ).compare(findings)
        # A misquoted finding that the comparator confirms is still about the document.
        placed = [
            self._on_document(finding) if finding.judgement == "confirmed" else finding
            for finding in comparison.findings
        ]
        return replace(comparison, findings=placed)

    def _on_document(self, finding: Finding) -> Finding:
        """Attaches a finding whose quote was not found to the document as a whole."""
        whole = {"file": self.path, "lines": None, "quote": None, "anchored": True}
        return finding if finding.anchored else finding.model_copy(update=whole)

    async def _judge_rebuttals(
        self, findings: Sequence[Finding], judge: BlockerJudge
    ) -> tuple[list[Finding], list[str]]:
        """Returns the findings, with a dismissal where a rebuttal holds, and notes on the other rebuttals."""
        mask, notes = self.workspace.masker.mask, []
        certain = [finding.id for finding in findings if finding.certainty == "certain"]
        if stray := sorted(self.rebuttals.keys() - {TO_ALL, *(finding.id for finding in findings)}):
            notes.append(f"No open finding has the id {one_line(', '.join(stray), 200)}.")
        if futile := [name for name in certain if name in self.rebuttals]:
            notes.append(f"Code found {', '.join(futile)}, so no rebuttal counts. Correct the file.")
        disputes = [
            (finding, [{"from": "the author", "new_reply": mask(answer)[:_MAX_REBUTTAL]}])
            for finding in findings
            if finding.id not in certain
            if (answer := self.rebuttals.get(finding.id, self.rebuttals.get(TO_ALL)))
        ]
        rulings, judged = await judge.rebuttals(disputes, evidence_rule=self._evidence_rule), []
        for finding in findings:
            if ruling := rulings.get(finding.fingerprint):
                missing = judge.missing_parts(ruling)
                if ruling.accepted and not missing:
                    finding = finding.model_copy(update={"dismissal": Dismissal(reason=ruling.reason)})
                else:
                    why = one_line(" ".join(missing if ruling.accepted else [ruling.reason, *missing]))
                    notes.append(f"The rebuttal of {finding.id} was not accepted. {why}")
            judged.append(finding)
        return judged, notes

    def _cache_key(self, backend: Backend) -> str:
        return digest(self._prompt, self.workspace.target.head, backend.identity)

    def _file_report(self, *, reviewed: bool) -> FileReport:
        lines = len(split_lines(self.document.text))
        reason = None if reviewed else "the gate is incomplete"
        return FileReport(
            path=self.path, status="added", additions=lines, deletions=0, reviewed=reviewed, reason=reason
        )

    @cached_property
    def _locator(self) -> Locator:
        """A locator that treats the document as the only changed file, with every line new."""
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
            task=quoted(workspace.masker.mask(self.task), _MAX_TASK),
            guidelines=Guidelines(workspace.trusted.base, workspace.masker).covering(""),
        )
