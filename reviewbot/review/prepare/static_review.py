"""Gets the static reviewer's result in the quickest way: from an earlier run, a worker or this process."""

from collections.abc import Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

from reviewbot.analysis import static
from reviewbot.analysis.static.in_worker import check_in_worker
from reviewbot.core.change import SourceFile
from reviewbot.core.findings import Severity
from reviewbot.review.prepare.memo import Memo
from reviewbot.storage.worker import Worker, WorkerError
from reviewbot.workspace.workspace import Workspace

# Less text than this is checked sooner than a worker starts.
_WORKER_CHARACTERS = 400_000


class StaticReview:
    """The static review of a change. Close it to end a worker that `start_early` began."""

    def __init__(
        self, workspace: Workspace, files: Sequence[SourceFile], skipped: Collection[str], memo: Memo
    ) -> None:
        config, settings = workspace.config, workspace.config.settings
        block_on = Severity.NIT if settings.strict else settings.block_on
        self._files, self._codebase, self._library = files, workspace.head, config.library
        self._options = (config.language, block_on, sorted(skipped))
        self._entry = memo.entry(static.StaticResult, config.library.project, self._options)
        self._worker: Worker | None = None
        self._early: Future[static.StaticResult] | None = None

    def start_early(self) -> None:
        """Checks a large change on another core, while this process prepares the models' calls."""
        size = sum(len(file.old) + len(file.new) for file in self._files)
        if size >= _WORKER_CHARACTERS and self._entry.earlier is None:
            with suppress(OSError):
                self._worker = worker = Worker()
                # A thread sends copies, because this one fills the originals' cached properties meanwhile.
                files = [replace(file, change=replace(file.change)) for file in self._files]
                args = (files, set(self._codebase.tree.entries), self._library.project, *self._options)
                self._early = ThreadPoolExecutor(1).submit(
                    lambda: worker.call(check_in_worker, *args, lender=self._codebase)
                )

    def result(self) -> static.StaticResult:
        return self._entry.get(self._checked, keep=lambda result: not result.failures)

    def _checked(self) -> static.StaticResult:
        with suppress(WorkerError):
            if self._early:
                return self._early.result()
        language, block_on, skipped = self._options
        return static.check(
            self._files, self._codebase, self._library, language, block_on=block_on, skipped=skipped
        )

    def close(self) -> None:
        if self._worker:
            self._worker.close()
