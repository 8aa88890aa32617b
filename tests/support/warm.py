"""Runs reviewbot in a fork of a process that has imported it, since the imports are most of a run's cost."""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

from tests.support.project import REVIEWBOT, Project, Result

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        __name__,
        "github",
        "pytest",
        "yaml",
        *(f"reviewbot.cli.{name}" for name in ("main", "gate", "lead", "diff", "views.report")),
        *(f"reviewbot.{name}.run" for name in ("fix", "team")),
        *(f"reviewbot.lead.{name}" for name in ("issue.steps", "epic.create", "epic.milestone")),
        *(f"reviewbot.output.{name}" for name in ("terminal", "progress")),
    ]
)


def _reviewbot(args, cwd, env, out, err):
    from reviewbot.cli.main import main

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir, sys.argv = None, ["reviewbot", *args]
    for number, path in enumerate((os.devnull, out, err)):
        os.dup2(os.open(path, os.O_WRONLY if number else os.O_RDONLY), number)
    sys.stdout, sys.stderr = (os.fdopen(number, "w", buffering=1, encoding="utf-8") for number in (1, 2))
    main()


class WarmProject(Project):
    def start(self, *args, out=os.devnull, err=os.devnull, cwd=None, env=None):
        """`out` and `err` are files that exist."""
        values = (list(map(str, args)), cwd or self.root, self.env | (env or {}), out, err)
        (process := _FORKS.Process(target=_reviewbot, args=values)).start()
        return process

    def call(self, *argv, **options):
        if argv[0] != REVIEWBOT or "stdin" in options:
            return super().call(*argv, **options)
        with tempfile.NamedTemporaryFile() as out, tempfile.NamedTemporaryFile() as err:
            process = self.start(*argv[1:], out=out.name, err=err.name, **options)
            process.join(180)
            process.kill()
            return Result(process.exitcode, Path(out.name).read_text(), Path(err.name).read_text())
