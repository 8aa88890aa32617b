"""`reviewbot ask`."""

from pathlib import Path

import click

from reviewbot.cli import console, current, options


@click.command()
@click.argument("words", nargs=-1, metavar="[ID] QUESTION")
@click.option("--review", help="The review to ask about. By default, this branch's latest.")
@options.engine
@options.text_or_json
@options.timeout
@options.no_cache
def ask(words: tuple[str, ...], review: str | None, form: str, no_cache: bool) -> None:
    """Ask about a finding, or about the whole change.

    The answer quotes the reviewed code. Earlier questions are remembered, so you can follow up.

    \b
      reviewbot ask CR-003 "which callers reach this?"
      reviewbot ask "what happens to orders that are already paid?"
    """
    # A bare number is an id only before a question in quotes, since a question may start with one.
    has_id = words and (options.is_finding_id(words[0]) or (len(words) <= 2 and words[0].isdecimal()))
    name, question = (words[0], " ".join(words[1:])) if has_id else (None, " ".join(words))
    if not question.strip():
        raise click.UsageError('give a question, such as "which callers reach this?"')
    project = current.project()

    from reviewbot.cli.views.ask import offer_dismissal, show_answer
    from reviewbot.git.target import select
    from reviewbot.output.progress import progress
    from reviewbot.review.public import questions
    from reviewbot.review.public.saved import has_review, open_finding, open_saved

    if len(question) > questions.MAX_QUESTION_CHARACTERS:
        raise click.UsageError(
            f"the question is longer than {questions.MAX_QUESTION_CHARACTERS:,} characters"
        )
    repo = project.repo
    saved = open_finding(repo, review, name) if name else None
    report, warning = (saved.report, saved.warning) if saved else (None, None)
    if not saved and (review or has_review(repo)):
        _, report, warning = open_saved(repo, review)
    target = questions.reviewed_target(repo, report) if report else select(repo, [], None, Path.cwd())
    for note in filter(None, [warning, *(target.notes if report else ())]):
        console.warn(note)
    workspace, finding = project.workspace(target), saved.finding if saved else None
    exchange = questions.ask(workspace, question, report, finding, use_cache=not no_cache, watch=progress)
    if form == "json":
        console.print_json(exchange)
        return
    show_answer(exchange, finding, workspace)
    if saved and exchange.finding_is_wrong and not saved.finding.dismissal:
        offer_dismissal(exchange, saved, workspace)
