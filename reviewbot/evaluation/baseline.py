"""The baseline for comparison: one plain prompt, on the engine and model of the direct reviewer."""

import difflib
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator

from reviewbot.core.change import SourceFile
from reviewbot.core.findings import AnyCase, Filled, Finding, Lenient, Severity
from reviewbot.core.lines import read_line
from reviewbot.core.text import printable, show_path
from reviewbot.review.public.change import locator_of
from reviewbot.review.public.prompts import DIRECT
from reviewbot.runner.runner import Runner, Task
from reviewbot.workspace.workspace import Workspace

ROLE = "baseline"


class BaselineFinding(Lenient):
    file: str
    line: Annotated[int | None, BeforeValidator(read_line)] = None
    severity: Annotated[Severity, AnyCase]
    title: Filled
    problem: str


class BaselineReply(Lenient):
    """What the baseline's plain prompt asks for."""

    findings: list[BaselineFinding]


async def review(workspace: Workspace, runner: Runner, workdir: Path) -> list[Finding]:
    """The baseline's findings. If its call fails there are none, and the runner's records say why."""
    config, locator = workspace.config, locator_of(workspace)
    if not locator.changed:
        return []
    diff = "\n".join(map(_unified, locator.changed.values()))
    prompt = config.library.render("prompts/baseline.md.j2", diff=diff, language=config.language)
    backends = DIRECT.backends(runner.pool)
    reply = (
        await runner.run(Task(ROLE, ROLE, prompt, BaselineReply, backends, workdir, premasked=True))
    ).reply
    return [
        Finding(
            **comment.model_dump(exclude={"file", "line"}),
            file=locator.resolve(comment.file) or comment.file,
            lines=str(comment.line) if comment.line else None,
            blocking=comment.severity.at_least(config.settings.block_on),
        )
        for comment in (reply.findings if reply else ())
    ]


def _unified(file: SourceFile) -> str:
    """A unified diff of the masked text. git's own diff would hold the secrets."""
    change = file.change
    old = f"a/{show_path(change.old_path)}" if change.old_blob else "/dev/null"
    new = f"b/{show_path(change.path)}" if change.new_blob else "/dev/null"
    hunks = list(difflib.unified_diff(file.old_lines, file.new_lines, lineterm=""))[2:]
    return printable("\n".join([f"--- {old}", f"+++ {new}", *hunks]))
