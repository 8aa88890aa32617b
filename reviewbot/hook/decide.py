"""Decides whether a push may go on. The imports of the review are late, as many pushes need none."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from reviewbot.core.errors import ExitCode, ReviewbotError
from reviewbot.core.events import Event, Events
from reviewbot.core.report import Report
from reviewbot.git.objects import Blobs
from reviewbot.git.push import outgoing as outgoing_refs
from reviewbot.git.push import read_updates
from reviewbot.hook import notices
from reviewbot.hook.outgoing import OutgoingPush, pushes_of
from reviewbot.hook.skip import skip_requested
from reviewbot.storage.library import Library
from reviewbot.workspace.project import Project

_SKIP = "`REVIEWBOT_SKIP=1 git push` pushes without the models; secrets still block."
_NEXT_STEP = {
    ExitCode.BLOCKED: f"Fix what blocks and push again, or dismiss it with `reviewbot dismiss`. {_SKIP}",
    ExitCode.INCOMPLETE: "Push again to do only what is missing, or choose an engine with"
    f" `reviewbot hook install --engine NAME`. {_SKIP}",
}


class PushUI(Protocol):
    """How the hook reaches the user who waits on `git push`."""

    def say(self, message: str) -> None: ...

    def show_error(self, error: ReviewbotError) -> None: ...

    def show_report(self, report: Report, library: Library, saved: Path) -> None: ...

    def watch(self, events: Events) -> AbstractContextManager[int | None]:
        """Shows progress, and gives the descriptor from which keys can be read, if there is a terminal."""


def decide_push(project: Project, remote: str, refs: str, ui: PushUI) -> ExitCode:
    """Returns the pre-push hook's exit code. `refs` is what git wrote to the hook's standard input."""
    updates = read_updates(refs, project.environ)
    try:
        return _decide(pushes_of(project, remote, updates), ui)
    except ReviewbotError as error:
        if not skip_requested():
            error.hint = f"{error.hint}. {_SKIP}" if error.hint else _SKIP
            raise
        # The scan for secrets needs no settings or dismissals, so broken ones do not stop a skipped review.
        pushes = (OutgoingPush(project, push) for push in outgoing_refs(project.repo, remote, updates))
        if any(push.leaks(Blobs(project.repo)) for push in pushes):
            ui.say("push stopped. It seems to hold a secret, which cannot be reported until this is mended:")
            raise
        ui.say(f"not reviewed (REVIEWBOT_SKIP); no secret found. A review would have failed: {error}")
        return ExitCode.PASS


def _decide(pushes: list[OutgoingPush], ui: PushUI) -> ExitCode:
    reasons = [_reason_to_skip(outgoing) for outgoing in pushes]
    if leaking := [outgoing for outgoing in pushes if _report_secrets(outgoing, ui)]:
        places = dict.fromkeys(place for outgoing in leaking for place in _places_of_secrets(outgoing))
        ui.say(
            f"push stopped. Take the secret out of {' or '.join(places)}, or if it is not real,"
            " dismiss it with `reviewbot dismiss`."
        )
        return ExitCode.BLOCKED
    unreviewed = []
    for outgoing, reason in zip(pushes, reasons, strict=True):
        if reason:
            ui.say(f"{outgoing.push.name}: {reason}.")
        else:
            unreviewed.append(outgoing)
    code = _review(unreviewed, ui) if unreviewed else ExitCode.PASS
    if code:
        ui.say(f"push stopped. {_NEXT_STEP[code]}")
    return code


def _reason_to_skip(outgoing: OutgoingPush) -> str | None:
    if not (outgoing.push.is_code and outgoing.push.commits):
        return "no new code to review; no secret found"
    if skip_requested():
        return "not reviewed (REVIEWBOT_SKIP); no secret found"
    if not outgoing.push.gated:
        return "not reviewed (not in hook.branches); no secret found"
    return "already reviewed, and it passed" if outgoing.has_passed() else None


def _places_of_secrets(outgoing: OutgoingPush) -> Iterator[str]:
    """Where a secret of this push can be, each with the way to remove one from there."""
    if outgoing.push.notes:
        yield "the history of the notes (an edit is not enough; move their ref back with `git update-ref`)"
    elif outgoing.push.commits:
        yield "the commits themselves (`git commit --amend` or `git rebase -i`)"
    if outgoing.push.objects:
        yield "the tag (`git tag --force --annotate`)"


def _report_secrets(outgoing: OutgoingPush, ui: PushUI) -> bool:
    """Shows the secrets that block this push, and returns whether there are any."""
    if found := outgoing.blocking_secrets():
        import asyncio

        from reviewbot.hook.review import report_secrets

        _show_report(asyncio.run(report_secrets(outgoing, found)), outgoing.config.library, ui)
    return bool(found)


def _review(pushes: list[OutgoingPush], ui: PushUI) -> ExitCode:
    from reviewbot.hook.wait import wait_for_reviews

    config, events = pushes[0].config, Events()
    settings = config.settings.hook
    attended = pushes
    try:
        with ui.watch(events) as keys:
            waited = wait_for_reviews([outgoing.push for outgoing in pushes], events, keys, settings.max_wait)
        attended = pushes[: len(waited.results)] if waited.detached_by else pushes
    finally:
        for outgoing in attended:
            notices.mark_read(outgoing.repo, outgoing.push)
    quiet = settings.on_incomplete == "allow"
    codes = {_show_outcome(result, config.library, ui, quiet=quiet) for result in waited.results}
    unfinished = len(waited.results) < len(pushes)
    in_background = (
        "The review goes on in the background; your next reviewbot command or push gives its verdict."
    )
    if waited.detached_by == "key":
        ui.say(f"Pushing now. {in_background}")
    elif waited.detached_by:
        ui.say(f"No verdict in {settings.max_wait:g} s (hook.max_wait). {in_background}")
    elif unfinished:
        ui.say("the review ended without a verdict. `reviewbot diff` will say why.")
    if unfinished and waited.detached_by != "key":
        codes.add(ExitCode.INCOMPLETE)
    code = min(codes - {ExitCode.PASS}, default=ExitCode.PASS)
    if code == ExitCode.INCOMPLETE and settings.on_incomplete != "block":
        ui.say("the review is incomplete; pushing anyway (hook.on_incomplete).")
        return ExitCode.PASS
    return code


def _show_outcome(result: Event, library: Library, ui: PushUI, *, quiet: bool) -> ExitCode:
    if result["event"] == "push_failed":
        ui.show_error(ReviewbotError(f"{result['name']}: {result['error']}", hint=result["hint"]))
        return ExitCode.INCOMPLETE
    return _show_report(Path(result["path"]), library, ui, quiet=quiet)


def _show_report(path: Path, library: Library, ui: PushUI, *, quiet: bool = False) -> ExitCode:
    """Shows a saved report and returns the exit code. `quiet` hides a report that is "incomplete"."""
    from reviewbot.review.public.saved import load_report

    report = load_report(path)
    if not (quiet and report.verdict == "incomplete"):
        ui.show_report(report, library, path.with_suffix(".md"))
    return report.exit_code
