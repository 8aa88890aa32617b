"""A real repository, a private home folder, and reviewbot run in them as a user would run it."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tests.support import forked

ROOT = Path(__file__).parents[2]
REVIEWBOT = Path(sys.executable).with_name("reviewbot")
_PATIENCE = 180


def warm_secret_rules(folder):
    import kingfisher_sdk

    from reviewbot.masking.vendors import OWN_RULES

    folder.chmod(0o700)
    kingfisher_sdk.Rules([OWN_RULES], cache_dir=folder)
    return folder


@dataclass
class Result:
    code: int
    out: str
    err: str

    @cached_property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)


class Project:
    def __init__(self, folder, secret_rules):
        self.folder = folder
        self.root = folder / "repo"
        self.home = folder / "home"
        self.bin = folder / "bin"
        for path in (self.root, self.home, self.bin, folder / "tmp"):
            path.mkdir()
        # The environment starts empty, so that no login, key or CLI of the machine can reach a test.
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "TMPDIR": str(folder / "tmp"),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_AUTHOR_NAME": "Test",
            "GIT_AUTHOR_EMAIL": "test@example.com",
            "GIT_COMMITTER_NAME": "Test",
            "GIT_COMMITTER_EMAIL": "test@example.com",
            "KF_RULE_CACHE_DIR": str(secret_rules),
        }
        self.git("init", "-q", "--initial-branch=main")

    def start(self, *args, cwd=None, env=None, streams=(os.devnull,) * 3):
        """A running reviewbot, as a `multiprocessing` process."""
        return forked.start(args, cwd or self.root, self.env | (env or {}), streams)

    def call(self, *argv, cwd=None, env=None, stdin=""):
        """Runs any program to its end."""
        done = subprocess.run(
            [str(word) for word in argv],
            cwd=cwd or self.root,
            env=self.env | (env or {}),
            input=stdin.encode(),
            capture_output=True,
            timeout=_PATIENCE,
        )
        return Result(done.returncode, done.stdout.decode(), done.stderr.decode())

    def git(self, *args, **options):
        result = self.call("git", *args, **options)
        assert result.code == 0, result.err
        return result.out.strip()

    def run(self, *args, stdin="", **options):
        """Runs reviewbot to its end."""
        with tempfile.TemporaryDirectory() as folder:
            given, out, err = streams = [Path(folder, name) for name in ("in", "out", "err")]
            for path in streams:
                path.write_bytes(stdin.encode() if path == given else b"")
            process = self.start(*args, streams=streams, **options)
            process.join(_PATIENCE)
            process.kill()
            result = Result(process.exitcode, out.read_bytes().decode(), err.read_bytes().decode())
        assert "Traceback" not in result.err and "internal error" not in result.err, result.err
        return result

    def review(self, *args, **options):
        """`reviewbot diff`, with the report in the result's `json`."""
        return self.run("diff", "--format", "json", *args, **options)

    def write(self, files):
        """Writes files by name. Each value is text, bytes, a JSON value, or None to delete the file."""
        for name, content in files.items():
            path = self.root / name
            if content is None:
                path.unlink()
                continue
            if not isinstance(content, str | bytes):
                content = json.dumps(content)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files, message="Change"):
        self.write(files)
        names = "\0".join(files)
        if files:
            add = ("add", "-f", "--pathspec-from-file=-", "--pathspec-file-nul")
            self.git("--literal-pathspecs", *add, stdin=names)
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def change(self, base, head):
        """Commit `base` on main, then `head` on the branch `feature`, which stays checked out."""
        self.commit(base, "Base")
        self.git("checkout", "-q", "-b", "feature")
        return self.commit(head)

    def configure(self, **settings):
        """Add to the user's own settings."""
        path = self.home / ".config/reviewbot/config.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        current = json.loads(path.read_text()) if path.exists() else {}
        engines = current.get("engines", {}) | settings.pop("engines", {})
        path.write_text(json.dumps(current | settings | {"engines": engines}))
