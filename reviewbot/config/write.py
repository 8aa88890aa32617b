"""Changes a settings file, and keeps the rest of it."""

from pathlib import Path
from typing import Any

from reviewbot.core.text import decode
from reviewbot.storage.files import dump_json, parse_json, write_atomic


def update_settings(path: Path, values: dict[str, Any]) -> bool:
    """Sets these keys in a settings file, and returns whether the file had to be written."""
    data = path.read_bytes() if path.exists() else b""
    current = parse_json(data, str(path)) if decode(data).strip() else {}
    if current | values == current:
        return False
    # Resolved, so that a file which is a symlink into someone's dotfiles stays one.
    write_atomic(path.resolve(), dump_json(current | values), mode=path.stat().st_mode if data else None)
    return True
