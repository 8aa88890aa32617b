"""One finding on a terminal."""

from collections.abc import Iterator
from dataclasses import dataclass

from rich.text import Text

from reviewbot.core.findings import Finding, Severity
from reviewbot.core.text import one_line, show_path
from reviewbot.output import listing, prose, wording
from reviewbot.output.layout import AMBER, BLANK, BLUE, Row, Screen, View, column_width, indent, sentence
from reviewbot.output.listing import CodeLine
from reviewbot.output.phrases import Phrases
from reviewbot.output.plain import padded

_SEVERITIES = {Severity.CRITICAL: "red", Severity.MAJOR: AMBER, Severity.MINOR: BLUE, Severity.NIT: "none"}
_SYNTAX = {"keyword": "magenta", "string": "green", "constant": AMBER, "name": BLUE, "comment": "dim italic"}
_CHANGES = {"-": "red", "+": "green"}
_MAX_LINES, _MAX_BRIEF_LINES, _MAX_LINE_LENGTH = 40, 4, 400


@dataclass
class FindingView(View):
    """Shows a finding with its code. `brief` keeps only the problem and the fix."""

    finding: Finding
    t: Phrases
    brief: bool = False

    def rows(self, screen: Screen) -> Iterator[Row]:
        finding = self.finding
        yield from self._heading(screen)
        if finding.dismissal:
            reason = finding.dismissal.reason or self.t("No reason was given.")
            yield from self._field(self.t("Reason"), reason, screen)
            if self.brief:
                return
        gap = [] if self.brief else [BLANK]
        if source := listing.source(finding):
            yield from gap
            yield from self._source(source, screen)
        yield from gap
        yield from _prose(finding.problem, indent(2), screen)
        if self.brief:
            yield from self._field(self.t("Fix"), finding.recommendation or "", screen)
        else:
            yield BLANK
            yield from self._details(screen)

    def _heading(self, screen: Screen) -> Iterator[Row]:
        finding, t = self.finding, self.t
        colour = "dim" if finding.dismissal else _SEVERITIES[finding.severity]
        lead = Text.assemble((one_line(finding.id), "bold"), "  " if finding.id else "")
        labels = [Text(finding.severity, colour)]
        if finding.blocking:
            labels.append(Text(t("blocking"), "bold red"))
        if finding.dismissal:
            labels.append(Text(t("dismissed"), "bold"))
        labels += (Text(one_line(tag), "dim") for tag in wording.tags(finding))
        yield Row(sentence(finding.title, screen, "" if finding.dismissal else "bold"), lead)
        yield Row(Text.assemble((" · ", "dim")).join(labels), indent(2))
        notes = ", ".join(filter(None, [one_line(finding.symbol or "", 80), wording.caveat(finding, t)]))
        place = Text(show_path(finding.place), "cyan")
        if screen.narrow:
            yield Row(place, indent(2), wrap="never")
            yield from [Row(Text(notes, "dim"), indent(2))] if notes else []
        else:
            yield Row(Text.assemble(place, "  ", (notes, "dim")), indent(2), wrap="never")

    def _details(self, screen: Screen) -> Iterator[Row]:
        finding, t = self.finding, self.t
        for label, text in wording.explanation(finding, t):
            yield from self._field(label, text, screen)
        change = listing.change(finding)
        fix = finding.recommendation or (t("Proposed change") if change else "")
        yield from self._field(t("Fix"), fix, screen)
        margin = indent(2 if screen.narrow else self._columns())
        for line in listing.dedented(change):
            colour = _CHANGES.get(line.mark, "dim")
            lead = Text.assemble(margin, (f"{line.mark} ", colour))
            yield Row(Text(_cut(line.text), colour), lead, wrap="code")
        yield from self._field(t("Check"), wording.check(finding, t), screen)
        judged = [", ".join(finding.agents), t("{level} confidence", level=finding.confidence)]
        trust = " · ".join(filter(None, [*judged, finding.judgement]))
        yield from self._field(t("Sources"), trust, screen, "dim")

    def _columns(self) -> int:
        t = self.t
        labels = (t("Why"), t("Scenario"), t("Impact"), t("Fix"), t("Check"), t("Sources"), t("Reason"))
        return column_width(labels) + 2

    def _field(self, label: str, text: str, screen: Screen, style: str = "") -> Iterator[Row]:
        if self.brief or screen.narrow:
            lead, hang = Text(f"  {label}: ", style or "bold"), indent(2 if self.brief else 4)
        else:
            lead, hang = Text(padded(f"  {label}", self._columns()), style or "bold"), None
        return _prose(text, lead, screen, hang, style)

    def _source(self, lines: list[CodeLine], screen: Screen) -> Iterator[Row]:
        lines = listing.dedented(lines)
        bodies = _coloured([_cut(line.text) for line in lines], listing.language(self.finding.file), screen)
        shown = list(zip(lines, bodies, strict=True))
        if self.brief:
            shown = [(line, body) for line, body in shown if line.mark == ">"] or shown
        limit = _MAX_BRIEF_LINES if self.brief else _MAX_LINES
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


def _prose(text: str, lead: Text, screen: Screen, hang: Text | None = None, style: str = "") -> Iterator[Row]:
    hang = indent(lead.cell_len) if hang is None else hang
    for block in prose.blocks(text):
        if block.language is None:
            bodies = [sentence(line, screen, style) for line in block.lines]
        else:
            bodies = _coloured([f"  {line.expandtabs(4)}" for line in block.lines], block.language, screen)
        for body in bodies:
            yield Row(body, lead, hang, "prose" if block.language is None else "code")
            lead = hang


def _coloured(lines: list[str], language: str, screen: Screen) -> list[Text]:
    if not screen.colour:
        return [Text(line) for line in lines]
    from reviewbot.output.highlight import highlight  # Pygments is slow to load.

    runs = highlight(lines, language)
    return [Text.assemble(*((text, _SYNTAX.get(kind, "")) for kind, text in line)) for line in runs]


def _cut(line: str) -> str:
    return line if len(line) <= _MAX_LINE_LENGTH else line[: _MAX_LINE_LENGTH - 1] + "…"
