"""Runs a few lines of Python with their output on a real terminal, or in a pipe."""

import os
import pty
import re
import subprocess
import sys
import termios
from contextlib import suppress

from tests.support.project import ROOT

PRELUDE = """
import sys
from reviewbot.output import terminal
from reviewbot.storage.library import Library
from tests.output import samples
def show(report, **flags):
    terminal.print_report(report, Library(), path="reviews/" + "long-name-" * 9 + "review.md", **flags)
"""


def start(code, env, **streams):
    env = {"LANG": "C.UTF-8", "TERM": "xterm-256color"} | env
    argv = [sys.executable, "-c", PRELUDE + code]
    return subprocess.Popen(argv, cwd=ROOT, env=env, stdin=subprocess.DEVNULL, **streams)


def piped(code, **env):
    process = start(code, env, stdout=subprocess.PIPE)
    output = process.communicate()[0]
    assert process.returncode == 0
    return output.decode()


def on_terminal(code, columns=100, **env):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    process = start(code, env, stdout=theirs, stderr=theirs)
    os.close(theirs)
    output = b""
    with os.fdopen(ours, "rb", buffering=0) as screen, suppress(OSError):  # Linux ends it with EIO.
        while chunk := screen.read(65536):
            output += chunk
    assert process.wait() == 0, output
    return output.decode().replace("\r\n", "\n")


def plain(output):
    return re.sub(r"\x1b\[[0-9;]*m", "", output)
