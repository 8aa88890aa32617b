"""Progress on standard error: a live view on a terminal, and plain lines anywhere else."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from reviewbot.core.events import Event, Events
from reviewbot.output import joblog
from reviewbot.output.run_progress import RunProgress


def can_redraw() -> bool:
    return sys.stderr.isatty() and os.environ.get("TERM", "").lower() not in ("dumb", "unknown")


@contextmanager
def progress(events: Events) -> Iterator[None]:
    """Shows the progress that the events report, for as long as the block runs."""
    run_progress = RunProgress()
    live = can_redraw()
    listening, drawing = True, False

    def listen(event: Event) -> None:
        nonlocal drawing
        if not listening:
            return
        line = run_progress.update(event)
        if not live or event["event"] == "waiting":
            _say(line)
        elif run_progress.tasks and not drawing:
            from reviewbot.output.live import live_view  # Only a terminal with something to watch needs it.

            drawing = True
            stack.enter_context(live_view(run_progress))

    events.listen(listen)
    with ExitStack() as stack:
        try:
            yield
        finally:
            listening = False


def _say(line: str | None) -> None:
    if line:
        # A closed standard error must not stop the review.
        with suppress(OSError):
            print(joblog.defused(line), file=sys.stderr, flush=True)
