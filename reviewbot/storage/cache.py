"""Remembers answers by the content that was asked about. Losing it costs calls and nothing else."""

import sqlite3
import time
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from reviewbot.core.model import M

MAX_BYTES = 50_000_000


class Cache:
    """Stores pydantic models by key in SQLite. A failure to read or write is a warning, never an error."""

    def __init__(self, folder: Path, *, read: bool = True, max_bytes: int = MAX_BYTES) -> None:
        """Sets up the cache. If `read` is false, nothing is returned, but new values are still stored."""
        self.reads = read
        self.warnings: list[str] = []
        self._path = folder / "cache.sqlite"
        self._max_bytes = max_bytes

    def get(self, keys: Collection[str], model: type[M]) -> dict[str, M]:
        found: dict[str, M] = {}
        if self.reads and keys and self._path.exists():
            with self._tolerant(), self._database() as database:
                for key in keys:
                    for (value,) in database.execute("SELECT value FROM answers WHERE key = ?", (key,)):
                        with suppress(ValidationError):
                            found[key] = model.model_validate_json(value)
                database.executemany(
                    "UPDATE answers SET used = ? WHERE key = ?", [(time.time(), k) for k in found]
                )
        return found

    def count(self, prefixes: Collection[str]) -> Counter[str]:
        """How many keys start with each prefix."""
        counts: Counter[str] = Counter()
        if self.reads and self._path.exists():
            with self._tolerant(), self._database() as database:
                for prefix in prefixes:
                    query = "SELECT count(*) FROM answers WHERE key BETWEEN ? AND ?"
                    (counts[prefix],) = database.execute(query, (prefix, f"{prefix}~")).fetchone()
        return counts

    def put(self, values: Mapping[str, BaseModel]) -> None:
        """Stores all values or none. A cache that is too large drops its least recently used values."""
        if not values:
            return
        rows = [
            (key, time.time(), value.model_dump_json(exclude_defaults=True)) for key, value in values.items()
        ]
        with self._tolerant(), self._database() as database:
            database.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", rows)
            size = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size"  # noqa: E501
            oldest = "SELECT key FROM answers ORDER BY used LIMIT (SELECT count(*) / 4 + 1 FROM answers)"
            while database.execute(size).fetchone()[0] > self._max_bytes:
                if not database.execute(f"DELETE FROM answers WHERE key IN ({oldest})").rowcount:
                    break

    def clear(self) -> None:
        self._path.unlink(missing_ok=True)

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self._path, timeout=30)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute(
                "CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, used REAL, value TEXT)"
            )
            yield database

    @contextmanager
    def _tolerant(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, OSError) as error:
            self.warnings = [f"The cache could not be used ({error}), so calls may be repeated."]
        except sqlite3.DatabaseError:
            self.warnings = ["The cache is damaged and cannot be deleted, so calls may be repeated."]
            with suppress(OSError):
                self.clear()
                self.warnings = ["The cache was damaged and has been emptied."]
