"""What one round of review leaves for the next, and what has changed between the two."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from pydantic import Field

from reviewbot.core.change import FileChange
from reviewbot.core.findings import Finding
from reviewbot.core.model import Model


class ReviewedEdit(Model):
    """One file's change in a complete model review. A blob is None where the file is absent."""

    old_blob: str | None = None
    new_blob: str | None = None
    new_mode: str | None = None
    # No reviewer read a skipped file, so its lines are not covered. It is recorded to notice later edits.
    skipped: bool = False
    # These are digests of the settings and engines of the review, and of the change that it looked at.
    standard: str = ""
    review: str = ""
    # Reviewers were told not to raise these fingerprints. The record holds only while they are dismissed.
    dismissed: list[str] = Field(default_factory=list)

    @classmethod
    def of(cls, file: FileChange, **values: object) -> "ReviewedEdit":
        sides = {"old_blob": file.old_blob, "new_blob": file.new_blob, "new_mode": file.new_mode}
        return cls.model_validate(sides | values)


# The reviewed edits of each path, oldest first.
ReviewedEdits = dict[str, list[ReviewedEdit]]


class EarlierRounds(NamedTuple):
    """What a branch's rounds have reviewed, and the head of the last one."""

    reviewed: ReviewedEdits
    head: str | None = None


class Progress(Model):
    """The ids of the findings that are counted, by what has become of them since the last round."""

    fixed: list[str] = Field(default_factory=list)
    new: list[str] = Field(default_factory=list)
    open: list[str] = Field(default_factory=list)

    @classmethod
    def since(
        cls, earlier: Collection[str], findings: Sequence[Finding], fixed: Iterable[Finding]
    ) -> "Progress":
        """`earlier` holds the fingerprints of the findings that the last round left unresolved."""
        progress = cls(fixed=sorted(finding.id for finding in fixed))
        for finding in filter(is_counted, findings):
            is_known = any(name in earlier for name in finding.fingerprints)
            (progress.open if is_known else progress.new).append(finding.id)
        return progress

    def without(self, ids: Collection[str]) -> "Progress":
        return Progress(**{kind: [name for name in listed if name not in ids] for kind, listed in self})


def is_counted(finding: Finding) -> bool:
    """Whether the finding is put before the author as something to resolve."""
    return finding.tier != "folded" and not finding.dismissal
