"""Cuts a change into parts that are cached one by one, and packs them into shards, one for each prompt."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from posixpath import basename, dirname

from reviewbot.analysis import checklists, context
from reviewbot.analysis.conventions.document import Convention
from reviewbot.core.change import SourceFile
from reviewbot.core.filetypes import subject_of_test
from reviewbot.core.model import digest
from reviewbot.core.text import one_line, show_path
from reviewbot.review.prepare.changed_files import locator_of
from reviewbot.review.prepare.guidelines import Guideline, Guidelines
from reviewbot.storage.library import Library
from reviewbot.workspace import listing
from reviewbot.workspace.workspace import Workspace

SHARD_BYTES = 80_000
# A shard may hold this much related code from other files besides.
EXCERPT_BYTES = 40_000
# The guidelines of a shard's files may add up to this many characters.
_GUIDELINE_ROOM = 64_000
_HEADING_ROOM = 2_000


@dataclass(frozen=True, eq=False)
class Part:
    """One file's change, or a slice of a large one, with all that reviewers are given for it."""

    file: SourceFile
    text: str
    size: int
    related: list[str]
    checklists: tuple[checklists.Checklist, ...]
    guidelines: tuple[Guideline, ...]
    # The "start checking" conventions that cover the file.
    conventions: tuple[Convention, ...]
    # This digest leaves out line numbers, so that a rebase which only moves the code keeps the key.
    key: str
    cut_lines: frozenset[tuple[str, int]]


def paths_of(parts: Iterable[Part]) -> list[str]:
    return list(dict.fromkeys(part.file.path for part in parts))


def conventions_of(parts: Iterable[Part]) -> list[Convention]:
    return list({one.name: one for part in parts for one in part.conventions}.values())


def parts_of(
    files: Sequence[SourceFile],
    contexts: Mapping[str, context.FileContext],
    library: Library,
    guidelines: Guidelines,
    conventions: Sequence[Convention] = (),
) -> list[Part]:
    """Cuts the files into parts, in an order that keeps related files together."""
    parts = []
    for file in _related_order(files):
        around = contexts.get(file.path)
        body = listing.rows(file, around.spans if around else ())
        pieces = list(listing.slices(body, SHARD_BYTES - _HEADING_ROOM))
        lists = tuple(checklists.for_file(file, library))
        applied = guidelines.covering(file.path, file.change.old_path)
        checks = tuple(one for one in conventions if one.kind == "start" and one.covers(file.path))
        for number, piece in enumerate(pieces, 1):
            heading = listing.heading(file) + (f", part {number} of {len(pieces)}" if len(pieces) > 1 else "")
            related = around if around and number == 1 else context.FileContext()
            parts.append(_part(file, heading, piece, related, lists, applied, checks))
    return parts


def listing_of(workspace: Workspace) -> str:
    """Returns a whole change as reviewers read it, in one text."""
    return related_listing(workspace, list(locator_of(workspace).changed.values()))


def related_listing(workspace: Workspace, files: list[SourceFile]) -> str:
    """Returns these changed files as reviewers read them, in one text."""
    guidelines = Guidelines(workspace.trusted.base, workspace.masker)
    parts = parts_of(files, context.gather(files, workspace.head), workspace.config.library, guidelines)
    return "\n".join(part.text for part in parts)


def _part(
    file: SourceFile,
    heading: str,
    rows: list[listing.ListingRow],
    around: context.FileContext,
    lists: tuple[checklists.Checklist, ...],
    guidelines: tuple[Guideline, ...],
    conventions: tuple[Convention, ...],
) -> Part:
    """Builds a part. It keeps the rendered text and not the rows, which take several times the memory."""
    text = listing.render(heading, rows)
    related = [
        listing.render(
            f"{show_path(excerpt.path)} ({excerpt.why})", listing.plain_rows(excerpt.start, excerpt.lines)
        )
        for excerpt in around.excerpts
    ]
    if around.omissions:
        title = f"=== Related to {show_path(file.path)}, but not shown ==="
        related.append("\n".join([title, *map(_omission_line, around.omissions)]))
    # The omissions are left out of the key, or a new caller anywhere would have this file reviewed again.
    # So are the comments in related code.
    key = digest(
        heading,
        [row.marker + row.text for row in rows],
        around.related_code,
        [checklist.text for checklist in lists],
        [(guideline.scope, guideline.text) for guideline in guidelines],
        *((one.name, one.text, one.reason) for one in conventions),
    )
    size = len(text.encode())
    return Part(file, text, size, related, lists, guidelines, conventions, key, listing.cut_lines(rows))


def _omission_line(omission: context.Omission) -> str:
    by_path = groupby(omission.places, key=lambda place: place[0])
    places = [f"{show_path(path)}:{','.join(str(line) for _, line in own)}" for path, own in by_path]
    more = ["search for more" if places else "search for them"] * omission.has_more
    return f"- {one_line(omission.why)}: {'; '.join(places + more)}"


def _related_order(files: Sequence[SourceFile]) -> list[SourceFile]:
    """Sorts files by folder, with each test right after the file that it tests."""

    def stem(path: str) -> str:
        return basename(path).rpartition(".")[0] or basename(path)

    subjects = {stem(file.path): file.path for file in files if subject_of_test(file.path) is None}

    def position(file: SourceFile) -> tuple[str, str, bool, str]:
        subject = subject_of_test(file.path)
        path = subjects.get(subject, file.path) if subject else file.path
        return dirname(path), path, subject is not None, file.path

    return sorted(files, key=position)


@dataclass
class _Shard:
    parts: list[Part]
    size: int = 0
    related: int = 0
    guidelines: frozenset[str] = frozenset()


def pack(parts: Iterable[Part]) -> Iterator[list[Part]]:
    """Packs each part into the latest shard with room, so neighbours stay together and gaps still fill."""
    shards: list[_Shard] = []
    for part in parts:
        related = sum(map(len, part.related))
        texts = {guideline.text for guideline in part.guidelines}
        roomy = (
            s
            for s in reversed(shards)
            if s.size + part.size <= SHARD_BYTES and sum(map(len, s.guidelines | texts)) <= _GUIDELINE_ROOM
        )
        total = SHARD_BYTES + EXCERPT_BYTES - part.size - related
        shard = next((s for s in roomy if s.size + s.related <= total), None)
        if shard is None:
            shards.append(shard := _Shard([]))
        shard.parts.append(part)
        shard.size += part.size
        shard.related += related
        shard.guidelines |= texts
    return (shard.parts for shard in shards)
