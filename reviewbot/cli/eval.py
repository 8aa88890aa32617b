"""`reviewbot eval`."""

import os
from pathlib import Path

import click

from reviewbot.cli import console, current, options
from reviewbot.core.errors import ExitCode


@click.command()
@click.argument("source", metavar="[CASES]", required=False, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--from-history",
    "count",
    type=click.IntRange(1),
    metavar="N",
    help="Replay N commits of this repository that later fixes corrected.",
)
@click.option(
    "--later-fixes",
    "drawn",
    type=click.IntRange(1),
    metavar="N",
    help="Review N merged commits of this repository, and count the findings that were fixed later.",
)
@click.option(
    "--current-settings",
    is_flag=True,
    help="Replay history with today's .harness, which may know the answers, and not that of the time.",
)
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
    help="The engine that matches or traces findings, or location for none. Default: the first --engine.",
)
@click.option("--no-baseline", is_flag=True, help="Do not compare with one plain prompt.")
@click.option("--jobs", type=click.IntRange(1), default=4, metavar="N", help="Cases at once. Default: 4.")
@options.text_or_json
@options.model_calls
def eval(
    source: Path | None,
    count: int | None,
    drawn: int | None,
    current_settings: bool,
    wanted: tuple[str, ...],
    repos: Path | None,
    judge: str | None,
    no_baseline: bool,
    jobs: int,
    form: str,
    no_cache: bool,
    dry_run: bool,
) -> int:
    """Score engines, prompts and rules on labelled changes.

    CASES is a JSON Lines file of commits and labels, or a YAML case or a folder of them. Each case is
    reviewed by reviewbot and by one plain prompt. That takes about six calls a case; answers are cached.

    \b
      reviewbot eval --dry-run                  what the built-in suite would cost
      reviewbot eval --engine rules             the static reviewer on it, for nothing
      reviewbot eval prs.jsonl --repos ~/src    your own cases
      reviewbot eval --from-history 20          defects that this repository really had
      reviewbot eval --later-fixes 40           how many of its blockers were fixed later
    """
    if sum(map(bool, (source, count, drawn))) > 1:
        raise click.UsageError("give only one of a file of cases, --from-history and --later-fixes")
    import asyncio

    from reviewbot.config.checkout import checkout_config
    from reviewbot.evaluation import history, sample, seeded, text
    from reviewbot.evaluation.case_runner import EvalOptions
    from reviewbot.evaluation.evaluate import evaluate
    from reviewbot.evaluation.forecast import forecast
    from reviewbot.evaluation.stage import Sources

    repo, flags = current.repo_or_none(), options.settings()
    config = checkout_config(repo, flags)
    if count:
        suite = history.from_history(current.project(), count)
    elif drawn:
        suite = sample.draw(current.project().repo, drawn)
    else:
        suite = seeded.read_suite(source)
    terms = EvalOptions(
        flags=flags,
        judge=judge,
        baseline=not no_baseline,
        current_settings=current_settings,
        jobs=jobs,
        use_cache=not no_cache,
        dry=dry_run,
    )
    sources = Sources(repos, repo, console.say)
    result = asyncio.run(evaluate(suite.only(wanted), terms, config, sources, os.environ))
    plan = forecast(result) if dry_run else None
    if form == "json":
        console.print_json(plan or result)
    else:
        console.show(text.forecast(plan) if plan else text.evaluation(result))
    return ExitCode.PASS if (plan or result).complete else ExitCode.INCOMPLETE
