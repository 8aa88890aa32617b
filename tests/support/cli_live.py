"""Runs an engine's interactive CLI in a tmux of its own, and prints the screen once `until` is on it.

It takes `ENGINE WORKDIR OPTIONS < PROMPT`. The option `keys` maps a dialog's words to its answer.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from reviewbot.engines.registry import interactive
from tests.support.cli_ask import Caller


def main(name, workdir, *, folder, until, keys=None, seconds=40):
    def tmux(*words):
        argv = ["tmux", "-S", "tmux.socket", "-f", os.devnull, *words]
        return subprocess.run(argv, cwd=folder, capture_output=True, text=True).stdout

    caller = Caller(name, workdir, dict(os.environ))
    launch = caller.run(interactive(caller.engine, caller.request(sys.stdin.read(), None), Path(folder)))
    command = ["env", "-i", *(f"{key}={value}" for key, value in launch.env.items()), *launch.argv]
    tmux("set", "-g", "remain-on-exit", "on", ";", "new", "-d", "-x150", "-y60", "-c", launch.cwd, *command)
    deadline = time.monotonic() + seconds
    try:
        while until not in (screen := tmux("capture-pane", "-p", "-S-")) and time.monotonic() < deadline:
            time.sleep(0.2)
            for words, key in (keys or {}).items():
                if words in screen:
                    tmux("send-keys", key)
    finally:
        tmux("kill-server")
    print(json.dumps({"screen": screen}))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), **json.loads(sys.argv[3]))
