"""The program inside a pane: `python -m reviewbot.output.panes.viewer COMMANDS`.

It executes the JSON lines that reviewbot appends to COMMANDS, and ends whenever reviewbot does.
"""

import json
import os
import signal
import subprocess
import sys
import termios
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from reviewbot.core.text import one_line, printable
from reviewbot.storage.process_lock import is_held

# reviewbot holds this lock, in the folder of the command files, for as long as it runs.
OWNER_LOCK = "owner.lock"
# The CLIs' events hold readable text under these keys.
_TEXT_KEYS = ("text", "thinking", "content", "command", "file_path", "pattern", "message", "error")
_TERMINAL = ("TERM", "COLORTERM", "TERM_PROGRAM")


class Tail:
    """Follows a file that is being appended to."""

    def __init__(self, path: Path) -> None:
        self._path, self._position = path, 0

    def lines(self) -> list[str]:
        """The whole lines that have arrived since the last call."""
        try:
            with self._path.open("rb") as file:
                file.seek(self._position)
                whole, end, _ = file.read().rpartition(b"\n")
        except OSError:
            return []
        self._position += len(whole + end)
        return whole.decode(errors="replace").split("\n") if end else []


def readable(line: str) -> list[str]:
    """The readable text in a CLI's JSON event. Any other line is returned as it is."""
    try:
        event = json.loads(line)
    except (ValueError, RecursionError):
        return [line]
    if not isinstance(event, dict) or "type" not in event:
        return [line]
    return [] if "user" in (event["type"], event.get("role")) else list(_words(event))


def _words(value: object) -> Iterator[str]:
    pairs = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, item in pairs:
        if key in _TEXT_KEYS and isinstance(item, str):
            yield item
        elif key == "structured_output":
            yield json.dumps(item, indent=1, ensure_ascii=False)
        else:
            yield from _words(item)


class Viewer:
    """Shows an agent's log in this pane, or runs an interactive CLI in its place."""

    def __init__(self) -> None:
        self._log: Tail | None = None
        self._child: subprocess.Popen[bytes] | None = None
        self._ended = Path()
        self._modes = termios.tcgetattr(0)

    def execute(self, command: dict[str, Any]) -> None:
        self.refresh()
        if "follow" in command:
            self.stop()
            self._log = Tail(Path(command["follow"]))
        elif "argv" in command:
            self.stop()
            self._log, self._ended = None, Path(command["ended"])
            env = command["env"] | {name: os.environ[name] for name in _TERMINAL if name in os.environ}
            try:
                self._child = subprocess.Popen(command["argv"], env=env, cwd=command["cwd"])
            except OSError:
                self._ended.touch()
        elif not self._child:
            line = one_line(command["say"])
            print(f"\x1b]2;{line}\x07\x1b[1m{line}\x1b[0m", flush=True)

    def refresh(self) -> None:
        if self._child and self._child.poll() is not None:
            self.stop()
        for line in self._log.lines() if self._log else ():
            for text in readable(line):
                print(printable(text), flush=True)

    def stop(self) -> None:
        if child := self._child:
            self._child = None
            child.terminate()
            if os.getpgrp() == os.getpid():
                # This stops the program's own children too, such as the copy that gemini starts.
                usual = signal.signal(signal.SIGTERM, signal.SIG_IGN)
                os.killpg(0, signal.SIGTERM)
                signal.signal(signal.SIGTERM, usual)
            with suppress(subprocess.TimeoutExpired):
                child.wait(2)
            child.kill()
            with suppress(termios.error, OSError):  # The pane or the folder may be gone.
                termios.tcsetattr(0, termios.TCSANOW, self._modes)
                self._ended.touch()


def main(path: Path) -> None:
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the CLI in the pane.
    signal.signal(signal.SIGHUP, lambda *_: sys.exit())
    commands, viewer = Tail(path), Viewer()
    try:
        while is_held(path.with_name(OWNER_LOCK)):
            for line in commands.lines():
                viewer.execute(json.loads(line))
            viewer.refresh()
            time.sleep(0.1)
    finally:
        viewer.stop()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
