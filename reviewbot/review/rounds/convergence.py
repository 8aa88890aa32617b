"""Keeps a review from finding ever more blockers in code that an earlier round has covered."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from reviewbot.core.change import SourceFile
from reviewbot.core.findings import Finding, Severity
from reviewbot.core.report import Dropped
from reviewbot.core.requirements import REQUIREMENTS
from reviewbot.review.judge.blockers import BlockerJudge
from reviewbot.review.locate.anchor import last_name
from reviewbot.review.match.occurrences import shares_code
from reviewbot.review.prepare.setup import Setup
from reviewbot.review.result.verdict import drop, worst_first
from reviewbot.runner.runner import Runner

_COVERED = "an earlier review covered this code, and no new commit exposed it"


@dataclass(frozen=True)
class Converged:
    """The findings after the convergence rule."""

    findings: list[Finding]
    # A strict review shows only blockers, so it drops what the rule unblocks.
    dropped: list[Dropped] = field(default_factory=list)
    # These fingerprints block only because no judge ruled on them. The next run asks again.
    undecided: set[str] = field(default_factory=set)


async def converge(
    findings: Sequence[Finding], setup: Setup, runner: Runner, exempt: Collection[str], kept: Collection[str]
) -> Converged:
    """Unblocks the new blockers in covered code that the new edits did not expose.

    The `exempt` fingerprints are not new: they have blocked before, or a person has ruled on them.
    The `kept` ones did not block in the last round, and nobody has raised or judged them since.
    """
    blockers = [
        one for one in findings if one.blocking and not any(map(exempt.__contains__, one.fingerprints))
    ]
    changed, new_code = setup.locator.changed, setup.new_code
    covered = {one.fingerprint for one in blockers if one.fingerprint in kept and one.file not in changed}
    # Reviewers were told to pass over what a person dismissed, so its code has not simply passed.
    dismissed = [place for one in setup.request.known if one.dismissal for place in one.each_place()]
    open_to_rule = (one for one in blockers if not any(shares_code(one, place) for place in dismissed))
    old = [one for one in open_to_rule if not _always_blocks(one) and not new_code.holds(one)]
    edits, unshown = new_code.edits() if old else ([], [])
    covered -= {one.fingerprint for one in old}
    asked = [
        one for one in old if (edits or unshown) and (one.fingerprint not in kept or _is_named(one, edits))
    ]
    judge = BlockerJudge(setup.workspace, runner, setup.cache, setup.locator)
    rulings = await judge.exposures(asked, edits, unshown)
    undecided = {one.fingerprint for one in asked} - rulings.keys()
    exposed = {name for name, ruling in rulings.items() if ruling.exposed}
    covered |= {one.fingerprint for one in old} - undecided - exposed

    shown = [one.model_copy(update={"covered": False}) for one in findings if one.fingerprint not in covered]
    unblocked = [one for one in findings if one.fingerprint in covered]
    if setup.workspace.config.settings.strict:
        return Converged(shown, [drop(one, _COVERED) for one in unblocked], undecided)
    update = {
        "blocking": False,
        "covered": True,
        "severity_downgrade_reason": f"it does not block: {_COVERED}",
    }
    return Converged(
        worst_first([*shown, *(one.model_copy(update=update) for one in unblocked)]), [], undecided
    )


def _always_blocks(finding: Finding) -> bool:
    """Secrets, certain findings and confirmed criticals block even in covered code.

    So does a missed requirement, because the round that covered the code did not know of it.
    """
    is_critical = finding.severity is Severity.CRITICAL and finding.judgement == "confirmed"
    return (
        finding.is_secret or finding.certainty == "certain" or is_critical or REQUIREMENTS in finding.agents
    )


def _is_named(finding: Finding, edits: Sequence[SourceFile]) -> bool:
    """Whether a new line names the finding's function, as a new caller does."""
    names = {last_name(place.symbol) for place in finding.each_place()} - {""}
    lines = (file.new_lines[number - 1] for file in edits for number in file.change.added)
    return any(not names.isdisjoint(re.findall(r"\w+", line)) for line in lines)
