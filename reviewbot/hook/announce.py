"""Words the outcome of a background review, and shows it on the desktop where there is one."""

import html
import shlex
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from reviewbot.core.text import one_line, plural
from reviewbot.git.push import Push
from reviewbot.hook.notices import Notice, name_of
from reviewbot.review.public.saved import load_report

_PATIENCE_SECONDS = 10
# The texts are arguments of the script, so that they are never read as AppleScript.
_APPLESCRIPT = ("on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run")


def of_report(push: Push, path: Path) -> Notice:
    report = load_report(path)
    if report.verdict == "blocked":
        first, *others = (finding for finding in report.findings if finding.blocking)
        more = f" and {plural(len(others), 'other finding')}" if others else ""
        outcome = f"is blocked by {first.id} ({one_line(first.title, 100)}){more}"
    elif report.verdict == "incomplete":
        outcome = "is incomplete"
    else:
        outcome = "passed" + (
            f", with {plural(report.summary.notable, 'finding')}" if report.summary.notable else ""
        )
    has_more = report.verdict != "pass" or report.summary.notable
    command = f" See `reviewbot show {shlex.quote(path.parent.name)}`." if has_more else ""
    text = f"{_subject(push)} {outcome}.{command}"
    return Notice(name=name_of(push), head=push.head, verdict=report.verdict, text=text, review=str(path))


def of_failure(push: Push, error: Exception) -> Notice:
    text = f"{_subject(push)} failed: {one_line(str(error), 300)}. Run `reviewbot diff` on that branch."
    return Notice(name=name_of(push), head=push.head, verdict="incomplete", text=text)


def provisional(push: Push) -> Notice:
    text = f"{_subject(push)} was stopped before its verdict. Run `reviewbot diff` on that branch."
    return Notice(name=name_of(push), head=push.head, verdict="incomplete", text=text, provisional=True)


def _subject(push: Push) -> str:
    return f"The background review of {one_line(name_of(push))} at {push.head[:8]}"


def on_desktop(notice: Notice, project_name: str) -> None:
    """Does nothing on a machine without a notifier, or without a desktop for it to reach."""
    title = one_line(f"reviewbot: {project_name}")
    if program := shutil.which("notify-send"):
        # Notification servers read the body as markup.
        argv = [program, "--app-name=reviewbot", "--", title, html.escape(notice.text, quote=False)]
    elif program := shutil.which("osascript"):
        argv = [program, *(word for line in _APPLESCRIPT for word in ("-e", line)), title, notice.text]
    else:
        return
    with suppress(OSError, subprocess.TimeoutExpired):
        subprocess.run(argv, input=b"", capture_output=True, timeout=_PATIENCE_SECONDS, check=False)
