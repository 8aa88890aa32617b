"""Joins the places where one mistake was made into one finding.

Until this step each place is a finding of its own, so it is recognised, dismissed and carried by itself.
"""

from collections.abc import Hashable, Sequence

from reviewbot.core.findings import Finding
from reviewbot.core.settings import ProjectSettings
from reviewbot.review.match.grouping import merge
from reviewbot.review.match.identity import KnownFindings
from reviewbot.review.result.calibrate import blocks


def join_places(
    findings: Sequence[Finding], known: KnownFindings, settings: ProjectSettings
) -> list[Finding]:
    """Joins what the comparator joined, and what was one finding before, where the outcome is the same."""
    groups: dict[Hashable, list[Finding]] = {}
    # A place that is new to a mistake joins the finding which that mistake's other places already have.
    ids = {finding.mistake: name for finding in findings if (name := known.id_on_branch(finding.fingerprint))}
    for index, finding in enumerate(findings):
        name = known.id_on_branch(finding.fingerprint) or (
            finding.mistake and ids.get(finding.mistake, finding.mistake)
        )
        outcome = (blocks(finding, settings), finding.dismissal and finding.dismissal.reason, finding.scope)
        groups.setdefault((name or index, outcome), []).append(finding)
    return [_joined(group, known) for group in groups.values()]


def _joined(group: list[Finding], known: KnownFindings) -> Finding:
    if len(group) == 1:
        return group[0]

    def order(place: Finding) -> tuple[int, bool, bool, int]:
        """The place that came first before does so again, so that the finding keeps its fingerprint."""
        is_new = not known.accounts_of(place.fingerprint)
        return place.severity.rank, place.folded, is_new, known.position_on_branch(place.fingerprint)

    first, *others = sorted(group, key=order)
    whole = merge(group).model_dump(include={"agents", "sources", "cached", "certain"})
    members = [member for finding in (first, *others) for member in finding.members]
    places = [other.as_place() for other in others]
    return first.model_copy(
        update=whole | {"members": members if first.members else [], "other_places": places}
    )
