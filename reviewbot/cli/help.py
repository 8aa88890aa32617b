"""Help that fits a narrow terminal."""

import re
from collections.abc import Iterable

import click

_NARROW = 70
_EXAMPLE = re.compile(r"(?m)^  (\S.*?)(?: {2,}(\S.*))?$")
# click's note on a number's range, such as [x>0], is removed. The error for a wrong value has it.
_RANGE = re.compile(r"  \[x>=?\d+\]$|; x>=?\d+(?=\]$)")


class Formatter(click.HelpFormatter):
    """Lays out examples and options for the terminal's width."""

    def write_text(self, text: str) -> None:
        """Writes help text. If the examples are too wide, each explanation goes above its example."""
        prose, _, examples = text.partition("\n\n\b\n")
        if all(self.current_indent + len(line) <= self.width for line in examples.split("\n")):
            return super().write_text(text)
        super().write_text(prose)
        self.write_paragraph()
        margin = " " * (self.current_indent + 2)
        for command, meaning in _EXAMPLE.findall(examples):
            if meaning:
                self.write(click.wrap_text(meaning, self.width, f"{margin}# ", f"{margin}# ") + "\n")
            self.write(f"{margin}{command}\n")
        return None

    def write_dl(self, rows: Iterable[tuple[str, str]], col_max: int = 30, col_spacing: int = 2) -> None:
        plain = [(term, _RANGE.sub("", meaning)) for term, meaning in rows]
        super().write_dl(plain, 12 if self.width < _NARROW else col_max, col_spacing)
