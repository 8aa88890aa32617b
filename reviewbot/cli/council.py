"""`reviewbot council`."""

from typing import Any

import click

from reviewbot.cli import completion, console, convening, options

_format = options.output_format(("text", "json", "markdown"))
_job = click.argument("word", required=False, metavar="[JOB]")
_live = click.option("--live", is_flag=True, help="Run each member's own CLI in a pane, so you can step in.")
_IMPLIED = "reviewbot.council.implied"


def _not_a_command(ctx: click.Context, param: click.Parameter, question: str) -> str:
    """A slip must not cost a council."""
    if ctx.meta.get(_IMPLIED) and not ctx.resilient_parsing:
        import difflib

        if close := difflib.get_close_matches(question.lower(), council.commands, 1, 0.75):
            ctx.fail(
                f"did you mean {close[0]!r}? A command comes before its options."
                " To put that word to the council, use `council ask`"
            )
    return question


# Their names are the keys of an `Order`.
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
    """Whatever is not a job command is a question."""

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
    """Put a question, and wait. The word `ask` may be left out.

    \b
      reviewbot council ask "Is this design sound?" --file docs/design.md
    """
    options.check_dry_run(dry_run, form)
    matter = convening.open_matter(convening.order_of(**asked))
    if not dry_run:
        return convening.sit(None, matter, form, panes=panes, live=live)
    from reviewbot.cli import common
    from reviewbot.council import screen, session

    plan = common.with_engines(matter.config, lambda roster: session.preview(matter, roster))
    (common.print_json if form == "json" else screen.print_plan)(plan)
    return 0


@council.command()
@_question
@options.text_or_json
def start(form: str, **asked: Any) -> None:
    """Start a council in the background, and print its job.

    \b
      reviewbot council start "Go/no-go for Friday?"
    """
    from reviewbot.cli import common
    from reviewbot.council import session
    from reviewbot.hook.launchers import SELF
    from reviewbot.storage.process_lock import start_holder

    order = convening.order_of(**asked)
    # Mistakes show now, except those that only GitHub can tell.
    matter = convening.open_matter(order, fetch=False)
    plan = common.with_engines(matter.config, lambda roster: session.preview(matter, roster))
    job = session.new_job(convening.home(), matter, plan["question"])
    start_holder(job.lock, [*SELF, "council", "work", job.id])
    if form == "json":
        common.print_json(job.status())
    else:
        console.show(job.id)
        console.say("Started. `reviewbot council wait` shows the result when it is there.")


@council.command(hidden=True)
@_job
def work(word: str) -> None:
    """The process that `start` leaves behind. It was handed the job's lock."""
    from reviewbot.cli import common
    from reviewbot.core.errors import ReviewbotError
    from reviewbot.council import session

    job = convening.find(word)
    try:
        matter = convening.open_matter(job.record.order)
        common.with_engines(matter.config, lambda roster: session.run_council(job, matter, roster))
    except (ReviewbotError, OSError) as error:
        job.save(job.record.model_copy(update={"error": str(error), "hint": getattr(error, "hint", "")}))
        raise


@council.command()
@_job
@options.text_or_json
def status(word: str | None, form: str) -> None:
    """Show a job's progress, or list the jobs.

    \b
      reviewbot council status
      reviewbot council status friday --format json
    """
    from reviewbot.cli import common
    from reviewbot.core.text import one_line
    from reviewbot.council import jobs

    found = [it.status() for it in (jobs.known(convening.home()) if word is None else [convening.find(word)])]
    if form == "json":
        common.print_json(found[0] if word else found)
        return
    if not found:
        console.say("No council has sat here.")
    for it in found:
        console.show(
            f"{it['job']}  {it['state']:7}  {one_line(it['error'] or it['stage'] or it['question'], 80)}"
        )
        for task in it["tasks"] if word or it["state"] == "running" else ():
            console.show(f"  {task['state']:7}  {task['id']} on {task['engine']}")


@council.command()
@_job
@_format
@click.option("--timeout", type=click.FloatRange(0), metavar="SECONDS", help="Stop waiting. The job goes on.")
def wait(word: str | None, form: str, timeout: float | None) -> int:
    """Wait for a job, and show its result.

    \b
      reviewbot council wait --timeout 600
    """
    (job := convening.find(word)).wait(timeout)
    return convening.results(job, form)


@council.command()
@_job
@_format
def results(word: str | None, form: str) -> int:
    """Show a finished job's result.

    \b
      reviewbot council results --format markdown
    """
    return convening.results(convening.find(word), form)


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
    job = convening.find(word)
    return convening.sit(
        job, convening.open_matter(job.record.order), form, panes=panes, live=live, focus=focus
    )


@council.command()
@_job
def stop(word: str | None) -> None:
    """Stop a job and its agents. What they have said is kept.

    \b
      reviewbot council stop
    """
    if (job := convening.find(word)).state == "running":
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
        (job := convening.find(word)).delete()
        console.show(f"Deleted {job.id}.")
    else:
        console.show(
            f"Deleted {plural(clear_orphans(convening.home(), 0), 'unfinished job')}. Results were kept."
        )
