"""What the user sees and decides while `git push` waits on the hook."""

import os
from collections.abc import Iterator
from pathlib import Path

from reviewbot.cli import common, console
from reviewbot.core.errors import ExitCode, ReviewbotError
from reviewbot.core.events import Event, Events
from reviewbot.core.settings import HookSettings
from reviewbot.git.push import read_updates
from reviewbot.hook.outgoing import Outgoing, pushes_of
from reviewbot.masking.scanner import Scanner
from reviewbot.storage.library import Library
from reviewbot.workspace.project import Project

_SKIP = "`REVIEWBOT_SKIP=1 git push` pushes without the models; secrets still block."
_WAY_ON = {
    ExitCode.BLOCKED: f"Fix what blocks and push again, or dismiss it with `reviewbot dismiss`. {_SKIP}",
    ExitCode.INCOMPLETE: f"Push again to do only what is missing. {_SKIP}",
}


def skipping() -> bool:
    return os.environ.get("REVIEWBOT_SKIP", "").lower() not in ("", "0", "false", "no")


def gate_push(remote: str, refs: str, scanner: Scanner) -> int:
    pushes = pushes_of(
        Project.open(common.here(), os.environ, scanner=scanner), remote, read_updates(refs, os.environ)
    )
    excuses = [_excuse(push) for push in pushes]
    if leaking := [push for push in pushes if _stopped_by_secrets(push)]:
        places = dict.fromkeys(place for push in leaking for place in _places_of_secrets(push))
        console.say(
            f"reviewbot: push stopped. Take the secret out of {' or '.join(places)}, or if it is not real,"
            " dismiss it with `reviewbot dismiss`."
        )
        return ExitCode.BLOCKED
    for push, excuse in zip(pushes, excuses, strict=True):
        if excuse:
            console.say(f"reviewbot: {push.push.name}: {excuse}.")
    waiting = [push for push, excuse in zip(pushes, excuses, strict=True) if not excuse]
    code = _review(waiting) if waiting else ExitCode.PASS
    if code:
        console.say(f"reviewbot: push stopped. {_WAY_ON[code]}")
    return code


def _excuse(push: Outgoing) -> str | None:
    """Why it needs no review now."""
    if push.push.notes or not push.push.commits:
        return "no new code to review; no secret found"
    if skipping():
        return "not reviewed (REVIEWBOT_SKIP); no secret found"
    if not push.push.gated:
        return "not reviewed (not in hook.branches); no secret found"
    return "already reviewed, and it passed" if push.has_passed() else None


def _places_of_secrets(push: Outgoing) -> Iterator[str]:
    """Where a secret of this push can be, each with the way to remove one from there."""
    if push.push.notes:
        yield "the history of the notes (an edit is not enough; move their ref back with `git update-ref`)"
    elif push.push.commits:
        yield "the commits themselves (`git commit --amend` or `git rebase -i`)"
    if push.push.objects:
        yield "the tag (`git tag --force --annotate`)"


def _stopped_by_secrets(push: Outgoing) -> bool:
    if found := push.blocking_secrets():
        import asyncio

        from reviewbot.hook.review import report_secrets

        _print(asyncio.run(report_secrets(push, found)), push.pushed[0].config.library)
    return bool(found)


def _review(pushes: list[Outgoing]) -> ExitCode:
    from reviewbot.hook.wait import PUSH_NOW, wait_for_reviews
    from reviewbot.output.keyboard import keyboard
    from reviewbot.output.progress import progress

    config, events = pushes[0].pushed[0].config, Events()
    settings = config.settings.hook
    with keyboard() as terminal:
        if terminal:
            console.say(
                f"reviewbot: press {PUSH_NOW.decode()} to push now; the review will finish in the background."
            )
        with progress(events):
            waited = wait_for_reviews([it.push for it in pushes], events, terminal, settings.max_wait)
    codes = {_outcome(result, config.library, settings) for result in waited.results}
    if waited.left:
        cause = (
            "Pushing now"
            if waited.left == "key"
            else f"No verdict in {settings.max_wait:g} s (hook.max_wait)"
        )
        console.say(
            f"reviewbot: {cause}. The review goes on in the background; `reviewbot show` will have it."
        )
    elif len(waited.results) < len(pushes):
        console.say("reviewbot: the review ended without a verdict. `reviewbot diff` will say why.")
    if len(waited.results) < len(pushes) and waited.left != "key":
        codes.add(ExitCode.INCOMPLETE)
    if codes - {ExitCode.PASS} == {ExitCode.INCOMPLETE} and settings.on_incomplete != "block":
        console.say("reviewbot: the review is incomplete; pushing anyway (hook.on_incomplete).")
        return ExitCode.PASS
    return min(codes - {ExitCode.PASS}, default=ExitCode.PASS)


def _outcome(result: Event, library: Library, settings: HookSettings) -> ExitCode:
    if result["event"] == "push_failed":
        console.complain(ReviewbotError(f"{result['name']}: {result['error']}", hint=result["hint"]))
        return ExitCode.INCOMPLETE
    return _print(Path(result["path"]), library, quiet=settings.on_incomplete == "allow")


def _print(path: Path, library: Library, *, quiet: bool = False) -> ExitCode:
    """`quiet` leaves out a report that is only incomplete."""
    from reviewbot.review.state.report_reader import load_report

    report = load_report(path)
    if not (quiet and report.verdict == "incomplete"):
        common.print_report(report, "text", library, path.with_suffix(".md"))
    return report.exit_code
