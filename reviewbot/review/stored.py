"""Reads a stored review.json, including the older kind that has no `format_version`."""

from pathlib import Path
from typing import Any

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Finding
from reviewbot.core.model import digest, salvage
from reviewbot.core.report import Metadata, Report, ReviewStats, Theme
from reviewbot.core.settings import ProjectSettings
from reviewbot.review import verdict
from reviewbot.review.calibrate import blocks
from reviewbot.storage.files import parse_json, parse_stored

# Other tools' words for the four severities.
_SEVERITIES = {"blocker": "critical", "high": "major", "error": "major", "low": "minor", "info": "nit"}
_NO_METADATA = {"date": "", "scope": "", "base": "", "head": "", "files_changed": 0}


def load_report(path: Path) -> Report:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise ReviewbotError(
            f"cannot read {path}: {error.strerror}", hint="give the path of a review.json"
        ) from None
    values = parse_json(data, str(path))
    if not isinstance(values, dict) or not isinstance(values.get("findings"), list):
        raise ReviewbotError(
            f"{path} is not a review: it has no list of findings", hint="give the path of a review.json"
        )
    if "format_version" in values and "files" in values:
        return parse_stored(data, str(path), Report)
    return _older(values)


def loose_finding(values: dict[str, Any]) -> Finding:
    """A finding from a file that people or other tools wrote, where anything may be null or missing."""
    severity = str(values.get("severity")).lower()
    title = str(values.get("problem") or "").strip()[:80] or "Untitled"
    defaults = {"title": title, "severity": _SEVERITIES.get(severity, "minor"), "file": "", "problem": ""}
    return salvage(Finding, values, defaults | {"anchored": True})


def _older(values: dict[str, Any]) -> Report:
    findings = [loose_finding(item) for item in values["findings"] if isinstance(item, dict)]
    for number, finding in enumerate(findings, 1):
        finding.id = finding.id or f"CR-{number:03}"
        finding.fingerprint = finding.fingerprint or digest(finding.file, finding.symbol, finding.title)[:16]
        finding.blocking = blocks(finding, ProjectSettings())
    metadata = values.get("metadata")
    themes = [{"title": it} if isinstance(it, str) else it for it in values.get("themes") or []]
    ordered = verdict.worst_first(findings)
    return Report(
        verdict=verdict.verdict_of(ordered, []),
        metadata=salvage(
            Metadata,
            metadata if isinstance(metadata, dict) else {},
            _NO_METADATA | {"agents_run": [], "deep_focus_detected": []},
        ),
        summary=verdict.summarise(ordered),
        themes=[
            salvage(Theme, it, {"title": str(it.get("name") or "")}) for it in themes if isinstance(it, dict)
        ],
        findings=ordered,
        files=[],
        review_stats=ReviewStats.model_validate(dict.fromkeys(ReviewStats.model_fields, 0) | {"lenses": {}}),
    )
