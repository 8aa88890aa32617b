"""Decides who reviews what, leaving out what has been reviewed before."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from pydantic import Field

from reviewbot.analysis.focus import Trigger
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Finding
from reviewbot.core.model import Model, digest
from reviewbot.review.prepare.changed_files import Texts
from reviewbot.review.prepare.lenses import BASELINE, DEEP, Lens
from reviewbot.review.prepare.listing import least_bytes
from reviewbot.review.prepare.prompts import Prompts
from reviewbot.review.prepare.shards import SHARD_BYTES, Part, pack
from reviewbot.review.request import Request
from reviewbot.runner.roster import Roster, Seat
from reviewbot.storage.cache import Cache


class PartResult(Model):
    """What one lens said of one part. Findings are keyed by their position in the reply."""

    engine: str
    model: str | None = None
    findings: dict[int, Finding] = Field(default_factory=dict)
    positive_notes: list[str] = Field(default_factory=list)
    # The fingerprints that the reviewer was told not to raise. The answer lasts only as long as they do.
    dismissed: set[str] = Field(default_factory=set)


class TooManyCallsError(ReviewbotError):
    def __init__(self, calls: str, max_calls: int) -> None:
        super().__init__(
            f"this review needs {calls} model calls, and max_calls is {max_calls:,}",
            hint="name some paths or a shorter range, add to `ignore`, or raise max_calls",
        )


@dataclass
class ReviewerWork:
    """One lens's work. `results` starts with what was remembered, and fills as reviewers answer."""

    lens: Lens
    seats: list[Seat]
    # The cache key of each part that the lens must cover.
    keys: dict[Part, str]
    results: dict[Part, PartResult]
    # Findings from replies that finished no part. They count in this run and are not remembered.
    strays: list[tuple[int, Finding]] = field(default_factory=list)

    @property
    def missing(self) -> list[Part]:
        return [part for part in self.keys if part not in self.results]


@dataclass(frozen=True)
class Assignment:
    id: str
    duty: ReviewerWork
    parts: list[Part]


@dataclass
class ReviewPlan:
    shards: list[list[Part]] = field(default_factory=list)
    duties: list[ReviewerWork] = field(default_factory=list)
    assignments: list[Assignment] = field(default_factory=list)

    @property
    def parts(self) -> list[Part]:
        return [part for shard in self.shards for part in shard]

    @property
    def cached_files(self) -> int:
        """Files that no reviewer needs to be sent."""
        sent = {part.file.path for assignment in self.assignments for part in assignment.parts}
        return len({part.file.path for duty in self.duties for part in duty.keys} - sent)

    def check_size(self, max_calls: int) -> None:
        calls = len(self.assignments) + 1  # And the comparator.
        if self.assignments and calls > max_calls:
            raise TooManyCallsError(f"{calls:,}", max_calls)


def check_bulk(texts: Texts, max_calls: int, cache: Cache, done_elsewhere: Collection[str]) -> None:
    """Refuses, by the size of its edits alone, a change whose plan would be slow to make and then refused."""
    # The usual change would fit even if every line of its files were sent, with its number.
    whole = sum(len(text) + 10 * text.count("\n") for sides in texts.values() for text in sides)
    if len(BASELINE) * whole <= max_calls * SHARD_BYTES:
        return
    sizes = {
        _key_prefix(file.path): least_bytes(old, (edit.old for edit in file.edits))
        + least_bytes(new, (edit.new for edit in file.edits))
        for file, (old, new) in texts.items()
        if file.path not in done_elsewhere
    }
    # Any answer about a file may save one call.
    answers = cache.count(sizes)
    unsent = sum(max(0, len(BASELINE) * size - answers[key] * SHARD_BYTES) for key, size in sizes.items())
    if (calls := unsent // SHARD_BYTES) > max_calls:
        raise TooManyCallsError(f"at least {calls:,}", max_calls)


def _key_prefix(path: str) -> str:
    return digest(path)[:12]


def make_plan(
    parts: Sequence[Part],
    triggers: Sequence[Trigger],
    roster: Roster,
    prompts: Prompts,
    cache: Cache,
    request: Request,
) -> ReviewPlan:
    dismissed = {finding.fingerprint for finding in request.known if finding.dismissal}
    plan = ReviewPlan(list(pack(parts)))
    coverage = dict.fromkeys(BASELINE, parts)
    for trigger in triggers:
        hit = (shard for shard in plan.shards if any(part.file.path in trigger.paths for part in shard))
        wanted = {part for shard in hit for part in shard}
        coverage[DEEP[trigger.focus.category]] = [part for part in parts if part in wanted]
    for lens, covered in coverage.items():
        if not covered or not (seats := roster.seats(lens.role, lens.tier, turn=lens.turn)):
            continue
        # Filed under the engine that was meant to answer, so that a fallback's work is not paid for again.
        edition = (lens.role, prompts.edition(lens), seats[0].identity)
        keys = {part: _key_prefix(part.file.path) + digest(*edition, part.key) for part in covered}
        answers = cache.get(keys.values(), PartResult)
        known = {key: answer for key, answer in answers.items() if answer.dismissed <= dismissed}
        for finding in (finding for result in known.values() for finding in result.findings.values()):
            finding.cached = True
        duty = ReviewerWork(
            lens, seats, keys, {part: known[key] for part, key in keys.items() if key in known}
        )
        nothing = PartResult(engine=seats[0].engine.name, model=seats[0].model)
        duty.results |= {part: nothing for part in duty.missing if part.file.path in request.covered}
        plan.duties.append(duty)
        shards = list(pack(duty.missing))
        for number, shard in enumerate(shards, 1):
            plan.assignments.append(
                Assignment(f"{lens.role}-{number}" if shards[1:] else lens.role, duty, shard)
            )
    # The largest prompts take longest, so they go first where calls must queue.
    plan.assignments.sort(key=lambda assignment: -sum(part.size for part in assignment.parts))
    return plan
