"""The file tools of a model that has no agent of its own. They see one folder."""

import asyncio
import os
import time
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic_core import SchemaError, SchemaValidator, core_schema

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.text import decode, split_lines
from reviewbot.engines.common import Json, as_text
from reviewbot.storage.files import inside

MAX_FILE = 4 << 20
MAX_RESULT = 24_000
MAX_LINE = 2_000
MAX_MATCHES = 100
SEARCH_SECONDS = 10.0


def _tool(name: str, description: str, required: list[str], **types: str) -> Json:
    properties = {key: {"type": kind} for key, kind in types.items()}
    parameters = {"type": "object", "properties": properties, "required": required}
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


READ_TOOLS = [
    _tool(
        "read_file",
        "Read numbered lines of a file. Paths are relative to the repository's root.",
        ["path"],
        path="string",
        start_line="integer",
        end_line="integer",
    ),
    _tool(
        "search",
        "Find lines that match a regular expression, optionally under a path or in files matching a glob.",
        ["pattern"],
        pattern="string",
        path="string",
        glob="string",
    ),
    _tool("list_files", "List a folder, by default the root.", [], path="string"),
]
WRITE_TOOLS = [
    _tool(
        "write_file",
        "Create a file, or replace all of it.",
        ["path", "content"],
        path="string",
        content="string",
    ),
    _tool(
        "edit_file",
        "Replace text that occurs exactly once in a file.",
        ["path", "old_text", "new_text"],
        path="string",
        old_text="string",
        new_text="string",
    ),
    _tool("delete_file", "Delete a file.", ["path"], path="string"),
]


class _RefusedError(Exception):
    """Tells the model what was wrong with its call."""


async def use(root: Path, name: str, arguments: Json, *, write: bool = False) -> str:
    """The tool's result, or what was wrong with the call."""
    root = root.resolve()
    asked = as_text(arguments.get("path")) or "."
    try:
        if write and name in _names(WRITE_TOOLS):
            _change(root, asked, name, arguments)
            return "Done."
        path = inside(root, asked).resolve(strict=True)
        match name:
            case "read_file":
                return _read(path, _number(arguments, "start_line"), _number(arguments, "end_line"))
            case "search":
                return await _search(
                    root, path, as_text(arguments.get("pattern")), as_text(arguments.get("glob"))
                )
            case "list_files":
                entries = [entry.name + "/" * entry.is_dir() for entry in sorted(path.iterdir())]
                return _fit(entries, "search with a glob to find the rest") or "The folder is empty."
        raise _RefusedError(f"the tools are {', '.join(_names(READ_TOOLS + WRITE_TOOLS * write))}")
    except ReviewbotError:
        return f"Error: {asked} is outside the repository; give a path relative to its root"
    except OSError as error:
        return f"Error: {asked}: {error.strerror}"
    # A NUL in the path raises ValueError, and a loop of symlinks raises RuntimeError.
    except (_RefusedError, ValueError, RuntimeError) as error:
        return f"Error: {error}"


def _names(tools: list[Json]) -> list[str]:
    return [tool["function"]["name"] for tool in tools]


def _change(root: Path, asked: str, name: str, arguments: Json) -> None:
    path = inside(root, asked).resolve()
    if ".git" in (part.lower() for part in path.relative_to(root).parts):
        raise _RefusedError("git's own files cannot be changed")
    if name == "delete_file":
        # Deleting a symlink removes the link, not its target.
        (inside(root, Path(asked).parent) / Path(asked).name).unlink()
    elif name == "edit_file":
        path.write_bytes(
            _edited(_content(path), _bytes(arguments, "old_text"), _bytes(arguments, "new_text"))
        )
    elif path.exists() and not path.is_file():
        raise _RefusedError("that is not a file")
    else:
        content = _bytes(arguments, "content")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def _bytes(arguments: Json, key: str) -> bytes:
    """A required text argument as bytes. A missing one is refused, since an empty one would erase text."""
    if not isinstance(value := arguments.get(key), str):
        raise _RefusedError(f"give {key} as a string")
    return value.encode()


def _edited(data: bytes, old: bytes, new: bytes) -> bytes:
    """Replaces bytes, not text, so that the rest of the file stays exactly as it is."""
    if not (old + new).isascii() and data.decode(errors="ignore").encode() != data:
        raise _RefusedError("the file is not UTF-8, so an edit must be in ASCII")
    # The model is shown lines without their endings.
    if data.count(b"\r\n") * 2 > data.count(b"\n"):
        old, new = (text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") for text in (old, new))
    if (count := data.count(old)) != 1:
        raise _RefusedError(f"old_text occurs {count} times; quote enough lines, exactly, to match once")
    return data.replace(old, new)


def _number(arguments: Json, key: str) -> int:
    # Small models often send numbers as strings.
    value = str(arguments.get(key))
    return int(value) if value.isdecimal() else 0


def _fit(lines: list[str], advice: str) -> str:
    size = 0
    for count, line in enumerate(lines):
        size += len(line) + 1
        if size > MAX_RESULT:
            return "\n".join([*lines[:count], f"[{len(lines) - count} more lines; {advice}]"])
    return "\n".join(lines)


def _cut(line: str, limit: int) -> str:
    return line if len(line) <= limit else f"{line[:limit]} [line cut]"


def _content(path: Path) -> bytes:
    if not path.is_file():
        raise _RefusedError("that is not a file; use list_files for a folder")
    if path.stat().st_size > MAX_FILE:
        raise _RefusedError(f"the file is larger than {MAX_FILE >> 20} MB")
    data = path.read_bytes()
    if b"\0" in data[:8000] and not data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise _RefusedError("the file is binary")
    return data


def _lines(path: Path) -> list[str]:
    return split_lines(decode(_content(path)))


def _read(path: Path, start: int, end: int) -> str:
    lines = _lines(path)
    start = max(start, 1)
    wanted = enumerate(lines[start - 1 : end or None], start)
    numbered = [f"{number}\t{_cut(line, MAX_LINE)}" for number, line in wanted]
    return _fit(numbered, "read on with start_line") or f"No such lines: the file has {len(lines)}."


def _files(top: Path) -> Iterator[Path]:
    if top.is_file():
        yield top
    for folder, folders, names in os.walk(top):
        folders.sort()
        yield from (path for name in sorted(names) if not (path := Path(folder, name)).is_symlink())


def _candidates(root: Path, top: Path, glob: str) -> Iterator[tuple[str, list[str]]]:
    """Each file with its lines. Skipped files come with none, so that the caller can check its deadline."""
    for path in _files(top):
        name = str(path.relative_to(root))
        wanted = not glob or fnmatchcase(name, glob.replace("**/", "*")) or fnmatchcase(path.name, glob)
        try:
            yield name, _lines(path) if wanted else []
        except (_RefusedError, OSError):
            yield name, []


async def _search(root: Path, top: Path, pattern: str, glob: str) -> str:
    if not 0 < len(pattern) <= 500:
        raise _RefusedError("give a pattern of 1 to 500 characters")
    try:
        # Rust's regex engine takes linear time. Python's can be made to run for ever.
        schema = core_schema.str_schema(pattern=pattern, regex_engine="rust-regex")
        matches = SchemaValidator(schema).isinstance_python
    except SchemaError:
        raise _RefusedError("invalid pattern; escape ( and [, and use no look-around") from None
    found: list[str] = []
    started = yielded = time.monotonic()
    for name, lines in _candidates(root, top, glob):
        for number, line in enumerate(lines or [""], 1):
            if lines and matches(line):
                found.append(f"{name}:{number}: {_cut(line, 200)}")
            now = time.monotonic()
            if len(found) == MAX_MATCHES or now - started > SEARCH_SECONDS:
                return "\n".join([*found, "[stopped early; narrow the pattern or the path]"])
            if now - yielded > 0.02:
                await asyncio.sleep(0)  # Other calls, and cancellation, get their turn.
                yielded = now
    return "\n".join(found) or "No matches."
