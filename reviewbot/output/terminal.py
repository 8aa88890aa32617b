"""Prints reports and previews. The verdict comes last, where it stays on the screen."""

import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rich.text import Text

from reviewbot.core.findings import Finding
from reviewbot.core.report import GATE, FileReport, Focus, Preview, Report
from reviewbot.core.text import one_line, plural, show_path
from reviewbot.output import layout, wording
from reviewbot.output.finding import FindingView
from reviewbot.output.layout import BLANK, Row, Screen, View, console, indent, sentence
from reviewbot.output.phrases import Phrases, phrases_for
from reviewbot.output.plain import padded
from reviewbot.storage.library import Library

__all__ = ["console", "finding_view", "print_preview", "print_report"]

_MAX_BLOCKERS, _MAX_SKIPPED, _MAX_REASONS, _MAX_PREVIEWED = 3, 8, 10, 100


def print_report(
    report: Report, library: Library, *, path: str | None, named: str | None = None, in_repo: bool = True
) -> None:
    """Prints a report. `path` is its saved `review.md`, and `named` its name in suggested commands."""
    t = phrases_for(report.metadata.language, library)
    console().print(_ReportView(report, t, path, _commands(report, t, named, in_repo)))


def print_preview(preview: Preview) -> None:
    console().print(_PreviewView(preview))


def finding_view(finding: Finding, phrases: Phrases, *, brief: bool = False) -> FindingView:
    return FindingView(finding, phrases, brief)


@dataclass
class _ReportView(View):
    report: Report
    t: Phrases
    path: str | None
    commands: list[wording.Pair]

    def rows(self, screen: Screen) -> Iterator[Row]:
        report, t = self.report, self.t
        skipped = [file for file in report.files if not file.reviewed]
        partial = [file for file in report.files if file.reviewed and file.reason]
        return _spaced(
            [_title(report.metadata.scope, report.files, t)],
            *(FindingView(finding, t, not finding.blocking).rows(screen) for finding in report.findings),
            _section(t("Themes"), self._themes(screen)),
            _section(t("Deep focus"), _focus(report.metadata.deep_focus)),
            _section(t("Not reviewed"), _files(skipped, t)),
            _section(t("Reviewed in part"), _files(partial, t)),
            _section(t("Notes"), layout.bullets(report.notes, screen)),
            self._run(),
            self._verdict(screen),
            self._next(screen),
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
        pairs = [(label, Text(one_line(value))) for label, value in facts]
        if self.path:
            pairs.append((t("Report"), Text(show_path(self.path))))
        rows = list(layout.table(pairs))
        if self.path:
            rows[-1] = rows[-1]._replace(wrap="never")
        yield from rows

    def _verdict(self, screen: Screen) -> Iterator[Row]:
        for headline in wording.headlines(self.report, self.t):
            sign, colour = layout.VERDICTS[headline.verdict]
            body = Text.assemble((f"{headline.word}:", f"bold {colour}"), " ", headline.sentence)
            yield Row(body, Text(f"{sign} ", f"bold {colour}"))
            if headline.verdict == "blocked":
                blockers = [finding for finding in self.report.findings if finding.blocking]
                named = ((one_line(finding.id), sentence(finding.title, screen)) for finding in blockers)
                yield from _bounded(list(layout.table(named, 2, "bold")), _MAX_BLOCKERS, self.t)
            elif headline.verdict == "incomplete":
                yield from _bounded(
                    list(layout.bullets(self.report.incomplete, screen)), _MAX_REASONS, self.t
                )

    def _next(self, screen: Screen) -> Iterator[Row]:
        columns = layout.column_width(command for command, _ in self.commands)
        for command, purpose in self.commands:
            body = Text.assemble(
                (padded(command, columns), "cyan"), ("" if screen.narrow else purpose, "dim")
            )
            yield Row(body, indent(2), wrap="never")


def _commands(report: Report, t: Phrases, named: str | None, in_repo: bool) -> list[wording.Pair]:
    # Without a commit, as for a merge outside a repository, later commands cannot find the review.
    findings = (
        wording.open_findings(report) if report.metadata.head and report.metadata.variant != GATE else []
    )
    answerable = findings if in_repo else []
    review = f" {shlex.quote(show_path(named))}" if named else ""
    commands = []
    if answerable:
        commands.append((f"reviewbot walk{review}", t("go through the findings")))
    if blocker := next((finding for finding in answerable if finding.blocking), None):
        name = shlex.quote(one_line(blocker.id)) + (review and f" --review{review}")
        commands.append((f'reviewbot dismiss {name} --reason "..."', t("if it is not a problem")))
    if findings:
        commands.append((f"reviewbot show{review} --html", t("read it as a page")))
    if any(finding.scope == "followup" for finding in answerable):
        commands.append(("reviewbot backlog", t("list the follow-ups")))
    if wording.is_incomplete(report) or any(task.fallback_from for task in report.metadata.tasks):
        commands.append(("reviewbot doctor", t("check the engines")))
    return commands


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
        Row(_path(file, one_line(file.reason or "")), indent(2), wrap="never") for file in ordered[:limit]
    ]
    return _bounded(rows, limit, t, len(files))


def _planned(file: FileReport) -> Row:
    reason = f", {one_line(file.reason)}" if file.reason else ""
    detail = f"{file.status}, +{file.additions:,} -{file.deletions:,}{reason}"
    return Row(_path(file, detail), indent(2), wrap="never")


def _path(file: FileReport, detail: str) -> Text:
    return Text.assemble(show_path(file.path), "  ", (detail, "dim"))
