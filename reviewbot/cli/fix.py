"""`reviewbot fix`."""

import click

from reviewbot.cli import console, current, options
from reviewbot.core.errors import ExitCode


@click.command()
@click.argument("words", nargs=-1, metavar="[REVIEW] [ID]...")
@click.option("--apply", is_flag=True, help="Bring the fixes onto the current branch.")
@options.yes
@options.check
@options.engine
@options.text_or_json
@options.model_calls
@options.trust_settings
def fix(
    words: tuple[str, ...],
    apply: bool,
    yes: bool,
    form: str,
    no_cache: bool,
    dry_run: bool,
    trust_settings: bool,
) -> int:
    """Have agents fix a review's findings.

    Each fix is checked, confirmed by fresh reviewers, and becomes one commit on a new branch.
    Without ids it takes every fix_now finding but nits and folded ones.
    REVIEW is as for `reviewbot show`.

    \b
      reviewbot fix --check 'pytest -q'
      reviewbot fix CR-001 CR-003 --apply
    """
    project = current.project()

    from reviewbot.backlog.triage import Triage
    from reviewbot.cli.views.fix import FixView, show_result
    from reviewbot.config.checkout import trusted_config
    from reviewbot.fix.plan import default_findings
    from reviewbot.fix.run import FixRun

    names_review = words and not any(map(options.is_finding_id, (words[0], f"CR-{words[0]}")))
    review, ids = (words[0], words[1:]) if names_review else (None, words)
    # Triage only looks the findings up, so it gets none of the project's settings. `FixRun` loads those.
    triage = Triage(project.repo, current.saved_review(project.repo, review), trusted_config(None))
    named = {finding.id: finding for finding in map(triage.finding, ids)}
    view = FixView(yes, print_plan=console.show if dry_run and form == "text" else console.say)
    run = FixRun(project, triage.report, view, trust_settings=trust_settings, use_cache=not no_cache)
    result = run.run(list(named.values()) or default_findings(triage.report), apply=apply, dry_run=dry_run)
    if result is None:
        console.say("Nothing was fixed.")
        return ExitCode.INCOMPLETE
    if form == "json":
        console.print_json(result)
    elif not dry_run:
        show_result(result)
    return ExitCode.PASS if dry_run else result.exit_code
