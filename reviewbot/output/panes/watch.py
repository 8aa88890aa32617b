"""Opens a pane for each agent as the events announce it, and closes those that it opened."""

import json
import shlex
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from reviewbot.core.events import Event, Events
from reviewbot.output.panes.cmux import Cmux
from reviewbot.output.panes.multiplexer import Multiplexer, PaneError, Side
from reviewbot.output.panes.tmux import Tmux
from reviewbot.output.panes.viewer import OWNER_LOCK
from reviewbot.storage.files import locked, write_atomic

# Once a row has this many panes, a new agent takes over the pane of one that has finished.
MAX_IN_A_ROW = 6


@dataclass
class Pane:
    """One open pane, controlled through the file of commands that its viewer reads."""

    handle: str
    commands: Path
    agent: str = ""
    busy: bool = False
    log: Path = Path()
    # While a program runs in place of the log, this is the file that appears when it exits.
    exit_file: Path | None = None

    def follow(self) -> None:
        """Shows the log, and ends any program."""
        self.exit_file = None
        self.send(follow=str(self.log))

    def run(self, argv: Sequence[str], env: Mapping[str, str], cwd: Path, ended: Path) -> None:
        """Gives the pane to a program. The file `ended` appears when that exits."""
        self.exit_file = ended
        self.send(argv=argv, env=env, cwd=str(cwd), ended=str(ended))

    def send(self, **command: object) -> None:
        """Sends the viewer a command. It may hold a key, so it goes through a private file."""
        with self.commands.open("a", encoding="utf-8") as file:
            file.write(json.dumps(command) + "\n")


@dataclass
class Panes:
    """Assigns agents to a row of panes, with one more above it for the roles in `above`."""

    multiplexer: Multiplexer
    logs: Path
    say: Callable[[str], None]
    above: Collection[str]
    agent_of: Callable[[str], str]
    _folder: Path
    # This is the text of the notification at the end.
    summary: str = "Finished"
    _top: Pane | None = None
    _row: list[Pane] = field(default_factory=list)
    _queued: int = 0
    _done: int = 0
    _waiting: dict[str, Event] = field(default_factory=dict)
    _full: bool = False
    _reporting: bool = True

    @property
    def opened(self) -> list[Pane]:
        return [*self._row, *filter(None, [self._top])]

    def pane_of(self, agent: str) -> Pane | None:
        return next((pane for pane in self.opened if pane.agent == agent), None)

    def listen(self, event: Event) -> None:
        match event["event"]:
            case "agent_queued":
                self._queued += 1
            case "agent_spawn":
                self._show(event)
                self._report(event["role"])
            case "agent_done":
                self._finish(event)
                self._report(event["role"])
            case "skill_end":
                self.summary = f"Finished: {event['verdict']}"

    def _show(self, spawn: Event) -> None:
        task, agent = spawn["task"], self.agent_of(spawn["task"])
        pane = self.pane_of(agent) or self._free_pane(spawn["role"] in self.above)
        if pane is None:
            self._waiting[task] = spawn
            return
        pane.agent, pane.busy = agent, True
        pane.send(say=f"{task} on {spawn['engine']}")
        if pane.log != (log := (self.logs / f"{task}.log").absolute()):
            pane.log = log
            if not pane.exit_file:
                pane.follow()

    def _finish(self, done: Event) -> None:
        self._done += 1
        self._waiting.pop(done["task"], None)
        if pane := self.pane_of(self.agent_of(done["task"])):
            pane.busy = False
            pane.send(say=f"{done['task']}: {done['outcome']}")
            if self._waiting:
                self._show(self._waiting.pop(next(iter(self._waiting))))

    def _free_pane(self, above: bool) -> Pane | None:
        if above and self._top is None and (top := self._open(None, "down")):
            self._top = top
            return top
        if above and self._top and not self._top.busy:
            return self._top
        if len(self._row) < MAX_IN_A_ROW and (
            pane := self._open(self._row[-1], "right") if self._row else self._open(self._top, "down")
        ):
            self._row.append(pane)
            with suppress(PaneError):
                self.multiplexer.balance([pane.handle for pane in self._row])
            return pane
        return next((pane for pane in self._row if not pane.busy), None)

    def _open(self, beside: Pane | None, side: Side) -> Pane | None:
        if self._full:
            return None
        commands = self._folder / f"{len(self.opened)}.jsonl"
        viewer = [sys.executable, "-P", "-m", "reviewbot.output.panes.viewer", str(commands)]
        write_atomic(script := commands.with_suffix(".sh"), f"exec {shlex.join(viewer)}\n")
        try:
            return Pane(self.multiplexer.split(beside.handle if beside else None, side, script), commands)
        except PaneError as error:
            self._full = True
            self.say(f"No further pane could be opened ({error}). The work goes on.")
            return None

    def _report(self, role: str) -> None:
        status, share = f"{role} {self._done}/{self._queued}", self._done / max(1, self._queued)
        try:
            if self._reporting:
                self.multiplexer.report(status, share)
        except PaneError:
            self._reporting = False  # A multiplexer that hangs would delay every event.

    def close(self) -> None:
        # Programs end first, so that their owner can delete what they were writing to.
        ending, deadline = [], time.monotonic() + 3
        for pane in self.opened:
            if pane.exit_file:
                ending.append(pane.exit_file)
                pane.follow()
        while not all(map(Path.exists, ending)) and time.monotonic() < deadline:
            time.sleep(0.05)
        for pane in self.opened:
            with suppress(PaneError):  # The user may have closed it.
                self.multiplexer.close(pane.handle)
        with suppress(PaneError):
            self.multiplexer.finish(self.summary)


def _multiplexer(environ: Mapping[str, str], say: Callable[[str], None]) -> Multiplexer | None:
    if environ.get("CMUX_WORKSPACE_ID") and environ.get("CMUX_SURFACE_ID"):
        try:
            return Cmux(environ)
        except PaneError as error:
            say(f"cmux does not answer ({error}).")
    return Tmux(environ) if shutil.which("tmux", path=environ.get("PATH")) else None


@contextmanager
def panes(
    events: Events,
    logs: Path,
    environ: Mapping[str, str],
    say: Callable[[str], None],
    *,
    above: Collection[str] = ("chair", "comparator"),
    agent_of: Callable[[str], str] = str,
) -> Iterator[Panes | None]:
    """Shows `<logs>/<task id>.log` for each task. Yields None, having said so, without a multiplexer.

    The roles in `above` get a pane over the others. Tasks that `agent_of` maps to one name share a pane.
    """
    multiplexer = _multiplexer(environ, say)
    if multiplexer is None:
        say("There is no multiplexer for panes (tmux or cmux), so progress is shown in this terminal.")
        yield None
        return
    if multiplexer.notice:
        say(multiplexer.notice)
    with tempfile.TemporaryDirectory(prefix="reviewbot-panes-") as folder, locked(Path(folder, OWNER_LOCK)):
        shown, watching = Panes(multiplexer, logs, say, above, agent_of, Path(folder)), True
        events.listen(lambda event: shown.listen(event) if watching else None)
        try:
            yield shown
        except BaseException:
            shown.summary = "Stopped"
            raise
        finally:
            watching = False
            shown.close()
