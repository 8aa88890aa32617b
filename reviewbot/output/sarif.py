"""SARIF 2.1.0, with the properties that GitHub code scanning requires."""

import re
from typing import Any
from urllib.parse import quote

from reviewbot import __version__
from reviewbot.core.findings import CATEGORIES, Finding
from reviewbot.core.model import digest
from reviewbot.core.report import Report
from reviewbot.core.text import one_line, printable
from reviewbot.output import wording

Json = dict[str, Any]

FINGERPRINT = "reviewbot/v1"

_PROPERTIES = {"id", "severity", "scope", "confidence", "blocking", "agents", "tier", "harm", "attention"}
_HELP = "The alert's message gives the problem and, where known, its scenario, its fix and how to check it."


def log(report: Report, *, all_findings: bool = False) -> Json:
    findings = wording.shown_findings(report, all_findings=all_findings)
    rules = {_rule_id(finding): _rule(finding) for finding in findings}
    # The rank falls from 100 with each finding. Folded ones count, so that asking for them changes no rank.
    results = [
        _result(finding) | {"rank": round(100 - 100 * index / len(report.findings), 2)}
        for index, finding in enumerate(findings)
    ]
    notices = [("error", text) for text in report.incomplete] + [("note", text) for text in report.notes]
    invocation = {
        "executionSuccessful": not wording.is_incomplete(report),
        "exitCode": int(report.exit_code),
        "toolExecutionNotifications": [{"level": level, "message": _text(text)} for level, text in notices],
    }
    run = {
        "tool": {"driver": {"name": "reviewbot", "version": __version__, "rules": list(rules.values())}},
        "invocations": [invocation],
        "results": results,
        "properties": {"verdict": report.verdict, "folded": wording.folded_count(report)},
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _category(finding: Finding) -> str:
    return finding.category if finding.category and finding.category in CATEGORIES else "general"


def _rule_id(finding: Finding) -> str:
    return one_line(finding.rule or "", 255) or f"review/{_category(finding)}"


def _rule(finding: Finding) -> Json:
    """The finding's rule. It has no details of the finding, since all the rule's results share it."""
    name, category = _rule_id(finding), _category(finding)
    short = f"Static rule {name}" if finding.rule else f"{category.capitalize()} finding"
    full = f"Found by the static rule {name}." if finding.rule else f"A {category} problem found in review."
    return {
        "id": name,
        "shortDescription": _text(short),
        "fullDescription": _text(full),
        "help": _text(_HELP),
        "properties": {"tags": [category]},
    }


def _result(finding: Finding) -> Json:
    fingerprint = finding.fingerprint or digest(finding.file, finding.title)
    lesser = "note" if wording.is_slight(finding) else "warning"
    result: Json = {
        "ruleId": _rule_id(finding),
        "level": "error" if finding.blocking else lesser,
        "message": _text(f"{one_line(finding.title)}\n\n{wording.message(finding)}"),
        "locations": [_location(finding.file, wording.current_lines(finding))],
        # GitHub reads only the first key, and other consumers expect a versioned one.
        "partialFingerprints": {"primaryLocationLineHash": fingerprint, FINGERPRINT: fingerprint},
        "suppressions": [],
        "properties": finding.model_dump(mode="json", include=_PROPERTIES, exclude_none=True),
    }
    if finding.other_places:
        result["relatedLocations"] = [
            _location(place.file, place.span if place.side == "new" else range(0))
            | {"id": number, "message": _text(one_line(place.title or finding.title))}
            for number, place in enumerate(finding.other_places, 1)
        ]
    if finding.dismissal:
        reason = printable(finding.dismissal.reason)
        result["suppressions"].append({"kind": "external", "status": "accepted", "justification": reason})
    return result


def _location(path: str, span: range) -> Json:
    # GitHub needs a line. A finding that has none in this commit goes on the first; its message says why.
    span = span if span and span.start else range(1, 2)
    region = {"startLine": span.start, "endLine": span[-1]}
    return {"physicalLocation": {"artifactLocation": {"uri": _uri(path)}, "region": region}}


def _uri(path: str) -> str:
    """A URI that is relative and inside the repository, whatever path a reviewer wrote."""
    parts = [part for part in path.split("/") if part not in ("", ".", "..")]
    # In a name that is not UTF-8, the other bytes arrive spelled out, as `\xe9`.
    uri = quote("/".join(parts), errors="replace")
    return re.sub("%5Cx([89a-f][0-9a-f])", lambda byte: f"%{byte[1].upper()}", uri) or "."


def _text(text: str) -> Json:
    """A message with links (`[text](target)`) and placeholders (`{0}`) escaped."""
    plain = re.sub(r"[\[\]]|\\(?=[\[\]\\])", r"\\\g<0>", printable(text.strip()))
    return {"text": re.sub(r"\{\d+\}", r"{\g<0>}", plain)}
