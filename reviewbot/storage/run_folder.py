"""The folder in which a review, council, team, fix or step of the lead keeps its logs and its trace."""

import itertools
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Self

from reviewbot.storage.files import write_atomic

# Folder names start with the time in this form, so that they sort by age.
TIMESTAMP = "%Y%m%d_%H%M%S"


def slugify(text: str, length: int, max_words: int | None = None) -> str:
    """The first words of `text`, fit for a folder's name. The caller masks the text."""
    return "-".join(re.findall(r"[^\W_]+", text.lower())[:max_words])[:length].strip("-")


@dataclass(frozen=True)
class RunFolder:
    """The files of one run."""

    path: Path
    # A run that has no results of its own keeps its logs in the folder itself, not in `logs/`.
    logs_only: bool = False

    @classmethod
    def create(cls, parent: Path, slug: str = "", *, logs_only: bool = False) -> Self:
        """Makes `<time>-<slug>` in `parent`, with `-2`, `-3` and so on appended if that name is taken."""
        name = "-".join(filter(None, [datetime.now().strftime(TIMESTAMP), slug]))
        parent.mkdir(parents=True, exist_ok=True)
        for suffix in itertools.chain([""], (f"-{number}" for number in itertools.count(2))):
            with suppress(FileExistsError):
                (path := parent / f"{name}{suffix}").mkdir()
                break
        return cls(path, logs_only)

    @classmethod
    def numbered(cls, parent: Path, name: str) -> Self:
        """The log folder for the next step of a longer piece of work: `01-<name>`, `02-<name>` and so on."""
        return cls(parent / f"{len(list(parent.glob('*/'))) + 1:02}-{name}", logs_only=True)

    @property
    def logs(self) -> Path:
        return self.path if self.logs_only else self.path / "logs"

    @property
    def trace(self) -> Path:
        return self.path / "trace.jsonl"

    def hide_from_git(self) -> None:
        """Has git ignore this folder and the runs beside it."""
        if not (shared := self.path.with_name(".gitignore")).exists():
            write_atomic(shared, "*\n")
        # A branch can commit the shared file with other content. The innermost file takes precedence.
        write_atomic(self.path / ".gitignore", "*\n")
