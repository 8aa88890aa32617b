"""Writes the text that is posted: escaped, masked, within GitHub's size limit, and ended by a marker."""

from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any

from reviewbot.backlog.evidence import Evidence, has_repeats
from reviewbot.config.load import Config
from reviewbot.config.trusted import LIBRARY, SETTINGS
from reviewbot.core.findings import Finding
from reviewbot.core.report import LOCK_FILE, Report
from reviewbot.github import markers
from reviewbot.github.markers import Marker, Note, Page, SummaryState
from reviewbot.github.pr.draft import ReviewDraft
from reviewbot.github.pr.timeline import KEY_LENGTH
from reviewbot.masking.masker import Masker
from reviewbot.output import escape, listing, overview, wording
from reviewbot.output.phrases import phrases_for

# GitHub takes 65,536 characters. Bytes are counted here, which errs on the safe side.
MAX_BODY = 65_000
MAX_MARKER = 30_000

_MAX_FIELD_CHARACTERS = 3_000
_MAX_DIFF_LINES = 80
_MAX_PLACES = 20
_MAX_GROUPS = 6
_MAX_REQUIREMENT_BYTES = 12_000
_MAX_REASONS = 5
_MAX_REASON_CHARACTERS = 500


def fits(body: str) -> bool:
    return len(body.encode()) <= MAX_BODY


class CommentWriter:
    """Renders each kind of comment from its template."""

    def __init__(self, config: Config, masker: Masker, *, all_findings: bool = False) -> None:
        self._all_findings = all_findings
        self.t = phrases_for(config.language, config.library)
        self._library, self._masker, self._strict = config.library, masker, config.settings.strict

    def thread(self, finding: Finding, note: Note, suggestion: list[str] | None) -> str:
        block = "" if suggestion is None else _suggestion_block(suggestion) or ""
        # `answers` held an id from the conversation, which means nothing in a new thread.
        note = note.model_copy(update={"answers": 0})
        return self._marked("thread", note, f=self._finding(finding), suggestion=block)

    def suggestion(self, finding: Finding, lines: list[str], post_marker: markers.PostMarker) -> str | None:
        """Returns the inline comment for a notable finding, or None if its suggestion cannot be posted."""
        block = _suggestion_block(lines)
        return block and self._marked("suggestion", post_marker, f=self._finding(finding), suggestion=block)

    def suggestions(self, draft: ReviewDraft, count: int, post_marker: markers.PostMarker) -> str:
        """Returns the body of the review that holds the suggestions."""
        status = self.t("{n} suggestion(s), not blocking.", n=count)
        head = draft.report.metadata.head
        return self._marked("review", post_marker, head=head, status=status, listed=0, refused="")

    def reply(self, note: Note) -> str:
        return self._marked("reply", note, note=self._note(note))

    def review(
        self, draft: ReviewDraft, post_marker: markers.PostMarker, *, listed: int, refused: str = ""
    ) -> str:
        """Returns the body of the review.

        `listed` counts the new blockers without a thread. `refused` is an event that GitHub forbade.
        """
        values = {"listed": listed, "refused": refused, "status": self.status(draft.report)}
        return self._marked("review", post_marker, head=draft.report.metadata.head, **values)

    def issue(self, finding: Finding, name: str, post_marker: markers.PostMarker) -> str:
        return self._marked("issue", post_marker, f=self._finding(finding), name=name)

    def status(self, report: Report) -> str:
        if report.verdict == "pass" and report.incomplete:
            return self.t("The review is incomplete, and was overridden for this commit.")
        return " ".join(f"{line.word}: {line.sentence}" for line in wording.headlines(report, self.t))

    def summary(self, draft: ReviewDraft, state: SummaryState, *, keeps_state: bool) -> list[str]:
        """Returns the summary, and then any further comments that its state needs.

        Where the next run will not believe that state, an override has to name its commit.
        """
        first, *more = _paged(state)
        report, mask = draft.report, self._masker.mask
        blockers = [
            self._finding(finding) | {"inline": not case.in_summary, "note": self._note(case.note)}
            for case, finding in draft.open
        ]
        fixed = report.fixed if draft.last_round else []
        just_fixed = {fingerprint for finding in fixed for fingerprint in finding.fingerprints}
        # The thread of a finding that is listed as fixed says how. From the next round on, it is listed here.
        closed = (
            self._finding(case.note.finding) | {"note": self._note(case.note)}
            for case in draft.cases
            if not case.note.open and (case.in_summary or case.note.finding.fingerprint not in just_fixed)
        )
        # These come from the state, so that a run which only carries them over writes the same summary.
        lesser = [] if self._strict else state.lesser
        paths = (path for file in report.files for path in (file.path, file.old_path) if path)
        values = {
            "status": self.status(report),
            "head": report.metadata.head,
            "overview": _within_bounds(overview.template_values(report, self.t)),
            "progress": wording.progress(report, self.t) if draft.last_round else "",
            "seen": {name[:KEY_LENGTH] for name in (draft.last_round.unresolved if draft.last_round else ())},
            "backlog": {
                one.fingerprint[:KEY_LENGTH]: one.backlog_id for one in report.findings if one.backlog_id
            },
            "fixed": [self._finding(finding) for finding in fixed],
            "incomplete": [
                mask(reason)[:_MAX_REASON_CHARACTERS] for reason in report.incomplete[:_MAX_REASONS]
            ],
            "override": draft.override
            and {"by": draft.override.login, "reason": mask(draft.override.text)[:_MAX_REASON_CHARACTERS]},
            "override_names": "" if keeps_state else f"{report.metadata.head[:12]} ",
            "threads": [blocker for blocker in blockers if blocker["inline"]],
            "listed": [blocker for blocker in blockers if not blocker["inline"]],
            "lesser": [self._finding(finding) for finding in lesser if finding.tier == "notable"],
            "lesser_count": len(draft.notable),
            "folded": [self._finding(one) for one in lesser if one.tier == "folded" and self._all_findings],
            "folded_count": 0 if self._strict else len(draft.folded),
            "folded_by": {name: len(ids) for name, ids in wording.folded_by_convention(state.lesser).items()},
            "suggests_learning": has_repeats(
                Evidence.of_finding("dismissed", case.note.finding, case.note.reason)
                for case in draft.cases
                if case.note.outcome == "dismissed"
            ),
            "closed": sorted(closed, key=itemgetter("place", "key")),
            "locks": [file.path[-150:] for file in report.files if (file.reason or "").startswith(LOCK_FILE)],
            "not_reviewed": self._not_reviewed(report),
            "alters_settings": any(path == SETTINGS or path.startswith(LIBRARY) for path in paths),
            "rules_only": not report.metadata.tasks
            and not report.incomplete
            and any(file.reviewed for file in report.files),
            "reviewed": sum(file.reviewed for file in report.files),
            "files": len(report.files),
        }
        sizes = _shrinking(len(blockers) + len(state.lesser) + len(draft.cases) + len(report.fixed))
        bodies = (self._marked("summary", first, detailed=full, most=most, **values) for full, most in sizes)
        note = self.t("reviewbot keeps part of its state in this comment. Please leave it in place.")
        return [next(filter(fits, bodies)), *(markers.marked(note, page) for page in more)]

    def _not_reviewed(self, report: Report) -> dict[str, list[str]]:
        """The files that were not reviewed, by the reason in words. Lock files have a line of their own."""
        paths: dict[str, list[str]] = {}
        for file in report.files:
            if not file.reviewed and not (file.reason or "").startswith(LOCK_FILE):
                why = overview.why_not_reviewed(file.reason, self.t)[:_MAX_REASON_CHARACTERS]
                paths.setdefault(why, []).append(file.path[-150:])
        return dict(list(paths.items())[: 2 * _MAX_REASONS])

    def _marked(self, template: str, marker: Marker, **values: object) -> str:
        return markers.marked(self.text(template, **values), marker)

    def text(self, template: str, **values: object) -> str:
        text = self._library.render(
            f"github/{template}.md.j2",
            t=self.t,
            strict=self._strict,
            inline=escape.inline,
            code=escape.code,
            paragraphs=escape.paragraphs,
            **values,
        )
        return self._masker.mask_known(text)

    def _finding(self, finding: Finding) -> dict[str, Any]:
        t = self.t
        change = listing.change(finding)
        diff = "\n".join(line.mark + line.text for line in change)
        return {
            "key": finding.fingerprint[:KEY_LENGTH],
            "title": self._masked(finding.title, 200),
            "severity": finding.severity.value,
            "covered": wording.covered(finding, t),
            "older": finding.scope == "followup",
            "place": finding.place[:300],
            "other_places": [place.place[:300] for place in finding.other_places[:_MAX_PLACES]],
            "more_places": len(finding.other_places[_MAX_PLACES:]),
            "caveat": wording.caveat(finding, t),
            "convention": wording.convention(finding, t),
            "problem": self._masked(finding.problem),
            "explanation": [(label, self._masked(text)) for label, text in wording.explanation(finding, t)],
            "fix": self._masked(finding.recommendation),
            "diff": escape.block(self._masked(diff, path=finding.file), "diff")
            if 0 < len(change) <= _MAX_DIFF_LINES and len(diff) <= _MAX_FIELD_CHARACTERS
            else "",
            "check": self._masked(wording.check(finding, t)),
        }

    def _note(self, note: Note) -> dict[str, Any]:
        quote = note.quote and escape.block(note.quote, listing.language(note.file))
        shown = {"outcome", "commit", "by", "reason", "file", "local"}
        return note.model_dump(include=shown) | {"quote": quote, "answer": note.answer}

    def _masked(self, text: str | None, limit: int = _MAX_FIELD_CHARACTERS, path: str = "") -> str:
        text = self._masker.mask(text, path) if text else ""
        return text if len(text) <= limit else f"{text[: limit - 1]}…"


def _within_bounds(opening: dict[str, Any]) -> dict[str, Any]:
    """Shortens the overview's lists until they leave room for the findings. Missed requirements go last."""
    opening["groups"] = [
        group | {"files": [path[-150:] for path in group["files"]]}
        for group in opening["groups"][:_MAX_GROUPS]
    ]
    listed = opening["requirements"]
    while len(str(listed).encode()) > _MAX_REQUIREMENT_BYTES:
        listed.remove(max(reversed(listed), key=lambda one: one["status"] == "met"))
    return opening


def _suggestion_block(lines: list[str]) -> str | None:
    """Returns the block from which GitHub offers a commit, unless it is too long or would alter the lines."""
    text = "\n".join(lines)
    block = escape.fence(text, "suggestion") if lines else "```suggestion\n```"
    return block if text in block and len(text) <= _MAX_FIELD_CHARACTERS else None


def _shrinking(count: int) -> Iterator[tuple[int, int]]:
    """Yields how many findings to show in full and how many to list, giving up detail first."""
    halves = [count >> shift for shift in range(count.bit_length() + 1)]
    yield from ((full, count) for full in halves)
    yield from ((0, most) for most in halves[1:])


def _paged(state: SummaryState) -> list[Page]:
    """Splits the state into pages. Findings keep their order, so growth only moves them to later pages."""
    pages: list[Page] = []
    items: Sequence[Note | Finding] = [*state.notes, *state.lesser]
    while not pages or items:
        count = len(items)
        while True:
            notes = [item for item in items[:count] if isinstance(item, Note)]
            lesser = [item for item in items[:count] if isinstance(item, Finding)]
            page = (Page() if pages else state).model_copy(update={"notes": notes, "lesser": lesser})
            if count <= 1 or len(markers.line(page)) <= MAX_MARKER:
                break
            count = count * 3 // 4
        pages.append(page)
        items = items[count:]
    return pages
