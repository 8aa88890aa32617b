"""Counts what became of findings, by who raised them."""

from collections import Counter
from collections.abc import Callable, Sequence

from reviewbot.analysis.conventions.document import Convention, Kind, parse
from reviewbot.config.trusted import CONVENTIONS, TrustedFiles
from reviewbot.core.model import Model
from reviewbot.core.text import decode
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


class ConventionUse(Model):
    """What one convention did. The last three fields divide the findings that it raised or folded."""

    kind: Kind
    # The reviews of changes on its paths.
    reviews: int
    raised: int
    folded: int
    fixed: int = 0
    dismissed: int = 0
    open: int = 0


class Stats(Model):
    """What `stats --format json` prints."""

    format_version: int = 1
    reviews: int
    total: Count
    lenses: dict[str, Count]
    engines: dict[str, Count]
    rules: dict[str, Count]
    conventions: dict[str, ConventionUse]
    warnings: list[str]


def gather(repo: Repo) -> Stats:
    tracker = DefectTracker(repo)
    defects = list(tracker.defects.values())
    merged = TrustedFiles.of_default_branch(repo).base.read(CONVENTIONS)
    conventions, problems = parse(decode(merged or b""))
    return Stats(
        reviews=tracker.reviews,
        total=_count(defects),
        lenses=_grouped(defects, lambda defect: defect.lenses or {UNKNOWN}),
        engines=_grouped(defects, lambda defect: defect.engines or {UNKNOWN}),
        rules=_grouped(defects, lambda defect: defect.rules),
        conventions={one.name: _use(one, tracker) for one in conventions},
        warnings=tracker.warnings + problems,
    )


def _use(convention: Convention, tracker: DefectTracker) -> ConventionUse:
    own = [defect for defect in tracker.defects.values() if convention.name in defect.conventions]
    return ConventionUse(
        kind=convention.kind,
        reviews=tracker.covered[convention.name],
        raised=len(own) if convention.kind == "start" else 0,
        folded=len(own) if convention.kind == "stop" else 0,
        **Counter[str](defect.status for defect in own),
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
