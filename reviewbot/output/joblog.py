"""A GitHub Actions runner obeys `::command::` and `##[command]` in a job's log, whoever wrote them."""

import os
import re

# It has no width, so the text reads the same.
BREAK = "\u200b"

_COMMAND = re.compile(r"^\s*:(?=:)|##(?=\[)")


def command_starts(line: str) -> list[int]:
    """Where `BREAK` must go. Nowhere, outside a job."""
    in_job = os.environ.get("GITHUB_ACTIONS") == "true"
    return [match.end() for match in _COMMAND.finditer(line)] if in_job else []


def defused(line: str) -> str:
    for position in reversed(command_starts(line)):
        line = line[:position] + BREAK + line[position:]
    return line
