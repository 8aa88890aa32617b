"""Installs and removes git's hooks, and finds out whether they are active."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from pydantic import Field

from reviewbot.core.agent_clis import AGENT_CLIS
from reviewbot.core.model import Model
from reviewbot.git.hooks.files import HookFiles
from reviewbot.git.hooks.managers import jujutsu_warning
from reviewbot.git.repo import Repo
from reviewbot.hook.agent.install import AgentHook, AgentStatus, statuses
from reviewbot.hook.branches import BranchStatus, branch_statuses
from reviewbot.hook.launchers import launcher, saved_engines, with_engine_choice
from reviewbot.review.public.saved import checked_out

INSTALL_AGAIN = "Run `reviewbot hook install` again."
# What to do about a hook manager that still threatens the hook right after an installation.
_REMEDIES = {
    "lefthook": "reviewbot cannot add to lefthook-local.yml here: it is tracked, a symlink, or has an"
    " `extends` that is no plain list. Change that, and install again.",
    "overcommit": "Unset your core.hooksPath, and install again.",
}


class HookStatus(Model):
    """The output of `reviewbot hook status`."""

    installed: bool
    background: bool
    folder: str
    # The engines that the hook was installed with. If there are none, the settings choose at each push.
    engines: list[str]
    running: bool
    latest_review: str | None
    branches: list[BranchStatus]
    warnings: list[str]
    agents: list[AgentStatus] = Field(default_factory=list)
    # True if the hook was installed, even if another tool has disabled it since.
    was_installed: bool = Field(exclude=True)


def install(
    repo: Repo, engines: Sequence[str], show: Callable[[str], None], *, background: bool
) -> list[str]:
    """Installs the hooks, tells `show` what was done, and returns warnings."""
    environ = with_engine_choice(engines)
    names = ["pre-push", "post-commit"] if background else ["pre-push"]
    files = HookFiles(repo)
    record = files.install({name: launcher(name, environ) for name in names})
    show(f"Installed {' and '.join(names)} in {files.folder()}.")
    if record.scope:
        show(
            "Your hooks folder belongs to the project or to another tool, so core.hooksPath now names one"
            " that forwards to it."
        )
    threats = files.threats()
    if record.lefthook and not threats:
        show("lefthook-local.yml makes lefthook run reviewbot too, once it has rewritten its hooks.")
    return _warnings(threats, _REMEDIES)


def uninstall(repo: Repo, agent: str | None = None) -> list[str] | None:
    """Removes an agent's hook, or else all hooks. Returns remarks, or None if none was installed."""
    from reviewbot.hook import background

    if agent:
        return AgentHook(repo, agent).uninstall()
    results = [*(AgentHook(repo, name).uninstall() for name in AGENT_CLIS), HookFiles(repo).uninstall()]
    background.cancel_all(repo)
    removed = [remarks for remarks in results if remarks is not None]
    return [remark for remarks in removed for remark in remarks] if removed else None


def status(repo: Repo) -> HookStatus:
    files, branches = HookFiles(repo), branch_statuses(repo)
    return HookStatus(
        installed=files.is_active("pre-push"),
        background=files.is_active("post-commit"),
        folder=str(files.folder()),
        engines=saved_engines(files.script("pre-push")),
        running=any(each.branch == repo.branch and each.state == "running" for each in branches),
        branches=branches,
        latest_review=checked_out(repo).read().latest,
        warnings=_warnings(files.threats(), {}),
        agents=statuses(repo),
        was_installed=bool(files.installation()),
    )


def _warnings(threats: list[str], remedies: Mapping[str, str]) -> list[str]:
    """The ways in which a push can still leave without a review."""
    found = [
        f"When {tool} next installs its hooks, this one may stop working. {remedies.get(tool, INSTALL_AGAIN)}"
        for tool in threats
    ]
    return [*found, *filter(None, [jujutsu_warning(Path.cwd())])]
