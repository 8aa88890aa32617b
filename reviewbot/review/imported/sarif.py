"""Reads the part of SARIF 2.1.0 that makes a finding."""

import posixpath
import re
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import unquote

from pydantic import ConfigDict, Field
from pydantic.alias_generators import to_camel

from reviewbot.core import answers
from reviewbot.core.findings import Lenient
from reviewbot.core.lines import lines_of
from reviewbot.output.sarif import FINGERPRINT
from reviewbot.review.imported.titles import title_and_problem

_SEVERITIES = {"error": "major", "warning": "minor", "note": "nit", "none": "nit"}
_MARKUP = re.compile(r"\\([\[\]\\])|\[([^\[\]]*)\]\(\d+\)|\{(\{\d+\})\}|\{(\d{1,4})\}")
# A finding has its `Base` under this key.
BASE = "sarif_base"
_ABSOLUTE = re.compile(r"/|\w+:/")
_UNFINISHED = "its tool did not finish"
# These parts of the standard describe rules, code or the tool, and say nothing of how the run went.
_DESCRIPTIVE = (
    "taxonomies", "translations", "policies", "conversion", "properties", "threadFlowLocations", "graphs",
    "webRequests", "webResponses", "logicalLocations", "automationDetails",
)  # fmt: skip


class Base(NamedTuple):
    """What a result's path is relative to. The runs of one file may have started in different folders."""

    run: int
    # An absolute path on the machine that ran the tool, or "" if the file does not give it.
    folder: str


class _Node(Lenient):
    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True)


class _Message(_Node):
    text: str = ""
    markdown: str = ""
    id: str = ""
    arguments: list[str] = Field(default_factory=list)


class _WithLevel(_Node):
    level: str = "warning"


class _RuleDescriptor(_Node):
    id: str = ""
    short_description: _Message = Field(default_factory=_Message)
    message_strings: dict[str, _Message] = Field(default_factory=dict)
    default_configuration: _WithLevel = Field(default_factory=_WithLevel)


class _Component(_Node):
    rules: list[_RuleDescriptor] = Field(default_factory=list)


class _Tool(_Node):
    driver: _Component = Field(default_factory=_Component)
    extensions: list[_Component] = Field(default_factory=list)


class _Reference(_Node):
    """A reference to a rule or a file, by name or by its position in the run's list."""

    id: str = ""
    uri: str = ""
    uri_base_id: str = ""
    index: int = -1


class _Region(_Node):
    start_line: Any = None
    end_line: Any = None
    snippet: _Message = Field(default_factory=_Message)


class _Place(_Node):
    artifact_location: _Reference = Field(default_factory=_Reference)
    region: _Region = Field(default_factory=_Region)


class _Location(_Node):
    physical_location: _Place = Field(default_factory=_Place)


class _Artifact(_Node):
    location: _Reference = Field(default_factory=_Reference)


class _Fix(_Node):
    description: _Message = Field(default_factory=_Message)


class _Suppression(_Node):
    status: str = "accepted"
    justification: str = ""


class _Result(_Node):
    message: _Message
    rule_id: str = ""
    rule_index: int = -1
    rule: _Reference = Field(default_factory=_Reference)
    kind: str = "fail"
    level: str = ""
    baseline_state: str = ""
    locations: list[_Location] = Field(default_factory=list)
    fixes: list[_Fix] = Field(default_factory=list)
    suppressions: list[_Suppression] = Field(default_factory=list)
    partial_fingerprints: dict[str, Any] = Field(default_factory=dict)
    properties: dict[str, Any] = Field(default_factory=dict)


class _Invocation(_Node):
    execution_successful: bool = True
    exit_signal_name: str = ""
    process_start_failure_message: str = ""
    tool_execution_notifications: list[_WithLevel] = Field(default_factory=list)
    tool_configuration_notifications: list[_WithLevel] = Field(default_factory=list)

    @property
    def failed(self) -> bool:
        """In SARIF, a notification at the level `error` means that the analysis is incomplete."""
        notifications = (*self.tool_execution_notifications, *self.tool_configuration_notifications)
        stopped = self.exit_signal_name or self.process_start_failure_message or not self.execution_successful
        return bool(stopped) or any(notification.level.lower() == "error" for notification in notifications)


class _Run(_Node):
    model_config = ConfigDict(extra="allow")

    tool: _Tool = Field(default_factory=_Tool)
    artifacts: list[_Artifact] = Field(default_factory=list)
    original_uri_base_ids: dict[str, _Reference] = Field(default_factory=dict)
    invocations: list[_Invocation] = Field(default_factory=list)
    # An empty list means that the tool found nothing, and None that it did not look.
    results: list[_Result] | None = None
    external_property_file_references: dict[str, Any] = Field(default_factory=dict)

    @property
    def gap(self) -> str | None:
        if self.results is None or any(invocation.failed for invocation in self.invocations):
            return _UNFINISHED
        if self.external_property_file_references.get("results"):
            return "it keeps results in other files, which are not read"
        return _sign_of_failure(self, empty=not self.results)


class Log(_Node):
    """A whole SARIF file."""

    model_config = ConfigDict(extra="allow")

    runs: list[_Run] = Field(default_factory=list)

    @property
    def gap(self) -> str | None:
        """Why the log's findings may be incomplete, or None."""
        if not self.runs:
            return _UNFINISHED
        gaps = (run.gap for run in self.runs)
        return next(filter(None, gaps), None) or _sign_of_failure(
            self, empty=not any(run.results for run in self.runs)
        )

    def findings(self, mask: Callable[[str], str]) -> list[dict[str, Any]]:
        """Returns the results with review.json's keys. A result that its tool withdrew has a `dismissal`."""
        found = []
        for number, run in enumerate(self.runs):
            rules = {rule.id: rule for part in (*run.tool.extensions, run.tool.driver) for rule in part.rules}
            found += [_finding(result, run, number, rules, mask) for result in run.results or ()]
        return found


def _sign_of_failure(node: _Node, *, empty: bool) -> str | None:
    """Looks among the keys that SARIF does not define for a sign that the tool failed."""
    return answers.why_incomplete(node.model_extra or {}, ("findings", *_DESCRIPTIVE), empty=empty)


def _finding(
    result: _Result, run: _Run, number: int, rules: dict[str, _RuleDescriptor], mask: Callable[[str], str]
) -> dict[str, Any]:
    listed, index = run.tool.driver.rules, max(result.rule_index, result.rule.index)
    indexed = listed[index] if index in range(len(listed)) else _RuleDescriptor()
    name = result.rule_id or result.rule.id or indexed.id
    rule = rules.get(name) or indexed
    level = result.level or (rule.default_configuration.level if result.kind == "fail" else "none")
    text = mask(_text(result.message, rule) or name)  # Cutting the title first could leave half a secret.
    title, problem = title_and_problem(text, name, mask(rule.short_description.text))
    place = result.locations[0].physical_location if result.locations else _Place()
    file, region = place.artifact_location, place.region
    if not file.uri and file.index in range(len(run.artifacts)):
        file = run.artifacts[file.index].location
    base, path = _base_and_path(file, run)
    return {
        "id": result.properties.get("id"),
        "title": title,
        "problem": problem,
        "severity": _SEVERITIES.get(level.lower()),
        "rule": name or None,
        "file": path,
        BASE: Base(number, base),
        "lines": lines_of({"start_line": region.start_line, "end_line": region.end_line}),
        "quote": region.snippet.text or None,
        "recommendation": next((fix.description.text for fix in result.fixes), None) or None,
        "dismissal": {"reason": reason} if (reason := _withdrawn(result)) else None,
        **_reviewbot_properties(result),
    }


def _base_and_path(file: _Reference, run: _Run) -> tuple[str, str]:
    """Follows the chain of `uriBaseId`s, each of which names a folder that may be relative to another."""
    path, bases, name = _path(file.uri), dict(run.original_uri_base_ids), file.uri_base_id
    while path and not _ABSOLUTE.match(path) and (base := bases.pop(name, None)):
        if _ABSOLUTE.match(folder := _path(base.uri)):
            return folder, path
        path, name = posixpath.join(folder, path), base.uri_base_id
    return "", path


def _path(uri: str) -> str:
    return unquote(re.sub(r"(?i)^file:(//[^/]*)?", "", uri)).replace("\\", "/")


def _reviewbot_properties(result: _Result) -> dict[str, Any]:
    """Returns the extra properties that reviewbot's own SARIF output has."""
    if not (fingerprint := result.partial_fingerprints.get(FINGERPRINT)):
        return {}
    properties = result.properties
    return {
        BASE: None,  # Its paths start from the repository's root.
        "fingerprint": fingerprint,
        "agents": properties.get("agents"),
        "certain": properties.get("blocking"),
    }


def _text(message: _Message, rule: _RuleDescriptor) -> str:
    """Returns a message with its arguments filled in, and without escapes and links."""

    def plain(match: re.Match[str]) -> str:
        if match[4] is None:
            return match[1] or match[2] or match[3] or ""
        return message.arguments[int(match[4])] if int(match[4]) < len(message.arguments) else match[0]

    stock = rule.message_strings.get(message.id, rule.short_description)
    return _MARKUP.sub(plain, message.text or message.markdown or stock.text).strip()


def _withdrawn(result: _Result) -> str | None:
    if result.kind in ("pass", "notApplicable"):
        return f"its kind is {result.kind}"
    if result.baseline_state == "absent":
        return "it is gone since the baseline"
    if result.suppressions and all(suppression.status == "accepted" for suppression in result.suppressions):
        return result.suppressions[0].justification or "it is suppressed"
    return None
