"""Runs reviewbot's own functions in another process, which lets Python use another core.

`multiprocessing` is not used, because its processes import modules from the current folder, and that holds
the code under review.
"""

import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")

_ASKING = threading.Lock()


class WorkerError(Exception):
    """The worker failed or was closed. The caller can do the work itself, and so meet any real error."""


class Worker:
    """A process that runs one call at a time. It ends when it is closed, or when its parent does."""

    def __init__(self) -> None:
        argv = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)

    def call(self, function: Callable[..., T], *args: object, lender: object = None) -> T:
        """Calls a module's function in the worker, where `ask` reaches the methods of `lender`."""
        method, values = self._exchange((function, args))
        while method:
            method, values = self._exchange(getattr(lender, method)(*values))
        result: T = values
        return result

    def _exchange(self, message: object) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(pickle.dumps(message))
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError) as error:
            raise WorkerError from error

    def close(self) -> None:
        self._process.terminate()
        with suppress(OSError), self._process:  # This closes the pipes and waits for the exit.
            pass


def ask(method: str, *args: object) -> Any:
    """In a worker, calls a method of the object that came with the current call."""
    with _ASKING:
        _send((method, args))
        return pickle.load(sys.stdin.buffer)


def serve() -> None:
    # As an exception, the signal lets the running function remove its temporary files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    while True:
        function, args = pickle.load(sys.stdin.buffer)
        _send((None, function(*args)))


def _send(message: object) -> None:
    sys.stdout.buffer.write(pickle.dumps(message))
    sys.stdout.buffer.flush()
