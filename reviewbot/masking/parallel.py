"""Spreads the slowest part of a large scan over the machine's cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from itertools import chain, islice
from queue import SimpleQueue

from reviewbot.masking.guesses import guessed
from reviewbot.masking.secret import Secret
from reviewbot.storage.worker import Worker, WorkerError

# A text and its path.
File = tuple[str, str]
Batch = list[File]
Guesses = Sequence[list[Secret] | None]

_BATCH_CHARACTERS = 500_000
# Fewer batches than this are scanned sooner than workers start.
_FEWEST_BATCHES = 4
_MOST_WORKERS = 8


def guessed_by_workers(
    files: Iterable[File], is_wanted: Callable[[File], bool]
) -> Iterator[tuple[File, list[Secret] | None]]:
    """Yields every file with its guessed secrets, or with None where they are left to the caller.

    That is so for files that are not wanted, for a small scan, and when a worker fails.
    """
    batches, count = _batches(files), min(os.cpu_count() or 1, _MOST_WORKERS)
    first = list(islice(batches, _FEWEST_BATCHES))
    idle: SimpleQueue[Worker] = SimpleQueue()
    asked: deque[tuple[Batch, Future[Guesses]]] = deque()
    with ExitStack() as stack:
        threads = stack.enter_context(ThreadPoolExecutor(count))
        with suppress(OSError):
            for _ in range(count if len(first) == _FEWEST_BATCHES and count > 1 else 0):
                idle.put(stack.enter_context(closing(Worker())))
        has_workers = not idle.empty()
        for batch in chain(first, batches, [[]]):
            if wanted := list(filter(is_wanted, batch)) if has_workers else []:
                asked.append((wanted, threads.submit(_ask, idle, wanted)))
            taken = {path for _, path in wanted}
            yield from ((file, None) for file in batch if file[1] not in taken)
            # Only a few batches wait, which bounds the memory. The empty one at the end collects the rest.
            while len(asked) > (2 * count if batch else 0):
                done, answer = asked.popleft()
                yield from zip(done, answer.result(), strict=True)


def _batches(files: Iterable[File]) -> Iterator[Batch]:
    batch, size = [], 0
    for file in files:
        batch.append(file)
        if (size := size + len(file[0])) >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _ask(idle: SimpleQueue[Worker], batch: Batch) -> Guesses:
    worker = idle.get()
    try:
        return worker.call(_guess, batch)
    except WorkerError:
        return [None] * len(batch)
    finally:
        idle.put(worker)


def _guess(batch: Batch) -> list[list[Secret]]:
    return [list(guessed(text, path)) for text, path in batch]
