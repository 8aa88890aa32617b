"""The last step of every kind of review: from judged findings to those that are shown and block."""

from collections.abc import Callable, Sequence

from reviewbot.core.findings import Finding
from reviewbot.core.report import Dropped
from reviewbot.core.settings import ProjectSettings
from reviewbot.review.match.identity import KnownFindings
from reviewbot.review.result.calibrate import calibrate
from reviewbot.review.result.verdict import decide


def finish(
    findings: Sequence[Finding],
    known: KnownFindings,
    settings: ProjectSettings,
    existed_at_base: Callable[[Finding], bool],
    final: Sequence[Finding] = (),
) -> tuple[list[Finding], list[Dropped]]:
    """Calibrates the findings, recognises the known ones and decides which block.

    Returns those to show, worst first, and those that the settings hide. The `final` findings have their
    severity and fingerprint already, and are only decided on.
    """
    calibrated = [calibrate(finding, existed_at_base=existed_at_base(finding)) for finding in findings]
    return decide([*final, *known.recognise(calibrated)], settings)
