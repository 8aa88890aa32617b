import pytest

from tests.support.cli_ask import Caller
from tests.support.cli_fake import FakeCli


class Machine:
    """A snapshot, a home folder and a PATH, with nothing of the real machine in them."""

    def __init__(self, folder):
        self.folder = folder
        self.workdir, self.home, self.bin = (folder / name for name in ("snapshot", "home", "bin"))
        for path in (self.workdir, self.home, self.bin):
            path.mkdir()
        self.env = {"HOME": str(self.home), "PATH": str(self.bin)}

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def install(self, name):
        return FakeCli(self.bin / name)

    def caller(self, name, environ=None, **settings):
        return Caller(name, self.workdir, self.env | (environ or {}), **settings)

    def shell(self, script, environ=None, **settings):
        """A command engine that runs a shell script."""
        environ = {"PATH": "/usr/bin:/bin"} | (environ or {})
        return self.caller("mine", environ, type="command", command=("sh", "-c", script), **settings)


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path.resolve())
