"""Renders a report as Markdown, which is also saved as `review.md`."""

from reviewbot.core.report import Report
from reviewbot.output import escape
from reviewbot.output.context import template_values
from reviewbot.output.listing import CodeLine
from reviewbot.storage.library import Library


def render(report: Report, library: Library) -> str:
    text = library.render(
        "reports/review.md.j2",
        **template_values(report, library),
        inline=escape.inline,
        code=escape.code,
        cell=escape.cell,
        paragraphs=escape.paragraphs,
        labelled=_labelled,
        source=_source,
        diff=_diff,
    )
    return text.strip() + "\n"


def _labelled(label: str, text: str) -> str:
    body = escape.paragraphs(text)
    gap = "\n\n" if "\n" in body else " "
    return f"**{label}:**{gap}{body}".rstrip()


def _source(lines: list[CodeLine], language: str) -> str:
    return escape.block("\n".join(line.text for line in lines), language)


def _diff(lines: list[CodeLine]) -> str:
    return escape.block("\n".join(line.mark + line.text for line in lines), "diff")
