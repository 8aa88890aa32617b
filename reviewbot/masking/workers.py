"""Spreads the slowest part of a large scan over the machine's cores. A worker runs this module."""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import chain, islice
from queue import SimpleQueue

from reviewbot.masking.secret import Secret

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
    idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
    asked: deque[tuple[Batch, Future[list[list[Secret]]]]] = deque()
    with suppress(OSError), ExitStack() as stack:
        workers = [stack.enter_context(_start()) for _ in range(count)]
        threads = stack.enter_context(ThreadPoolExecutor(count))
        for worker in workers:
            stack.callback(worker.kill)
            idle.put(worker)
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


def _start() -> subprocess.Popen[bytes]:
    # `multiprocessing` would import modules from the current folder, which holds the code under review.
    argv = [sys.executable, "-P", "-m", __name__]
    return subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def _ask(idle: SimpleQueue[subprocess.Popen[bytes]], batch: Batch) -> list[list[Secret]]:
    worker = idle.get()
    assert worker.stdin and worker.stdout
    try:
        worker.stdin.write(pickle.dumps(batch))
        worker.stdin.flush()
        answer: list[list[Secret]] = pickle.load(worker.stdout)
    except (OSError, EOFError, pickle.UnpicklingError):
        answer = []
    finally:
        idle.put(worker)
    return answer


def _serve() -> None:
    """Answers each batch, until the end of the input ends the process."""
    from reviewbot.masking.guesses import guessed

    os.nice(5)  # On a new machine the vendors' rules are compiled meanwhile, and that takes longest.
    while True:
        batch = pickle.load(sys.stdin.buffer)
        pickle.dump([list(guessed(text, path)) for text, path in batch], sys.stdout.buffer)
        sys.stdout.flush()


if __name__ == "__main__":
    _serve()
