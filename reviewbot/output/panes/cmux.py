"""Panes, status and notifications in the cmux workspace that reviewbot runs in."""

import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from reviewbot.output.panes.multiplexer import PaneError, Side, call

_KEY = "reviewbot"


class Cmux:
    """The `Multiplexer` for cmux, driven through its command line."""

    notice = ""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ
        self._run("ping")

    def _run(self, *args: str) -> str:
        return call(["cmux", *args], self._environ)

    def split(self, pane: str | None, side: Side, script: Path) -> str:
        # Older versions of cmux refuse `--command`, so the command is typed into the new pane.
        said = self._run("new-split", side, "--surface", pane or self._environ["CMUX_SURFACE_ID"])
        if not (made := re.match(r"OK (surface:\d+|[\dA-Fa-f-]{36})", said)):
            raise PaneError("cmux did not name the new pane")
        try:
            self.submit(made[1], f"exec /bin/sh {shlex.quote(str(script))}")
        except PaneError:
            self.close(made[1])
            raise
        return made[1]

    def balance(self, row: Sequence[str]) -> None:
        """Does nothing, because cmux sizes its own splits."""

    def close(self, pane: str) -> None:
        self._run("close-surface", "--surface", pane)

    def submit(self, pane: str, line: str) -> None:
        self._run("send", "--surface", pane, "--", line)
        self._run("send-key", "--surface", pane, "enter")

    def screen(self, pane: str) -> str:
        return self._run("read-screen", "--surface", pane, "--scrollback")

    def report(self, status: str, progress: float) -> None:
        self._run("set-status", _KEY, status)
        self._run("set-progress", f"{progress:.2f}", "--label", status)

    def finish(self, summary: str) -> None:
        self._run("clear-status", _KEY)
        self._run("clear-progress")
        self._run("notify", "--title", _KEY, "--body", summary)
