"""GitHub Actions workflow commands, which put findings on a pull request without a token that can write."""

from reviewbot.core.findings import Finding
from reviewbot.core.report import Report
from reviewbot.core.text import one_line, printable
from reviewbot.output import listing, wording
from reviewbot.output.phrases import Phrases

_MAX_SUGGESTED_LINES = 10
_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _DATA | str.maketrans({":": "%3A", ",": "%2C"})


def render(report: Report, *, all_findings: bool = False) -> str:
    lines = []
    # An incomplete review is reported first, as GitHub shows only a step's first few annotations per level.
    if wording.is_incomplete(report):
        reasons = "\n".join(report.incomplete) or "Part of the review was not done."
        lines.append(_command("error", reasons, title="reviewbot: the review is incomplete"))
    shown = wording.shown_findings(report, all_findings=all_findings)
    lines += (_annotation(finding) for finding in shown if not finding.dismissal)
    if report.notes:
        lines.append(_command("notice", "\n".join(report.notes), title="reviewbot: notes"))
    if not all_findings and (folded := wording.folded_count(report)):
        lines.append(wording.folded_note(folded, "--all-findings", Phrases()))
    lines += (f"{headline.word}: {headline.sentence}" for headline in wording.headlines(report, Phrases()))
    return "\n".join(lines) + "\n"


def _annotation(finding: Finding) -> str:
    level = "error" if finding.blocking else "notice" if wording.is_slight(finding) else "warning"
    place = {"file": finding.file} if finding.file else {}
    if place and (span := wording.current_lines(finding)):
        place |= {"line": str(span.start), "endLine": str(span[-1])}
    title = one_line(f"{finding.id} {finding.severity}: {finding.title}", 255)
    message = wording.message(finding, brief=not finding.blocking)
    if 0 < len(change := listing.change(finding)) <= _MAX_SUGGESTED_LINES:
        message += "\n\n" + "\n".join(f"{line.mark} {line.text}" for line in listing.dedented(change))
    return _command(level, message.strip() or title, **place, title=title)


def _command(level: str, message: str, **properties: str) -> str:
    listed = ",".join(f"{key}={printable(value.translate(_PROPERTY))}" for key, value in properties.items())
    return f"::{level} {listed}::{printable(message.translate(_DATA))}"
