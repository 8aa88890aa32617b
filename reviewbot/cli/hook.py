"""`reviewbot hook`."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reviewbot.cli import console, current, options
from reviewbot.core.errors import ReviewbotError

if TYPE_CHECKING:
    from reviewbot.git.repo import Repo


@click.group()
def hook() -> None:
    """Review each push before it leaves.

    \b
      reviewbot hook install                gate `git push`
      reviewbot hook install --background   also review after each commit, so that pushes need not wait
      REVIEWBOT_SKIP=1 git push             skip the models once; secrets still block
    """


@hook.command()
@click.option("--background", is_flag=True, help="Also start the review after each commit.")
@options.engine
def install(background: bool) -> None:
    """Install the pre-push hook. Hooks that you have keep running.

    \b
      reviewbot hook install
      reviewbot hook install --background --engine codex
    """
    current.scanner()  # On a new machine this compiles the secret rules, so that the first push need not.

    from reviewbot.config.checkout import checkout_config
    from reviewbot.hook.install import install
    from reviewbot.runner.sync import chosen_engines

    repo, flags = _repository(), options.settings()
    pool = chosen_engines(checkout_config(repo, flags))
    for warning in install(repo, flags.get("engine", ()), console.show, background=background):
        console.warn(warning)
    if pool.choices or pool.rules_only:
        names = ", ".join(dict(pool.choices)) or "the static rules alone"
        console.show(f"Pushes are reviewed with: {names}.")
    else:
        console.warn("no model is usable, so every push would stop as incomplete. See `reviewbot doctor`.")


@hook.command()
def uninstall() -> None:
    """Remove the hooks, and put back what was there.

    \b
      reviewbot hook uninstall
    """
    from reviewbot.hook.install import uninstall

    remarks = uninstall(current.repo())
    console.show("The hook is not installed." if remarks is None else "\n".join(["Uninstalled.", *remarks]))


@hook.command()
@options.text_or_json
def status(form: str) -> None:
    """Say whether the hooks are active, and how each branch's review stands.

    \b
      reviewbot hook status --format json
    """
    from reviewbot.cli.views.hook import status_text
    from reviewbot.hook.install import status

    console.print_result(status(_repository()), form, status_text)


def _repository() -> "Repo":
    """The current repository. In a Jujutsu repository that git cannot see, the error says what to do."""
    from reviewbot.git.hooks.managers import jujutsu_warning

    try:
        return current.repo()
    except ReviewbotError:
        if warning := jujutsu_warning(Path.cwd()):
            raise ReviewbotError("git sees no working tree here", hint=warning) from None
        raise


@hook.command(hidden=True)
@click.argument("remote", required=False, envvar="PRE_COMMIT_REMOTE_NAME", default="origin")
@click.argument("url", required=False)
def run(remote: str, url: str | None) -> int:
    """The pre-push hook itself."""
    project = current.project()

    from reviewbot.cli.views.push import PushView
    from reviewbot.hook.decide import decide_push

    refs = "" if sys.stdin.isatty() else sys.stdin.buffer.read().decode(errors="replace")
    return decide_push(project, remote, refs, PushView())


@hook.command(hidden=True)
def work() -> None:
    """The worker that the pre-push hook starts."""
    project = current.project()

    from reviewbot.hook.worker import serve

    serve(project)


@hook.command("after-commit", hidden=True)
def after_commit() -> None:
    """The post-commit hook itself."""
    with suppress(OSError):
        os.setsid()  # In a session of its own, the review survives when the terminal is closed.

    from reviewbot.hook import background
    from reviewbot.hook.decide import skip_requested

    if not skip_requested():
        background.after_commit(current.project())
