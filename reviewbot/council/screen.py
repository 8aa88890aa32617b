"""A council in the terminal: the members side by side while they work, and the score card after."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.live import Live
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from reviewbot.core.events import Event
from reviewbot.core.text import one_line, plural, printable
from reviewbot.council import documents
from reviewbot.council.documents import PageSection
from reviewbot.council.members import Council, Speaker
from reviewbot.council.rounds import Discussion, speaker_of
from reviewbot.council.scorecard import Participant, Scorecard
from reviewbot.output import layout, wording
from reviewbot.output.layout import AMBER, BLANK, Row, Screen, View, sentence
from reviewbot.output.phrases import Phrases, phrases_for
from reviewbot.output.plain import padded
from reviewbot.output.progress import can_redraw, progress
from reviewbot.output.run_progress import RunProgress
from reviewbot.storage.library import Library

_MIN_PANEL_WIDTH, _MAX_PANEL_HEIGHT = 24, 14


class Columns:
    """A live view with one panel for the chair and one for each member."""

    def __init__(self, council: Council) -> None:
        self._council, self._run_progress, self._stage = council, RunProgress(), ""
        self._said: dict[str, str] = {}

    def listen(self, event: Event) -> None:
        if event["event"] == "council_stage":
            self._stage = event["text"]
        elif event["event"] == "council_said":
            self._said[speaker_of(event["task"])] = f"{event['score']}/100  {one_line(event['text'], 600)}"
        else:
            self._run_progress.update(event)

    def __rich_console__(self, target: Console, options: ConsoleOptions) -> RenderResult:
        members = self._council.members
        across = max(1, min(len(members), options.max_width // _MIN_PANEL_WIDTH))
        rows = [members[start : start + across] for start in range(0, len(members), across)]
        height = max(3, min(_MAX_PANEL_HEIGHT, (options.size.height - 5) // len(rows)))
        yield Text(self._stage, "bold")
        yield self._panel(self._council.chair, 3)
        grid = Table.grid(expand=True)
        for _ in range(across):
            grid.add_column(ratio=1)
        for row in rows:
            grid.add_row(*(self._panel(member, height) for member in row))
        yield grid

    def _panel(self, speaker: Speaker, height: int) -> Panel:
        # The tasks are copied, because rich draws on its own thread while events arrive on the main one.
        tasks = [
            task for name, task in list(self._run_progress.tasks.items()) if speaker_of(name) == speaker.name
        ]
        lines = [Text("waiting", "dim")]
        if tasks:
            task = tasks[-1]
            clock = wording.duration(task.elapsed) if task.elapsed else ""
            state = Text(f"{task.state} {clock}", "red" if task.state == "failed" else "")
            lines = [Text.assemble(state, (f"  {task.engine}", "dim")), Text(task.activity, "dim")]
            absent = speaker.fallback_from and f"fallback from {speaker.fallback_from}"
            lines.append(Text(task.setbacks or absent or "", AMBER))
        lines.append(Text(self._said.get(speaker.name, "")))
        title = Text(one_line(documents.display_name(speaker)))
        body = Text("\n").join(line for line in lines if line)
        return Panel(body, title=title, title_align="left", border_style=speaker.color, height=height)


@contextmanager
def watch(discussion: Discussion, *, say: Callable[[str], None], panes: bool, live: bool) -> Iterator[None]:
    """Shows the members' progress in panels, or as plain lines off a terminal, and in panes if wanted."""
    runner, events = discussion.runner, discussion.runner.events
    with ExitStack() as stack:
        if panes or live:
            from reviewbot.council.live import go_live
            from reviewbot.output.panes.watch import panes as open_panes

            opening = open_panes(events, runner.logs, runner.pool.environ, say, agent_of=speaker_of)
            if (shown := stack.enter_context(opening)) and live:
                go_live(discussion, shown)
        if can_redraw():
            events.listen((columns := Columns(discussion.council)).listen)
            console = layout.console(stderr=True)
            stack.enter_context(Live(columns, console=console, transient=True, redirect_stdout=False))
        else:
            stack.enter_context(progress(events))
        yield


def _rows(parts: Iterable[PageSection], screen: Screen) -> Iterator[Row]:
    for part in parts:
        yield from (BLANK, Row(Text(part.heading, "bold")))
        for number, (line, detail) in enumerate(part.items, 1):
            lead = Text(f"  {number}. " if part.numbered else "  - ", "dim")
            yield Row(sentence(line, screen), lead)
            if detail:
                yield Row(sentence(detail, screen, "dim"), layout.indent(lead.cell_len))


@dataclass
class _CardView(View):
    card: Scorecard
    t: Phrases
    path: str

    def rows(self, screen: Screen) -> Iterator[Row]:
        card, t = self.card, self.t
        yield Row(Text(one_line(documents.title(card, t)), "bold"))
        yield Row(sentence(one_line(card.question, 300), screen))
        if card.dimensions:
            yield BLANK
            scores = [(part.name, f"{part.points:5.1f}/{part.weight}") for part in card.dimensions]
            width = max(cell_len(one_line(name)) for name, _ in scores)
            labels = (f"{padded(one_line(name), width)} {score}" for name, score in scores)
            findings = (sentence(dimension.finding, screen) for dimension in card.dimensions)
            yield from layout.table(zip(labels, findings, strict=True), 2, "bold")
        yield from _rows(documents.sections(card, t), screen)
        yield from (BLANK, Row(Text(one_line(self.path), "dim"), wrap="never"))
        yield Row(Text(documents.headline(card, t), f"bold {AMBER}" if card.incomplete else "bold"))
        if card.conclusion:  # The answer comes last, where it stays on the screen.
            yield from (BLANK, Row(Text(t("Conclusion"), "bold")))
            for line in printable(card.conclusion).split("\n"):
                yield Row(sentence(line, screen), layout.indent(2))


@dataclass
class _PlanView(View):
    plan: dict[str, Any]

    def rows(self, screen: Screen) -> Iterator[Row]:
        plan = self.plan
        participants = [
            documents.describe_participant(Participant(**member), Phrases())
            for member in (*plan["members"], plan["chair"])
        ]
        parts = [
            PageSection("Members", participants),
            PageSection("Notes", [(note, "") for note in plan["notes"]]),
        ]
        yield Row(Text(f"Council: {one_line(plan['domain'])}", "bold"))
        yield from _rows((part for part in parts if part.items), screen)
        cost = f"{plan['calls']} calls and about {plural(plan['estimated_tokens'], 'token')} if they agree"
        yield BLANK
        yield Row(Text(f"Dry run: {cost}, {plan['most_calls']} calls at most. No model was called."))


def print_card(card: Scorecard, library: Library, path: str) -> None:
    layout.console().print(_CardView(card, phrases_for(card.language, library), path))


def print_plan(plan: dict[str, Any]) -> None:
    layout.console().print(_PlanView(plan))
