"""The process that reviews a push. It is separate from the hook, so that it can outlive the hook.

It reads its pushes as one JSON line, and writes events as JSON lines. When its input closes it
stops, unless the hook first wrote one more byte, which tells it to go on alone.
"""

import asyncio
import json
import os
import signal
import threading
from contextlib import suppress

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.events import Event, Events
from reviewbot.git.push import Push
from reviewbot.hook.outgoing import OutgoingPush
from reviewbot.hook.review import review_push
from reviewbot.workspace.project import Project


def serve(project: Project) -> None:
    # The read is unbuffered, because the bytes after this line are for `_stop_with_the_hook`.
    with open(0, "rb", buffering=0, closefd=False) as source:
        pushes = [Push(**values) for values in json.loads(source.readline())]
    threading.Thread(target=_stop_with_the_hook, daemon=True).start()
    events = Events(_send)
    for push in pushes:
        try:
            path = asyncio.run(review_push(OutgoingPush(project, push), events))
        except (ReviewbotError, OSError) as error:
            events.emit("push_failed", name=push.name, error=str(error), hint=getattr(error, "hint", ""))
        else:
            events.emit("push_reviewed", name=push.name, path=str(path))


def _stop_with_the_hook() -> None:
    if not os.read(0, 1):
        os.kill(os.getpid(), signal.SIGTERM)


def _send(event: Event) -> None:
    with suppress(OSError), open(1, "wb", closefd=False) as out:  # The hook may have exited.
        out.write(json.dumps(event).encode() + b"\n")
