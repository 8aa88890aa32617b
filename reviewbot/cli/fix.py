"""`reviewbot fix`."""

import re

import click

from reviewbot.cli import console, options
from reviewbot.cli.views import check as writing
from reviewbot.core.errors import ExitCode

_ID = re.compile(r"(?i)(cr-)?\d{1,5}|[0-9a-f]{16}")


@click.command()
@click.argument("words", nargs=-1, metavar="[REVIEW] [ID]...")
@click.option("--apply", is_flag=True, help="Bring the fixes onto the current branch.")
@options.yes
@writing.check_options
@options.engine
@options.text_or_json
@options.timeout
@options.no_cache
@options.dry_run
@options.trust_settings
def fix(
    words: tuple[str, ...],
    apply: bool,
    yes: bool,
    check: str | None,
    no_check: bool,
    grants: tuple[str, ...],
    engines: tuple[str, ...],
    form: str,
    timeout: float | None,
    no_cache: bool,
    dry_run: bool,
    trust_settings: bool,
) -> int:
    """Have agents fix a review's findings.

    Each fix is checked, confirmed by fresh reviewers, and becomes one commit on a new branch.
    Without ids it takes every fix_now finding but the nits. REVIEW is as for `reviewbot show`.

    \b
      reviewbot fix --check 'pytest -q'
      reviewbot fix CR-001 CR-003 --apply
    """
    from reviewbot.backlog.triage import Triage
    from reviewbot.cli import common
    from reviewbot.cli import current as saved_review
    from reviewbot.fix import run as fixing
    from reviewbot.fix.plan import wanted

    repo = common.here()
    review, ids = (words[0], words[1:]) if words and not _ID.fullmatch(words[0]) else (None, words)
    flags = options.as_settings(engines, timeout) | writing.check_settings(check, no_check, grants)
    # It only looks findings up. Which of the project's settings count is for `Fixing` to say.
    triage = Triage(repo, saved_review.find(repo, review), common.trusted_config(None))
    named = {finding.id: finding for finding in map(triage.finding, ids)}
    session = fixing.Fixing(repo, triage.report, flags, trust_settings=trust_settings, use_cache=not no_cache)
    findings = list(named.values()) or wanted(triage.report)
    tell = console.show if dry_run and form == "text" else console.say
    result = session.run(findings, apply=apply, yes=yes, dry_run=dry_run, tell=tell)
    if result is None:
        console.say("Nothing was fixed.")
        return ExitCode.INCOMPLETE
    if form == "json":
        common.print_json(result)
    elif not dry_run:
        fixing.show_result(result)
    return ExitCode.PASS if dry_run else result.exit_code
