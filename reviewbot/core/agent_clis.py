"""The coding agents' CLIs, and what differs between their hooks."""

from collections.abc import Mapping
from typing import NamedTuple


class AgentCli(NamedTuple):
    name: str
    # The variable by which the CLI marks the commands that its agent runs.
    marker: str
    # The hook events at the start and at the end of a turn.
    events: tuple[str, str]
    # The file with the project's hooks, from the root of the checkout.
    project_file: str
    # The file with the user's hooks: the variable that moves its folder, that folder's default, and its name.
    user_file: tuple[str, str, str]
    # How many of the units of a hook's `timeout` make a second.
    units_per_second: int = 1
    # Whether it finds the project's file when it starts in a subfolder, or in a linked worktree.
    covers_subfolders: bool = False
    covers_worktrees: bool = False
    reads_comments: bool = False
    reads_bom: bool = False
    # Whether the start event also fires when a hook has sent the agent back.
    restarts_turn: bool = False
    # What the user must do before the CLI runs a new hook.
    activation: str = ""


AGENT_CLIS = {
    "claude": AgentCli(
        "claude",
        "CLAUDECODE",
        ("UserPromptSubmit", "Stop"),
        ".claude/settings.local.json",
        ("CLAUDE_CONFIG_DIR", ".claude", "settings.json"),
        covers_subfolders=True,
        covers_worktrees=True,
        reads_bom=True,
    ),
    "codex": AgentCli(
        "codex",
        "CODEX_THREAD_ID",
        ("UserPromptSubmit", "Stop"),
        ".codex/hooks.json",
        ("CODEX_HOME", ".codex", "hooks.json"),
        covers_subfolders=True,
        activation="codex skips a new hook until you trust it. Start codex here, and trust both in /hooks.",
    ),
    "gemini": AgentCli(
        "gemini",
        "GEMINI_CLI",
        ("BeforeAgent", "AfterAgent"),
        ".gemini/settings.json",
        ("GEMINI_CLI_HOME", "", ".gemini/settings.json"),
        units_per_second=1000,
        reads_comments=True,
        restarts_turn=True,
        activation="gemini runs hooks only in a folder that you have trusted.",
    ),
}


def calling_agent(environ: Mapping[str, str]) -> str | None:
    """The CLI whose agent runs this command, if one does."""
    return next((cli.name for cli in AGENT_CLIS.values() if environ.get(cli.marker)), None)
