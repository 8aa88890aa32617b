"""A stand-in for the cmux CLI, written from its documentation. It refuses what that does not describe.

Usage: cmux.py FOLDER ARGS... Calls are appended to FOLDER/calls.jsonl. It runs nothing that it is sent.
"""

import json
import re
import sys
from pathlib import Path

OWN = "surface:1"
_SURFACE = r" --surface (?P<surface>surface:\d+)"
_GRAMMAR = [
    r"ping",
    rf"new-split (left|right|up|down)({_SURFACE})?( --focus (true|false))?",
    rf"send({_SURFACE})? -- [^\n]+",
    rf"send-key({_SURFACE})? (enter|ctrl\+c)",
    rf"close-surface({_SURFACE})?",
    rf"read-screen({_SURFACE})?( --scrollback)?",
    r"set-status \S+ .+",
    r"set-progress (0\.\d+|1\.0+)( --label .+)?",
    r"notify --title .+",
    r"clear-status \S+",
    r"clear-progress",
]


class Cmux:
    """Puts the project inside cmux."""

    def __init__(self, project):
        self.folder = project.folder / "cmux"
        self.folder.mkdir()
        program = project.bin / "cmux"
        program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -I -S "{__file__}" "{self.folder}" "$@"\n')
        program.chmod(0o755)
        project.env |= {"CMUX_WORKSPACE_ID": "workspace:1", "CMUX_SURFACE_ID": OWN}

    def calls(self, name):
        return [call[1:] for call in _history(self.folder) if call[0] == name]

    @property
    def surfaces(self):
        return _surfaces(_history(self.folder))

    @property
    def refused(self):
        return (self.folder / "refused").exists()


def _history(folder):
    path = folder / "calls.jsonl"
    return list(map(json.loads, path.read_text().splitlines())) if path.exists() else []


def _surfaces(history):
    made = sum(call[0] == "new-split" for call in history)
    closed = {call[2] if call[1:] else OWN for call in history if call[0] == "close-surface"}
    return {f"surface:{number}" for number in range(1, made + 2)} - closed


def main(folder, args):
    history = _history(folder)
    match = next(filter(None, (re.fullmatch(rule, " ".join(args)) for rule in _GRAMMAR)), None)
    surface = (match and match.groupdict().get("surface")) or OWN
    if not match or surface not in _surfaces(history):
        (folder / "refused").touch()
        sys.exit(f"Error: cannot do {args}")
    with (folder / "calls.jsonl").open("a") as file:
        file.write(json.dumps(args) + "\n")
    if args[0] == "new-split":
        surface = f"surface:{sum(call[0] == 'new-split' for call in history) + 2}"
    print("PONG" if args == ["ping"] else f"OK {surface} workspace:1" if match.groupdict() else "OK")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
