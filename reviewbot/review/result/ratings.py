"""What the comparator's ratings do to a finding's severity, tier and rank."""

from collections.abc import Sequence

from reviewbot.core.findings import CRITERIA, Finding, Severity, is_concrete
from reviewbot.core.requirements import REQUIREMENTS

# A new finding with this much harm is major, and one with this much attention is shown.
HARMFUL = 50
NOTABLE = 50
# After an edit near a finding, or when a new rating is asked for, a rating must move this far to count.
_REAL_CHANGE = 25
_UNRATED_IMPORTANCE = {Severity.CRITICAL: 200, Severity.MAJOR: 120, Severity.MINOR: 60, Severity.NIT: 0}


def is_beyond_rating(finding: Finding) -> bool:
    """Whether no rating may lower or fold it: a secret, a certain rule, or critical with a criterion."""
    opinions = {finding.severity, *(member.severity for member in finding.members)}
    is_critical = Severity.CRITICAL in opinions and finding.criterion in CRITERIA
    return finding.is_secret or finding.certainty == "certain" or is_critical


def by_harm(finding: Finding, severity: Severity, *, is_open: bool = False) -> Severity | None:
    """Returns the severity that the finding's harm gives it, or None if `severity` stands."""
    if finding.harm is None or is_beyond_rating(finding):
        return None
    if severity.at_least(Severity.MAJOR):
        return Severity.MINOR if finding.harm < HARMFUL and not is_open else None
    is_traced = finding.judgement == "confirmed" and is_concrete(finding.reproduction)
    return Severity.MAJOR if finding.harm >= HARMFUL and is_traced else None


def is_folded(finding: Finding, severity: Severity) -> bool:
    """Whether the finding is left out of the usual view if it does not block."""
    if finding.harm is None or finding.attention is None or is_beyond_rating(finding):
        return False
    is_new_and_harmful = finding.scope == "fix_now" and severity.at_least(Severity.MAJOR)
    return finding.attention < NOTABLE and not is_new_and_harmful and REQUIREMENTS not in finding.agents


def importance(finding: Finding) -> int:
    """Ranks the findings of one tier, from 0 to 200."""
    if finding.harm is None or finding.attention is None:
        return _UNRATED_IMPORTANCE[finding.severity]
    return finding.harm + finding.attention


def steadied(finding: Finding, accounts: Sequence[Finding], *, rerate: bool) -> Finding:
    """Gives a finding the ratings of its latest earlier account, so that its tier does not flap.

    They always hold while the lines around the finding are unchanged, unless `rerate` is set.
    An explanation is written only once, so the earlier one fills the gaps too.
    """
    earlier = next((account for account in reversed(accounts) if account.harm is not None), None)
    if earlier is None:
        return finding
    is_unchanged = _code(earlier) == _code(finding) if earlier.snippet else earlier.quote == finding.quote
    pairs = ((earlier.harm, finding.harm), (earlier.attention, finding.attention))
    is_close = all(
        old is not None and new is not None and abs(old - new) < _REAL_CHANGE for old, new in pairs
    )
    kept: dict[str, object] = {}
    if is_close or (is_unchanged and not rerate):
        kept |= {"harm": earlier.harm, "attention": earlier.attention}
        if not finding.judgement and earlier.judgement == "confirmed":
            kept |= {"judgement": earlier.judgement, "judgement_reason": earlier.judgement_reason}
    return finding.explained_by(earlier).model_copy(update=kept)


def _code(finding: Finding) -> list[str]:
    return finding.snippet.lines if finding.snippet else []
