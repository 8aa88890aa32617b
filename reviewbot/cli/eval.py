"""`reviewbot eval`."""

import os
from pathlib import Path

import click

from reviewbot.cli import console, options


@click.command()
@click.argument("source", metavar="[CASES]", type=click.Path(exists=True, path_type=Path))
@click.option("--case", "wanted", multiple=True, metavar="ID", help="Only this case. Repeat it for several.")
@click.option(
    "--repos",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="A folder with clones of the cases' repositories. Others are fetched.",
)
@options.engine
@click.option(
    "--judge",
    metavar="NAME[:MODEL]",
    help="The engine that matches findings with labels, or location for none. Default: the first --engine.",
)
@click.option("--no-baseline", is_flag=True, help="Do not compare with one plain prompt.")
@click.option("--jobs", type=click.IntRange(1), default=4, metavar="N", help="Cases at once. Default: 4.")
@options.output_format(("text", "json"))
@options.timeout
@options.no_cache
@options.dry_run
def eval(
    source: Path,
    wanted: tuple[str, ...],
    repos: Path | None,
    engines: tuple[str, ...],
    judge: str | None,
    no_baseline: bool,
    jobs: int,
    form: str,
    timeout: float | None,
    no_cache: bool,
    dry_run: bool,
) -> int:
    """Score engines, prompts and rules on labelled changes.

    \b
      reviewbot eval prs.jsonl --repos ~/src    your own cases
    """
    import asyncio

    from reviewbot.cli import common
    from reviewbot.core.errors import ExitCode
    from reviewbot.evaluation import cases, text
    from reviewbot.evaluation.evaluate import Suite, Terms, evaluate
    from reviewbot.evaluation.forecast import forecast
    from reviewbot.evaluation.stage import Sources

    repo, flags = common.maybe_here(), options.as_settings(engines, timeout)
    config = common.checkout_config(repo, flags)
    suite = Suite(source.name, cases.select(cases.read_jsonl(source), wanted))
    terms = Terms(flags, judge, not no_baseline, False, jobs, not no_cache, dry_run)
    result = asyncio.run(evaluate(suite, terms, config, Sources(repos, repo, console.say), os.environ))
    plan = forecast(result) if dry_run else None
    if form == "json":
        common.print_json((plan or result).model_dump(mode="json"))
    else:
        console.show(text.forecast(plan) if plan else text.evaluation(result))
    return ExitCode.INCOMPLETE if any(case.problems for case in (plan or result).cases) else ExitCode.PASS
