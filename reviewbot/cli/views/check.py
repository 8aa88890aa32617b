"""What the commands that change code do alike: the check's flags, its approval and its result."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from reviewbot.cli import console, options
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.text import one_line

if TYPE_CHECKING:
    from reviewbot.writing.check import Check, Checked

check_options = options.together(
    click.option(
        "--check",
        metavar="COMMAND",
        help="The project's check, such as 'pytest -q'. This approves it for this repository.",
    ),
    click.option("--no-check", is_flag=True, help="Run no check."),
    click.option(
        "--grant",
        "grants",
        multiple=True,
        metavar="network|home|PATH",
        help="Let the check use the network, or read your home folder or a path. Repeatable.",
    ),
)


def check_settings(check: str | None, no_check: bool, grants: Sequence[str]) -> dict[str, Any]:
    """The flags that were given, under their names in the settings."""
    from pathlib import Path

    from reviewbot.config.load import load

    if check is not None and (no_check or not check.strip()):
        raise click.UsageError("give --check a command, or --no-check, not both")
    sandbox: dict[str, Any] = {word: True for word in grants if word in ("network", "home")}
    if paths := [Path(word).expanduser().absolute() for word in grants if word not in sandbox]:
        if missing := next((path for path in paths if not path.exists()), None):
            raise ReviewbotError(f"{missing} does not exist", hint="grant network, home, or a path")
        sandbox["read"] = [*load(None, {}).settings.sandbox.read, *map(str, paths)]
    return {"sandbox": sandbox} | ({"check": {"command": check}} if check or no_check else {})


def approve_check(check: "Check | None", *, typed: bool, yes: bool) -> None:
    import sys

    from reviewbot.writing.check import seek_approval

    if check:
        seek_approval(check, typed=typed, yes=yes, ask=console.ask if sys.stdin.isatty() else None)


def planned_check(check: "Check | None") -> str:
    if check is None:
        return "Check: none. Set check.command, or pass --check."
    grants = check.sandbox.grants
    given = [*(word for word in ("network", "home") if getattr(grants, word)), *grants.read, *grants.write]
    how = f"sandboxed, with {', '.join(given)}" if given else "sandboxed"
    if obstacle := check.sandbox.obstacle:
        how = f"will NOT be run: {obstacle}"
    return f"Check: {one_line(check.command)} ({how})"


def show_check(checked: "Checked | None") -> None:
    from reviewbot.writing.check import GRANT_HINT

    if checked is None:
        return
    verdict = checked.status.replace("not_run", "was not run")
    console.show(f"The check {verdict}{checked.reason and ': '}{checked.reason}.")
    if checked.status == "failed":
        console.show_whole("".join(f"  {line}\n" for line in checked.output.splitlines()[-15:]).rstrip())
        console.show(f"If it passes in your own shell: {GRANT_HINT}.")
