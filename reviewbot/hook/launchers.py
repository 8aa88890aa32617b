"""The scripts through which the hooks start reviewbot, even from a client with a bare environment."""

import os
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from reviewbot.core.invocation import SELF
from reviewbot.engines import routing

# These variables are written into the script. They select engines and settings, and hold no secret.
_SAVED_VARIABLES = (
    "REVIEWBOT_ENGINE", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "CLAUDE_CONFIG_DIR",
    "CODEX_HOME", "GEMINI_CLI_HOME", "LANG",
)  # fmt: skip

_FIND_REVIEWBOT = """\
if [ -x {python} ] && [ -f {module} ]; then
    set -- {self} "$@"
elif command -v reviewbot >/dev/null; then
    set -- reviewbot "$@"
else
    echo "reviewbot is no longer installed. Install it again, or switch this hook off with: rm '$0'" >&2
    exit 3
fi
"""
_START = {
    "pre-push": ('set -- hook run -- "$@"', 'exec "$@" >&2'),
    "post-commit": ("set -- hook after-commit\nunset GIT_INDEX_FILE", '"$@" </dev/null >/dev/null 2>&1 &'),
    # An agent's CLI takes the exit code 2 for a refusal, and would never let the agent stop.
    "agent": ("set -- hook agent --agent {agent}", '"$@" || exit 1'),
}


def with_engine_choice(engines: Sequence[str]) -> dict[str, str]:
    """The environment for a launcher, with the engines that `--engine` named."""
    return dict(os.environ) | ({"REVIEWBOT_ENGINE": ",".join(engines)} if engines else {})


def saved_engines(script: str) -> list[str]:
    """The engines that a launcher was written with."""
    line = re.search(r"(?m)\|\| export REVIEWBOT_ENGINE=(.*)$", script)
    return re.findall(r"[^,\s']+", line[1]) if line else []


def launcher(hook: str, environ: Mapping[str, str], agent: str = "") -> str:
    """The script for the git hook of this name, or with the name `agent` for that agent's hook."""
    folders = [folder for folder in environ.get("PATH", "").split(os.pathsep) if folder.startswith("/")]
    remembered = [
        f'[ -n "${name}" ] || export {name}={shlex.quote(environ[name])}'
        for name in _SAVED_VARIABLES
        if environ.get(name)
    ]
    if saved := routing.saved(environ):
        remembered.append(f"export {routing.SAVED}={shlex.quote(saved)}")
    arguments, start = _START[hook]
    module = shlex.quote(str(Path(__file__).parents[1] / "__main__.py"))
    find = _FIND_REVIEWBOT.format(python=shlex.quote(sys.executable), module=module, self=shlex.join(SELF))
    path = f'export PATH="${{PATH:+$PATH:}}"{shlex.quote(os.pathsep.join(folders))}'
    return "\n".join(["#!/bin/sh", path, *remembered, arguments.format(agent=agent), find + start, ""])
