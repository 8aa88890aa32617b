"""Decides who reviews what, leaving out what has been reviewed before."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from pydantic import Field

from reviewbot.analysis.focus import Trigger
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Finding
from reviewbot.core.model import Model, digest
from reviewbot.review.prepare.changed_files import FileTexts
from reviewbot.review.prepare.lenses import BASELINE, DEEP, Lens
from reviewbot.review.prepare.prompts import Prompts
from reviewbot.review.prepare.shards import SHARD_BYTES, Part, pack, paths_of
from reviewbot.review.request import ReviewRequest
from reviewbot.runner.pool import Backend, EnginePool
from reviewbot.storage.cache import Cache
from reviewbot.workspace.listing import least_bytes


class PartResult(Model):
    """What one lens found in one part. Findings are keyed by their position in the reply."""

    engine: str
    model: str | None = None
    caveat: str | None = None
    findings: dict[int, Finding] = Field(default_factory=dict)
    positive_notes: list[str] = Field(default_factory=list)
    # The reviewer was told not to raise these fingerprints. The result holds only while they are dismissed.
    dismissed: set[str] = Field(default_factory=set)


class TooManyCallsError(ReviewbotError):
    def __init__(self, calls: str, max_calls: int) -> None:
        super().__init__(
            f"this review needs {calls} model calls, and max_calls is {max_calls:,}",
            hint="name some paths or a shorter range, add to `ignore`, or raise max_calls",
        )


@dataclass(frozen=True)
class ReviewerWork:
    """The parts that one lens must cover, and the results that it has for them so far."""

    lens: Lens
    backends: list[Backend]
    # The cache key of each part.
    keys: dict[Part, str]
    results: dict[Part, PartResult]
    # These findings, each with its position, come from replies that finished no part. They are not cached.
    strays: list[tuple[int, Finding]] = field(default_factory=list)
    # A review with a focus is a full one too. These are the keys without the focus that have no result yet.
    unfocused_keys: dict[Part, str] = field(default_factory=dict)

    def keys_of(self, part: Part) -> list[str]:
        """The keys under which a new result for the part is stored."""
        return [keys[part] for keys in (self.keys, self.unfocused_keys) if part in keys]

    @property
    def missing(self) -> list[Part]:
        return [part for part in self.keys if part not in self.results]


@dataclass(frozen=True)
class Assignment:
    """One shard for one reviewer. `id` names its task."""

    id: str
    work: ReviewerWork
    parts: list[Part]


@dataclass(frozen=True)
class AssignmentResult:
    """What a reviewer adds to the `ReviewerWork` of its lens. A part without a result was not reviewed."""

    lens: Lens
    results: dict[Part, PartResult]
    strays: list[tuple[int, Finding]]


@dataclass(frozen=True)
class ReviewPlan:
    """The shards of a change, each lens's work on them, and the calls that this work needs."""

    shards: list[list[Part]] = field(default_factory=list)
    work: list[ReviewerWork] = field(default_factory=list)
    assignments: list[Assignment] = field(default_factory=list)

    @property
    def parts(self) -> list[Part]:
        return [part for shard in self.shards for part in shard]

    @property
    def part_keys(self) -> list[str]:
        return sorted(part.key for part in self.parts)

    @property
    def cached_files(self) -> int:
        """The number of files that no reviewer needs to be sent."""
        sent = {part.file.path for assignment in self.assignments for part in assignment.parts}
        return len({part.file.path for work in self.work for part in work.keys} - sent)

    @property
    def positive_notes(self) -> list[str]:
        results = (result for work in self.work for result in work.results.values())
        return list(dict.fromkeys(note for result in results for note in result.positive_notes))

    def with_result(self, new: AssignmentResult) -> "ReviewPlan":
        updated = [
            replace(work, results=work.results | new.results, strays=work.strays + new.strays)
            if work.lens == new.lens
            else work
            for work in self.work
        ]
        return replace(self, work=updated)


def check_bulk(texts: FileTexts, max_calls: int, cache: Cache, done_elsewhere: Collection[str]) -> None:
    """Refuses a change whose edits alone exceed `max_calls`, before time is spent on planning it."""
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
    # Each cached answer about a file may save one call.
    answers = cache.count(sizes)
    unsent = sum(max(0, len(BASELINE) * size - answers[key] * SHARD_BYTES) for key, size in sizes.items())
    if (calls := unsent // SHARD_BYTES) > max_calls:
        raise TooManyCallsError(f"at least {calls:,}", max_calls)


def _key_prefix(path: str) -> str:
    return digest(path)[:12]


def make_plan(
    parts: Sequence[Part],
    triggers: Sequence[Trigger],
    pool: EnginePool,
    prompts: Prompts,
    cache: Cache,
    request: ReviewRequest,
    fixed_files: Collection[str],
) -> ReviewPlan:
    """Gives every part to the baseline lenses, and the shards that triggered them to the deep ones.

    The `fixed_files` were reviewed before a fix and in the fix, so they are not sent again.
    """
    covered = set() if request.focus else {*request.covered, *fixed_files}
    shards, all_work = list(pack(parts)), []
    parts_by_lens = dict.fromkeys(BASELINE, parts)
    for trigger in triggers:
        triggered = {part for shard in shards if set(paths_of(shard)) & set(trigger.paths) for part in shard}
        parts_by_lens[DEEP[trigger.focus.category]] = [part for part in parts if part in triggered]
    for lens, own in parts_by_lens.items():
        if own and (backends := lens.backends(pool)):
            # Keys name the first backend even if a fallback answers, so that no work is paid for twice.
            edition = (lens.role, prompts.edition(lens), backends[0].identity)
            keys = {part: _key_prefix(part.file.path) + digest(*edition, part.key) for part in own}
            unfocused = {}
            if request.focus:
                stored = cache.get(keys.values(), PartResult)
                unfocused = {part: key for part, key in keys.items() if key not in stored}
                keys = {part: f"{key}{digest(request.focus)[:12]}" for part, key in keys.items()}
            results = _free_results(keys, backends[0], cache, request, covered)
            all_work.append(ReviewerWork(lens, backends, keys, results, unfocused_keys=unfocused))
    assignments = [assignment for work in all_work for assignment in _assignments(work)]
    # The largest prompts take longest, so they go first where calls must queue.
    assignments.sort(key=lambda assignment: -sum(part.size for part in assignment.parts))
    # The comparator adds one call, and so do the requirements.
    calls, max_calls = len(assignments) + 1 + bool(request.requirements), prompts.config.settings.max_calls
    if assignments and calls > max_calls:
        raise TooManyCallsError(f"{calls:,}", max_calls)
    return ReviewPlan(shards, all_work, assignments)


def _free_results(
    keys: dict[Part, str], backend: Backend, cache: Cache, request: ReviewRequest, covered: Collection[str]
) -> dict[Part, PartResult]:
    """Returns the cached results that still hold, and empty ones for the parts reviewed elsewhere."""
    dismissed = {finding.fingerprint for finding in request.known if finding.dismissal}
    stored = cache.get(keys.values(), PartResult)
    results = {
        part: stored[key]
        for part, key in keys.items()
        if key in stored and stored[key].dismissed <= dismissed
    }
    for finding in (finding for result in results.values() for finding in result.findings.values()):
        finding.cached = True
    empty = PartResult(engine=backend.engine.name, model=backend.model)
    return results | {part: empty for part in keys if part not in results and part.file.path in covered}


def _assignments(work: ReviewerWork) -> list[Assignment]:
    role, shards = work.lens.role, list(pack(work.missing))
    return [
        Assignment(f"{role}-{number}" if len(shards) > 1 else role, work, shard)
        for number, shard in enumerate(shards, 1)
    ]
