"""One self-contained page. Its policy lets it load nothing, and run only its own style and script."""

import base64
import hashlib
from itertools import groupby

from markupsafe import Markup, escape

from reviewbot.core.findings import Severity
from reviewbot.core.report import Report
from reviewbot.core.text import one_line, printable, show_path
from reviewbot.output import listing, prose
from reviewbot.output.context import template_values
from reviewbot.output.listing import CodeLine
from reviewbot.storage.library import Library

_ROWS = {" ": "span", ">": "mark", "-": "del", "+": "ins"}


def render(report: Report, library: Library, *, all_findings: bool = False) -> str:
    """The page. Its folded findings are collapsed, unless `all_findings` is given."""
    style, script = (_asset(f"templates/reports/review.{kind}", library) for kind in ("css", "js"))
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "base-uri 'none'; form-action 'none'"
    )
    severities = [finding.severity for finding in report.findings]
    page = library.render(
        "reports/review.html.j2",
        **template_values(report, library),
        style=Markup(style),
        script=Markup(script),
        policy=policy,
        all_findings=all_findings,
        severities=[(str(level), severities.count(level)) for level in Severity if level in severities],
        categories=sorted({finding.category for finding in report.findings if finding.category}),
        inline=_inline,
        paragraphs=_paragraphs,
        path=show_path,
        listing=_listing,
    )
    return printable(page)


def _asset(name: str, library: Library) -> str:
    """A style sheet or script exactly as the browser will read it, so that its hash matches."""
    return printable(library.text(name).replace("\r\n", "\n"))


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _inline(text: str) -> Markup:
    spans = prose.spans(one_line(text))
    return Markup("".join(f"<code>{escape(s.text)}</code>" if s.code else escape(s.text) for s in spans))


def _paragraphs(text: str) -> Markup:
    parts: list[str] = []
    for block in prose.blocks(text):
        if block.language is not None:
            parts.append(_listing([CodeLine(line) for line in block.lines], block.language))
            continue
        for tag, lines in groupby(block.lines, _container):
            parts.append(f"<{tag}>{('<br>' if tag == 'p' else '').join(map(_prose_line, lines))}</{tag}>")
    return Markup("".join(parts))


def _container(line: str) -> str:
    step = prose.LIST_ITEM.match(line)
    return "p" if not step else "ol" if step[2] else "ul"


def _prose_line(line: str) -> str:
    if not (step := prose.LIST_ITEM.match(line)):
        return _inline(line)
    value = f' value="{int(step[2])}"' if step[2] else ""
    return f"<li{value}>{_inline(line[step.end() :])}</li>"


def _listing(lines: list[CodeLine], language: str) -> Markup:
    from reviewbot.output.highlight import highlight  # Pygments is slow to load.

    lines = listing.dedented(lines)
    rows = []
    for line, runs in zip(lines, highlight([line.text for line in lines], language), strict=True):
        tag, number = _ROWS[line.mark], f' data-n="{line.number}"' if line.number else ""
        code = "".join(
            f'<i class="{kind}">{escape(text)}</i>' if kind else escape(text) for kind, text in runs
        )
        rows.append(f"<{tag}{number}>{code}\n</{tag}>")
    return Markup(f'<pre translate="no">{"".join(rows)}</pre>')
