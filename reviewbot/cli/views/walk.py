"""The screens and questions of `reviewbot walk`."""

import os
import shlex
import subprocess
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import click
from rich.columns import Columns
from rich.rule import Rule
from rich.text import Text

from reviewbot.backlog.evidence import suggestion
from reviewbot.backlog.triage import Triage, WalkAnswer, pending
from reviewbot.cli import console, current
from reviewbot.config.load import Config
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Finding
from reviewbot.core.text import plural
from reviewbot.fix.manual import WorkingFile
from reviewbot.git.repo import Repo
from reviewbot.output import terminal
from reviewbot.output.keyboard import keyboard
from reviewbot.output.phrases import phrases_for
from reviewbot.output.plain import table

_CHOICES = {
    "w": "work on it",
    "f": "have an agent fix it",
    "p": "pass (dismiss)",
    "t": "dismiss for the team",
    "d": "defer to the backlog",
    "s": "skip",
    "q": "quit",
}
# Editors that open a file at a line with `+LINE FILE`, and those that take `-g FILE:LINE`.
_PLUS_LINE = {"vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak", "joe"}
_GO_TO = {"code", "code-insiders", "codium", "cursor"}


def print_status(triage: Triage, findings: Sequence[Finding]) -> None:
    answers = triage.answers()
    rows = [
        (finding.id, answers.get(finding.id, "open"), finding.severity, finding.title) for finding in findings
    ]
    console.show(f"{table(rows)}\n{_tally(triage, findings)}".lstrip())


def _tally(triage: Triage, findings: Sequence[Finding]) -> str:
    answers = triage.answers()
    counts = Counter(str(answers.get(finding.id, "open")) for finding in findings)
    detail = ", ".join(f"{count} {answer}" for answer, count in counts.items())
    return plural(len(findings), "finding") + (f": {detail}." if detail else ".")


@dataclass
class Walker:
    """Shows findings one at a time, and carries out the user's answer to each."""

    repo: Repo
    triage: Triage
    config: Config

    def walk(self, findings: Sequence[Finding], *, include_deferred: bool) -> None:
        queue = pending(findings, self.triage.answers(), deferred=include_deferred)
        phrases = phrases_for(self.triage.report.metadata.language, self.config.library)
        screen = terminal.console()
        for number, finding in enumerate(queue, 1):
            screen.print()
            screen.print(Rule(Text(f"{number} of {len(queue)}"), align="left", style="dim"))
            screen.print(terminal.finding_view(finding, phrases))
            if (answer := self._ask(finding)) is None:
                break
            self.triage.answer(finding, answer)
        console.show(f"\n{_tally(self.triage, findings)}")
        if "worked" in self.triage.answers().values():
            console.show("Commit your edits, and `reviewbot diff` checks only what they touch.")

    def _ask(self, finding: Finding) -> WalkAnswer | None:
        """Asks until an answer has been carried out. Returns None if the user quits."""
        actions: dict[str, Callable[[Finding], WalkAnswer | None]] = {
            "w": self._work,
            "f": self._fix,
            "p": self._dismiss,
            "t": partial(self._dismiss, team=True),
            "d": self._defer,
        }
        while True:
            key = _key(_CHOICES)
            try:
                if key in "sq":
                    return "skipped" if key == "s" else None
                if answer := actions[key](finding):
                    return answer
            except (ReviewbotError, OSError) as error:
                console.complain(error)

    def _dismiss(self, finding: Finding, *, team: bool = False) -> WalkAnswer | None:
        reason = click.prompt(
            "Why is it not a problem? (Enter goes back)", default="", show_default=False
        ).strip()
        if not reason:
            return None
        self.triage.dismiss(finding, reason, team=team)
        remark = " It holds for the team once you commit the backlog and it is merged." if team else ""
        console.show(f"Dismissed {finding.id}.{remark}")
        if advice := suggestion(self.repo, [finding]):
            console.show(advice)
        return "dismissed"

    def _defer(self, finding: Finding) -> WalkAnswer:
        remark = " It blocks until it is fixed or dismissed." if finding.blocking else ""
        console.show(f"Deferred as {self.triage.defer(finding)['id']}.{remark}")
        return "deferred"

    def _fix(self, finding: Finding) -> WalkAnswer | None:
        from reviewbot.cli.views.fix import FixView, show_result
        from reviewbot.fix.run import FixRun

        run = FixRun(current.project(), self.triage.report, FixView(confirmed=True))
        if result := run.run([finding], apply=True):
            show_result(result)
        return "worked" if result and result.applied else None

    def _work(self, finding: Finding) -> WalkAnswer | None:
        file = WorkingFile(self.repo.root, finding)
        change = file.proposed_change()
        key = _key({"a": "apply the change", "e": "open the editor", "b": "back"}) if change else "e"
        if key == "a" and change:
            file.apply(change)
            console.show(f"Changed {finding.file}:{change.span.start}.")
        elif key == "e":
            if finding.recommendation_code and not change:
                console.show("The proposed change does not apply cleanly, so the editor opens.")
            _edit(file.path, file.line())
        return None if key == "b" else "worked"


def _key(choices: dict[str, str]) -> str:
    # The keyboard is opened before the choices are shown, so that a quick answer is not lost.
    with keyboard() as keys:
        console.show("")
        offers = [Text.assemble((key, "bold"), f" {label}") for key, label in choices.items()]
        terminal.console().print(Columns(offers, padding=(0, 3)))
        while (typed := os.read(keys or 0, 16)) not in (b"", b"\x04"):
            if (key := typed.decode(errors="replace").strip().lower()) in choices:
                return key
    raise click.Abort


def _edit(path: Path, line: int) -> None:
    command = (os.environ.get("VISUAL") or os.environ.get("EDITOR") or "").strip() or "vi"
    try:
        editor = shlex.split(command)
        name = Path(editor[0]).name
        jump = [f"+{line}"] if name in _PLUS_LINE else []
        place = ["-g", f"{path}:{line}"] if name in _GO_TO else [*jump, str(path)]
        subprocess.run([*editor, *place], check=True)
    except (ValueError, OSError, subprocess.CalledProcessError):
        raise ReviewbotError(
            f"the editor {command!r} failed", hint="set VISUAL or EDITOR to one that works"
        ) from None
