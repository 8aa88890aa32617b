"""Disarms `::command::` and `##[command]`, which GitHub Actions obeys wherever they are in a job's log."""

import os
import re
from itertools import pairwise

# A zero-width space breaks a command without changing how the text reads.
BREAK = "\u200b"

_COMMAND = re.compile(r"^[^\S\n]*:(?=:)|##(?=\[)", re.MULTILINE)


def command_starts(text: str) -> list[int]:
    """The positions at which `BREAK` must be inserted. Outside GitHub Actions there are none."""
    in_job = os.environ.get("GITHUB_ACTIONS") == "true"
    return [match.end() for match in _COMMAND.finditer(text)] if in_job else []


def defused(text: str) -> str:
    """The text with every workflow command in it made harmless."""
    cuts = [0, *command_starts(text), len(text)]
    return BREAK.join(text[start:end] for start, end in pairwise(cuts))
