"""Running ruff once over many texts."""

import json
import re
import subprocess
import tempfile
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from reviewbot.core.text import one_line

SYNTAX_ERROR = "invalid-syntax"
_NEWEST_PYTHON = "py315"
_SECONDS = 120


class RuffError(Exception):
    """ruff did not give a result."""


@dataclass(frozen=True)
class Diagnostic:
    """A problem that ruff reported. `text` is the code that it points at."""

    code: str
    message: str
    lines: range
    text: str
    # Where `text` starts, as an index into the source.
    start: int
    # The line on which a "noqa" comment would silence it.
    noqa_line: int


def run_ruff(sources: Sequence[tuple[str, str]], codes: Collection[str]) -> list[list[Diagnostic]]:
    """The diagnostics for each (path, text). Only the kind of file is taken from the path."""
    try:
        with tempfile.TemporaryDirectory(prefix="reviewbot-ruff-") as folder:
            numbers = {_write(Path(folder), n, path, text): n for n, (path, text) in enumerate(sources)}
            reported = json.loads(_call(folder, codes))
    except (OSError, ImportError, subprocess.TimeoutExpired, json.JSONDecodeError) as error:
        raise RuffError(one_line(str(error), 300)) from None
    results: list[list[Diagnostic]] = [[] for _ in sources]
    rows: dict[int, list[int]] = {}
    for item in reported:
        number = numbers[item["filename"].rpartition(Path(folder).name + "/")[2]]
        text = sources[number][1]
        if number not in rows:
            # Unlike git, ruff also ends a row at a lone CR.
            rows[number] = [0, *(end.end() for end in re.finditer(r"\r\n?|\n|\Z", text))]
        start, end = (
            rows[number][item[k]["row"] - 1] + item[k]["column"] - 1 for k in ("location", "end_location")
        )
        lines = range(_line(text, start), _line(text, max(start, end - 1)) + 1)
        noqa_line = _line(text, rows[number][item["noqa_row"] - 1]) if item["noqa_row"] else lines[0]
        code = item["code"] or SYNTAX_ERROR
        results[number].append(Diagnostic(code, item["message"], lines, text[start:end], start, noqa_line))
    return results


def _line(text: str, index: int) -> int:
    return text.count("\n", 0, min(index, len(text) - 1)) + 1


def _write(folder: Path, number: int, path: str, text: str) -> str:
    suffix = ".pyi" if path.lower().endswith(".pyi") else ".py"
    name = f"m{number}{suffix}"
    if Path(path).stem == "__init__":
        name = f"m{number}/__init__{suffix}"
        (folder / name).parent.mkdir()
    (folder / name).write_bytes(text.encode("utf-8", "replace"))
    return name


def _call(folder: str, codes: Collection[str]) -> bytes:
    from ruff import find_ruff_bin  # type: ignore[import-untyped]

    options = "check --isolated --no-cache --no-fix --no-respect-gitignore --exit-zero --output-format json"
    selected = ",".join(sorted(set(codes) - {SYNTAX_ERROR}))
    argv = [find_ruff_bin(), *options.split(), "--target-version", _NEWEST_PYTHON, "--select", selected, "."]
    # The empty environment keeps RUFF_OUTPUT_FILE and its like out.
    done = subprocess.run(
        argv, cwd=folder, env={}, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS
    )
    if done.returncode:
        detail = one_line(done.stderr.decode(errors="replace"), 300)
        raise RuffError(f"it ended with status {done.returncode}: {detail}")
    return done.stdout
