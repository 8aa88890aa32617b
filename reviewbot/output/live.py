"""A run's progress as a view that redraws itself, always within the terminal's width and height."""

import time
from collections import Counter
from collections.abc import Iterator

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions
from rich.live import Live
from rich.text import Text

from reviewbot.core.report import Focus
from reviewbot.core.text import one_line
from reviewbot.output import wording
from reviewbot.output.layout import AMBER, BLUE, console, fitted
from reviewbot.output.plain import padded
from reviewbot.output.run_progress import Provisional, RunProgress, TaskProgress

_FRAMES_A_SECOND = 8
_SIGNS = {"queued": ("·", "dim"), "done": ("✓", "green"), "failed": ("✗", "red")}
_URGENCY = ("running", "failed", "queued", "done")
_FAILURES_FIRST = 3
_MAX_PROVISIONAL = 10
_ROOM_FOR_ACTIVITY = 24


def live_view(run_progress: RunProgress) -> Live:
    """A display of the progress that is erased at the end, when the report takes its place."""
    return Live(
        RunProgressView(run_progress),
        console=console(stderr=True),
        refresh_per_second=_FRAMES_A_SECOND,
        transient=True,
        redirect_stdout=False,
    )


class RunProgressView:
    """A rich renderable for one frame of the progress display."""

    def __init__(self, run_progress: RunProgress) -> None:
        self._progress = run_progress

    def __rich_console__(self, target: Console, options: ConsoleOptions) -> Iterator[Text]:
        width, height = options.max_width, options.size.height - 1
        # rich draws on its own thread while events arrive on the main one, so this works on copies.
        tasks, focus = list(self._progress.tasks.values()), list(self._progress.focus)
        lines = [self._title(tasks, width)]
        for category in focus:
            lines += _focus(category, width)
        frames = "|/-\\" if options.ascii_only else "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
        spinner = frames[int(time.monotonic() * _FRAMES_A_SECOND) % len(frames)]
        # Provisional findings take the rows that the tasks leave, and at least half if they need them.
        room = height - len(lines)
        provisional = _provisional(self._progress.provisional, width, max(room // 2, room - 2 * len(tasks)))
        lines += _rows(tasks, spinner, width, max(2, room - len(provisional))) + provisional
        for line in lines[:height]:
            line.truncate(width, overflow="ellipsis")
            yield fitted(line, options)

    def _title(self, tasks: list[TaskProgress], width: int) -> Text:
        tally = f"  {self._progress.ended}/{len(tasks)}  {_clock(time.monotonic() - self._progress.started)}"
        return Text.assemble(
            _cut(self._progress.title or "Working", width - len(tally), "bold"), (tally, "dim")
        )


def _focus(focus: Focus, width: int) -> list[Text]:
    label, place = f"  focus {one_line(focus.category)}: ", wording.trigger(focus)
    line = Text.assemble((label, "dim"), (place, "cyan"), "  " if place else "", one_line(focus.reason))
    if not place or cell_len(label + place) <= width - 12:
        return [line]
    tail = _tail(place, width - 4)
    return [Text.assemble((label, "dim"), one_line(focus.reason)), Text(f"    {tail}", "cyan")]


def _provisional(findings: list[Provisional], width: int, height: int) -> list[Text]:
    shown = findings[: max(0, min(_MAX_PROVISIONAL, height - 2))]
    if not shown:
        return []
    count = f"{len(shown)} of {len(findings)}" if len(shown) < len(findings) else str(len(findings))
    lines = [
        Text(),
        Text.assemble(("Provisional", "bold"), (f"  {count}, not checked or weighed yet", "dim")),
    ]
    for finding in shown:
        place = _tail(finding.place, width // 3)
        title = _cut(finding.title, width - 13 - cell_len(place))
        lines.append(Text.assemble((f"  {finding.severity:<9}", "dim"), title, "  ", (place, "cyan")))
    return lines


def _tail(path: str, columns: int) -> str:
    """A long path loses its start, because its end says the most."""
    return path if cell_len(path) <= columns else "…" + _cut(path[::-1], columns).plain[-2::-1]


def _rows(tasks: list[TaskProgress], spinner: str, width: int, height: int) -> list[Text]:
    names = max((cell_len(task.name) for task in tasks), default=0)
    engines = min(28, max((cell_len(task.engine) for task in tasks), default=0))
    # Ten columns are reserved for the status sign, two gaps and the clock.
    room = width - 10
    engines = min(engines, max(room - names, room * 4 // 9))
    names = min(names, room - engines)
    beside = room - names - engines >= _ROOM_FOR_ACTIVITY

    def draw(task: TaskProgress, below: bool) -> list[Text]:
        sign, colour = _SIGNS.get(task.state, (spinner, BLUE))
        row = Text.assemble(
            (f"{sign} ", colour),
            padded(_shorten(task.name, names), names + 1),
            (padded(_cut(task.engine, engines).plain, engines + 1), AMBER if task.setbacks else "dim"),
            f"{_clock(task.elapsed):>5}",
        )
        detail = _detail(task)
        if beside:
            return [Text.assemble(row, "  ", detail)]
        return [row, Text.assemble("    ", detail)] if below and detail and task.state != "queued" else [row]

    if len(tasks) <= height:
        every = [line for task in tasks for line in draw(task, True)]
        if len(every) <= height:
            return every
    shown: dict[int, list[Text]] = {}
    hidden: Counter[str] = Counter()
    left = height - 1
    for index in _by_urgency(tasks):
        task = tasks[index]
        if left:
            shown[index] = draw(task, task.state == "failed" or bool(task.setbacks))[:left]
            left -= len(shown[index])
        else:
            hidden[task.state] += 1
    rest = ", ".join(f"{hidden[state]} {state}" for state in _URGENCY if hidden[state])
    summary = [Text(f"+ {rest}", "dim")] if rest else []
    return [line for index in sorted(shown) for line in shown[index]] + summary


def _by_urgency(tasks: list[TaskProgress]) -> list[int]:
    """The order in which tasks get a row when not all fit: a few failures, then by state."""
    failures = [index for index, task in enumerate(tasks) if task.state == "failed"][:_FAILURES_FIRST]
    return sorted(
        range(len(tasks)),
        key=lambda i: (i not in failures, _URGENCY.index(tasks[i].state), not tasks[i].setbacks),
    )


def _detail(task: TaskProgress) -> Text:
    activity = task.activity or ("queued" if task.state == "queued" else "")
    parts = [Text(task.setbacks, AMBER), Text(activity, "red" if task.state == "failed" else "dim")]
    return Text("  ").join(part for part in parts if part)


def _clock(seconds: float | None) -> str:
    return "" if seconds is None else f"{int(seconds) // 60}:{int(seconds) % 60:02}"


def _cut(text: str, columns: int, style: str = "") -> Text:
    cut = Text(text, style)
    cut.truncate(max(1, columns), overflow="ellipsis")
    return cut


def _shorten(name: str, columns: int) -> str:
    """Shortens a task's name in the middle, because a shard's number is at the end."""
    return name if cell_len(name) <= columns else _cut(name, columns - 3).plain + name[-3:]
