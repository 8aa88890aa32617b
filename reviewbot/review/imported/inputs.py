"""Reads the files to merge: reviewers' replies, review.json and SARIF. Each file is one reviewer."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from reviewbot.core import answers
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.filetypes import is_secret_file
from reviewbot.core.findings import Claim, Finding, loose_finding
from reviewbot.core.lines import lines_of
from reviewbot.core.model import M, digest, explain
from reviewbot.core.settings import RULES
from reviewbot.core.text import decode, one_line
from reviewbot.masking.masker import Masker
from reviewbot.review.imported.folders import RelativePaths
from reviewbot.review.imported.sarif import BASE, Base, Log
from reviewbot.review.state.report_reader import LooseReview, parse_findings, read_input

_SHAPES = 'give {"findings": [{"title": "..."}]}, a list of such findings, a review.json or SARIF 2.1.0'
_FENCE = re.compile(r"(?ms)^```(?:json)?[ \t]*\n(.*?)^```[ \t]*$")
_MORE_FINDINGS = re.compile(r'"(title|severity)"\s*:')
# These keys are kept from an input. A finding's sources, judgement and verdict are made anew.
_KEPT = {*Claim.model_fields, "id", "anchored", "side", "snippet", "rule", "fingerprint", "dismissal"}
_ALIASES = {"path": "file", "description": "problem", "body": "problem"}
_LOWER_SEVERITIES = ("none", "minor", "medium", "moderate", "low", "warning")


@dataclass
class Inputs:
    """The masked findings of all input files."""

    # The reviewer's name for each file, by the path that the user typed.
    reviewers: dict[str, str]
    findings: list[Finding] = field(default_factory=list)
    # These are the reasons that the input files themselves give for being incomplete.
    incomplete: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    relative: list[RelativePaths] = field(default_factory=list)

    def mask_known(self, masker: Masker) -> None:
        """Hides the values that the masker has come to know as secrets since the findings were read."""
        if masker.known:
            self.findings = [
                Finding.model_validate(_each_text(finding.model_dump(mode="json"), masker.mask_known))
                for finding in self.findings
            ]


def read(paths: Sequence[Path], masker: Masker, root: Path) -> Inputs:
    """Reads the files, masks their secrets and makes absolute paths under `root` relative."""
    inputs = Inputs(_names(paths))
    # JSON can hold half a surrogate pair, which cannot be encoded.
    clean = cache(lambda text, path="": masker.mask(text.encode(errors="replace").decode(), path))
    taken: Counter[str] = Counter()
    for file, reviewer in inputs.reviewers.items():
        if reviewer != Path(file).stem:
            inputs.notes.append(f"{file} is the reviewer {reviewer}, because another file has its stem.")
        items, gap = _document(Path(file), clean)
        by_base: dict[Base, RelativePaths] = {}
        if gap:
            inputs.incomplete.append(clean(f"{file} is incomplete: {gap}"))
        for position, item in enumerate(items, 1):
            values = _values(item, f"{file}, finding {position}", clean, root)
            source = wanted = f"{reviewer}:{one_line(str(values.pop('id', ''))) or position}"
            # The comparator reads ids in any letter case.
            while taken[source.upper()]:
                taken[wanted.upper()] += 1
                source = f"{wanted}#{taken[wanted.upper()]}"
            taken[source.upper()] = 1
            finding = loose_finding(values | {"agents": [reviewer], "sources": [source]})
            # An input file may be named like the static reviewer without coming from that reviewer.
            finding.certain = reviewer == RULES and not finding.tentative
            if finding.is_secret and not finding.fingerprint:
                finding.fingerprint = digest(finding.place, finding.rule, finding.title)[:16]
            base = item.get(BASE)
            if isinstance(base, Base) and finding.file[:1] not in ("", "/"):
                if f"{posixpath.normpath(base.folder)}/".startswith(f"{root}/"):
                    finding.file = clean(_relative(posixpath.join(base.folder, finding.file), root))
                else:
                    group = by_base.setdefault(base, RelativePaths(file, base.folder))
                    group.positions.append(len(inputs.findings))
            inputs.findings.append(finding)
            if source != wanted:
                inputs.warnings.append(f"{wanted} names several findings, so the next one is {source}")
            severity = str(values.get("severity")).strip().lower()
            if finding.severity == "minor" and severity not in _LOWER_SEVERITIES:
                inputs.warnings.append(f"{source} has the unknown severity {severity!r}, so it is minor")
        inputs.relative += by_base.values()
    inputs.mask_known(masker)
    return inputs


def _names(paths: Sequence[Path]) -> dict[str, str]:
    """Names each reviewer after its file's stem, or after more of the path where stems are shared."""
    for real, count in Counter(path.resolve() for path in paths).items():
        if count > 1:
            raise ReviewbotError(f"{real} is given twice", hint="name it once: each file is one reviewer")

    def choices(path: Path) -> list[str]:
        return [path.stem, path.name, f"{path.absolute().parent.name}/{path.stem}", str(path.absolute())]

    uses = Counter(name for path in paths for name in set(choices(path)))
    return {str(path): next(name for name in choices(path) if uses[name] == 1) for path in paths}


def _document(path: Path, clean: Callable[[str], str]) -> tuple[list[Any], str]:
    """Returns a file's findings, and why they may be incomplete."""
    text, around = _text(path)
    values, lost = parse_findings(text.encode(), str(path))
    findings, gap = _findings(values, path, clean)
    if not findings and answers.gives_up(around):
        gap = gap or "the text around its JSON says that the work was not done"
    if _MORE_FINDINGS.search(around):
        gap = gap or "it has findings outside its code fence, where they are not read"
    return findings, gap or lost


def _findings(values: Any, path: Path, clean: Callable[[str], str]) -> tuple[list[Any], str]:
    if isinstance(values, list):
        return values, ""
    if isinstance(values, dict) and "findings" in values:
        reply = _validated(LooseReview, values, path)
        return reply.findings, reply.gap(path)
    if isinstance(values, dict) and "runs" in values:
        if not str(version := values.get("version", "2.1.0")).startswith("2.1"):
            raise ReviewbotError(f"{path} is SARIF {version}", hint="have its tool write SARIF 2.1.0")
        log = _validated(Log, values, path)
        return log.findings(clean), log.gap or ""
    raise ReviewbotError(f'{path} holds neither "findings" nor SARIF\'s "runs"', hint=_SHAPES)


def _text(path: Path) -> tuple[str, str]:
    """Returns the JSON in a file, and the prose around it."""
    text = decode(read_input(path, hint="name a file of findings"))
    if not text.strip():
        raise ReviewbotError(f"{path} is empty", hint="run its tool again; for no findings, it must hold []")
    if len(fences := list(_FENCE.finditer(text))) == 1:
        # This is a model's raw reply. The added line breaks keep the line numbers in errors right.
        fence = fences[0]
        padding = "\n" * text.count("\n", 0, fence.start(1))
        return padding + fence[1], text[: fence.start()] + text[fence.end() :]
    return text, ""


def _validated(model: type[M], values: object, path: Path) -> M:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise ReviewbotError(f"{path}: {explain(error)}", hint=f"correct it there, or {_SHAPES}") from None


def _values(item: object, place: str, clean: Callable[..., str], root: Path) -> dict[str, Any]:
    if not isinstance(item, dict):
        raise ReviewbotError(f"{place} is not an object", hint='write it as {"title": "..."}')
    given = {str(key).lower(): value for key, value in item.items() if value is not None}
    given = {_ALIASES[key]: value for key, value in given.items() if key in _ALIASES} | given
    given["lines"] = lines_of(given)
    if not isinstance(given.get("title"), str) or not given["title"].strip():
        raise ReviewbotError(f"{place} has no title", hint='give it one, as text: {"title": "..."}')
    values = {key: _each_text(value, clean) for key, value in given.items() if key in _KEPT}
    file = values.get("file")
    values["file"] = _relative(file, root) if isinstance(file, str) else ""
    if not values["file"]:
        values |= {"lines": None, "anchored": False}
    for key in given.keys() & {"quote", "recommendation_code"}:  # Code is masked as its file is.
        values[key] = _each_text(given[key], lambda text: clean(text, values["file"]))
    if is_secret_file(values["file"]):
        values |= dict.fromkeys(("quote", "snippet", "recommendation_code"))
    sure = given.get("certain") or given.get("judgement") == "confirmed"
    values["tentative"] = (given.get("agents") == [RULES] or given.get("tentative") is True) and not sure
    return values


def _relative(written: str, root: Path) -> str:
    path = posixpath.normpath(written.strip().replace("\\", "/"))
    return "" if path == "." else path.removeprefix(f"{root}/")


def _each_text(value: Any, change: Callable[[str], str], depth: int = 3) -> Any:
    """Applies `change` to every string. Anything deeper than `depth` is no part of a finding, and is cut."""
    if isinstance(value, dict):
        return {key: _each_text(item, change, depth - 1) for key, item in value.items() if depth}
    if isinstance(value, list):
        return [_each_text(item, change, depth - 1) for item in value if depth]
    return change(value) if isinstance(value, str) else value
