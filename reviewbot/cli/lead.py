"""`reviewbot lead`."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reviewbot.cli import console, current, options
from reviewbot.core.errors import ExitCode, ReviewbotError
from reviewbot.core.text import one_line, plural

if TYPE_CHECKING:
    from reviewbot.lead.agents import Agents
    from reviewbot.lead.documents.split import Split
    from reviewbot.lead.epic.milestone import IssueStatus
    from reviewbot.lead.repository import HostedRepository
    from reviewbot.lead.state import IssueState
    from reviewbot.workspace.project import Project
    from reviewbot.writing.check import Check

_MERGE = click.option(
    "--merge", is_flag=True, help="Merge without asking, once the gate and the checks pass."
)


@click.group()
def lead() -> None:
    """Take a requirement to issues, and an issue to a merged pull request.

    After a crash or a stop, the same command goes on. `reviewbot guide` explains the workflow.

    \b
      reviewbot lead epic "Customers can pay with gift cards"
      reviewbot lead issue 12 --check 'pytest -q'
      reviewbot lead run 3 --merge
      reviewbot lead status
    """


_flags = options.together(
    click.option("--retry", is_flag=True, help="If a gate has stopped the work, allow three more rounds."),
    *(options.repository, options.engine, options.timeout, options.no_cache),
)


@lead.command()
@click.argument("requirement", metavar="REQUIREMENT|FILE")
@click.option("--yes", "-y", is_flag=True, help="Create the milestone and its issues without asking.")
@_flags
def epic(requirement: str, yes: bool, **given: Any) -> int:
    """Split a requirement into issues that pass the gate, and create them in a milestone.

    \b
      reviewbot lead epic "Customers can pay with gift cards"
      reviewbot lead epic requirement.md --yes
    """
    from reviewbot.lead.documents.document import read_text
    from reviewbot.lead.epic.create import Epic, graph
    from reviewbot.lead.epic.milestone import statuses

    # Unlike `Path.is_file`, `os.path.isfile` accepts a sentence that is too long to be a file's name.
    if os.path.isfile(requirement) or re.fullmatch(r"(?i)\S+\.(md|txt|json|ya?ml)", requirement):  # noqa: PTH113
        requirement = read_text(Path(requirement))
    if not requirement.strip():
        raise click.UsageError("the requirement is empty")

    def confirm(split: "Split", draft: Path) -> bool:
        console.show(f"{graph(split)}\n\nIn full: {draft.with_suffix('.html')}\nTo change it, edit {draft}\n")
        question = f"Create a milestone with {plural(len(split.issues), 'issue')} in {place}?"
        return console.confirm(question, yes=yes, hint="pass --yes to create these issues")

    with _open_agents(given) as (repository, agents):
        place = repository.client.address.full_name
        text = agents.project.masker.mask(requirement.strip())
        if not (milestone := Epic(repository, agents, text).run(confirm, retry=given["retry"])):
            console.say("Nothing was created.")
            return ExitCode.INCOMPLETE
        _show(statuses(repository, milestone), "text")
    console.show(f"\n{milestone.html_url}\nNext: reviewbot lead run {milestone.number}")
    return ExitCode.PASS


@lead.command()
@click.argument("word", metavar="NUMBER")
@_MERGE
@options.check
@_flags
def issue(word: str, **given: Any) -> int:
    """Carry one issue through nine steps, to a merged pull request.

    \b
      reviewbot lead issue 12 --check 'pytest -q'
      reviewbot lead issue 12 --merge
    """
    if not re.fullmatch(r"#?[1-9][0-9]{0,8}", word):
        raise click.UsageError(f"{word!r} is not an issue's number")
    return _work_on_issue(int(word.lstrip("#")), given)


@lead.command()
@click.argument("word", metavar="MILESTONE")
@_MERGE
@click.option(
    "--parallel", type=click.IntRange(1, 16), metavar="N", help="Issues that are worked on at once."
)
@options.check
@_flags
def run(word: str, parallel: int | None, **given: Any) -> int:
    """Work through a milestone's ready issues, several at once.

    \b
      reviewbot lead run 3
      reviewbot lead run "Gift cards" --merge --parallel 2
    """
    from reviewbot.cli.views.check import describe_check
    from reviewbot.lead.epic.milestone import MilestoneRunner

    def offer(number: int) -> int:
        """Continues an issue in this process, where the user can be asked about the merge."""
        try:
            return _work_on_issue(number, given | {"retry": False})
        except ReviewbotError as error:
            console.complain(error)
            return error.exit_code

    with _open_agents(given) as (repository, agents):
        milestone = repository.tracker.milestone_named(word)
        console.say(describe_check(_check(agents.project)))
        console.say(f"Engines: {', '.join(name for name, _ in agents.pool.choices)}")
        parallel = parallel or agents.project.config.settings.lead.parallel
    arguments = list(_issue_arguments(given | options.given()))
    asks = offer if console.interactive() else None
    run_progress, code = MilestoneRunner(repository, milestone, arguments, parallel, asks).run()
    _show(run_progress, "text")
    return code


@lead.command()
@click.argument("word", metavar="[MILESTONE]", required=False)
@options.repository
@options.text_or_json
def status(word: str | None, named: str | None, form: str) -> int:
    """Show which issues are done, running, stopped, ready and waiting.

    \b
      reviewbot lead status
      reviewbot lead status 3 --format json
    """
    from reviewbot.lead.epic.milestone import all_statuses, statuses

    repository = _repository(named)
    milestone = word and repository.tracker.milestone_named(word)
    _show(statuses(repository, milestone) if milestone else all_statuses(repository), form)
    return ExitCode.PASS


def _work_on_issue(number: int, given: dict[str, Any]) -> int:
    from reviewbot.lead.issue.steps import work_on_issue

    def confirm(state: "IssueState") -> bool:
        question = f"Merge {state.url} ({one_line(state.title, 60)}) at {state.passed[:12]}?"
        return given["merge"] or (console.interactive() and console.ask(question))

    with _open_agents(given) as (repository, agents):
        check = _check(agents.project)
        state = work_on_issue(repository, agents, number, check, confirm, retry=given["retry"])
    console.show(f"Issue {number} is merged: {state.url}")
    return ExitCode.PASS


def _repository(named: str | None) -> "HostedRepository":
    from reviewbot.lead.repository import HostedRepository

    return HostedRepository.open(current.repo(), os.environ, named, console.say)


@contextmanager
def _open_agents(given: dict[str, Any]) -> Iterator[tuple["HostedRepository", "Agents"]]:
    """Yields the repository and agents. If a gate stops the work, prints the disputed findings."""
    flags, scanner = options.settings(), current.scanner()

    from reviewbot.cli.views.report import print_report
    from reviewbot.lead.agents import open_agents
    from reviewbot.lead.state import StoppedError
    from reviewbot.output.progress import progress

    connect = partial(_repository, given["named"])
    opened = open_agents(connect, flags, scanner, progress, use_cache=not given["no_cache"])
    with opened as (repository, agents):
        try:
            yield repository, agents
        except StoppedError as stop:
            if stop.dispute:
                print_report(stop.dispute, "text", agents.project.config.library, stop.saved)
            raise


def _check(project: "Project") -> "Check | None":
    from reviewbot.cli.views.check import approve_check
    from reviewbot.writing.check import Check

    check = Check.of(project)
    approve_check(check, yes=True)
    return check


def _issue_arguments(given: dict[str, Any]) -> Iterator[str]:
    """The flags that `run` was given, for the `issue` commands that it starts."""
    for option in issue.params:
        value = given.get(option.name or "")
        for item in value if isinstance(value, tuple) else [value]:
            if item:
                yield option.opts[0] if item is True else f"{option.opts[0]}={item}"


def _show(run_progress: list["IssueStatus"], form: str) -> None:
    from reviewbot.lead.epic.milestone import rows
    from reviewbot.output.plain import table

    if form == "json":
        console.print_json({"version": 1, "issues": [row.model_dump() for row in run_progress]})
        return
    groups: dict[str, list[IssueStatus]] = {}
    for row in run_progress:
        groups.setdefault(one_line(row.milestone or "No milestone"), []).append(row)
    tables = [f"{title}\n{table(rows(issues))}" for title, issues in groups.items()]
    console.show("\n\n".join(tables) or "There are no issues yet; `reviewbot lead epic` creates them.")
