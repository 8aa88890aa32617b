"""Reads a stored review.json, including the older kind that has no `format_version`."""

import json
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field

from reviewbot.core import answers
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Lenient, loose_finding
from reviewbot.core.model import digest, salvage
from reviewbot.core.report import Metadata, Report, ReviewStats, Theme
from reviewbot.core.settings import ProjectSettings
from reviewbot.core.text import decode
from reviewbot.review.result import verdict
from reviewbot.review.result.calibrate import blocks
from reviewbot.storage.files import parse_json, parse_stored

# These keys of an older review.json mention findings without adding any.
_NOT_FINDINGS = ("findings", "dropped", "themes", "review_stats", "validation_warnings", "positive_notes")
_NO_METADATA = {"date": "", "scope": "", "base": "", "head": "", "files_changed": 0}


class LooseReview(Lenient):
    """A reviewer's reply, or a review.json of either kind."""

    model_config = ConfigDict(extra="allow")

    findings: list[Any]
    format_version: int = 1
    verdict: Any = None
    incomplete: list[str] = Field(default_factory=list)
    unreviewed: list[str] = Field(default_factory=list)

    def gap(self, path: Path) -> str:
        """Says why the findings may be incomplete. A newer format is refused, as it could be misread."""
        if self.format_version > 1:
            raise ReviewbotError(f"{path} comes from a newer reviewbot", hint="upgrade reviewbot")
        unread = [f"it did not review {', '.join(self.unreviewed)}"] if self.unreviewed else []
        said = "its verdict says so" if self.verdict == "incomplete" else ""
        return " ".join(self.incomplete + unread) or said or self._sign_of_failure() or ""

    def _sign_of_failure(self) -> str | None:
        rest = self.model_extra or {}
        is_own = "format_version" in self.model_fields_set and "files" in rest
        known = Report.model_fields if is_own else _NOT_FINDINGS
        return answers.why_incomplete(rest | {"verdict": self.verdict}, known, empty=not self.findings)


def parse_findings(data: bytes, name: str) -> tuple[Any, str]:
    """Returns the JSON in a file of findings, and why part of it was lost in reading, if it was."""
    repeated = answers.RepeatedKeys()
    try:
        return json.loads(decode(data), object_pairs_hook=repeated), repeated.problem or ""
    except (ValueError, RecursionError):
        return parse_json(data, name), ""  # This raises the error with its place and remedy.


def read_input(path: Path, hint: str) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ReviewbotError(f"cannot read {path}: {error.strerror}", hint=hint) from None


def load_report(path: Path) -> Report:
    hint = "give the path of a review.json"
    data = read_input(path, hint)
    values, lost = parse_findings(data, str(path))
    if not isinstance(values, dict) or not isinstance(values.get("findings"), list):
        raise ReviewbotError(f"{path} is not a review: it has no list of findings", hint=hint)
    if "format_version" in values and "files" in values:
        if lost:
            raise ReviewbotError(f"{path} is damaged: {lost}", hint="correct it, or restore it")
        return parse_stored(data, str(path), Report)
    gap = salvage(LooseReview, values, {}).gap(path) or lost
    if not gap and (values.get("incomplete") or values.get("unreviewed")):
        gap = "it says that work was left undone"
    if not gap and not all(isinstance(item, dict) for item in values["findings"]):
        gap = "some of its findings are not objects, and were not read"
    return _from_older_format(values, gap)


def _from_older_format(values: dict[str, Any], gap: str) -> Report:
    findings = [loose_finding(item) for item in values["findings"] if isinstance(item, dict)]
    for number, finding in enumerate(findings, 1):
        finding.id = finding.id or f"CR-{number:03}"
        finding.fingerprint = finding.fingerprint or digest(finding.file, finding.symbol, finding.title)[:16]
        finding.blocking = blocks(finding, ProjectSettings())
    metadata = values.get("metadata")
    themes = [{"title": theme} if isinstance(theme, str) else theme for theme in values.get("themes") or []]
    ordered, incomplete = verdict.worst_first(findings), [gap] if gap else []
    return Report(
        verdict=verdict.verdict_of(ordered, incomplete),
        incomplete=incomplete,
        metadata=salvage(
            Metadata,
            metadata if isinstance(metadata, dict) else {},
            _NO_METADATA | {"agents_run": [], "deep_focus_detected": []},
        ),
        summary=verdict.summarise(ordered),
        themes=[
            salvage(Theme, theme, {"title": str(theme.get("name") or "")})
            for theme in themes
            if isinstance(theme, dict)
        ],
        findings=ordered,
        files=[],
        review_stats=ReviewStats.model_validate(dict.fromkeys(ReviewStats.model_fields, 0) | {"lenses": {}}),
    )
