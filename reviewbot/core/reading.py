"""A file's text as agents read it, and the way back to the lines that git counts."""

import re
from itertools import accumulate
from typing import NamedTuple

from reviewbot.core import notebook
from reviewbot.core.text import split_lines


class Reading(NamedTuple):
    """The text of a file as it is shown to agents, with the means to map its lines to git's."""

    text: str
    # Agents do not see this part: a notebook's outputs and metadata. It is only scanned for secrets.
    unshown: str = ""
    # Git's number for each line of `text`, and then of `unshown`. Empty where the text is the file's own.
    file_lines: tuple[int, ...] = ()

    def file_line(self, number: int) -> int:
        return self.file_lines[min(max(number, 1), len(self.file_lines)) - 1] if self.file_lines else number

    def lines_at(self, span: range) -> list[int]:
        """The lines of `text` that these lines of the file store, or else those of `unshown`."""
        found = [number for number, line in enumerate(self.file_lines, 1) if line in span]
        shown = self.text.count("\n") + (not self.text.endswith("\n"))
        return [number for number in found if number <= shown] or found


def reading_of(path: str, text: str) -> Reading:
    """A notebook is read as its cells, and a file whose lines end in CR as if they ended in LF."""
    if notebook.is_notebook(path) and (parsed := notebook.parse(text)):
        numbers = (*(line.file_line for line in parsed.lines), *range(1, len(split_lines(parsed.rest)) + 1))
        return Reading("".join(f"{line.text}\n" for line in parsed.lines), parsed.rest, numbers)
    # A stray CR stays, and prompts spell it out: it ends a line in some languages and not in others.
    if "\r" in text and text.count("\r") > text.count("\n"):
        steps = (int(end == "\n") for end in re.findall("[\r\n]", text))
        converted = text.replace("\r", "\n")
        return Reading(converted, "", tuple(accumulate(steps, initial=1))[: len(split_lines(converted))])
    return Reading(text)
