"""What every kind of report says, as plain text. Each renderer escapes it for its own medium."""

from collections.abc import Iterable
from typing import NamedTuple

from reviewbot.core.exchange import Exchange
from reviewbot.core.findings import Finding, GroupMember, Severity
from reviewbot.core.report import GATE, FileReport, Focus, Report, TaskRecord, Verdict
from reviewbot.core.rounds import is_counted
from reviewbot.core.text import one_line, show_path, squeeze
from reviewbot.output.phrases import Phrases

Pair = tuple[str, str]

_MAX_REASON_CHARACTERS = 240


class Headline(NamedTuple):
    """A verdict as it is shown: one word, and a sentence that explains it."""

    verdict: Verdict
    word: str
    sentence: str


def is_incomplete(report: Report) -> bool:
    return report.verdict == "incomplete" or bool(report.incomplete)


def open_findings(report: Report) -> list[Finding]:
    return [finding for finding in report.findings if not finding.dismissal]


def shown_findings(report: Report, *, all_findings: bool) -> list[Finding]:
    """The findings in order of importance. The folded ones are among them only on request."""
    return [finding for finding in report.findings if all_findings or finding.tier != "folded"]


def folded_count(report: Report) -> int:
    return sum(finding.tier == "folded" for finding in open_findings(report))


def folded_note(count: int, command: str, t: Phrases) -> str:
    return t("{n} finding(s) folded as less important: {command}", n=count, command=command)


def convention_notes(report: Report, t: Phrases) -> list[str]:
    """Says what each convention folded, since the usual view leaves those findings out."""
    notes = []
    for name, ids in folded_by_convention(report.findings).items():
        note = t("The convention {name} folded {ids}.", name=name, ids=", ".join(ids))
        notes.append(f"{note} {report.metadata.conventions.get(name, '')}".strip())
    return notes


def folded_by_convention(findings: Iterable[Finding]) -> dict[str, list[str]]:
    """The ids of the findings that each convention folded."""
    ids: dict[str, list[str]] = {}
    for finding in findings:
        if finding.folded_by and finding.tier == "folded":
            ids.setdefault(finding.folded_by, []).append(finding.id)
    return ids


def top_findings(report: Report) -> list[Finding]:
    by_id = {finding.id: finding for finding in shown_findings(report, all_findings=False)}
    return [by_id[name] for name in report.summary.top_priorities if name in by_id]


def headlines(report: Report, t: Phrases) -> list[Headline]:
    """The report's headline. A review that is both blocked and incomplete has two."""
    found = []
    if report.verdict == "blocked":
        sentence = t("{n} finding(s) must be fixed or dismissed.", n=report.summary.blocking)
        if report.metadata.variant == GATE:
            sentence = t("{n} finding(s) must be fixed or rebutted.", n=report.summary.blocking)
        found.append(Headline("blocked", t("Blocked"), sentence))
    if is_incomplete(report):
        sentence = t("Part of the review was not done, so problems may be missing.")
        found.append(Headline("incomplete", t("Incomplete"), sentence))
    return found or [Headline("pass", t("Passed"), _passed(report, t))]


def progress(report: Report, t: Phrases) -> str:
    """Says "3 fixed, 1 new, 1 still open" since the last round. It is empty in the first round."""
    if not report.progress or not report.metadata.previous_head:
        return ""
    fixed, new, still_open = map(len, (report.progress.fixed, report.progress.new, report.progress.open))
    counts = t("{fixed} fixed, {new} new, {open} still open", fixed=fixed, new=new, open=still_open)
    return t("Since the last review: {counts}.", counts=counts) if fixed or new or still_open else ""


def seen_ids(report: Report) -> set[str]:
    """The findings that get only one line, because an earlier round showed them or the backlog has them."""
    still_open = report.progress.open if report.progress and report.metadata.previous_head else ()
    return {
        finding.id
        for finding in report.findings
        if is_counted(finding) and (finding.id in still_open or (finding.backlog_id and not finding.blocking))
    }


def covered(finding: Finding, t: Phrases) -> str:
    """Why a finding that is severe enough to block does not."""
    return t("not blocking: this code passed an earlier review") if finding.covered else ""


def _passed(report: Report, t: Phrases) -> str:
    findings = open_findings(report)
    if folded := folded_count(report):
        return t("{n} finding(s), none blocking ({folded} folded).", n=len(findings), folded=folded)
    if findings:
        return t("{n} finding(s), none blocking.", n=len(findings))
    # The older kind of review.json only counts its files.
    reviewed = sum(file.reviewed for file in report.files) if report.files else report.metadata.files_changed
    if not report.files and not reviewed:
        return t("Nothing was reviewed: no file changed.")
    if not reviewed:
        return t("Nothing was reviewed: every changed file was skipped.")
    if report.findings:
        return t("No open findings in {n} file(s).", n=reviewed)
    return t("No findings in {n} file(s).", n=reviewed)


def size(files: list[FileReport], t: Phrases) -> str:
    added, removed = sum(file.additions for file in files), sum(file.deletions for file in files)
    return t("{n} file(s)", n=len(files)) + (f", +{added:,} -{removed:,}" if added or removed else "")


def counts(report: Report, t: Phrases) -> str:
    summary = report.summary
    parts = [f"{n:,} {severity}" for severity in Severity if (n := getattr(summary, severity))]
    dismissed = t("{n} dismissed", n=summary.dismissed)
    return ", ".join(parts) + (f" ({dismissed})" if summary.dismissed else "")


def duration(seconds: float) -> str:
    whole = round(seconds)
    if whole >= 60:
        return f"{whole // 60}m {whole % 60:02}s"
    return f"{whole}s" if whole >= 10 else f"{seconds:.1f}s"


def engine(name: str, model: str | None) -> str:
    return f"{name}:{model}" if model else name


def trigger(focus: Focus) -> str:
    """The file or line that called for a deep reviewer."""
    return show_path(f"{focus.file}:{focus.line}" if focus.line else focus.file) if focus.file else ""


def run_facts(report: Report, t: Phrases) -> list[Pair]:
    stats = report.review_stats
    facts = []
    if report.metadata.guidelines:
        facts.append((t("Guidelines"), ", ".join(report.metadata.guidelines)))
    if report.metadata.conventions:
        facts.append((t("Conventions"), ", ".join(report.metadata.conventions)))
    if report.findings:
        rate = f"{report.summary.consensus_rate:.0%}"
        facts.append((t("Consensus"), t("{rate} raised by two or more reviewers", rate=rate)))
    if any(lens.raised for lens in stats.lenses.values()):
        # A review that release 0.2.0 saved may count carried blockers as unique.
        shares = (
            f"{name} {min(one.unique, one.raised):,}/{one.raised:,}" for name, one in stats.lenses.items()
        )
        facts.append((t("Unique/raised"), ", ".join(shares)))
    agents = []
    if stats.spawned:
        agents.append(t("{spawned} spawned, {n} returned", spawned=stats.spawned, n=stats.returned))
    if stats.calls:
        agents.append(t("{n} call(s)", n=stats.calls))
    if stats.cached_files:
        agents.append(t("{n} file(s) from the cache", n=stats.cached_files))
    if agents:
        facts.append((t("Agents"), ", ".join([*agents, duration(report.metadata.seconds)])))
    if stats.tokens_in or stats.tokens_out:
        facts.append((t("Tokens"), tokens(stats.tokens_in, stats.tokens_out, t)))
    return facts


def tokens(sent: int, received: int, t: Phrases) -> str:
    return t("{sent} in, {received} out", sent=sent, received=received)


def setbacks(task: TaskRecord, t: Phrases) -> list[str]:
    """A task's fallback, and each attempt that failed."""
    lines = [t("fell back from {engine}", engine=task.fallback_from)] if task.fallback_from else []
    for attempt in task.attempts or [task]:
        if attempt.outcome not in ("ok", "cached"):
            why = f"{attempt.outcome} ({attempt.error})" if attempt.error else attempt.outcome
            # The task's own outcome already says "failed".
            why = attempt.error if attempt.error and attempt.outcome == task.outcome == "failed" else why
            lines.append(f"{engine(attempt.engine, attempt.model)}: {why}")
    return lines


def is_slight(finding: Finding) -> bool:
    """Whether a tool that has levels should show the finding at its lowest."""
    return finding.severity is Severity.NIT or finding.tier == "folded" or bool(finding.dismissal)


def tags(finding: Finding) -> list[str]:
    """What follows a finding's severity. `fix_now` is the usual scope and goes unsaid."""
    return [tag for tag in (finding.category, finding.scope) if tag and tag != "fix_now"]


def caveat(finding: Finding, t: Phrases) -> str:
    """A note on why the finding's location may not be what a reader expects."""
    if not finding.anchored:
        return t("place not confirmed in the code")
    return t("removed code, numbered as before the change") if finding.side == "old" else ""


def convention(finding: Finding, t: Phrases) -> str:
    if finding.folded_by and finding.tier == "folded":
        return t("folded by the convention {name}", name=finding.folded_by)
    return t("raised by the convention {name}", name=finding.raised_by) if finding.raised_by else ""


def other_places(finding: Finding) -> str:
    return ", ".join(show_path(place.place) for place in finding.other_places)


def scenario(finding: Finding) -> str:
    """The finding's scenario, unless it only repeats the problem."""
    text = finding.reproduction or ""
    return "" if squeeze(text) == squeeze(finding.problem) else text


def explanation(finding: Finding, t: Phrases) -> list[Pair]:
    """The labelled fields that are shown between the problem and its fix."""
    return _filled((t("Why"), finding.why), (t("Scenario"), scenario(finding)), (t("Impact"), finding.impact))


def check(finding: Finding, t: Phrases) -> str:
    missing = t("None was given; plan one before fixing.") if finding.needs_verification_plan else ""
    return finding.verification or missing


def ratings(finding: Finding, t: Phrases) -> str:
    rated = ((t("harm"), finding.harm), (t("attention"), finding.attention))
    return ", ".join(f"{name} {rating}/100" for name, rating in rated if rating is not None)


def provenance(finding: Finding, t: Phrases) -> list[Pair]:
    """Who raised a finding, and how it was judged."""
    agents, sources = ", ".join(finding.agents), ", ".join(finding.sources)
    return _filled(
        (t("Ratings"), ratings(finding, t)),
        (t("Sources"), f"{agents} ({sources})" if agents and sources else agents or sources),
        (t("Confidence"), finding.confidence),
        (t("Comparator"), ": ".join(filter(None, [finding.judgement, finding.judgement_reason]))),
        (t("Severity changed"), finding.severity_downgrade_reason),
        (t("Reasoning"), finding.reasoning),
        (t("Criterion"), finding.criterion),
        (t("Axis"), finding.axis),
        (t("Rule"), finding.rule),
        (t("Ignore comment"), finding.excuse),
        (t("Backlog"), finding.backlog_id),
        (t("Related"), ", ".join(finding.related)),
    )


def other_words(finding: Finding) -> list[GroupMember]:
    """The findings that were merged into this one and are worded differently."""
    own = (squeeze(finding.title), squeeze(finding.problem))
    return [member for member in finding.members if (squeeze(member.title), squeeze(member.problem)) != own]


def message(finding: Finding, *, brief: bool = False) -> str:
    """A finding as one English text, for SARIF and annotations. `brief` keeps the problem and the fix."""
    t = Phrases()
    parts = _filled(
        ("Also at", other_places(finding)),
        *([] if brief else explanation(finding, t)),
        ("Fix", finding.recommendation),
        ("Convention", finding.folded_by or finding.raised_by),
        ("Check", "" if brief else check(finding, t)),
    )
    if note := caveat(finding, t):
        parts.append(("Place", f"{show_path(finding.place)} ({note})"))
    return "\n\n".join(filter(None, [finding.problem, *(f"{label}: {text}" for label, text in parts)]))


def doubt(exchange: Exchange, t: Phrases) -> str:
    """Why an answer deserves less trust than usual, if it does."""
    if missing := exchange.quotes_not_found:
        return t("Check this answer: {n} quote(s) could not be found in the code.", n=missing)
    return "" if exchange.quotes else t("This answer quotes no code.")


def dismissal_reason(exchange: Exchange) -> str:
    """The opening of an answer that finds its finding wrong, and the places that show it."""
    opening = exchange.answer.partition("\n")[0]
    places = ", ".join(show_path(quote.place) for quote in exchange.quotes)
    return f"{one_line(opening, _MAX_REASON_CHARACTERS)} ({places})"


def current_lines(finding: Finding) -> range:
    """A finding's lines in the reviewed commit; empty where it has none there."""
    return finding.span if finding.anchored and finding.side == "new" and finding.span.start else range(0)


def _filled(*pairs: tuple[str, str | None]) -> list[Pair]:
    return [(label, text) for label, text in pairs if text and text.strip()]
