"""The user's folders. They follow XDG on macOS too, as command-line tools do."""

import os
from pathlib import Path


def _folder(variable: str, default: str) -> Path:
    root = Path(os.environ.get(variable, ""))
    return (root if root.is_absolute() else Path.home() / default) / "reviewbot"


def user_settings() -> Path:
    return _folder("XDG_CONFIG_HOME", ".config") / "config.json"


def cache_folder() -> Path:
    """What can be rebuilt: snapshots and compiled secret rules."""
    return _folder("XDG_CACHE_HOME", ".cache")


def state_folder() -> Path:
    """What is known about engines between runs: spent quotas and the day's calls."""
    return _folder("XDG_STATE_HOME", ".local/state")


def derived_folder(state: Path) -> Path:
    """What was worked out from a repository's code and can be again, within reviewbot's folder there."""
    return state / "derived"


def turns_folder(state: Path) -> Path:
    """What is known of coding agents' turns, within reviewbot's folder in a repository."""
    return state / "agent-turns"
