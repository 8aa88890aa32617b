"""The rows that open a report at a terminal: the overview, and the requirements."""

from collections.abc import Iterator
from posixpath import commonpath

from rich.text import Text

from reviewbot.core.report import Report
from reviewbot.core.text import one_line, show_path
from reviewbot.output import layout, overview
from reviewbot.output.layout import Row, Screen, indent, sentence
from reviewbot.output.phrases import Phrases

_COLOURS = {"met": "green", "not_met": "red", "cannot_tell": layout.AMBER}
# Beyond this many requirements, those that are met are only counted.
_MAX_LISTED = 6


def overview_rows(report: Report, t: Phrases, screen: Screen, *, verbose: bool) -> Iterator[Row]:
    if not report.overview:
        return
    yield Row(sentence(overview.text(report, t), screen))
    pairs = []
    for index, one in enumerate(report.look_at):
        body = Text.assemble((overview.place(one.file, one.line), "cyan"), "  ", sentence(one.why, screen))
        pairs.append(("" if index else t("Look at"), body))
    for number, group in enumerate(report.file_groups, 1):
        files = ", ".join(map(show_path, group.files)) if verbose else _abridged(group.files, t)
        body = Text.assemble(f"{number}. ", one_line(overview.title(group, t)), (f"  {files}", "dim"))
        pairs.append(("" if number > 1 else t("Read"), body))
    yield from layout.table(pairs, 2)


def requirement_rows(report: Report, t: Phrases, screen: Screen, *, verbose: bool) -> Iterator[Row]:
    if not report.requirements:
        return
    yield Row(Text.assemble((t("Requirements"), "bold"), (f"  {overview.tally(report, t)}", "dim")))
    for one in report.requirements:
        if verbose or one.status != "met" or len(report.requirements) <= _MAX_LISTED:
            where = overview.place(one.file, one.line) if verbose and one.file else ""
            details = "  ".join(filter(None, [one_line(one.finding or ""), where]))
            lead = Text(f"  {overview.sign(one)} ", _COLOURS[one.status] if one.claimed else "dim")
            yield Row(Text.assemble(sentence(one.text, screen), (f"  {details}", "dim")), lead)
            if overview.reason(one) and not one.finding:
                yield Row(sentence(one.reason, screen, "dim"), indent(4))


def _abridged(files: list[str], t: Phrases) -> str:
    """Names a single file, and counts several, with the folder that they share."""
    if len(files) == 1:
        return show_path(files[0])
    count, folder = t("{n} file(s)", n=len(files)), commonpath(files)
    return f"{show_path(folder)}/ ({count})" if folder else count
