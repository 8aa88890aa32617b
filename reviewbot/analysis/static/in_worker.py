"""The static review as a worker process runs it."""

from collections.abc import Callable, Collection, Mapping, Sequence

from reviewbot.analysis.static.reviewer import StaticResult, check
from reviewbot.core.change import SourceFile
from reviewbot.core.findings import Severity
from reviewbot.storage.library import Library
from reviewbot.storage.worker import ask


class _ParentsCodebase:
    """The `Codebase` that the parent process lends."""

    def __init__(self, paths: Collection[str]) -> None:
        self._paths = paths

    def text(self, path: str) -> str | None:
        # Most questions are about modules that do not exist, and the busy parent is slow to answer.
        text: str | None = ask("text", path) if path in self._paths else None
        return text

    def files_with(
        self, words: Collection[str], among: Callable[[str], object] = bool
    ) -> dict[str, set[str]]:
        found: dict[str, set[str]] = ask("files_with", set(words), among)
        return found


def check_in_worker(
    files: Sequence[SourceFile],
    paths: Collection[str],
    own_rules: Mapping[str, str],
    language: str,
    block_on: Severity,
    skipped: Collection[str],
) -> StaticResult:
    """Runs `check`. `paths` are those of the whole codebase."""
    return check(
        files, _ParentsCodebase(paths), Library(own_rules), language, block_on=block_on, skipped=skipped
    )
