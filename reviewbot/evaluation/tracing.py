"""Has a model say what a repository's later history did about each finding."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Self

from pydantic import model_validator

from reviewbot.core.errors import IncompleteError
from reviewbot.core.findings import AnyCase, Finding, Lenient
from reviewbot.core.text import show_json
from reviewbot.evaluation import matching
from reviewbot.evaluation.cases import Commits
from reviewbot.evaluation.evidence import SHORT_ID, Evidence, LaterHistory
from reviewbot.evaluation.results import Fate, MarkedFinding
from reviewbot.git import later
from reviewbot.git.repo import Repo
from reviewbot.runner.runner import Runner, Task
from reviewbot.workspace.workspace import Workspace

ROLE = "tracer"
_SHORTEST_ID = 7


class TracedFinding(Lenient):
    finding: matching.Id
    fate: Annotated[Fate, AnyCase]
    commit: Annotated[str, AnyCase] = ""


class TracerReply(Lenient):
    """What became of each finding."""

    fates: list[TracedFinding]


def tip_after(repo: Repo, source: Commits) -> str:
    """The end of the default branch. Raises if that branch has no history after the case."""
    tip = later.default_tip(repo)
    if not tip or tip in (source.base, source.head) or not later.contains(repo, tip, source.base):
        raise IncompleteError(
            f"the case has no labels, and the default branch of {source.repo} has no history after it here",
            hint="give it `defects`, or name a folder that holds a full clone with --repos",
        )
    return tip


def prompt_for(findings: Mapping[str, Finding], workspace: Workspace, history: LaterHistory) -> str:
    changed = [file.path for file in workspace.files]
    evidence = Evidence(findings, workspace.head.tree, changed, history, workspace.masker)
    return workspace.config.library.render(
        "prompts/tracer.md.j2",
        tip=history.tip[:SHORT_ID],
        findings=show_json(evidence.on_findings()),
        logs=show_json(evidence.logs()),
    )


async def trace(
    marked: Sequence[MarkedFinding], prompt: str, history: LaterHistory, runner: Runner, workdir: Path
) -> bool:
    """Gives each finding its fate. Returns False if the call fails."""
    asked = matching.shuffled([each.finding for each in marked])

    def in_full(name: str) -> str | None:
        found = [each.commit for each in history.commits if each.commit.startswith(name)]
        return found[0] if len(found) == 1 and len(name) >= _SHORTEST_ID else None

    class Verified(TracerReply):
        """Every finding has a fate, and every fix is a commit of the later history."""

        @model_validator(mode="after")
        def _holds(self) -> Self:
            if left := [name for name in asked if all(each.finding != name for each in self.fates)]:
                raise ValueError(f"fates has no entry for {', '.join(left)}")
            for each in self.fates:
                if each.fate == "fixed" and not in_full(each.commit):
                    raise ValueError(f"{each.finding} is fixed, but {each.commit!r} is no later commit's id")
            return self

    backends = runner.pool.backends(matching.ROLE, "strong")
    reply = (await runner.run(Task(ROLE, ROLE, prompt, Verified, backends, workdir, premasked=True))).reply
    if reply is None:
        return False
    answers = {matching.key(asked[each.finding]): each for each in reply.fates if each.finding in asked}
    for each in marked:
        answer = answers[matching.key(each.finding)]
        each.fate, each.fixed_in = answer.fate, in_full(answer.commit) if answer.fate == "fixed" else None
    return True
