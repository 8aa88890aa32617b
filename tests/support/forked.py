"""Runs the command line in a fork of a process that has loaded reviewbot, as loading is most of a run's cost.

Each run is still a process of its own, with its own environment, folder and streams. Git's hooks, terminals,
the fault campaign and the wheel's test start the installed command instead.
"""

import atexit
import multiprocessing
import multiprocessing.forkserver
import os
import sys
import tempfile
from unittest import mock

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([__name__, "tests.support.preload"])


def start(args, cwd, env, streams):
    """Starts reviewbot in a fork. `streams` are existing files for standard input, output and error."""
    root = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))  # noqa: PTH120
    with mock.patch.dict(os.environ, KF_RULE_CACHE_DIR=env["KF_RULE_CACHE_DIR"], PYTHONPATH=root):
        multiprocessing.forkserver.ensure_running()
    process = _FORKS.Process(target=_main, args=(list(map(str, args)), cwd, env, streams))
    process.start()
    return process


def _main(args, cwd, env, streams):
    from reviewbot.cli.main import main

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir, sys.argv = None, ["reviewbot", *args]
    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND if number else os.O_RDONLY), number)
    sys.stdin = os.fdopen(0, encoding="utf-8")
    sys.stdout, sys.stderr = (os.fdopen(number, "w", buffering=1, encoding="utf-8") for number in (1, 2))
    try:
        main()
    finally:
        atexit._run_exitfuncs()  # multiprocessing would end the process without them.
