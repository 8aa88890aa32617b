"""The one stream through which work reports its progress.

| Event | Data |
|---|---|
| `logs_opened` | `path`: the folder of the review's logs. Not written to the trace |
| `skill_start` | `scope`, `files` (a count) |
| `waiting` | `text`: why nothing is happening; `task`, if one waits for a busy engine |
| `deep_focus_detected` | `category`, `reason`, `file`, `line` |
| `agent_queued` | `task`, `role` |
| `agent_spawn` | `task`, `role`, `engine`, `model`; once a call, so again on a retry or a fallback |
| `agent_activity` | `task`, `text`: what the agent is doing. Not written to the trace |
| `agent_result` | `task`, `role` and an `Attempt`'s keys; once for each `agent_spawn` |
| `spawn_unavailable` | `task`, `role`, `engine`, `error` |
| `agent_done` | `task`, `role`, `outcome`, `seconds`; once for each `agent_queued` |
| `findings_raised` | `task`, `findings`: each with `severity`, `place` and `title`. Not in the trace |
| `comparator_start` | `findings` (a count) |
| `comparator_end` | `confirmed`, `rejected`, `uncertain` (counts) |
| `council_stage` | `text`: the stage that begins |
| `council_said` | `task`, `score`, `text`: a member's summary |
| `skill_end` | `verdict` |
"""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

Event = dict[str, Any]
Listener = Callable[[Event], None]


class Events:
    """Stamps each event with the time, and hands it to every listener."""

    def __init__(self, *listeners: Listener) -> None:
        self._listeners = list(listeners)

    def listen(self, listener: Listener) -> None:
        self._listeners.append(listener)

    def emit(self, event: str, **data: object) -> None:
        self.forward({"event": event, "time": datetime.now(UTC).isoformat(timespec="milliseconds"), **data})

    def forward(self, event: Event) -> None:
        for listener in self._listeners:
            listener(event)
