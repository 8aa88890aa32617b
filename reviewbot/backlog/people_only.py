"""Keeps a coding agent from ruling on the review of its own work."""

import os

from reviewbot.core.agent_clis import calling_agent
from reviewbot.core.errors import ReviewbotError
from reviewbot.git.repo import Repo
from reviewbot.storage.places import turns_folder


def refuse_agent(repo: Repo, action: str = "dismiss a finding") -> None:
    """Raises if an agent runs this command in a clone whose agents' turns are reviewed."""
    if (agent := calling_agent(os.environ)) and turns_folder(repo.state).is_dir():
        raise ReviewbotError(
            f"only a person can {action} here, and this command was started from {agent}",
            hint="an agent fixes a finding or disputes it in its reply; a person uses their own terminal",
        )
