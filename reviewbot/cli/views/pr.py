"""Shows what would be said in the user's name on someone else's pull request, and asks."""

import click

from reviewbot.cli import console
from reviewbot.core.text import one_line, plural
from reviewbot.github.pr.collect import Collected
from reviewbot.github.pr.draft import ReviewDraft
from reviewbot.output.phrases import phrases_for

_EFFECTS = {
    "blocked": "It requests changes.",
    "incomplete": "It says that the review is incomplete.",
    "pass": "It says that nothing blocks.",
}


def confirm(found: Collected, draft: ReviewDraft) -> set[str] | None:
    """Returns the fingerprints of the findings that the user drops, or None if nothing is to be posted."""
    _show(found, draft)
    findings = {finding.id: finding.fingerprint for finding in draft.droppable}
    dropped: set[str] = set()
    while True:
        verdict = draft.without(dropped).report.verdict
        approves = found.options.approve and verdict == "pass" and not draft.report.incomplete
        console.show(f"\n{'It approves the pull request.' if approves else _EFFECTS[verdict]}")
        choices = "y, n, or ids to drop" if findings else "y or n"
        answer = click.prompt(f"Post as {found.viewer}? ({choices})", default="n").strip().lower()
        if answer in ("y", "yes", "n", "no"):
            return dropped if answer.startswith("y") else None
        for word in answer.removeprefix("drop").replace(",", " ").split():
            digits = word.removeprefix("cr-")
            name = f"CR-{int(digits):03}" if digits.isdecimal() else word
            if name in findings:
                dropped.add(findings.pop(name))
                console.show(f"Dropped {name}.")
            else:
                console.show(f"{name} is not among {', '.join(findings) or 'the findings'}.")


def _show(found: Collected, draft: ReviewDraft) -> None:
    from reviewbot.output import terminal

    config, screen = found.workspace.config, terminal.console()
    phrases = phrases_for(config.language, config.library)
    console.show(one_line(f"To be posted on {found.pull.user.login}'s pull request: {found.pull.title}"))
    for finding in (*draft.new, *(draft.lesser if found.options.all_findings else draft.notable)):
        screen.print()
        screen.print(terminal.finding_view(finding, phrases, brief=not finding.blocking))
    if draft.folded and not found.options.all_findings:
        console.show(f"\n{plural(len(draft.folded), 'folded finding')} will only be counted.")
    for note in (case.note for case in draft.replies):
        console.show("\n" + one_line(f"Reply to {note.finding.title!r}: {note.outcome}. {note.reason}"))
    for text in draft.responses:
        console.show(f"\nReply to a comment:\n{text}")
