"""The text of all that is posted: escaped, masked, within GitHub's size limit, and ended by its marker."""

from collections.abc import Iterator, Sequence
from typing import Any

from reviewbot.config.load import Config
from reviewbot.config.trusted import LIBRARY, SETTINGS
from reviewbot.core.findings import Finding
from reviewbot.core.report import Report
from reviewbot.github import markers
from reviewbot.github.markers import Marker, Note, Page, State
from reviewbot.github.pr.cases import Case
from reviewbot.github.pr.draft import ReviewDraft
from reviewbot.github.pr.timeline import KEY_LENGTH
from reviewbot.masking.masker import Masker
from reviewbot.output import escape, listing, wording
from reviewbot.output.phrases import phrases_for
from reviewbot.review.public.change import LOCK_FILE

# GitHub takes 65,536 characters. Bytes are counted here, which errs on the safe side.
MAX_BODY = 65_000
MAX_MARKER = 30_000

_FIELD, _LINES, _REASONS = 3_000, 80, 5


def fits(body: str) -> bool:
    return len(body.encode()) <= MAX_BODY


class Writer:
    def __init__(self, config: Config, masker: Masker) -> None:
        self.t = phrases_for(config.language, config.library)
        self._library, self._masker, self._strict = config.library, masker, config.settings.strict

    def thread(self, finding: Finding, note: Note, suggestion: list[str] | None) -> str:
        lines = "\n".join(suggestion or ())
        block = escape.fence(lines, "suggestion") if suggestion else "```suggestion\n```"
        usable = suggestion is not None and lines in block and len(lines) <= _FIELD
        note = note.model_copy(update={"answers": 0})  # It counted the conversation's comments.
        return self._marked("thread", note, f=self._finding(finding), suggestion=block if usable else "")

    def reply(self, note: Note) -> str:
        return self._marked("reply", note, note=self._note(note))

    def review(self, draft: ReviewDraft, stamp: markers.Stamp, *, listed: int, refused: str = "") -> str:
        """`listed` new blockers are only in the summary. `refused` is the event that GitHub forbids."""
        values = {"listed": listed, "refused": refused, "status": self.status(draft.report)}
        return self._marked("review", stamp, head=draft.report.metadata.head, **values)

    def issue(self, finding: Finding, name: str, stamp: markers.Stamp) -> str:
        return self._marked("issue", stamp, f=self._finding(finding), name=name)

    def status(self, report: Report) -> str:
        if report.verdict == "pass" and report.incomplete:
            return self.t("The review is incomplete, and was overridden for this commit.")
        return " ".join(f"{it.word}: {it.sentence}" for it in wording.headlines(report, self.t))

    def summary(self, draft: ReviewDraft, state: State, *, keeps_state: bool) -> list[str]:
        """The summary, and then any further comments that its state needs.

        Where the next run will not believe that state, an override has to name its commit.
        """
        first, *more = _paged(state)
        report, mask = draft.report, self._masker.mask
        blockers = [
            self._finding(finding) | {"inline": not case.in_summary, "note": self._note(case.note)}
            for case, finding in draft.open
        ]
        closed = (self._closed(case) for case in draft.cases if not case.note.open)
        paths = (path for it in report.files for path in (it.path, it.old_path) if path)
        values = {
            "status": self.status(report),
            "head": report.metadata.head,
            "incomplete": [mask(reason)[:500] for reason in report.incomplete[:_REASONS]],
            "override": draft.override
            and {"by": draft.override.login, "reason": mask(draft.override.text)[:500]},
            "override_names": "" if keeps_state else f"{report.metadata.head[:12]} ",
            "threads": [it for it in blockers if it["inline"]],
            "listed": [it for it in blockers if not it["inline"]],
            "lesser": [] if self._strict else list(map(self._finding, state.lesser)),
            "lesser_count": len(draft.lesser),
            "closed": sorted(closed, key=lambda it: (it["place"], it["key"])),
            "locks": [it.path[-150:] for it in report.files if (it.reason or "").startswith(LOCK_FILE)],
            "alters_settings": any(path == SETTINGS or path.startswith(LIBRARY) for path in paths),
            "rules_only": not report.metadata.tasks
            and not report.incomplete
            and any(it.reviewed for it in report.files),
            "reviewed": sum(file.reviewed for file in report.files),
            "files": len(report.files),
        }
        sizes = _shrinking(len(blockers) + len(state.lesser) + len(draft.cases))
        bodies = (self._marked("summary", first, detailed=full, most=most, **values) for full, most in sizes)
        note = self.t("reviewbot keeps part of its state in this comment. Please leave it in place.")
        return [next(filter(fits, bodies)), *(markers.marked(note, page) for page in more)]

    def _marked(self, template: str, marker: Marker, **values: object) -> str:
        text = self._library.render(
            f"github/{template}.md.j2",
            t=self.t,
            strict=self._strict,
            inline=escape.inline,
            code=escape.code,
            paragraphs=escape.paragraphs,
            **values,
        )
        return markers.marked(self._masker.mask_known(text), marker)

    def _finding(self, finding: Finding) -> dict[str, Any]:
        t = self.t
        change = listing.change(finding)
        diff = "\n".join(line.mark + line.text for line in change)
        return {
            "key": finding.fingerprint[:KEY_LENGTH],
            "title": self._safe(finding.title, 200),
            "severity": finding.severity.value,
            "older": finding.scope == "followup",
            "place": finding.place[:300],
            "caveat": wording.caveat(finding, t),
            "problem": self._safe(finding.problem),
            "explanation": [(label, self._safe(text)) for label, text in wording.explanation(finding, t)],
            "fix": self._safe(finding.recommendation),
            "diff": escape.block(self._safe(diff, path=finding.file), "diff")
            if 0 < len(change) <= _LINES and len(diff) <= _FIELD
            else "",
            "check": self._safe(wording.check(finding, t)),
        }

    def _note(self, note: Note) -> dict[str, Any]:
        quote = note.quote and escape.block(note.quote, listing.language(note.file))
        return note.model_dump(include={"outcome", "commit", "by", "reason", "file", "local"}) | {
            "quote": quote,
            "answer": note.answer,
        }

    def _closed(self, case: Case) -> dict[str, Any]:
        return self._finding(case.note.finding) | {"note": self._note(case.note)}

    def _safe(self, text: str | None, limit: int = _FIELD, path: str = "") -> str:
        text = self._masker.mask(text, path) if text else ""
        return text if len(text) <= limit else f"{text[: limit - 1]}…"


def _shrinking(count: int) -> Iterator[tuple[int, int]]:
    """How many findings to show in full and how many to list, giving up detail first."""
    halves = [count >> shift for shift in range(count.bit_length() + 1)]
    yield from ((full, count) for full in halves)
    yield from ((0, most) for most in halves[1:])


def _paged(state: State) -> list[Page]:
    """Findings keep their order, so as the state grows they only ever move to later pages."""
    pages: list[Page] = []
    items: Sequence[Note | Finding] = [*state.notes, *state.lesser]
    while not pages or items:
        count = len(items)
        while True:
            notes = [it for it in items[:count] if isinstance(it, Note)]
            lesser = [it for it in items[:count] if isinstance(it, Finding)]
            page = (Page() if pages else state).model_copy(update={"notes": notes, "lesser": lesser})
            if count <= 1 or len(markers.line(page)) <= MAX_MARKER:
                break
            count = count * 3 // 4
        pages.append(page)
        items = items[count:]
    return pages
