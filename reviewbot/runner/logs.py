"""What a run leaves for later reading: the trace, and each task's prompt and raw output."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from reviewbot.core.events import Event, Listener
from reviewbot.core.text import printable
from reviewbot.masking.masker import Masker

MAX_LOG_CHARACTERS = 5_000_000
# Lines are held back while they may be part of a private key. No key has more characters than this.
LONGEST_KEY = 20_000


def trace_writer(path: Path) -> Listener:
    def write(event: Event) -> None:
        if event["event"] not in ("agent_activity", "findings_raised"):
            with path.open("a", encoding="utf-8") as file:
                file.write(json.dumps(event, ensure_ascii=False) + "\n")

    return write


@contextmanager
def task_log(path: Path, heading: str, masker: Masker) -> Iterator[Callable[[str], None]]:
    """Appends output as it arrives. Only whole lines are masked and written, so no secret is split in two."""
    path.parent.mkdir(parents=True, exist_ok=True)
    pending, room = "", MAX_LOG_CHARACTERS
    with path.open("a", encoding="utf-8") as file:

        def flush(text: str) -> None:
            file.write(printable(masker.mask(text)))
            file.flush()

        def write(chunk: str) -> None:
            nonlocal pending, room
            room -= len(chunk)
            if room >= 0:
                pending += chunk
                recent = pending[-LONGEST_KEY:]
                if "\n" in chunk and recent.rfind("-----BEGIN") <= recent.rfind("-----END"):
                    lines, _, pending = pending.rpartition("\n")
                    flush(lines + "\n")

        flush(f"== {heading} ==\n")
        try:
            yield write
        finally:
            flush(f"{pending}\n" if room >= 0 else "[the rest is left out: the log is full]\n")
