import json

import pytest

from reviewbot.core.agent_clis import AGENT_CLIS
from tests.support.engine import CART

FIXED = CART.replace("len(prices)", "max(len(prices), 1)")


class Agent:
    """Calls `reviewbot hook agent` as a CLI does."""

    def __init__(self, project, name="claude", cwd=None):
        self.project, self.name, self.cwd = project, name, cwd or project.root

    def send(self, event, env=None, **values):
        call = {"session_id": "s", "cwd": str(self.cwd), "hook_event_name": event} | values
        result = self.project.run("hook", "agent", "--agent", self.name, stdin=json.dumps(call), env=env)
        assert result.code == 0 and result.json.keys() <= {"decision", "reason", "systemMessage"}
        for text in (result.json.get(key) for key in ("reason", "systemMessage")):
            assert not text or f"reviewbot hook uninstall --agent {self.name}" in text
        return result.json

    def starts(self, prompt="Do it."):
        assert self.send(AGENT_CLIS[self.name].events[0], prompt=prompt) == {}

    def stops(self, reply="Done.", **options):
        key = "prompt_response" if self.name == "gemini" else "last_assistant_message"
        return self.send(AGENT_CLIS[self.name].events[1], **{key: reply}, **options)

    def turn(self, files):
        self.starts()
        self.project.write(files)
        return self.stops()


@pytest.fixture
def agent(clone):
    return Agent(clone)
