"""Starts the worker and waits for it, for as long as the user is willing to."""

import json
import os
import selectors
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Literal

from reviewbot.core.events import Event, Events
from reviewbot.core.invocation import SELF
from reviewbot.git.push import Push

PUSH_NOW = b"p"
_EXIT_SECONDS = 10


@dataclass
class WaitResult:
    """What the worker had reported when the hook stopped waiting."""

    # A `push_reviewed` or `push_failed` event for each push that was finished.
    results: list[Event] = field(default_factory=list)
    # Why the hook left the worker running, if it did.
    detached_by: Literal["key", "max_wait"] | None = None


def wait_for_reviews(
    pushes: Sequence[Push], events: Events, terminal: int | None, max_wait: float | None
) -> WaitResult:
    """Waits until the worker ends, `max_wait` has passed, or the user presses `PUSH_NOW` on `terminal`."""
    pipe, null = subprocess.PIPE, subprocess.DEVNULL
    worker = subprocess.Popen(
        [*SELF, "hook", "work"], stdin=pipe, stdout=pipe, stderr=null, start_new_session=True
    )
    assert worker.stdin and worker.stdout
    waited = WaitResult()
    try:
        worker.stdin.write(json.dumps([asdict(push) for push in pushes]).encode() + b"\n")
        worker.stdin.flush()
        _follow(worker.stdout.fileno(), events, terminal, max_wait, waited)
    finally:
        with suppress(BrokenPipeError), worker.stdin:
            worker.stdin.write(b"&" if waited.detached_by else b"")
        if not waited.detached_by:
            with suppress(subprocess.TimeoutExpired):
                worker.wait(_EXIT_SECONDS)
    return waited


def _follow(
    output: int, events: Events, terminal: int | None, max_wait: float | None, waited: WaitResult
) -> None:
    deadline, pending = None if max_wait is None else time.monotonic() + max_wait, b""
    with selectors.SelectSelector() as selector:  # macOS cannot poll a terminal any other way.
        for source in {output, terminal or output}:
            selector.register(source, selectors.EVENT_READ)
        while not waited.detached_by:
            remaining = None if deadline is None else deadline - time.monotonic()
            ready = {key.fd for key, _ in selector.select(remaining)}
            if output in ready:
                if not (data := os.read(output, 1 << 16)):
                    return
                *lines, pending = (pending + data).split(b"\n")
                for event in map(json.loads, lines):
                    (waited.results.append if event["event"].startswith("push_") else events.forward)(event)
            elif terminal in ready and terminal:
                if not (keys := os.read(terminal, 64)):  # A closed terminal would stay readable for ever.
                    selector.unregister(terminal)
                waited.detached_by = "key" if PUSH_NOW in keys.lower() else None
            else:
                waited.detached_by = "max_wait"
