"""`reviewbot hook`."""

import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reviewbot.cli import console, current, options
from reviewbot.core.agent_clis import AGENT_CLIS
from reviewbot.core.errors import ReviewbotError

if TYPE_CHECKING:
    from reviewbot.git.repo import Repo
    from reviewbot.runner.pool import EnginePool

_AGENT = click.Choice(list(AGENT_CLIS), case_sensitive=False)


@click.group()
def hook() -> None:
    """Review each push, or each turn of a coding agent.

    \b
      reviewbot hook install                gate `git push`
      reviewbot hook install --background   also review after each commit, so that pushes need not wait
      reviewbot hook install --agent codex  review what codex changes, before it stops
      REVIEWBOT_SKIP=1 git push             skip the models once; secrets still block
    """


@hook.command()
@click.option("--background", is_flag=True, help="Also start the review after each commit.")
@click.option("--agent", type=_AGENT, help="Review each turn of this coding agent, instead of pushes.")
@options.engine
def install(background: bool, agent: str | None) -> None:
    """Install the pre-push hook, or an agent's. Hooks that you have keep running.

    \b
      reviewbot hook install
      reviewbot hook install --background --engine codex
      reviewbot hook install --agent claude
    """
    if agent and background:
        raise click.UsageError("--background belongs to the pre-push hook; install that without --agent")
    current.scanner()  # On a new machine this compiles the secret rules, so that the first push need not.

    from reviewbot.config.checkout import checkout_config
    from reviewbot.hook.install import install
    from reviewbot.runner.sync import chosen_engines

    repo, flags = _repository(), options.settings()
    pool = chosen_engines(checkout_config(repo, flags))
    if agent:
        return _install_for_agent(repo, agent, flags.get("engine", ()), pool)
    for warning in install(repo, flags.get("engine", ()), console.show, background=background):
        console.warn(warning)
    if pool.choices or pool.rules_only:
        names = ", ".join(dict(pool.choices)) or "the static rules alone"
        console.show(f"Pushes are reviewed with: {names}.")
    else:
        console.warn("no model is usable, so every push would stop as incomplete. See `reviewbot doctor`.")
    return None


def _install_for_agent(repo: "Repo", agent: str, engines: Sequence[str], pool: "EnginePool") -> None:
    from reviewbot.hook.agent.install import AgentHook
    from reviewbot.hook.agent.messages import off_switch
    from reviewbot.hook.launchers import with_engine_choice

    installed, pool.author = AgentHook(repo, agent), agent
    console.show("\n".join(installed.install(with_engine_choice(engines), Path.cwd())))
    if pool.choices or pool.rules_only:
        names = dict.fromkeys(backend.engine.name for backend in pool.backends("direct", "strong"))
        alone = ", as you have no other engine" if list(names) == [agent] else ""
        console.show(f"Its turns are reviewed with: {', '.join(names) or 'the static rules alone'}{alone}.")
    else:
        console.warn("no model is usable, so no turn would be reviewed. See `reviewbot doctor`.")
    console.show(f"Off switch: {off_switch(agent)}.")
    state = installed.status()
    for problem in state.problems if state else ():
        console.warn(problem)


@hook.command()
@click.option("--agent", type=_AGENT, help="Remove only this agent's hook.")
def uninstall(agent: str | None) -> None:
    """Remove the hooks, and put back what was there.

    \b
      reviewbot hook uninstall                  all of them
      reviewbot hook uninstall --agent claude   only claude's
    """
    from reviewbot.hook.install import uninstall

    remarks = uninstall(current.repo(), agent)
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


@hook.command()
@click.option("--agent", type=_AGENT, help="The CLI that calls. By default, its input tells.")
def agent(agent: str | None) -> None:
    """What a coding agent's CLI calls when a turn starts and ends.

    It reads the CLI's JSON on standard input, and answers in JSON. `hook install --agent` sets it up.

    \b
      reviewbot hook agent --agent claude < event.json
    """
    if sys.stdin.isatty():
        raise click.UsageError(
            "an agent's CLI runs this; set it up with `reviewbot hook install --agent NAME`"
        )

    from reviewbot.hook.agent.respond import respond

    console.write(json.dumps(respond(sys.stdin.buffer.read(), agent, os.environ)) + "\n")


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
    from reviewbot.hook.skip import skip_requested

    if not skip_requested():
        background.after_commit(current.project())
