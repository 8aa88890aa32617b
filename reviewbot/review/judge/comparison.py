"""Applies the comparator's rulings to the findings."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import Field

from reviewbot.core.findings import CodeFix, Finding, Judgement, Severity, is_concrete
from reviewbot.core.report import Dropped, Theme
from reviewbot.review.judge.batch import CheckedRuling
from reviewbot.review.locate.anchor import Locator
from reviewbot.review.match.grouping import is_same_place, merge
from reviewbot.review.replies import Explanation, RatedRuling
from reviewbot.review.result.verdict import drop

# The places of one mistake share these fields, and also an explanation where they have none of their own.
_SHARED = ("severity", "criterion", "harm", "attention")


class StoredRuling(CheckedRuling[RatedRuling]):
    """A comparator's ruling with its context, as it is cached. It names other findings by cache key."""

    change: str
    duplicates: list[str] = Field(default_factory=list)
    themes: list[Theme] = Field(default_factory=list)
    # `same_as` was chosen among the earlier findings with these fingerprints.
    earlier: list[str] = Field(default_factory=list)
    # This is true if the ruling's ratings were not believed, and have been removed.
    implausible: bool = False

    @property
    def answered(self) -> bool:
        """Whether the reply had a verdict on the finding."""
        return bool(self.ruling.id)


@dataclass
class Comparison:
    """The findings that the comparator kept, with duplicates joined, and those that it rejected."""

    findings: list[Finding]
    rejected: list[Finding] = field(default_factory=list)
    # Themes name their findings by source id.
    themes: list[Theme] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def dropped(self) -> list[Dropped]:
        reasons = ((one, one.judgement_reason or "the code contradicts it") for one in self.rejected)
        return [drop(finding, f"rejected by the comparator: {reason}") for finding, reason in reasons]


def ruled(finding: Finding, stored: StoredRuling, locator: Locator, carried: Collection[str] = ()) -> Finding:
    """Returns the finding with the ruling's verdict, ratings and explanation."""
    ruling = stored.ruling
    is_rated = ruling.harm is not None or ruling.attention is not None or stored.implausible
    verdict: Judgement | None = ruling.verdict or (None if is_rated else "uncertain")
    if stored.is_unproved:
        # `uncertain` would close a carried blocker, which a rejection may do only with evidence.
        verdict = None if finding.sources[0] in carried else "uncertain"
    if verdict == "confirmed" and not finding.anchored and ruling.quote:
        location = {"file": ruling.file or finding.file, "quote": ruling.quote}
        moved = locator.anchor(finding.model_copy(update=location))
        finding = moved if moved.anchored else finding
    update: dict[str, object] = {"judgement": verdict, "judgement_reason": ruling.reason or None}
    update |= {"same_as": ruling.same_as}
    # Low ratings must not unblock a finding whose rejection had no evidence.
    if not (stored.is_unproved and finding.severity.at_least(Severity.MAJOR)):
        update |= {"harm": ruling.harm, "attention": ruling.attention}
    if verdict != "rejected" and ruling.explanation:
        update |= _additions(finding, ruling.explanation)
    return finding.model_copy(update=update)


def _additions(finding: Finding, explanation: Explanation) -> dict[str, object]:
    """Returns the parts of the explanation that the finding does not have yet."""
    added: dict[str, object] = {
        key: text
        for key, text in explanation.model_dump(exclude={"replacement"}).items()
        if is_concrete(text) and (not is_concrete(own := getattr(finding, key)) or own == finding.problem)
    }
    if (
        explanation.replacement
        and finding.quote
        and finding.side == "new"
        and not finding.recommendation_code
    ):
        added["recommendation_code"] = CodeFix(before=finding.quote, after=explanation.replacement)
    return added


def mistakes(findings: Mapping[str, Finding], rulings: Mapping[str, StoredRuling]) -> list[list[str]]:
    """Groups the keys of the findings that the rulings call duplicates. Two secrets are never grouped."""
    groups = {key: [key] for key in findings}
    for key in filter(rulings.__contains__, findings):
        for other in rulings[key].duplicates:
            if other in groups and other not in groups[key]:
                joined = groups[key] + groups[other]
                if sum(findings[member].is_secret for member in joined) < 2:
                    groups.update(dict.fromkeys(joined, joined))
    return [group for key, group in groups.items() if key == group[0]]


def by_place(group: Sequence[Finding]) -> list[Finding]:
    """Merges the reports of one mistake into one finding for each place, the best explained first."""
    places: list[list[Finding]] = []
    for finding in sorted(group, key=lambda one: not (one.anchored and one.span) or one.is_secret):
        if same := next((place for place in places if is_same_place(place[0], finding)), None):
            same.append(finding)
        else:
            places.append([finding])
    if len(places) == 1:
        return [merge(group)]
    whole = merge(group)
    shared = {key: getattr(whole, key) for key in _SHARED} | {"mistake": whole.sources[0]}
    if whole.judgement == "confirmed":
        shared["judgement"] = whole.judgement
    merged = sorted(map(merge, places), key=lambda one: (whole.sources[0] not in one.sources, one.place))
    return [one.explained_by(whole).model_copy(update=shared) for one in merged]


def themes_of(findings: Mapping[str, Finding], rulings: Mapping[str, StoredRuling]) -> list[Theme]:
    """Returns the rulings' themes, each naming by source id those of its findings that were kept."""
    themes = {theme.title: theme for key in findings if key in rulings for theme in rulings[key].themes}
    return [
        theme.model_copy(
            update={"findings": [findings[key].sources[0] for key in theme.findings if key in findings]}
        )
        for theme in themes.values()
    ]
