"""`reviewbot dismiss`."""

import click

from reviewbot.cli import console, current
from reviewbot.core.text import one_line


@click.command()
@click.argument("ids", nargs=-1, metavar="ID...")
@click.option("--reason", help="Why it is not a problem. Later reviewers of that code are told.")
@click.option("--review", help="The review that the ids are from. By default, this branch's latest.")
@click.option(
    "--team", is_flag=True, help="Also record it in the backlog, to hold for everyone once it is merged."
)
@click.option("--undo", is_flag=True, help="Take a dismissal back.")
@click.option("--list", "listing", is_flag=True, help="List your dismissals.")
def dismiss(
    ids: tuple[str, ...], reason: str | None, review: str | None, team: bool, undo: bool, listing: bool
) -> None:
    """Declare that a finding is not a problem.

    It then blocks on no branch, until its code changes or its severity rises.

    \b
      reviewbot dismiss CR-001 --reason "Only staff can reach this view"
      reviewbot dismiss CR-001 --undo
    """
    if not listing and not ids:
        raise click.UsageError("name a finding, such as CR-001")
    if not listing and not undo and not (reason or "").strip():
        raise click.UsageError('say why, with --reason "..."')

    from reviewbot.backlog.dismissals import OwnDismissals
    from reviewbot.backlog.evidence import suggestion
    from reviewbot.backlog.triage import Triage, undo_by_fingerprint
    from reviewbot.config.checkout import trusted_config
    from reviewbot.output.plain import table

    repo = current.repo()
    if listing:
        rows = [
            (found.fingerprint, found.place, f"{found.title}: {found.dismissal and found.dismissal.reason}")
            for found in OwnDismissals(repo).read()
        ]
        console.show(table(rows) or "You have dismissed nothing.")
        return

    def open_review() -> Triage:
        return Triage(repo, current.saved_review(repo, review), trusted_config(repo))

    if undo and undo_by_fingerprint(repo, ids, open_review, needs_review=bool(review)):
        console.show(f"Took back {len(set(ids))} of your dismissals.")
        return
    triage = open_review()
    findings = [triage.finding(name) for name in ids]
    for finding in findings:
        if undo:
            triage.undo(finding)
        else:
            triage.dismiss(finding, (reason or "").strip(), team=team)
        console.show(one_line(f"{'Restored' if undo else 'Dismissed'} {finding.id}: {finding.title}"))
    console.show(f"The review's verdict is now: {triage.report.verdict}.")
    if advice := suggestion(repo, findings):
        console.show(advice)
