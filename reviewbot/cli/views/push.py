"""What the user sees while `git push` waits on the hook."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reviewbot.cli import console
from reviewbot.cli.views.report import print_report
from reviewbot.core.events import Events
from reviewbot.core.report import Report
from reviewbot.storage.library import Library


class PushView:
    """A `PushUI` for the terminal."""

    show_error = staticmethod(console.complain)

    def say(self, message: str) -> None:
        console.say(f"reviewbot: {message}")

    def show_report(self, report: Report, library: Library, saved: Path) -> None:
        print_report(report, "text", library, saved)

    @contextmanager
    def watch(self, events: Events) -> Iterator[int | None]:
        from reviewbot.hook.wait import PUSH_NOW
        from reviewbot.output.keyboard import keyboard
        from reviewbot.output.progress import progress

        with keyboard() as keys:
            if keys:
                self.say(f"press {PUSH_NOW.decode()} to push now; the review will finish in the background.")
            with progress(events):
                yield keys
