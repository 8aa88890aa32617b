"""Chooses how much a terminal shows of each finding, so that a usual review fits one screen."""

from collections.abc import Callable, Sequence

from reviewbot.core.findings import Finding
from reviewbot.output.finding import Detail

SCREEN_ROWS = 40
# Further blockers are named only in the list that ends the report.
MAX_DESCRIBED_BLOCKERS = 10


def choose_details(
    findings: Sequence[Finding], room: int, height: Callable[[Finding, Detail], int]
) -> list[Detail]:
    """Starts each finding at the least detail, and adds to the most important ones while rows are left."""
    details = [Detail.TIGHT] * len(findings)
    heights = [height(finding, Detail.TIGHT) for finding in findings]
    room -= sum(heights)
    for detail in (Detail.SHORT, Detail.CONCRETE, Detail.FULL):
        for index, finding in enumerate(findings):
            if finding.blocking or detail is Detail.SHORT:
                growth = height(finding, detail) - heights[index]
                if growth > max(room, 0):
                    return details
                details[index], heights[index], room = detail, heights[index] + growth, room - growth
    return details
