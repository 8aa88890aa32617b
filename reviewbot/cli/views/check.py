"""Describes the project's check command, asks for its approval, and shows its result."""

import sys

from reviewbot.cli import console, options
from reviewbot.core.text import one_line
from reviewbot.writing.check import GRANT_HINT, Check, CheckResult, seek_approval

_SHOWN_LINES = 15


def approve_check(check: Check | None, *, yes: bool) -> None:
    if check:
        typed = bool(options.given().get("check"))
        seek_approval(check, typed=typed, yes=yes, ask=console.ask if sys.stdin.isatty() else None)


def describe_check(check: Check | None) -> str:
    if check is None:
        return "Check: none. Set check.command, or pass --check."
    grants = check.sandbox.grants
    given = [*(word for word in ("network", "home") if getattr(grants, word)), *grants.read, *grants.write]
    how = f"sandboxed, with {', '.join(given)}" if given else "sandboxed"
    if obstacle := check.sandbox.unavailable_reason:
        how = f"will NOT be run: {obstacle}"
    return f"Check: {one_line(check.command)} ({how})"


def show_check(result: CheckResult) -> None:
    verdict = result.status.replace("not_run", "was not run")
    console.show(f"The check {verdict}{result.reason and ': '}{result.reason}.")
    if result.status == "failed":
        lines = result.output.splitlines()[-_SHOWN_LINES:]
        console.show_whole("".join(f"  {line}\n" for line in lines).rstrip())
        console.show(f"If it passes in your own shell: {GRANT_HINT}.")
