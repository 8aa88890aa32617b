"""`reviewbot stats`."""

import click

from reviewbot.cli import console, current, options


@click.command()
@options.text_or_json
def stats(form: str) -> None:
    """Show how many findings were fixed or dismissed, by lens, engine and rule.

    It reads this repository's saved reviews, dismissals and backlog, and calls no model.

    \b
      reviewbot stats
      reviewbot stats --format json
    """
    from reviewbot.evaluation import text
    from reviewbot.evaluation.stats import gather

    counted = gather(current.repo())
    for warning in counted.warnings:
        console.warn(warning)
    console.print_result(counted, form, text.stats)
