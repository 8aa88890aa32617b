"""The screens and questions of `reviewbot learn`. Answers are lines, so that a pipe can give them too."""

import os
import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import click

from reviewbot.analysis.conventions import document
from reviewbot.analysis.conventions.document import LABELS, Convention
from reviewbot.cli import console
from reviewbot.config.trusted import CONVENTIONS
from reviewbot.core.errors import ExitCode, IncompleteError, ReviewbotError
from reviewbot.core.text import decode, one_line, plural
from reviewbot.learning.files import REFUSED
from reviewbot.learning.proposals import objection_to
from reviewbot.learning.retirement import Retirement
from reviewbot.learning.session import Learning, Trial
from reviewbot.output.plain import table

_NOUNS = {
    "dismissed": "dismissal",
    "rebutted": "rebuttal",
    "fixed": "fixed finding",
    "comment": "review comment",
    "request": "request",
}
# Each answer can be given as its word or its first letter. The values are further words for it.
_FOR_PROPOSAL = {
    "accept": ("y", "yes"),
    "edit": (),
    "refuse": ("n", "no", "reject"),
    "skip": ("",),
    "quit": (),
}
_FOR_RETIREMENT = {
    "retire": ("y", "yes", "a", "accept"),
    "keep": ("n", "no", "refuse"),
    "skip": ("",),
    "quit": (),
}
_MAX_HIDDEN = 5


@dataclass
class Interview:
    """Shows each offer and carries out the answer. Without an answer, nothing is accepted."""

    learning: Learning
    _done: Counter[str] = field(default_factory=Counter, init=False)
    # After the end of the input, the remaining offers are only listed.
    _is_listing: bool = field(default=False, init=False)

    def run(self) -> ExitCode:
        learning, code = self.learning, ExitCode.PASS
        self._describe_evidence()
        try:
            learning.propose()
        except IncompleteError as error:
            console.complain(error)
            code = error.exit_code
        for note in learning.notes:
            console.say(note)
        proposals, retirements = learning.waiting(), learning.retirements()
        trials = zip(proposals, learning.try_out(proposals), strict=True)
        offers: list[tuple[Convention, Trial] | Retirement] = [*trials, *retirements]
        for number, offer in enumerate(offers, 1):
            position = f"{number} of {len(offers)}"
            answer = (
                self._offer_retirement(position, offer)
                if isinstance(offer, Retirement)
                else self._offer(position, *offer)
            )
            if answer == "quit":
                break
            self._done[answer] += 1
        if offers:
            self._conclude(len(offers))
        elif code is ExitCode.PASS:
            console.show("Nothing to propose.")
        return code

    def _describe_evidence(self) -> None:
        evidence, new = self.learning.evidence, Counter(one.kind for one in self.learning.new)
        if new:
            console.say(f"New evidence: {', '.join(plural(n, _NOUNS[kind]) for kind, n in new.items())}.")
        elif evidence:
            console.say("There is no new evidence.")
        else:
            console.say(
                "There is no evidence yet. Dismiss findings with a reason, or pass --pull-requests N."
            )
        if unused := sum(one.is_excuse and bool(one.words) and not one.is_usable for one in evidence):
            console.say(
                f"Left out {plural(unused, 'dismissal')} of what no convention may silence: secrets, critical"
                " findings, security defects and certain rules."
            )

    def _offer(self, position: str, proposal: Convention, trial: Trial) -> str:
        _show(f"Proposal {position}", proposal, _trial_rows(proposal, trial))
        while (answer := self._ask(_FOR_PROPOSAL)) == "edit":
            try:
                edited = self._edit(proposal)
            except ReviewbotError as error:
                console.complain(error)
                # The next piped answer was meant for the edited text, so it must not accept the original.
                self._is_listing = not sys.stdin.isatty()
                continue
            self.learning.revise(proposal, edited)
            proposal = edited
            _show(f"Proposal {position}", proposal, _trial_rows(proposal, *self.learning.try_out([proposal])))
        if answer == "accept":
            self.learning.accept(proposal)
        elif answer == "refuse":
            self.learning.refuse(proposal)
        return answer

    def _offer_retirement(self, position: str, offer: Retirement) -> str:
        _show(f"Proposal {position}, to retire", offer.convention, [("Outdated", offer.why)])
        answer = self._ask(_FOR_RETIREMENT)
        if answer == "retire":
            self.learning.retire(offer)
        elif answer == "keep":
            self.learning.keep(offer)
        return answer

    def _edit(self, proposal: Convention) -> Convention:
        has_editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
        text = _in_editor(proposal) if has_editor else document.render(self._by_lines(proposal))
        found, problems = document.parse(self.learning.project.masker.mask(text), "your edit")
        if problems or len(found) != 1:
            raise ReviewbotError(problems[0] if problems else "the edit must leave exactly one convention")
        edited = found[0].model_copy(update={"evidence": proposal.evidence})
        if objection := objection_to(edited):
            raise ReviewbotError(f"the edit was not used: {objection}")
        if self.learning.is_name_taken(edited.name):
            raise ReviewbotError(f"the edit was not used: {CONVENTIONS} has a convention of that name")
        return edited

    def _by_lines(self, proposal: Convention) -> Convention:
        console.say("Type each new value, or press Enter to keep it.")
        text, paths, reason = (
            self._line(f"{label}: ") for label in (LABELS[proposal.kind], "Paths", "Reason")
        )
        given = {"text": text, "paths": document.globs_in(paths or ""), "reason": reason}
        return proposal.model_copy(update={key: value for key, value in given.items() if value})

    def _ask(self, choices: Mapping[str, tuple[str, ...]]) -> str:
        question = ", ".join(f"[{word[0]}]{word[1:]}" for word in choices)
        while (line := self._line(f"{question}? ")) is not None:
            for word, others in choices.items():
                if line.lower() in (word, word[0], *others):
                    return word
            if not sys.stdin.isatty():  # Reading on would give each later answer to the wrong proposal.
                raise ReviewbotError(
                    f"{one_line(line, 40)!r} is not an answer",
                    hint=f"give one of {', '.join(choices)} on each line; the other proposals still wait",
                )
        return "skip"

    def _line(self, prompt: str) -> str | None:
        """Reads a line, or returns None at the end of the input. A piped line is echoed after its prompt."""
        if self._is_listing:
            return None
        if is_typed := sys.stdin.isatty():
            click.echo(prompt, nl=False, err=True)
        data = sys.stdin.buffer.readline()
        self._is_listing, line = not data, decode(data).strip()
        if data and not is_typed:
            console.say(prompt + one_line(line))
        return line if data else None

    def _conclude(self, offers: int) -> None:
        done = self._done
        lines = [
            f"{verb} {plural(done[answer], 'convention')}{rest}"
            for answer, verb, rest in (
                ("accept", "Added", f" to {CONVENTIONS}."),
                ("retire", "Removed", f" from {CONVENTIONS}."),
                ("refuse", "Refused", f"; see {REFUSED}."),
                ("keep", "Kept", "."),
            )
            if done[answer]
        ]
        if done["accept"] or done["retire"]:
            lines.append("Reviews change once you have committed and merged that.")
        if left := offers - done.total() + done["skip"]:
            lines.append(f"{plural(left, 'proposal')} left for the next `reviewbot learn`.")
        console.show("\n".join(["", *lines]))


def _show(heading: str, convention: Convention, more: list[tuple[str, str]]) -> None:
    rows = [(LABELS[convention.kind], convention.text), ("Paths", convention.scope)]
    rows += [("Reason", convention.reason)] if convention.reason else []
    rows += [("" if index else "Evidence", line) for index, line in enumerate(convention.sources)]
    console.show(f"\n{heading}: {convention.name}\n{table([*rows, *more], margin=2)}")


def _trial_rows(convention: Convention, trial: Trial) -> list[tuple[str, str]]:
    if convention.kind == "start":
        return []
    if not trial.hidden:
        tried = f"It hides none of the {plural(trial.tried, 'fixed finding')} on its paths."
        return [("Trial", tried if trial.tried else "No saved review has a fix on its paths to try it on.")]
    count = plural(len(trial.hidden), "finding")
    warning = f"It would have hidden {count} that someone later fixed:"
    if trial.error:
        warning = (
            f"It could not be tried ({trial.error}), and might have hidden {count} that someone later fixed:"
        )
    return [("Warning", warning), *(("", f"{one.place}: {one.title}") for one in trial.hidden[:_MAX_HIDDEN])]


def _in_editor(proposal: Convention) -> str:
    text = document.render(proposal.model_copy(update={"evidence": ()}))
    try:
        return decode(click.edit(text.encode(), extension=".md", require_save=False) or b"")
    except click.ClickException as error:
        raise ReviewbotError(error.message, hint="set VISUAL or EDITOR to an editor that works") from None
