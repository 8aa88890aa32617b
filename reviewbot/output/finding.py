"""One finding on a terminal."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from posixpath import basename

from rich.text import Text

from reviewbot.core.findings import Finding, Severity
from reviewbot.core.text import one_line, show_path
from reviewbot.output import listing, prose, wording
from reviewbot.output.layout import (
    AMBER,
    BLANK,
    BLUE,
    Row,
    Screen,
    View,
    bullets,
    column_width,
    indent,
    sentence,
)
from reviewbot.output.listing import CodeLine
from reviewbot.output.phrases import Phrases
from reviewbot.output.plain import padded

_SEVERITIES = {Severity.CRITICAL: "red", Severity.MAJOR: AMBER, Severity.MINOR: BLUE, Severity.NIT: "none"}
_SYNTAX = {"keyword": "magenta", "string": "green", "constant": AMBER, "name": BLUE, "comment": "dim italic"}
_CHANGES = {"-": "red", "+": "green"}
_MAX_LINES, _MAX_BRIEF_LINES, _MAX_LINE_LENGTH, _MAX_BRIEF_LENGTH = 40, 2, 400, 1_000
_DOT = Text.assemble((" · ", "dim"))


class Detail(IntEnum):
    """How much of a finding is shown."""

    # The problem and the fix, in as few lines as still say something.
    TIGHT = 0
    # The same, with room for a usual sentence or two.
    SHORT = 1
    # The faulty lines, the scenario and the check as well.
    CONCRETE = 2
    FULL = 3


# The most lines for a problem, for a fix, and for the code of a suggestion.
_LIMITS = {Detail.TIGHT: (2, 1, 1), Detail.SHORT: (4, 3, 6), Detail.CONCRETE: (6, 4, 6)}


@dataclass
class FindingView(View):
    """Shows a finding. `sources` adds who raised it in what words, so that a wrong merge hides nothing."""

    finding: Finding
    t: Phrases
    detail: Detail = Detail.FULL
    sources: bool = False

    def rows(self, screen: Screen) -> Iterator[Row]:
        finding, t = self.finding, self.t
        yield from self._heading(screen)
        if finding.other_places:
            yield Row(
                Text(wording.other_places(finding), "cyan"), Text("  " + t("Also at") + " ", "dim"), indent(4)
            )
        if finding.covered and self.detail is not Detail.FULL:
            yield Row(Text(wording.covered(finding, t), "dim"), indent(2))
        if self.sources:
            titles = {member.source: f": {member.title}" for member in wording.other_words(finding)}
            yield from bullets((source + titles.get(source, "") for source in finding.sources), screen)
        reason = finding.dismissal and (finding.dismissal.reason or t("No reason was given."))
        if self.detail is Detail.FULL:
            yield from self._field(t("Reason"), reason or "", screen)
            yield from self._in_full(screen)
        elif reason:
            yield from _brief(t("Reason"), reason, screen, 2)
        else:
            yield from self._in_brief(screen)

    def _heading(self, screen: Screen) -> Iterator[Row]:
        finding, t, full = self.finding, self.t, self.detail is Detail.FULL
        labels = [Text(finding.severity, "dim" if finding.dismissal else _SEVERITIES[finding.severity])]
        if finding.dismissal:
            labels.append(Text(t("dismissed"), "bold"))
        elif finding.blocking:
            labels.append(Text(t("blocking"), "bold red"))
        elif finding.tier == "folded":
            labels.append(Text(t("folded"), "dim"))
        labels += (
            Text(one_line(tag), "dim") for tag in wording.tags(finding) if full or tag == finding.scope
        )
        labels += [Text(one_line(finding.backlog_id), "dim")] if finding.backlog_id else []
        grade, place = _DOT.join(labels), Text(show_path(finding.place), "cyan")
        symbol = one_line(finding.symbol or "", 80) if full else ""
        remarks = [symbol, wording.caveat(finding, t), one_line(wording.convention(finding, t))]
        notes = Text(", ".join(filter(None, remarks)), "dim")
        lead = Text.assemble((one_line(finding.id), "bold"), "  " if finding.id else "")
        title = sentence(finding.title, screen, "bold" if finding.blocking or full else "")
        where = Text("  ").join(filter(None, [place, notes]))
        facts = Row(_DOT.join([grade, where]), indent(2))
        together = Row(Text.assemble(title, "  ", facts.body), lead)
        if not full and not finding.blocking and screen.fits(together):
            yield together
            return
        yield Row(title, lead)
        if screen.fits(facts):
            yield facts
        else:
            yield Row(grade, indent(2))
            parts = [where] if screen.fits(Row(where, indent(2))) else filter(None, [place, notes])
            yield from (Row(part, indent(2), wrap="prose" if part is notes else "never") for part in parts)

    def _in_brief(self, screen: Screen) -> Iterator[Row]:
        finding, t = self.finding, self.t
        problem_lines, fix_lines, code_lines = _LIMITS[self.detail]
        concrete = self.detail is Detail.CONCRETE
        if concrete and (source := listing.source(finding)):
            yield from self._source(source, screen)
        if finding.blocking or not finding.recommendation or self.detail is not Detail.TIGHT:
            yield from _brief("", finding.problem, screen, problem_lines)
        if concrete:
            yield from _brief(t("Scenario"), wording.scenario(finding), screen, problem_lines)
        yield from _brief(t("Fix"), finding.recommendation or "", screen, fix_lines)
        # Half a suggestion would mislead, so it is shown whole, or as its new lines, or not at all.
        changed = [line for line in listing.change(finding) if line.mark != " "]
        if len(changed) > code_lines:
            changed = [line for line in changed if line.mark == "+"]
        if len(changed) <= code_lines and (concrete or not finding.blocking or not finding.recommendation):
            yield from _change(changed, indent(2))
        if concrete:
            yield from _brief(t("Check"), wording.check(finding, t), screen, fix_lines)

    def _in_full(self, screen: Screen) -> Iterator[Row]:
        if source := listing.source(self.finding):
            yield BLANK
            yield from self._source(source, screen)
        yield BLANK
        yield from prose_rows(prose.blocks(self.finding.problem), indent(2), screen)
        yield BLANK
        yield from self._details(screen)

    def _details(self, screen: Screen) -> Iterator[Row]:
        finding, t = self.finding, self.t
        for label, text in wording.explanation(finding, t):
            yield from self._field(label, text, screen)
        change = listing.change(finding)
        fix = finding.recommendation or (t("Proposed change") if change else "")
        yield from self._field(t("Fix"), fix, screen)
        yield from _change(change, indent(2 if screen.narrow else self._columns()))
        yield from self._field(t("Check"), wording.check(finding, t), screen)
        judged = [", ".join(finding.agents), t("{level} confidence", level=finding.confidence)]
        trust = " · ".join(filter(None, [*judged, finding.judgement]))
        rated = " · ".join(filter(None, [wording.ratings(finding, t), finding.severity_downgrade_reason]))
        yield from self._field(t("Ratings"), rated, screen, "dim")
        yield from self._field(t("Sources"), trust, screen, "dim")

    def _columns(self) -> int:
        t = self.t
        labels = (t("Why"), t("Scenario"), t("Impact"), t("Fix"), t("Check"), t("Sources"), t("Reason"))
        return column_width([*labels, t("Ratings")]) + 2

    def _field(self, label: str, text: str, screen: Screen, style: str = "") -> Iterator[Row]:
        if screen.narrow:
            lead, hang = Text(f"  {label}: ", style or "bold"), indent(4)
        else:
            lead, hang = Text(padded(f"  {label}", self._columns()), style or "bold"), None
        return prose_rows(prose.blocks(text), lead, screen, hang, style)

    def _source(self, lines: list[CodeLine], screen: Screen) -> Iterator[Row]:
        lines = listing.dedented(lines)
        bodies = coloured([_cut(line.text) for line in lines], listing.language(self.finding.file), screen)
        shown = list(zip(lines, bodies, strict=True))
        limit = _MAX_LINES
        if self.detail is not Detail.FULL:
            shown, limit = (
                [(line, body) for line, body in shown if line.mark == ">"] or shown,
                _MAX_BRIEF_LINES,
            )
        if len(shown) == limit + 1:
            limit += 1
        digits = len(str(shown[:limit][-1][0].number or ""))
        hang = Text(f"   {' ' * digits} ┆     ", "dim")
        for line, body in shown[:limit]:
            number = f"{line.number or '':>{digits}}"
            if line.mark == ">":
                bar = _SEVERITIES[self.finding.severity]
                lead = Text.assemble("  ", ("▌", bar), (number, "bold"), (" │ ", "dim"))
            else:
                lead = Text(f"   {number} │ ", "dim")
            yield Row(body, lead, hang, "code")
        if len(shown) > limit:
            yield Row(Text(self.t("{n} more line(s)", n=len(shown) - limit), "dim"), hang)


def single_line(finding: Finding, screen: Screen) -> Row:
    """A finding that needs no explanation again. On a narrow screen, its folders are left out."""
    lead = Text.assemble("  ", (one_line(finding.id), "bold red" if finding.blocking else "bold"), "  ")
    title, backlog_id = sentence(finding.title, screen), Text(one_line(finding.backlog_id or ""), "dim")
    whole, short = (
        Row(Text("  ").join(filter(None, [title, Text(show_path(place), "cyan"), backlog_id])), lead)
        for place in (finding.place, basename(finding.place))
    )
    return whole if screen.fits(whole) or not screen.wraps else short


def _brief(label: str, text: str, screen: Screen, most: int) -> Iterator[Row]:
    """The text as one paragraph, if there is any."""
    if line := one_line(prose.run_together(text), _MAX_BRIEF_LENGTH):
        body = Text.assemble((f"{label}: " if label else "", "bold"), sentence(line, screen))
        yield Row(body, indent(2), most=most)


def _change(lines: list[CodeLine], margin: Text) -> Iterator[Row]:
    for line in listing.dedented(lines):
        colour = _CHANGES.get(line.mark, "dim")
        yield Row(
            Text(_cut(line.text), colour), Text.assemble(margin, (f"{line.mark} ", colour)), wrap="code"
        )


def prose_rows(
    blocks: list[prose.Block], lead: Text, screen: Screen, hang: Text | None = None, style: str = ""
) -> Iterator[Row]:
    hang = indent(lead.cell_len) if hang is None else hang
    for block in blocks:
        if block.language is None:
            bodies = [sentence(line, screen, style) for line in block.lines]
        else:
            bodies = coloured([f"  {line.expandtabs(4)}" for line in block.lines], block.language, screen)
        for body in bodies:
            yield Row(body, lead, hang, "prose" if block.language is None else "code")
            lead = hang


def coloured(lines: list[str], language: str, screen: Screen) -> list[Text]:
    if not screen.colour:
        return [Text(line) for line in lines]
    from reviewbot.output.highlight import highlight  # Pygments is slow to load.

    runs = highlight(lines, language)
    return [Text.assemble(*((text, _SYNTAX.get(kind, "")) for kind, text in line)) for line in runs]


def _cut(line: str) -> str:
    return line if len(line) <= _MAX_LINE_LENGTH else line[: _MAX_LINE_LENGTH - 1] + "…"
