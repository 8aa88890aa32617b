"""The screen of `reviewbot hook status`."""

from reviewbot.hook.install import INSTALL_AGAIN, HookStatus
from reviewbot.output.plain import table


def status_text(status: HookStatus) -> str:
    if status.installed:
        lines = [
            f"The pre-push hook is installed in {status.folder}.",
            f"Engine: {', '.join(status.engines) or 'chosen at each push, as for `reviewbot diff`'}.",
            f"Reviews after each commit: {'on' if status.background else 'off'}.",
        ]
    elif status.was_installed:
        lines = [
            "The hook is not active: another tool replaced it, can skip it, or changed core.hooksPath.",
            INSTALL_AGAIN,
        ]
    else:
        lines = [
            f"The {'pre-push ' if status.agents else ''}hook is not installed. Run `reviewbot hook install`."
        ]
    for agent in status.agents:
        state = "is not active" if agent.problems else "is installed"
        lines += [f"The hook for {agent.agent} {state} in {agent.file}.", *agent.problems]
    rows = [
        (each.branch, each.state, each.head[:8], "" if each.current else "not the branch's latest commit")
        for each in status.branches
    ]
    lines += ["", table(rows)] if rows else []
    return "\n".join([*lines, *(f"warning: {warning}" for warning in status.warnings)])
