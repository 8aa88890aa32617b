"""Saves plans, reports and verdicts, each as Markdown and as a self-contained HTML page."""

from pathlib import Path

from markdown_it import MarkdownIt
from markupsafe import Markup

from reviewbot.core.report import Report
from reviewbot.core.text import printable
from reviewbot.output import formats, html
from reviewbot.storage.files import write_atomic
from reviewbot.storage.library import Library


def as_html(markdown: str, title: str, library: Library) -> str:
    renderer = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    body = Markup(renderer.render(printable(markdown)))
    return library.render("reports/lead-page.html.j2", title=printable(title), body=body)


def save(path: Path, markdown: str, title: str, library: Library) -> None:
    """Writes the Markdown to `path`, which ends in `.md`, and the HTML beside it."""
    write_atomic(path, markdown)
    write_atomic(path.with_suffix(".html"), as_html(markdown, title, library))


def save_verdict(path: Path, report: Report, library: Library) -> None:
    write_atomic(path, formats.render(report, "markdown", library))
    write_atomic(path.with_suffix(".html"), html.render(report, library))
