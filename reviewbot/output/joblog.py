"""A GitHub Actions runner obeys `::command::` and `##[command]` in a job's log, whoever wrote them."""

import os
import re
from itertools import pairwise

# It has no width, so the text reads the same.
BREAK = "\u200b"

_COMMAND = re.compile(r"^[^\S\n]*:(?=:)|##(?=\[)", re.MULTILINE)


def command_starts(text: str) -> list[int]:
    """Where `BREAK` must go. Nowhere, outside a job."""
    in_job = os.environ.get("GITHUB_ACTIONS") == "true"
    return [match.end() for match in _COMMAND.finditer(text)] if in_job else []


def defused(text: str) -> str:
    cuts = [0, *command_starts(text), len(text)]
    return BREAK.join(text[start:end] for start, end in pairwise(cuts))
