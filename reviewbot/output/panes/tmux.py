"""Panes in the tmux window that reviewbot runs in, or else in a tmux server of their own."""

import time
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path

from reviewbot.output.panes.multiplexer import Side, call

_NEW_PANE = ("-d", "-P", "-F", "#{pane_id}")


class Tmux:
    """The `Multiplexer` for tmux, driven through its command line."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ
        self._own = environ.get("TMUX_PANE") if environ.get("TMUX") else None
        self._program = ["tmux"] if self._own else ["tmux", "-L", f"reviewbot-{uuid.uuid4().hex[:6]}"]
        attach = f"{' '.join(self._program)} attach"
        self.notice = "" if self._own else f"This terminal is not in tmux or cmux. To see the panes: {attach}"
        # Outside tmux, reviewbot has no pane of its own, so new rows are split from this first pane.
        self._top: str | None = None
        self._socket: Path | None = None

    def _run(self, *args: str) -> str:
        return call([*self._program, *args], self._environ)

    def split(self, pane: str | None, side: Side, script: Path) -> str:
        command = ("/bin/sh", str(script))
        if target := pane or self._own:
            how = ("-h",) if side == "right" else ("-v", "-l", "60%")
            return self._run("split-window", *_NEW_PANE, *how, "-t", target, *command)
        if self._top:
            return self._run("split-window", *_NEW_PANE, "-v", "-b", "-f", "-t", self._top, *command)
        self._top = self._run("new-session", *_NEW_PANE, "-x", "200", "-y", "60", *command)
        self._socket = Path(self._run("display-message", "-p", "#{socket_path}"))
        return self._top

    def balance(self, row: Sequence[str]) -> None:
        widths = [int(self._run("display-message", "-p", "-t", pane, "#{pane_width}") or 0) for pane in row]
        for pane in row[:-1]:
            self._run("resize-pane", "-t", pane, "-x", str(sum(widths) // len(row)))

    def close(self, pane: str) -> None:
        self._run("kill-pane", "-t", pane)

    def submit(self, pane: str, line: str) -> None:
        self._run("send-keys", "-t", pane, "-l", "--", line)
        time.sleep(0.3)  # The CLIs treat an Enter that arrives with the text as part of a paste.
        self._run("send-keys", "-t", pane, "Enter")

    def screen(self, pane: str) -> str:
        return self._run("capture-pane", "-p", "-J", "-S", "-", "-t", pane)

    def report(self, status: str, progress: float) -> None:
        """Shows nothing, because tmux's status line belongs to the user."""

    def finish(self, summary: str) -> None:
        if self._socket:
            self._socket.unlink(missing_ok=True)  # tmux leaves its socket behind when it ends.
