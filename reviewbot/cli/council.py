"""`reviewbot council`."""

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reviewbot.cli import completion, console, current, options
from reviewbot.cli.views import council as view

if TYPE_CHECKING:
    from reviewbot.council.jobs import CouncilJob, CouncilRequest
    from reviewbot.council.question import CouncilSetup

_format = options.output_format(("text", "json", "markdown"))
_job = click.argument("word", required=False, metavar="[JOB]")
_live = click.option("--live", is_flag=True, help="Run each member's own CLI in a pane, so you can step in.")
_IMPLIED = "reviewbot.council.implied"


def _not_a_command(ctx: click.Context, param: click.Parameter, question: str) -> str:
    """Refuses a question that looks like a mistyped command, before any model is paid for it."""
    if ctx.meta.get(_IMPLIED) and not ctx.resilient_parsing:
        import difflib

        if close := difflib.get_close_matches(question.lower(), council.commands, 1, 0.75):
            ctx.fail(
                f"did you mean {close[0]!r}? A command comes before its options."
                " To put that word to the council, use `council ask`"
            )
    return question


# These parameters become the fields of a `CouncilRequest`.
_question = options.together(
    click.argument("question", callback=_not_a_command),
    click.option(
        "--file",
        "files",
        multiple=True,
        metavar="PATH",
        type=click.Path(readable=False),
        help="Attach a file. Repeat it for several.",
    ),
    click.option(
        "--diff",
        metavar="RANGE",
        shell_complete=completion.ranges,
        help="Attach a change, named as for `reviewbot diff`.",
    ),
    click.option("--pr", metavar="NUMBER|URL", help="Attach a pull request. Nothing is posted."),
    click.option("--domain", metavar="NAME", help="By default, detected from the question."),
    *(options.engine, options.timeout, options.no_cache),
)


class _Council(click.Group):
    """Treats arguments that do not start with a command as those of `council ask`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] not in (*self.commands, *ctx.help_option_names):
            args, ctx.meta[_IMPLIED] = ["ask", *args], True
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        ask.format_options(ctx, formatter)
        self.format_commands(ctx, formatter)


@click.group(cls=_Council, subcommand_metavar="QUESTION | COMMAND [JOB]")
def council() -> None:
    """Have several models debate a question, and a chair conclude.

    \b
      reviewbot council "Should we shard the orders table?"
      reviewbot council "Is this design sound?" --file docs/design.md
      reviewbot council "Is this code ready to merge?" --diff main..feature --panes
      reviewbot council start "Go/no-go for Friday?"     in the background; prints the job
      reviewbot council wait                             for the latest job, and show its result
    """


@council.command()
@_question
@_format
@options.panes
@_live
@options.dry_run
def ask(form: str, panes: bool, live: bool, dry_run: bool, **asked: Any) -> int:
    """Ask a question, and wait for the result. The word `ask` may be left out.

    \b
      reviewbot council ask "Is this design sound?" --file docs/design.md
    """
    options.check_dry_run(dry_run, form)
    setup = _open(_request(**asked))
    if not dry_run:
        return _hold(None, setup, form, panes=panes, live=live)
    from reviewbot.council import run, screen

    (console.print_json if form == "json" else screen.print_plan)(run.preview(setup))
    return 0


@council.command()
@_question
@options.text_or_json
def start(form: str, **asked: Any) -> None:
    """Start a council in the background, and print its job.

    \b
      reviewbot council start "Go/no-go for Friday?"
    """
    # The background process fetches the pull request. Every other mistake is reported now.
    setup = _open(_request(**asked), fetch=False)
    from reviewbot.council.run import start_background

    job = start_background(_home(), setup)
    if form == "json":
        console.print_json(job.status())
    else:
        console.show(job.id)
        console.say("Started. `reviewbot council wait` shows the result when it is there.")


@council.command(hidden=True)
@_job
def work(word: str) -> None:
    """The background process of `council start`, which inherits the job's lock."""
    from reviewbot.council.run import run_background

    run_background(_find(word))


@council.command()
@_job
@options.text_or_json
def status(word: str | None, form: str) -> None:
    """Show a job's progress, or list the jobs.

    \b
      reviewbot council status
      reviewbot council status friday --format json
    """
    from reviewbot.council import jobs

    found = [job.status() for job in (jobs.known(_home()) if word is None else [_find(word)])]
    if form == "json":
        console.print_json(found[0] if word else found)
    else:
        view.show_jobs(found, all_tasks=bool(word))


@council.command()
@_job
@_format
@click.option("--timeout", type=click.FloatRange(0), metavar="SECONDS", help="Stop waiting. The job goes on.")
def wait(word: str | None, form: str, timeout: float | None) -> int:
    """Wait for a job, and show its result.

    \b
      reviewbot council wait --timeout 600
    """
    from reviewbot.council.run import read_result

    (job := _find(word)).wait(timeout)
    return view.show_result(job, read_result(job), form)


@council.command()
@_job
@_format
def results(word: str | None, form: str) -> int:
    """Show a finished job's result.

    \b
      reviewbot council results --format markdown
    """
    from reviewbot.council.run import read_result

    return view.show_result(job := _find(word), read_result(job), form)


@council.command("cross-review")
@_job
@click.option("--focus", metavar="QUESTION", help="What the round is to settle.")
@_format
@options.panes
@_live
def cross_review(word: str | None, focus: str | None, form: str, panes: bool, live: bool) -> int:
    """Hold one more round of rebuttal, and conclude again.

    \b
      reviewbot council cross-review --focus "Is the rollback safe?"
    """
    job = _find(word)
    return _hold(job, _open(job.record.order), form, panes=panes, live=live, focus=focus)


@council.command()
@_job
def stop(word: str | None) -> None:
    """Stop a job and its agents. What they have said is kept.

    \b
      reviewbot council stop
    """
    if (job := _find(word)).state == "running":
        job.stop()
        console.show(f"Stopped. `reviewbot council cross-review {job.id}` would go on from here.")
    else:
        console.show(f"{job.id} is not running.")


@council.command()
@_job
def clean(word: str | None) -> None:
    """Delete a job. With none named, delete those that never had a result.

    \b
      reviewbot council clean
    """
    from reviewbot.core.text import plural
    from reviewbot.council.jobs import clear_orphans

    if word is not None:
        (job := _find(word)).delete()
        console.show(f"Deleted {job.id}.")
    else:
        console.show(f"Deleted {plural(clear_orphans(_home(), 0), 'unfinished job')}. Results were kept.")


def _home() -> Path:
    """The folder under which jobs are kept."""
    return repo.root if (repo := current.repo_or_none()) else Path.cwd()


def _find(word: str | None) -> "CouncilJob":
    from reviewbot.council import jobs

    return jobs.find(_home(), word)


def _request(question: str, no_cache: bool, **rest: Any) -> "CouncilRequest":
    from reviewbot.council.jobs import CouncilRequest

    typed = os.fsencode(question).decode(errors="replace")
    flags = options.given()
    rest |= {"engines": flags["engine"], "timeout": flags["timeout"]}
    return CouncilRequest(question=typed, cwd=Path.cwd(), use_cache=not no_cache, **rest)


def _open(request: "CouncilRequest", *, fetch: bool = True) -> "CouncilSetup":
    scanner = current.scanner()

    from reviewbot.council.question import CouncilSetup

    return CouncilSetup.open(request, scanner, os.environ, fetch=fetch)


def _hold(
    job: "CouncilJob | None",
    setup: "CouncilSetup",
    form: str,
    *,
    panes: bool,
    live: bool,
    focus: str | None = None,
) -> int:
    from reviewbot.council.run import run_foreground
    from reviewbot.council.screen import watch

    shown = partial(watch, say=console.say, panes=panes, live=live)
    return view.show_result(*run_foreground(_home(), setup, shown, job, focus), form)
