"""Atomic writes, locks, and JSON files as people save them."""

import fcntl
import json
import os
import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.text import decode

if TYPE_CHECKING:
    from reviewbot.core.model import M

_CONFLICT = re.compile(r"^(<{7}|>{7})( |$)", re.MULTILINE)
LFS_POINTER = "version https://git-lfs."


def inside(root: Path, relative: str | Path) -> Path:
    """`root/relative`, refused where a symlink would lead out of `root`, or into its git directory."""
    path = root / relative
    real, top = Path(os.path.realpath(path)), root.resolve()
    if not real.is_relative_to(top) or ".git" in map(str.lower, real.relative_to(top).parts):
        raise ReviewbotError(
            f"{relative} leads out of the repository through a symlink",
            hint="replace the symlink with a real file or folder",
        )
    return path


def write_atomic(path: Path, content: str | bytes, *, mode: int | None = None) -> None:
    """Writes so that no reader, even after a crash, sees half a file. A `mode` overrides the umask."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        with os.fdopen(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode or 0o666), "wb") as file:
            if mode:
                os.fchmod(file.fileno(), mode)
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def add_lines(path: Path, lines: Sequence[str]) -> None:
    """Appends the lines that the file lacks. A symlink is replaced unread, as it may lead to a secret."""
    data = path.read_bytes() if path.exists() and not path.is_symlink() else b""
    if missing := [line for line in lines if line not in decode(data).split("\n")]:
        gap = b"\n" if data and not data.endswith(b"\n") else b""
        write_atomic(path, data + gap + "".join(f"{line}\n" for line in missing).encode())


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Hold a lock that the system frees when its process dies.

    Without `wait`, raises `BlockingIOError` when another process holds it.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield


def parse_json(data: bytes, name: str, *, unique_keys: bool = False) -> Any:
    """Parses JSON, with errors that tell a person what to correct in the source called `name`.

    With `unique_keys`, a list or an object is never dropped in favour of a later value of its key.
    """
    text = decode(data)
    if text.startswith(LFS_POINTER):
        raise ReviewbotError(
            f"{name} is a Git LFS pointer, not the file itself",
            hint="run `git lfs pull`, or stop tracking it with Git LFS; it has not been changed",
        )
    try:
        return json.loads(text, object_pairs_hook=partial(_without_loss, name) if unique_keys else None)
    except json.JSONDecodeError as error:
        if conflict := _CONFLICT.search(text):
            line = text.count("\n", 0, conflict.start()) + 1
            raise ReviewbotError(
                f"{name} has merge conflict markers at line {line}", hint="resolve the conflict"
            ) from None
        raise ReviewbotError(
            f"{name} is not valid JSON: {error.msg} at line {error.lineno}, column {error.colno}",
            hint="correct it there; JSON allows no comments, single quotes or trailing commas",
        ) from None
    except (RecursionError, ValueError):
        raise ReviewbotError(
            f"{name} is nested too deeply, or holds too long a number", hint="correct it, or restore it"
        ) from None


def _without_loss(name: str, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    for key, value in pairs if len(values) < len(pairs) else ():
        if isinstance(value, list | dict) and value != values[key]:
            raise ReviewbotError(
                f"{name} has the key {key!r} twice", hint="join the two; the file has not been changed"
            )
    return values


def parse_stored(data: bytes, name: str, model: "type[M]") -> "M":
    """Parses one of reviewbot's own files, all of which are at format version 1."""
    # These imports are late, because the hook of an idle agent writes a file and has no time for them.
    from pydantic import ValidationError

    from reviewbot.core.model import explain

    values = parse_json(data, name, unique_keys=True)
    version = values.get("version", values.get("format_version")) if isinstance(values, dict) else None
    if isinstance(version, int) and version > 1:
        raise ReviewbotError(
            f"{name} has format version {version}, which is newer than this reviewbot",
            hint="upgrade reviewbot",
        )
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise ReviewbotError(
            f"{name} is damaged: {explain(error)}", hint="correct it, or restore it; it has not been changed"
        ) from None


def read_stored(path: Path, model: "type[M]") -> "M | None":
    """Reads one of reviewbot's own files. Returns None if there is no such file."""
    data = read_if_present(path)
    return None if data is None else parse_stored(data, str(path), model)


def read_if_present(path: Path) -> bytes | None:
    """The file's bytes, or None if it does not exist. An unreadable file or a broken symlink is an error."""
    try:
        return path.read_bytes()
    except OSError as error:
        links = filter(os.path.islink, (path, path.parent))
        is_broken_link = not all(map(os.path.exists, links))
        if isinstance(error, FileNotFoundError) and not is_broken_link:
            return None
        raise ReviewbotError(
            f"cannot read {path}: {error.strerror}", hint="make it readable, or restore it"
        ) from None


def dump_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"
