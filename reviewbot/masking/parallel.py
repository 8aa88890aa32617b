"""Spreads the slowest part of a large scan over the machine's cores."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from itertools import chain, islice
from queue import SimpleQueue

from reviewbot.masking.guesses import guessed
from reviewbot.masking.secret import Secret
from reviewbot.storage.worker import Worker, WorkerError

# Each item is a text and its path.
Batch = list[tuple[str, str]]

_BATCH_CHARACTERS = 500_000
# Fewer batches than this are scanned sooner than workers start.
_FEWEST_BATCHES = 4
_MOST_WORKERS = 8


def guessed_by_workers(files: Iterable[tuple[str, str]]) -> Iterator[tuple[tuple[str, str], list[Secret]]]:
    """Yields files with their guessed secrets. A small scan is left out, as is what a worker fails at."""
    batches, count = _batches(files), min(os.cpu_count() or 1, _MOST_WORKERS)
    first = list(islice(batches, _FEWEST_BATCHES))
    if len(first) < _FEWEST_BATCHES or count == 1:
        return
    idle: SimpleQueue[Worker] = SimpleQueue()
    asked: deque[tuple[Batch, Future[list[list[Secret]]]]] = deque()
    with suppress(OSError), ExitStack() as stack:
        threads = stack.enter_context(ThreadPoolExecutor(count))
        for _ in range(count):
            idle.put(stack.enter_context(closing(Worker())))
        for batch in chain(first, batches, [[]]):
            asked.append((batch, threads.submit(_ask, idle, batch)))
            # Only a few batches wait, which bounds the memory. The empty one at the end collects the rest.
            while len(asked) > (4 * count if batch else 0):
                done, answer = asked.popleft()
                yield from zip(done, answer.result(), strict=False)


def _batches(files: Iterable[tuple[str, str]]) -> Iterator[Batch]:
    batch, size = [], 0
    for file in files:
        batch.append(file)
        if (size := size + len(file[0])) >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _ask(idle: SimpleQueue[Worker], batch: Batch) -> list[list[Secret]]:
    worker = idle.get()
    try:
        return worker.call(_guess, batch)
    except WorkerError:
        return []
    finally:
        idle.put(worker)


def _guess(batch: Batch) -> list[list[Secret]]:
    return [list(guessed(text, path)) for text, path in batch]
