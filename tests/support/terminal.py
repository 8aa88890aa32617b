"""A real terminal: a private tmux server."""

import shlex
import shutil
import tempfile
from contextlib import contextmanager

import pytest

from tests.support.engine import until


class Terminal:
    def __init__(self, project, socket):
        self._project, self._socket = project, socket

    def tmux(self, *args):
        return self._project.call("tmux", "-u", "-S", self._socket, *args).out

    @property
    def screen(self):
        return self.tmux("capture-pane", "-p", "-J", "-S", "-500")

    def wait_for(self, text, times=1):
        try:
            until(lambda: self.screen.count(text) >= times)
        except AssertionError:
            raise AssertionError(f"{text!r} did not appear in:\n{self.screen}") from None

    def press(self, *keys):
        self.tmux("send-keys", *keys)


@contextmanager
def terminal(project, *argv, columns=110):
    """Runs a command. Once it has ended, the screen shows `exit=CODE`."""
    if not shutil.which("tmux", path=project.env["PATH"]):
        pytest.skip("tmux is not installed")
    with tempfile.TemporaryDirectory(dir="/tmp") as short:  # A socket's path has a small limit.
        opened = Terminal(project, f"{short}/s")
        script = f"trap : INT; {shlex.join(map(str, argv))}; echo exit=$?; sleep 300"
        opened.tmux("new-session", "-d", "-x", str(columns), "-y", "50", "sh", "-c", script)
        try:
            yield opened
        finally:
            opened.tmux("kill-server")
