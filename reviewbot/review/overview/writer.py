"""Asks the direct reviewer and the comparator for the overview, and puts their answers in the result."""

from collections.abc import Collection, Sequence
from itertools import chain, zip_longest

from reviewbot.core.overview import FileGroup, KeyPlace, QuotedPlace, WrittenOverview
from reviewbot.core.text import one_line, quoted
from reviewbot.review.overview import checks
from reviewbot.review.overview.store import OverviewStore
from reviewbot.review.overview_reply import WithOverview
from reviewbot.review.prepare.lenses import DIRECT
from reviewbot.review.prepare.setup import Setup
from reviewbot.review.result.report import ReviewResult

# From this many reviewed files on, they are grouped by purpose.
_GROUPED_FROM = 6
_MAX_CHARACTERS = 900


class OverviewWriter:
    """Gets one overview of the whole change, although a call may see only a shard or a follow-up of it."""

    def __init__(self, setup: Setup) -> None:
        self._setup, self._locator, self._config = setup, setup.locator, setup.workspace.config
        changed = setup.locator.changed if setup.workdir else {}
        self._store = OverviewStore(changed, setup.cache, self._config.language, setup.request.overviews)
        calls = [assignment for assignment in setup.plan.assignments if assignment.work.lens == DIRECT]
        self._is_sharded = len(calls) > 1
        sent = {part.file.path for assignment in calls for part in assignment.parts}
        # The only call of a follow-up revises what was written about the files that it is not shown.
        is_follow_up = len(calls) == 1 and len(calls[0].parts) < len(setup.plan.parts)
        self._earlier = self._joined(self._store.current()) if is_follow_up else None
        self._sent, self._asked_comparator = sent, False

    def reviewer_request(self, paths: Collection[str]) -> str:
        """Returns the end of the direct reviewer's prompt for these files."""
        groups = self._earlier.groups if self._earlier else []
        is_grouped = set(paths) <= {path for group in groups for path in group.files}
        return self._config.library.render(
            "prompts/overview.md.j2",
            earlier=quoted(self._earlier.text) if self._earlier else "",
            sharded=self._is_sharded,
            wants_groups=len(self._store.edits) >= _GROUPED_FROM and not is_grouped,
            titles=quoted("; ".join(group.title for group in groups)),
        )

    def read_reviewer(self, paths: Collection[str], reply: WithOverview) -> None:
        """Stores the reviewer's overview of the files that it read. Silence confirms an earlier one."""
        earlier = self._earlier or WrittenOverview(text="", edits={})
        if paths and (text := reply.overview or earlier.text):
            unsent = (earlier.edits.keys() & self._store.edits.keys()) - self._sent
            self._add(text, {*paths, *unsent}, reply, earlier)

    def comparator_request(self) -> str:
        """Asks one of the comparator's calls to make one overview of several. Otherwise this is empty."""
        pieces = self._store.current()
        described = {path for piece in pieces for path in piece.edits}
        if self._asked_comparator or len(pieces) < 2 or not self._sent <= described:
            return ""
        self._asked_comparator = True
        texts = [quoted(piece.text) for piece in pieces]
        return self._config.library.render("prompts/overview-comparator.md.j2", pieces=texts)

    def read_comparator(self, reply: WithOverview, *, was_asked: bool) -> None:
        """Stores a comparator's overview if it was asked for one, or if no reviewer gave any."""
        earlier = self._joined(self._store.current())
        if reply.overview and (was_asked or not earlier):
            self._add(reply.overview, self._store.edits, reply, earlier or WrittenOverview(text="", edits={}))

    def add_to(self, result: ReviewResult) -> None:
        pieces = self._store.current()
        if not (overview := self._joined(pieces)):
            return
        paths = [file.path for file in self._setup.workspace.files]
        places: Sequence[KeyPlace] = overview.places or [
            checks.default_place(self._setup.deep_focus, self._locator)
        ]
        result.written_overview, result.overview = overview, overview.text
        result.overview_predates = [
            path for path, edits in overview.edits.items() if self._store.edits.get(path) != edits
        ]
        result.look_at = [
            KeyPlace(file=one.file, line=self._setup.file_lines.line_in_file(one.file, one.line), why=one.why)
            for one in places
        ]
        groups = checks.resolved_groups(overview.groups, paths, self._locator)
        result.file_groups = checks.with_other_files(groups, paths) if len(paths) >= _GROUPED_FROM else []

    def _add(self, text: str, paths: Collection[str], reply: WithOverview, earlier: WrittenOverview) -> None:
        """Stores an overview of these files. The reply's places and groups are added to the earlier ones."""
        places = checks.quoted_places(reply.look_at, self._locator)
        kept = [place for place in earlier.places if place.file not in {new.file for new in places}]
        # A reviewer may also group the files that it only knows by name, unless another shard has them.
        groupable = sorted(paths) if self._is_sharded else self._setup.prompts.changed
        overview = WrittenOverview(
            text=one_line(text, _MAX_CHARACTERS),
            edits={path: self._store.edits[path] for path in sorted(paths)},
            places=checks.followed([*kept[: checks.MAX_PLACES - bool(places)], *places], self._locator),
            groups=checks.resolved_groups([*earlier.groups, *reply.groups], groupable, self._locator),
        )
        self._store.add(overview)

    def _joined(self, pieces: Sequence[WrittenOverview]) -> WrittenOverview | None:
        """Makes one overview of several. Each gives its first place before any gives its second."""
        if not pieces:
            return None
        places: list[QuotedPlace] = list(filter(None, chain(*zip_longest(*(one.places for one in pieces)))))
        groups: list[FileGroup] = [group for piece in pieces for group in piece.groups]
        edits: dict[str, str] = {}
        for path, digest in (item for piece in pieces for item in piece.edits.items()):
            if path not in edits or digest == self._store.edits.get(path):
                edits[path] = digest
        return WrittenOverview(
            text=one_line(" ".join(dict.fromkeys(piece.text for piece in pieces)), _MAX_CHARACTERS),
            edits=edits,
            places=checks.followed(places, self._locator),
            groups=groups,
        )
