"""`reviewbot hook`."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reviewbot.cli import console, options

if TYPE_CHECKING:
    from reviewbot.git.repo import Repo

_STILL_THREATENED = {
    "lefthook": "reviewbot cannot add to lefthook-local.yml here: it is tracked, a symlink, or has an"
    " `extends` that is no plain list. Change that, and install again.",
    "overcommit": "Unset your core.hooksPath, and install again.",
}
_INSTALL_AGAIN = "Run `reviewbot hook install` again."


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
def install(background: bool, engines: tuple[str, ...]) -> None:
    """Install the pre-push hook. Hooks that you have keep running.

    \b
      reviewbot hook install
      reviewbot hook install --background --engine codex
    """
    from reviewbot.cli import common
    from reviewbot.git.hooks.files import HookFiles
    from reviewbot.hook.launchers import launcher

    repo = _repository()
    environ = dict(os.environ) | ({"REVIEWBOT_ENGINE": ",".join(engines)} if engines else {})
    roster = common.roster(common.checkout_config(repo, options.as_settings(engines)))
    names = ["pre-push", *(["post-commit"] if background else [])]
    files = HookFiles(repo)
    record = files.install({name: launcher(name, environ) for name in names})
    console.show(f"Installed {' and '.join(names)} in {files.folder()}.")
    if record.scope:
        console.show(
            "Your hooks folder belongs to the project or to another tool, so core.hooksPath now names one"
            " that forwards to it."
        )
    threats = files.threats()
    if record.lefthook and not threats:
        console.show("lefthook-local.yml makes lefthook run reviewbot too, once it has rewritten its hooks.")
    for warning in _warnings(threats, _STILL_THREATENED):
        console.say(f"warning: {warning}")
    if roster.choices or roster.rules_only:
        console.show(
            f"Pushes are reviewed with: {', '.join(dict(roster.choices)) or 'the static rules alone'}."
        )
    else:
        console.say(
            "warning: no model is usable, so every push would stop as incomplete. See `reviewbot doctor`."
        )


@hook.command()
def uninstall() -> None:
    """Remove the hooks, and put back what was there.

    \b
      reviewbot hook uninstall
    """
    from reviewbot.cli import common
    from reviewbot.git.hooks.files import HookFiles
    from reviewbot.hook import background

    repo = common.here()
    remarks = HookFiles(repo).uninstall()
    background.cancel_all(repo)
    console.show("The hook is not installed." if remarks is None else "\n".join(["Uninstalled.", *remarks]))


@hook.command()
@options.text_or_json
def status(form: str) -> None:
    """Say whether the hooks are active, and what is running.

    \b
      reviewbot hook status --format json
    """
    from reviewbot.cli import common
    from reviewbot.git.hooks.files import HookFiles
    from reviewbot.hook import background
    from reviewbot.review.state.ledger import checked_out

    repo = _repository()
    files = HookFiles(repo)
    warnings = _warnings(files.threats(), {})
    facts = {
        "installed": files.is_active("pre-push"),
        "background": files.is_active("post-commit"),
        "folder": str(files.folder()),
        "running": bool(repo.branch and background.is_running(repo, repo.branch)),
        "latest_review": checked_out(repo).read().latest,
        "warnings": warnings,
    }
    if form == "json":
        common.print_json(facts)
        return
    if facts["installed"]:
        console.show(f"The pre-push hook is installed in {facts['folder']}.")
        console.show(f"Reviews after each commit: {'on' if facts['background'] else 'off'}.")
        if facts["running"]:
            console.show("A review of this branch is running in the background.")
    elif files.installation():
        console.show(
            "The hook is not active: another tool replaced it, can skip it, or changed core.hooksPath."
        )
        console.show(_INSTALL_AGAIN)
    else:
        console.show("The hook is not installed. Run `reviewbot hook install`.")
    for warning in warnings:
        console.show(f"warning: {warning}")


def _repository() -> "Repo":
    from reviewbot.cli import common
    from reviewbot.core.errors import ReviewbotError
    from reviewbot.git.hooks.managers import jujutsu_warning

    try:
        return common.here()
    except ReviewbotError:
        if warning := jujutsu_warning(Path.cwd()):
            raise ReviewbotError("git sees no working tree here", hint=warning) from None
        raise


def _warnings(threats: list[str], remedies: dict[str, str]) -> list[str]:
    """The ways in which a push can still leave without a review."""
    from reviewbot.git.hooks.managers import jujutsu_warning

    found = [
        f"When {tool} next installs its hooks, this one may stop working."
        f" {remedies.get(tool, _INSTALL_AGAIN)}"
        for tool in threats
    ]
    return [*found, *filter(None, [jujutsu_warning(Path.cwd())])]


@hook.command(hidden=True)
@click.argument("remote", required=False, envvar="PRE_COMMIT_REMOTE_NAME", default="origin")
@click.argument("url", required=False)
def run(remote: str, url: str | None) -> int:
    """The pre-push hook itself."""
    from reviewbot.masking.scanner import Scanner

    scanner = Scanner()  # Its rules load while the rest is imported.

    from reviewbot.cli.push import gate_push

    return gate_push(
        remote, "" if sys.stdin.isatty() else sys.stdin.buffer.read().decode(errors="replace"), scanner
    )


@hook.command(hidden=True)
def work() -> None:
    """The worker that the pre-push hook starts."""
    from reviewbot.masking.scanner import Scanner

    scanner = Scanner()

    from reviewbot.cli import common
    from reviewbot.hook.worker import serve
    from reviewbot.workspace.project import Project

    serve(Project.open(common.here(), os.environ, scanner=scanner))


@hook.command("after-commit", hidden=True)
def after_commit() -> None:
    """The post-commit hook itself."""
    with suppress(OSError):
        os.setsid()  # Closing the terminal does not end it.

    from reviewbot.cli import common
    from reviewbot.cli.push import skipping
    from reviewbot.hook import background
    from reviewbot.workspace.project import Project

    if not skipping():
        repo = common.here()
        debounce = common.trusted_config(repo).settings.hook.debounce
        background.after_commit(Project.open(repo, os.environ), debounce)
