"""Counts what became of findings, by who raised them."""

from collections import Counter
from collections.abc import Callable, Sequence

from reviewbot.core.model import Model
from reviewbot.evaluation.fates import Defect, DefectTracker
from reviewbot.git.repo import Repo

UNKNOWN = "unknown"


class Count(Model):
    """What became of a group of findings."""

    findings: int
    fixed: int = 0
    dismissed: int = 0
    open: int = 0
    # The fixed findings' share of those that were fixed or dismissed.
    fixed_share: float | None


class Stats(Model):
    """What `stats --format json` prints."""

    format_version: int = 1
    reviews: int
    total: Count
    lenses: dict[str, Count]
    engines: dict[str, Count]
    rules: dict[str, Count]
    warnings: list[str]


def gather(repo: Repo) -> Stats:
    tracker = DefectTracker(repo)
    defects = list(tracker.defects.values())
    return Stats(
        reviews=tracker.reviews,
        total=_count(defects),
        lenses=_grouped(defects, lambda defect: defect.lenses or {UNKNOWN}),
        engines=_grouped(defects, lambda defect: defect.engines or {UNKNOWN}),
        rules=_grouped(defects, lambda defect: defect.rules),
        warnings=tracker.warnings,
    )


def _grouped(defects: Sequence[Defect], names: Callable[[Defect], set[str]]) -> dict[str, Count]:
    """Counts by name, starting with the name that has the most findings."""
    sizes = Counter(name for defect in defects for name in names(defect))
    ordered = sorted(sizes, key=lambda name: (-sizes[name], name))
    return {name: _count([defect for defect in defects if name in names(defect)]) for name in ordered}


def _count(defects: Sequence[Defect]) -> Count:
    counts: Counter[str] = Counter(defect.status for defect in defects)
    settled = counts["fixed"] + counts["dismissed"]
    share = round(counts["fixed"] / settled, 4) if settled else None
    return Count(findings=len(defects), fixed_share=share, **counts)
