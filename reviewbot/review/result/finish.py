"""The last step of every kind of review: from judged findings to those that are shown and block."""

from collections.abc import Callable, Sequence

from reviewbot.core.findings import Finding, Severity
from reviewbot.core.report import Dropped
from reviewbot.core.settings import ProjectSettings
from reviewbot.review.match.identity import KnownFindings
from reviewbot.review.result.calibrate import calibrate
from reviewbot.review.result.places import join_places
from reviewbot.review.result.ratings import steadied
from reviewbot.review.result.verdict import decide


def finish(
    findings: Sequence[Finding],
    known: KnownFindings,
    settings: ProjectSettings,
    existed_at_base: Callable[[Finding], bool],
    final: Sequence[Finding] = (),
    *,
    rerate: bool = False,
) -> tuple[list[Finding], list[Dropped]]:
    """Calibrates the findings, recognises the known ones, joins their places and decides which block.

    Returns those to show, most important first, and those that the settings hide. The `final` findings have
    their severity and fingerprint already, and are only decided on. `steadied` explains `rerate`.
    """
    recognised = known.recognise(findings)
    calibrated = []
    for finding, fingerprint in zip(findings, (one.fingerprint for one in recognised), strict=True):
        accounts = known.accounts_of(fingerprint)
        is_open = any(one.blocking and one.severity.at_least(Severity.MAJOR) for one in accounts)
        finding = steadied(finding, accounts, rerate=rerate)
        calibrated.append(calibrate(finding, existed_at_base=existed_at_base(finding), is_open=is_open))
    # A dismissal covers a finding only up to the severity that it had, so it is applied to the settled one.
    settled = list(map(known.identified_as, calibrated, recognised))
    return decide([*final, *join_places(settled, known, settings)], settings)
