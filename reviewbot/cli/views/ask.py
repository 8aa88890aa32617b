"""The answer of `reviewbot ask`, and the dismissal that it may offer."""

import shlex

from rich.text import Text

from reviewbot.cli import console
from reviewbot.core.exchange import Exchange
from reviewbot.core.findings import Finding
from reviewbot.core.text import one_line
from reviewbot.output import layout, wording
from reviewbot.output.exchange import ExchangeView
from reviewbot.output.phrases import phrases_for
from reviewbot.review.public.saved import SavedFinding
from reviewbot.workspace.workspace import Workspace


def show_answer(exchange: Exchange, finding: Finding | None, workspace: Workspace) -> None:
    subject = f"{finding.id} {finding.title}" if finding else workspace.target.scope
    screen = layout.console()
    screen.print(Text(one_line(subject), "bold"), end="\n\n", soft_wrap=not screen.is_terminal)
    screen.print(ExchangeView(exchange, phrases_for(workspace.config.language, workspace.config.library)))


def offer_dismissal(exchange: Exchange, saved: SavedFinding, workspace: Workspace) -> None:
    """Asks at a terminal, and elsewhere prints the command. Only a person dismisses a finding."""
    finding, reason = saved.finding, wording.dismissal_reason(exchange)
    console.show(f"\nThis answer finds {one_line(finding.id)} wrong.")
    if not console.interactive():
        review = ["--review", saved.named] if saved.named else []
        command = ["reviewbot", "dismiss", finding.id, *review, "--reason", reason]
        console.show_whole(f"  {shlex.join(command)}")
    elif console.ask("Dismiss it for that reason?"):
        from reviewbot.backlog.evidence import suggestion
        from reviewbot.backlog.triage import Triage

        triage = Triage(workspace.repo, saved.path, workspace.config)
        triage.dismiss(finding, reason)
        console.show(
            f"Dismissed {one_line(finding.id)}. The review's verdict is now: {triage.report.verdict}."
        )
        if advice := suggestion(workspace.repo, [finding]):
            console.show(advice)
