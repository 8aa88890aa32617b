"""The process that reviews a push. It is separate from the hook, so that it can outlive the hook.

It reads its pushes as one JSON line, and writes events as JSON lines. When its input closes it
stops, unless the hook first wrote one more byte, which tells it to go on alone.
"""

import asyncio
import json
import os
import signal
import threading
from contextlib import ExitStack, suppress

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.events import Event, Events
from reviewbot.git.push import Push
from reviewbot.hook import announce, notices
from reviewbot.hook.notices import Notice
from reviewbot.hook.outgoing import OutgoingPush
from reviewbot.hook.review import review_push
from reviewbot.review.public.saved import running
from reviewbot.workspace.project import Project


def serve(project: Project) -> None:
    # The read is unbuffered, because the bytes after this line are for `_stop_with_the_hook`.
    with open(0, "rb", buffering=0, closefd=False) as source:
        pushes = [Push(**values) for values in json.loads(source.readline())]
    alone = threading.Event()
    threading.Thread(target=_stop_with_the_hook, args=[alone], daemon=True).start()
    with ExitStack() as stack:
        # A push that waits for its turn counts as running too.
        announcements = [stack.enter_context(ExitStack()) for _ in pushes]
        for push, announcement in zip(pushes, announcements, strict=True):
            announcement.enter_context(running.announced(project.repo, push.branch, push.head))
            notices.leave(project.repo, announce.provisional(push), pushed=True)
        for push, announcement in zip(pushes, announcements, strict=True):
            with announcement:
                notice = _review(OutgoingPush(project, push))
            if alone.is_set():
                announce.on_desktop(notice, project.repo.root.name)


def _review(outgoing: OutgoingPush) -> Notice:
    """Leaves a notice before it tells the hook, which marks the notice as read if it shows the outcome."""
    push, events = outgoing.push, Events(_send)
    try:
        path = asyncio.run(review_push(outgoing, events))
    except (ReviewbotError, OSError) as error:
        notice = announce.of_failure(push, error)
        event, details = "push_failed", {"error": str(error), "hint": getattr(error, "hint", "")}
    else:
        notice, event, details = announce.of_report(push, path), "push_reviewed", {"path": str(path)}
    notices.leave(outgoing.repo, notice, pushed=True)
    events.emit(event, name=push.name, **details)
    return notice


def _stop_with_the_hook(alone: threading.Event) -> None:
    if os.read(0, 1):
        alone.set()
    else:
        os.kill(os.getpid(), signal.SIGTERM)


def _send(event: Event) -> None:
    with suppress(OSError), open(1, "wb", closefd=False) as out:  # The hook may have exited.
        out.write(json.dumps(event).encode() + b"\n")
