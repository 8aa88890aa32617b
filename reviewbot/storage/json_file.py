"""A JSON file that holds one validated model, and that several processes may edit."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Generic

from reviewbot.core.model import M
from reviewbot.storage.files import locked, parse_stored, read_stored, write_atomic


@dataclass(frozen=True)
class JsonFile(Generic[M]):
    """Writes are atomic, so reading needs no lock. A damaged file raises an error and is left as it is."""

    path: Path
    model: type[M]
    # Makes the value that stands for a missing file. Without it, reading one raises `FileNotFoundError`.
    default: Callable[[], M] | None = None
    _: KW_ONLY
    indent: int | None = 2
    exclude_none: bool = False

    def read(self) -> M:
        if self.default is None:
            return parse_stored(self.path.read_bytes(), str(self.path), self.model)
        return read_stored(self.path, self.model) or self.default()

    def write(self, value: M) -> None:
        write_atomic(self.path, value.model_dump_json(indent=self.indent, exclude_none=self.exclude_none))

    @contextmanager
    def editing(self) -> Iterator[M]:
        """Yields the value while holding the file's lock, and saves it unless the block raises."""
        with locked(self.path.with_suffix(".lock")):
            value = self.read()
            yield value
            self.write(value)
