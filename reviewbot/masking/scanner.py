"""Finds secrets in text, offline."""

import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from reviewbot.masking.assignments import assigned_values, is_placeholder, looks_generated
from reviewbot.storage.places import cache_folder

if TYPE_CHECKING:
    import kingfisher_sdk

OWN_RULES = Path(__file__).with_name("rules.yaml")
_LONGEST_VALUE = 4000
_LOCAL = re.compile(r"@(localhost|127\.0\.0\.1)")
_BY_CONTEXT = re.compile(r"generic|connection-string|curl-auth|bearer")
_PUBLIC = re.compile(r"public|publishable|posthog-project")
# Code that reads or writes keys names their first and last lines, with no key between.
_KEY_MATERIAL = re.compile(r"[A-Za-z0-9+/]{40}")
_URL_PASSWORD = re.compile(r"://[^:/@]*:([^@]*)@")


@dataclass(frozen=True)
class Secret:
    """`start` and `end` count bytes of the text as UTF-8."""

    kind: str
    value: str
    start: int
    end: int
    line: int
    # Evidently a credential. A doubtful one is hidden too, but not reported.
    evident: bool
    # Recognised by its own form, as a vendor's token is, and not by what stands beside it.
    branded: bool


def _load() -> "kingfisher_sdk.Scanner":
    import kingfisher_sdk

    folder = os.environ.get("KF_RULE_CACHE_DIR") or cache_folder() / "secret-rules"
    # The scanned text must not be able to switch the scan off with a comment.
    policy = kingfisher_sdk.DetectionPolicy(inline_ignores=False, markup_context=False)
    return kingfisher_sdk.Scanner(kingfisher_sdk.Rules([OWN_RULES], cache_dir=folder), policy=policy)


class Scanner:
    """Loads its rules in the background from the moment it is made, as that takes a quarter second."""

    def __init__(self) -> None:
        self._native = ThreadPoolExecutor(1).submit(_load)

    def find(self, data: bytes, path: str = "") -> list[Secret]:
        """The secrets in UTF-8 text, in order. Only a vendor's token can lie within another."""
        matches = self._native.result().scan(data.replace(b"\0", b" "))
        paired = any(match.visible and match.confidence == "high" for match in matches)
        marks = [match for match in matches if match.rule_id.startswith("reviewbot.assignment")]
        others = (match for match in matches if not match.rule_id.startswith("reviewbot.assignment"))
        found = [s for match in others if match.visible or paired for s in _secrets(match, data)]
        found += _assigned(marks, data, path)
        secrets: list[Secret] = []
        outer = 0
        for secret in sorted(found, key=lambda s: (s.start, -s.end, not s.branded, not s.evident)):
            if not secrets or secret.end > secrets[outer].end:
                outer = len(secrets)
                secrets.append(secret)
            elif _is_token(secret) and not (_is_token(secrets[-1]) and secret.start < secrets[-1].end):
                # All of the wider value is hidden, and the tokens in it are what gets reported.
                secrets[outer] = replace(secrets[outer], evident=False, branded=False)
                secrets.append(secret)
        return secrets


def _is_token(secret: Secret) -> bool:
    return secret.branded and secret.evident


def _secrets(match: "kingfisher_sdk.Finding", data: bytes) -> Iterator[Secret]:
    start, end, line = _place(match)
    value = data[start:end].decode(errors="replace")
    kind = match.rule_id.partition(".")[2].rpartition("/")[2].partition(".")[0]
    branded = match.confidence == "high" and not _BY_CONTEXT.search(kind)
    if kind != "private-key" or _KEY_MATERIAL.search(value):
        local = _LOCAL.search(data[start : end + 12].decode(errors="replace"))
        evident = match.visible and not local and not _PUBLIC.search(kind) and _is_real(value, branded)
        yield Secret(kind, value, start, end, line, evident, branded)


def _assigned(marks: "list[kingfisher_sdk.Finding]", data: bytes, path: str) -> Iterator[Secret]:
    """Reads from each mark to the end of its line. A minified file's many marks share one reading."""
    covered, whole_line = 0, False
    for start, end, line in sorted(_place(mark) for mark in marks if not mark.is_base64_encoded):
        if end + _LONGEST_VALUE <= covered or (end <= covered and whole_line):
            continue
        first = max(data.rfind(b"\n", max(0, start - 40), start) + 1, start - 40)
        covered = end + len(data[end : end + 2 * _LONGEST_VALUE].partition(b"\n")[0])
        whole_line = covered < end + 2 * _LONGEST_VALUE
        text = data[first:covered].decode(errors="surrogateescape")
        for left, right, evident in assigned_values(text, path):
            offset = first + len(text[:left].encode(errors="surrogateescape"))
            raw = text[left:right].encode(errors="surrogateescape")
            value, at = raw.decode(errors="replace"), line + text.count("\n", 0, left)
            yield Secret("credential", value, offset, offset + len(raw), at, evident, False)


def _place(match: "kingfisher_sdk.Finding") -> tuple[int, int, int]:
    return match.location["start_offset"], match.location["end_offset"], match.location["line"]


def _is_real(value: str, branded: bool) -> bool:
    if not branded:
        return looks_generated(password[1] if (password := _URL_PASSWORD.search(value)) else value)
    # Any word can turn up by chance in a long random value.
    return "XXXXXXXX" not in value.upper() if len(value) >= 60 else not is_placeholder(value)
