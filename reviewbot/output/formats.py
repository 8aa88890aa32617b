"""A report in the form that `--format` names. Each renderer is imported only when it is asked for."""

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.report import Report
from reviewbot.core.text import printable
from reviewbot.storage.files import dump_json
from reviewbot.storage.library import Library

FORMATS = ("json", "markdown", "sarif", "github", "lines")


def render(report: Report, format: str, library: Library, *, all_findings: bool = False) -> str:
    """The report as whole lines of text. JSON and Markdown always hold the folded findings."""
    match format:
        case "json":
            return json_text(report.model_dump(mode="json"))
        case "markdown":
            from reviewbot.output import markdown

            return markdown.render(report, library)
        case "sarif":
            from reviewbot.output import sarif

            return json_text(sarif.log(report, all_findings=all_findings))
        case "github":
            from reviewbot.output import annotations

            return annotations.render(report, all_findings=all_findings)
        case "lines":
            from reviewbot.output import lines

            return lines.render(report, all_findings=all_findings)
    raise ReviewbotError(f"unknown format {format!r}", hint=f"choose from {', '.join(FORMATS)}")


def json_text(value: object) -> str:
    """Indented JSON. Characters that could control a terminal or a job's log are escaped, not lost."""
    text = dump_json(value).replace("##[", "#\\u0023[")
    for character in set(text):
        if printable(character) != character:
            text = text.replace(character, f"\\u{ord(character):04x}")
    return text
