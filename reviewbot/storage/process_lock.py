"""Identifies reviewbot's own processes by a lock that they hold, because process ids get reused."""

import fcntl
import os
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from reviewbot.storage.files import locked


def is_held(lock: Path) -> bool:
    try:
        with lock.open() as file:
            # The probe is a shared lock, so that two probes do not mistake each other for the holder.
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False


def stop_holder(lock: Path) -> None:
    with locked(lock.with_suffix(".turn")):
        _signal(lock)


def _signal(lock: Path) -> None:
    if is_held(lock):
        with suppress(ProcessLookupError, ValueError):
            os.kill(int(lock.read_text()), signal.SIGTERM)


@contextmanager
def holding(lock: Path, *, supersede: bool = False, busy: Exception | None = None) -> Iterator[None]:
    """Holds the lock. If another process has it, `supersede` stops that one; otherwise `busy` is raised."""
    with ExitStack() as held:
        # The outer lock keeps others from seeing the lock held before its process id is written.
        with locked(lock.with_suffix(".turn")):
            if supersede:
                _signal(lock)
            elif is_held(lock):
                raise busy or BlockingIOError
            held.enter_context(locked(lock))
            lock.write_text(str(os.getpid()))
        yield


def start_holder(lock: Path, argv: Sequence[str]) -> None:
    """Starts a process that outlives this one, and that holds the lock from its first moment."""
    null = subprocess.DEVNULL
    with locked(lock.with_suffix(".turn")), lock.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        child = subprocess.Popen(
            argv, stdin=null, stdout=null, stderr=null, pass_fds=[file.fileno()], start_new_session=True
        )
        file.write(str(child.pid))
