"""An answer on a terminal."""

from collections.abc import Iterator
from dataclasses import dataclass

from rich.text import Text

from reviewbot.core.exchange import Exchange
from reviewbot.core.text import show_path
from reviewbot.output import listing, prose, wording
from reviewbot.output.finding import coloured, prose_rows
from reviewbot.output.layout import AMBER, BLANK, Row, Screen, View, indent, sentence
from reviewbot.output.phrases import Phrases


@dataclass
class ExchangeView(View):
    """Shows an answer, and below it the code that it rests on."""

    exchange: Exchange
    t: Phrases
    with_question: bool = False

    def rows(self, screen: Screen) -> Iterator[Row]:
        if self.with_question:
            yield Row(sentence(self.exchange.question, screen, "bold"), Text("? ", "bold"))
        for number, block in enumerate(prose.blocks(self.exchange.answer)):
            yield from [BLANK] if number and block.language is None else []
            yield from prose_rows([block], indent(2), screen)
        for quote in self.exchange.quotes:
            note = self.t("removed code, numbered as before the change") if quote.removed else ""
            yield BLANK
            yield Row(
                Text.assemble((show_path(quote.place), "cyan"), "  ", (note, "dim")), indent(2), wrap="never"
            )
            lines = listing.dedented(listing.numbered(quote.lines, quote.start))
            bodies = coloured([line.text for line in lines], listing.language(quote.file), screen)
            digits = len(str(quote.start + len(lines) - 1))
            hang = Text(f"   {' ' * digits} ┆     ", "dim")
            for line, body in zip(lines, bodies, strict=True):
                yield Row(body, Text(f"   {line.number:>{digits}} │ ", "dim"), hang, "code")
        if doubt := wording.doubt(self.exchange, self.t):
            yield from (BLANK, Row(Text(doubt, AMBER), indent(2)))
