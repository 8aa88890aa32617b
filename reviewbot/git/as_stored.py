"""Carries a writer's edit from the form in which a file was shown back to the form in which it is stored."""

import json

from reviewbot.core import notebook
from reviewbot.core.reading import reading_of
from reviewbot.core.stand_ins import tool_behind
from reviewbot.core.text import decode, show_path
from reviewbot.masking.restore import RefusedError


def as_shown(path: str, stored: bytes) -> bytes:
    """A stored file converted to the form in which the writer was shown it, but without masking."""
    reading = reading_of(path, decode(stored))
    return reading.text.encode() if reading.file_lines else stored


def as_stored(path: str, stored: bytes, edited: bytes) -> bytes:
    """Converts an edit to the form of `stored`, the old file (empty if new), or raises `RefusedError`."""
    name = show_path(path)
    if tool := tool_behind(stored):
        raise RefusedError(f"{name} is kept by {tool}, and cannot be edited")
    reading = reading_of(path, decode(stored))
    if not reading.file_lines:
        if notebook.is_notebook(path) and not _is_json(edited):
            raise RefusedError(f"{name} would not be a valid notebook, which is stored as JSON")
        return edited
    if stored.decode(errors="replace").encode() != stored or b"\0" in stored:
        raise RefusedError(f"{name} cannot be edited, as it is not UTF-8; leave it as it is")
    text = stored.decode("utf-8-sig")
    mark = stored[: len(stored) - len(text.encode())]
    if reading.unshown:
        if (rewritten := notebook.with_cells(text, edited.decode())) is None:
            raise RefusedError(
                f"{name} is a notebook, so only the lines inside cells that are not empty can be edited;"
                " leave its first line and each line that starts with `# %%` as they are"
            )
        return mark + rewritten.encode()
    if "\n" in text:
        raise RefusedError(f"{name} cannot be edited, as its lines end in both CR and LF; leave it as it is")
    return mark + edited.replace(b"\n", b"\r")


def _is_json(data: bytes) -> bool:
    try:
        return isinstance(json.loads(data), dict)
    except (ValueError, RecursionError):
        return False
