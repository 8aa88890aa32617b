"""Large plain data that can be rebuilt, in a form that loads several times faster than JSON."""

import marshal
from contextlib import suppress
from pathlib import Path
from typing import Any
from zlib import crc32


def load_data(path: Path) -> Any:
    """The stored value, or None if the file is absent, damaged or from a Python that differs too much."""
    with suppress(OSError, EOFError, ValueError, TypeError):
        data = memoryview(path.read_bytes())
        if data[:4] == crc32(data[4:]).to_bytes(4):
            return marshal.loads(data[4:])
    return None


def save_data(path: Path, value: Any) -> None:
    """Stores built-in values, if the file can be written. The checksum reveals a write that was cut short."""
    data = marshal.dumps(value)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(crc32(data).to_bytes(4) + data)
