"""Shows a review while it runs."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from reviewbot.cli import console
from reviewbot.core.events import Event, Events
from reviewbot.output.progress import progress


@contextmanager
def watching(events: Events, *, panes: bool) -> Iterator[None]:
    """Shows a review's progress. With `panes`, each agent's log is also shown in a pane."""
    with ExitStack() as stack:

        def open_panes(event: Event) -> None:
            if event["event"] == "logs_opened":
                from reviewbot.output.panes import watch

                stack.enter_context(watch.panes(events, Path(event["path"]), os.environ, console.say))

        if panes:
            events.listen(open_panes)
        stack.enter_context(progress(events))
        yield
