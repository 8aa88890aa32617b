"""Prints reports and previews. The verdict comes last, where it stays on the screen."""

import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from rich.text import Text

from reviewbot.core.findings import Finding
from reviewbot.core.report import GATE, FileReport, Focus, Preview, Report
from reviewbot.core.text import one_line, plural, show_path
from reviewbot.output import fitting, layout, wording
from reviewbot.output.finding import Detail, FindingView, single_line
from reviewbot.output.layout import BLANK, Row, Screen, View, console, indent, sentence
from reviewbot.output.overview import why_not_reviewed
from reviewbot.output.phrases import Phrases, phrases_for
from reviewbot.output.plain import padded
from reviewbot.output.terminal_overview import overview_rows, requirement_rows
from reviewbot.storage.library import Library

__all__ = ["console", "finding_view", "print_preview", "print_report"]

_MAX_SKIPPED, _MAX_REASONS, _MAX_PREVIEWED, _MAX_FIXED = 8, 10, 100, 10
# A longer path is not wrapped, so that it can be copied.
_SHORT_PATH = 36


def print_report(
    report: Report,
    library: Library,
    *,
    path: str | None,
    named: str | None = None,
    in_repo: bool = True,
    all_findings: bool = False,
    verbose: bool = False,
    sources: bool = False,
) -> None:
    """Prints a report. `path` is its saved `review.md`, and `named` its name in suggested commands.

    `verbose` prints each finding in full, and the run's statistics. `sources` is as in `FindingView`.
    """
    t = phrases_for(report.metadata.language, library)
    console().print(_ReportView(report, t, path, named, in_repo, all_findings, verbose, sources))


def print_preview(preview: Preview) -> None:
    console().print(_PreviewView(preview))


def finding_view(finding: Finding, phrases: Phrases, *, brief: bool = False) -> FindingView:
    return FindingView(finding, phrases, Detail.SHORT if brief else Detail.FULL)


@dataclass
class _ReportView(View):
    report: Report
    t: Phrases
    path: str | None
    named: str | None
    in_repo: bool
    all_findings: bool
    verbose: bool
    sources: bool

    def rows(self, screen: Screen) -> Iterator[Row]:
        shown = wording.shown_findings(self.report, all_findings=self.all_findings)
        if self.verbose:
            return self._around(_spaced(*(self._finding(one, Detail.FULL, screen) for one in shown)), screen)
        shown = [finding for finding in shown if finding.id not in self._seen]
        blockers = [finding for finding in shown if finding.blocking][: fitting.MAX_DESCRIBED_BLOCKERS]
        notable = [finding for finding in shown if finding.tier == "notable"]

        def height(finding: Finding, detail: Detail) -> int:
            # A blank row follows each blocker, and the last of the other findings.
            return screen.height(self._finding(finding, detail, screen)) + finding.blocking

        room = fitting.SCREEN_ROWS - screen.height(self._around([], screen)) - bool(notable)
        details = fitting.choose_details([*blockers, *notable], room, height)
        groups = [self._finding(*pair, screen) for pair in zip([*blockers, *notable], details, strict=True)]
        folded = (self._finding(one, Detail.SHORT, screen) for one in shown if one.tier == "folded")
        findings = _spaced(*groups[: len(blockers)], chain(*groups[len(blockers) :]), chain(*folded))
        return self._around(
            findings, screen, shortened=bool(self._seen) or any(detail < Detail.FULL for detail in details)
        )

    @cached_property
    def _seen(self) -> set[str]:
        return set() if self.verbose else wording.seen_ids(self.report)

    def _rounds(self, screen: Screen) -> Iterator[Row]:
        """One line for each finding that was fixed, and for each that the reader has seen before."""
        report, t = self.report, self.t
        seen = [single_line(finding, screen) for finding in report.findings if finding.id in self._seen]
        fixed = [single_line(finding, screen) for finding in report.fixed]
        yield from _section(t("Still open"), seen)
        yield from _section(t("Fixed"), fixed if self.verbose else _bounded(fixed, _MAX_FIXED, t))

    def _finding(self, finding: Finding, detail: Detail, screen: Screen) -> Iterator[Row]:
        return FindingView(finding, self.t, detail, self.sources).rows(screen)

    def _around(self, findings: Iterable[Row], screen: Screen, *, shortened: bool = False) -> Iterator[Row]:
        """The whole report, given the rows of its findings."""
        report, t = self.report, self.t
        skipped = [file for file in report.files if not file.reviewed]
        partial = [file for file in report.files if file.reviewed and file.reason]
        statistics = [
            _section(t("Themes"), self._themes(screen)),
            _section(t("Deep focus"), _focus(report.metadata.deep_focus)),
            self._run(),
        ]
        return _spaced(
            [
                _title(report.metadata.scope, report.files, t),
                *overview_rows(report, t, screen, verbose=self.verbose),
            ],
            requirement_rows(report, t, screen, verbose=self.verbose),
            findings,
            self._rounds(screen),
            *(statistics if self.verbose else []),
            chain(
                self._folded(),
                _section(t("Not reviewed"), _files(skipped, t)),
                _section(t("Reviewed in part"), _files(partial, t)),
                _section(t("Notes"), layout.bullets(report.notes, screen)),
                self._next(screen, shortened=shortened),
            ),
            self._verdict(screen),
        )

    def _themes(self, screen: Screen) -> Iterator[Row]:
        for theme in self.report.themes:
            ids = (f"  {one_line(', '.join(theme.findings))}", "dim")
            yield Row(Text.assemble(sentence(theme.title, screen), ids), Text("  - ", "dim"))
            if theme.description:
                yield Row(sentence(theme.description, screen), indent(4))

    def _run(self) -> Iterator[Row]:
        report, t = self.report, self.t
        facts = [(t("Findings"), wording.counts(report, t))] if report.findings else []
        if report.dropped:
            facts.append((t("Dropped"), t("{n} finding(s)", n=len(report.dropped))))
        facts += wording.run_facts(report, t)
        return layout.table((label, Text(one_line(value))) for label, value in facts)

    def _folded(self) -> Iterator[Row]:
        if not self.all_findings and (count := wording.folded_count(self.report)):
            command = f"reviewbot show{self._argument} --all" if self._can_reopen else "--all-findings"
            line = Text(wording.folded_note(count, command, self.t))
            line.highlight_words([command], "cyan")
            yield Row(line, wrap="never")
            for note in wording.convention_notes(self.report, self.t):
                yield Row(Text(one_line(note), "dim"), indent(2), most=3)

    def _verdict(self, screen: Screen) -> Iterator[Row]:
        """The headlines. The blockers come after all else."""
        if progress := wording.progress(self.report, self.t):
            yield Row(Text(progress))
        for headline in reversed(wording.headlines(self.report, self.t)):
            sign, colour = layout.VERDICTS[headline.verdict]
            body = Text.assemble((f"{headline.word}:", f"bold {colour}"), " ", headline.sentence)
            yield Row(body, Text(f"{sign} ", f"bold {colour}"))
            if headline.verdict == "blocked":
                yield from self._blockers(screen)
            elif headline.verdict == "incomplete":
                yield from _bounded(
                    list(layout.bullets(self.report.incomplete, screen)), _MAX_REASONS, self.t
                )

    def _blockers(self, screen: Screen) -> Iterator[Row]:
        """Names every blocker, with the places of those that were not described above."""
        pairs = []
        for index, finding in enumerate(finding for finding in self.report.findings if finding.blocking):
            body = sentence(finding.title, screen)
            if index >= fitting.MAX_DESCRIBED_BLOCKERS and not self.verbose:
                places = filter(None, [show_path(finding.place), wording.other_places(finding)])
                body.append(f"  {', '.join(places)}", "cyan")
            pairs.append((one_line(finding.id), body))
        return layout.table(pairs, 2, "bold")

    def _next(self, screen: Screen, *, shortened: bool) -> Iterator[Row]:
        if self.path:
            yield Row(Text.assemble((self.t("Report"), "dim"), "  ", show_path(self.path)), wrap="never")
        commands = list(self._commands(shortened=shortened))
        columns = layout.column_width(command for command, _ in commands)
        for command, purpose in commands:
            body = Text.assemble(
                (padded(command, columns), "cyan"), ("" if screen.narrow else purpose, "dim")
            )
            yield Row(body, indent(2), wrap="never")

    @property
    def _can_reopen(self) -> bool:
        """Without a commit, as for a merge outside a repository, later commands cannot find the review."""
        return bool(self.report.metadata.head) and self.report.metadata.variant != GATE

    @property
    def _argument(self) -> str:
        """What names this review in a command."""
        return f" {shlex.quote(show_path(self.named))}" if self.named else ""

    def _commands(self, *, shortened: bool) -> Iterator[wording.Pair]:
        report, t, review = self.report, self.t, self._argument
        shown = wording.shown_findings(report, all_findings=self.all_findings) if self._can_reopen else []
        findings = [finding for finding in shown if not finding.dismissal]
        answerable = findings if self.in_repo else []
        with_folded = " --all" if any(finding.tier == "folded" for finding in findings) else ""
        if answerable:
            yield f"reviewbot walk{review}{with_folded}", t("go through the findings")
        if blocker := next((finding for finding in answerable if finding.blocking), None):
            name = shlex.quote(one_line(blocker.id)) + (review and f" --review{review}")
            yield f'reviewbot dismiss {name} --reason "..."', t("if it is not a problem")
        if findings and shortened:
            yield f"reviewbot show{review}{with_folded} --verbose", t("read it in full; --html for a page")
        elif findings:
            yield f"reviewbot show{review} --html", t("read it as a page")
        if any(finding.scope == "followup" for finding in answerable):
            yield "reviewbot backlog", t("list the follow-ups")
        if wording.is_incomplete(report) or any(task.fallback_from for task in report.metadata.tasks):
            yield "reviewbot doctor", t("check the engines")


@dataclass
class _PreviewView(View):
    preview: Preview

    def rows(self, screen: Screen) -> Iterator[Row]:
        preview, t = self.preview, Phrases()
        reviewed = [file for file in preview.files if file.reviewed]
        skipped = [file for file in preview.files if not file.reviewed]
        # A pipe gets every file, so that it can be searched.
        limit = _MAX_PREVIEWED if screen.wraps else len(preview.files)
        return _spaced(
            [_title(preview.scope, preview.files, t)],
            _section("To review", _bounded([_planned(file) for file in reviewed], limit, t)),
            _section("Skipped", _files(skipped, t, limit)),
            _section("Deep focus", _focus(preview.deep_focus)),
            _section("Shards", self._shards()),
            _section("Engines", self._engines()),
            _section("Tasks", self._tasks()),
            _section("Notes", layout.bullets(preview.notes, screen)),
            [Row(Text.assemble(("Dry run:", "bold"), " ", self._estimate(bool(reviewed))))],
        )

    def _shards(self) -> Iterator[Row]:
        pairs = []
        for number, paths in enumerate(self.preview.shards, 1):
            names = ", ".join([*map(show_path, paths[:2]), *(["…"] if len(paths) > 2 else [])])
            pairs.append((str(number), Text.assemble(plural(len(paths), "file"), (f"  {names}", "dim"))))
        return layout.table(pairs, 2)

    def _engines(self) -> Iterator[Row]:
        pairs = []
        for engine in self.preview.engines:
            state = Text() if engine.usable else Text("not usable: ", layout.AMBER)
            pairs.append((one_line(engine.name), Text.assemble(state, one_line(engine.detail))))
        return layout.table(pairs, 2, "bold")

    def _tasks(self) -> Iterator[Row]:
        tasks = self.preview.tasks
        engines = [one_line(wording.engine(task.engine, task.model)) for task in tasks]
        columns = layout.column_width(engines)
        pairs = []
        for task, engine in zip(tasks, engines, strict=True):
            cost = f"{plural(len(task.files), 'file')}, about {plural(task.estimated_tokens, 'token')}"
            pairs.append((one_line(task.id), Text.assemble(padded(engine, columns), (cost, "dim"))))
        return layout.table(pairs, 2, "bold")

    def _estimate(self, anything: bool) -> str:
        preview = self.preview
        if not anything:
            return "there is nothing to review. No model was called."
        plan = f"{plural(len(preview.tasks), 'task')}, about {plural(preview.estimated_tokens, 'token')}"
        cached = f", {plural(preview.cached_files, 'file')} from the cache" if preview.cached_files else ""
        return f"{plan}{cached}. No model was called."


def _spaced(*groups: Iterable[Row]) -> Iterator[Row]:
    """Yields the groups' rows, with a blank row between groups that are not empty."""
    gap: list[Row] = []
    for group in groups:
        if rows := list(group):
            yield from gap + rows
            gap = [BLANK]


def _section(heading: str, rows: Iterable[Row]) -> list[Row]:
    listed = list(rows)
    return [Row(Text(heading, "bold")), *listed] if listed else []


def _bounded(rows: list[Row], limit: int, t: Phrases, total: int | None = None) -> list[Row]:
    left = (len(rows) if total is None else total) - limit
    return [*rows[:limit], Row(Text(t("and {n} more", n=left), "dim"), indent(2))] if left > 0 else rows


def _title(scope: str, files: list[FileReport], t: Phrases) -> Row:
    return Row(Text.assemble((one_line(scope), "bold"), (f" · {wording.size(files, t)}", "dim")))


def _focus(categories: list[Focus]) -> Iterator[Row]:
    pairs = []
    for focus in categories:
        body = Text.assemble(one_line(focus.reason), "  ", (wording.trigger(focus), "cyan"))
        pairs.append((one_line(focus.category), body))
    return layout.table(pairs, 2, "")


def _files(files: list[FileReport], t: Phrases, limit: int = _MAX_SKIPPED) -> list[Row]:
    """Lists files by reason, the rarest first, so that a hundred images do not hide one failed file."""
    by_reason: dict[str | None, list[FileReport]] = {}
    for file in files:
        by_reason.setdefault(file.reason, []).append(file)
    ordered = [file for group in sorted(by_reason.values(), key=len) for file in group]
    rows = [
        Row(
            _path(file, one_line(why_not_reviewed(file.reason, t))),
            indent(2),
            indent(4),
            wrap="never" if len(file.path) > _SHORT_PATH else "prose",
        )
        for file in ordered[:limit]
    ]
    return _bounded(rows, limit, t, len(files))


def _planned(file: FileReport) -> Row:
    reason = f", {one_line(file.reason)}" if file.reason else ""
    detail = f"{file.status}, +{file.additions:,} -{file.deletions:,}{reason}"
    return Row(_path(file, detail), indent(2), wrap="never")


def _path(file: FileReport, detail: str) -> Text:
    return Text.assemble(show_path(file.path), "  ", (detail, "dim"))
