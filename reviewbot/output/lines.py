"""One `file:line: message` for each place of a finding, which editors read as they do a compiler's errors."""

from reviewbot.core.findings import Finding
from reviewbot.core.report import Report
from reviewbot.core.text import one_line, show_path
from reviewbot.output import wording
from reviewbot.output.phrases import Phrases


def render(report: Report, *, all_findings: bool = False) -> str:
    shown = wording.shown_findings(report, all_findings=all_findings)
    places = (place for finding in shown if not finding.dismissal for place in finding.each_place())
    return "".join(f"{_line(place)}\n" for place in places)


def _line(finding: Finding) -> str:
    """An editor needs a line, so a finding without one in the reviewed code points near its place."""
    level = "error" if finding.blocking else "note" if wording.is_slight(finding) else "warning"
    caveat = wording.caveat(finding, Phrases())
    message = one_line(
        f"{level}: {finding.title} [{', '.join(filter(None, [finding.id, finding.severity, caveat]))}]"
    )
    return f"{show_path(finding.file) or '.'}:{finding.span.start or 1}: {message}"
