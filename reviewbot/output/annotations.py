"""GitHub Actions workflow commands, which put findings on a pull request without a token that can write."""

from reviewbot.core.findings import Finding, Severity
from reviewbot.core.report import Report
from reviewbot.core.text import one_line, printable
from reviewbot.output import wording
from reviewbot.output.phrases import Phrases

_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _DATA | str.maketrans({":": "%3A", ",": "%2C"})


def render(report: Report) -> str:
    lines = []
    # An incomplete review is reported first, as GitHub shows only a step's first few annotations per level.
    if wording.is_incomplete(report):
        reasons = "\n".join(report.incomplete) or "Part of the review was not done."
        lines.append(_command("error", reasons, title="reviewbot: the review is incomplete"))
    lines += map(_annotation, wording.open_findings(report))
    if report.notes:
        lines.append(_command("notice", "\n".join(report.notes), title="reviewbot: notes"))
    lines += (f"{headline.word}: {headline.sentence}" for headline in wording.headlines(report, Phrases()))
    return "\n".join(lines) + "\n"


def _annotation(finding: Finding) -> str:
    level = "error" if finding.blocking else "notice" if finding.severity is Severity.NIT else "warning"
    place = {"file": finding.file} if finding.file else {}
    if place and (span := wording.current_lines(finding)):
        place |= {"line": str(span.start), "endLine": str(span[-1])}
    title = one_line(f"{finding.id} {finding.severity}: {finding.title}", 255)
    return _command(level, wording.message(finding).strip() or title, **place, title=title)


def _command(level: str, message: str, **properties: str) -> str:
    listed = ",".join(f"{key}={printable(value.translate(_PROPERTY))}" for key, value in properties.items())
    return f"::{level} {listed}::{printable(message.translate(_DATA))}"
