"""The state that a pull request holds for reviewbot, hidden in the last line of what it posts.

A marker is `<!-- reviewbot:v1:KIND DATA -->`, where DATA is JSON, compressed and in base64. It counts
only in that place and from a trusted author: anyone can paste one, and quoted code can hold one.
Its signature, if it has one, is the line above, which older releases pass over. See `trust.py`.
"""

import base64
import re
import zlib
from collections.abc import Callable
from typing import ClassVar, Literal, TypeVar

from pydantic import Field

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Dismissal, Finding, Severity
from reviewbot.core.model import Model

VERSION = 1
MAX_REASON = 1_500

Outcome = Literal["raised", "answered", "reopened", "fixed", "rebutted", "dismissed", "deferred"]

_MARKER = re.compile(r"<!-- reviewbot:v(\d{1,4}):([a-z]+) ([A-Za-z0-9+/=]+) -->")
_SIGNATURE = re.compile(r"<!-- reviewbot:signed ([0-9a-f]{32}) -->\s*")
_LARGEST = 5_000_000
_FACTS = {"fingerprint", "file", "lines", "side", "severity", "scope", "rule", "certain", "anchored"}
_FACTS |= {"confidence", "occurrence"}
_PROSE = {"title": 200, "category": 40, "symbol": 200, "problem": 800}
_PROSE |= dict.fromkeys(("reproduction", "recommendation", "verification"), 500)
_QUOTE = 1_500


class Marker(Model):
    kind: ClassVar[str]


K = TypeVar("K", bound=Marker)


class Note(Marker):
    """Where one finding stands. It ends each of reviewbot's comments in a thread, and the last counts."""

    kind = "finding"

    outcome: Outcome
    finding: Finding
    # The head at which it was raised, reopened or closed.
    commit: str
    # The id of the latest reply that has been dealt with.
    answers: int = 0
    by: str = ""
    reason: str = ""
    # The reason for reopening it ends with the answer to a reply.
    answered: bool = False
    # The poster's own dismissal, from their machine.
    local: bool = False
    # The code that a fix or a rebuttal rests on.
    file: str = ""
    quote: str = ""
    # The finding's words were taken from a marker that was not believed, and no review has replaced them.
    unverified: bool = False
    # In a summary: the ids of a thread's first comment and of the latest note there that this one replaces.
    thread: int = 0
    until: int = 0

    @property
    def open(self) -> bool:
        return self.outcome in ("raised", "answered", "reopened")

    @property
    def is_waived_in_person(self) -> bool:
        """Whether someone gave a command about this very finding."""
        return self.outcome in ("dismissed", "deferred") and bool(self.by) and not self.local

    @property
    def answer(self) -> str:
        return self.reason if self.answered or self.outcome == "answered" else ""

    @property
    def known(self) -> Finding:
        """The finding as a review should remember it. What is waived or rebutted is not raised again."""
        if self.open or self.outcome == "fixed" or (self.unverified and not self.is_waived_in_person):
            return self.finding
        return self.finding.model_copy(update={"dismissal": self.dismissal})

    @property
    def dismissal(self) -> Dismissal:
        """How a report says that it was waived or rebutted."""
        who = f" by {self.by}" if self.by else ""
        return Dismissal(reason=": ".join(filter(None, [f"{self.outcome.capitalize()}{who}", self.reason])))


class Coverage(Model):
    """The latest change that a complete model review has read."""

    base: str
    head: str
    # Digests of the settings that decide what blocks, and of the engines that the user chose.
    standard: str
    engines: str
    # A digest of each file's name and both its versions.
    files: list[str]


class Page(Marker):
    """Findings that have no thread. Pages carry what the summary has no room for."""

    kind = "page"

    notes: list[Note] = Field(default_factory=list)
    lesser: list[Finding] = Field(default_factory=list)


class State(Page):
    """Ends the summary."""

    kind = "summary"

    # It rises with every edit, so that a copy of an earlier summary cannot pass for the latest.
    serial: int = 0
    head: str = ""
    # The id of the conversation's latest comment when this head was first reported.
    since: int = 0
    # The head at which every open finding was last checked for a fix.
    checked: str = ""
    coverage: Coverage | None = None
    # Fingerprints: of all that blocks, and of what the user struck out of a preview, as severe as it was.
    blocking: list[str] = Field(default_factory=list)
    dropped: dict[str, Severity] = Field(default_factory=dict)


class Stamp(Marker):
    """Ends a review or an issue, so that it is posted once."""

    kind = "stamp"

    key: str
    # In a review that blocks: the number of the summary that goes with it. Earlier ones are out of date.
    serial: int = 0


def marked(text: str, marker: Marker) -> str:
    return f"{text.strip()}\n\n{line(marker)}"


def line(marker: Marker) -> str:
    data = zlib.compress(marker.model_dump_json(exclude_defaults=True).encode(), 9)
    return f"<!-- reviewbot:v{VERSION}:{marker.kind} {base64.b64encode(data).decode()} -->"


def with_signature(body: str, signature: str) -> str:
    text, _, marker = body.rpartition("\n")
    return f"{text}\n<!-- reviewbot:signed {signature} -->\n{marker}"


def split_signatures(body: str) -> tuple[str, list[str]]:
    """The body without its signatures, and those."""
    return _SIGNATURE.sub("", body), _SIGNATURE.findall(body)


def is_marked(body: str) -> bool:
    return bool(_last(body))


def latest(body: str) -> str:
    """The last line that is a marker. People write below the marker of an issue or a description."""
    return next((it for it in map(str.strip, reversed(body.split("\n"))) if _MARKER.fullmatch(it)), "")


def without(body: str) -> str:
    return _MARKER.sub("", _SIGNATURE.sub("", body)).strip()


def read(body: str, model: type[K]) -> K | None:
    """From a body whose author is trusted. None also for a damaged marker."""
    if (match := _last(body)) and int(match[1]) > VERSION:
        raise ReviewbotError("this pull request was reviewed by a newer reviewbot", hint="upgrade reviewbot")
    return read_untrusted(body, model)


def read_untrusted(body: str, model: type[K]) -> K | None:
    """Nothing in the body can stop the run."""
    match = _last(body)
    if not match or (int(match[1]), match[2]) != (VERSION, model.kind):
        return None
    try:
        return model.model_validate_json(
            zlib.decompressobj().decompress(base64.b64decode(match[3]), _LARGEST)
        )
    except (ValueError, zlib.error):
        return None


def compact(finding: Finding, mask: Callable[[str, str], str]) -> Finding:
    """Enough of a finding to recognise it, judge it and explain it on another machine."""
    values = finding.model_dump(include=_FACTS)
    values |= {
        key: mask(text, "")[:limit] for key, limit in _PROSE.items() if (text := getattr(finding, key))
    }
    quote = excerpt(mask(finding.quote or "", finding.file))
    return Finding(**{"problem": "", **values}, quote=quote or None)


def excerpt(code: str) -> str:
    """Cut at a line's end where there is one, so that it is still found line by line."""
    return code if len(code) <= _QUOTE else code[:_QUOTE].rpartition("\n")[0] or code[:_QUOTE]


def _last(body: str) -> re.Match[str] | None:
    return _MARKER.fullmatch(body.rstrip().rpartition("\n")[2])
