"""The state that a pull request holds for reviewbot, hidden in the last line of what it posts.

A marker is `<!-- reviewbot:v1:KIND DATA -->`, where DATA is JSON, compressed and in base64. It counts
only in that place and from a trusted author: anyone can paste one, and quoted code can hold one.
Its signature, if it has one, is the line above, which older releases ignore. See `signatures.py`.
"""

import base64
import re
import zlib
from collections.abc import Callable
from typing import ClassVar, Literal, TypeVar

from pydantic import Field

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.exchange import Exchange
from reviewbot.core.findings import Dismissal, Finding, Severity
from reviewbot.core.model import Model
from reviewbot.core.overview import WrittenOverview
from reviewbot.core.requirements import RequirementCheck

VERSION = 1
MAX_REASON = 1_500

NoteOutcome = Literal["raised", "answered", "reopened", "fixed", "rebutted", "dismissed", "deferred"]

_MARKER = re.compile(r"<!-- reviewbot:v(\d{1,4}):([a-z]+) ([A-Za-z0-9+/=]+) -->")
_SIGNATURE = re.compile(r"<!-- reviewbot:signed ([0-9a-f]{32}) -->\s*")
_MAX_DECOMPRESSED_BYTES = 5_000_000
_EXACT_FIELDS = {"fingerprint", "file", "lines", "side", "severity", "scope", "rule", "certain", "anchored"}
_EXACT_FIELDS |= {"confidence", "occurrence", "harm", "attention", "covered", "raised_by", "folded_by"}
_PROSE_LIMITS = {"title": 200, "category": 40, "symbol": 200, "problem": 800}
_PROSE_LIMITS |= dict.fromkeys(("reproduction", "recommendation", "verification"), 500)
_MAX_QUOTE = 1_500
_MAX_PLACES = 20
_MAX_OPTIONAL_BYTES = 4_000


class Marker(Model):
    """The data in a marker. Each subclass has its own `kind`."""

    kind: ClassVar[str]


K = TypeVar("K", bound=Marker)
M = TypeVar("M", bound=Model)


class Note(Marker):
    """The state of one finding. Each of reviewbot's comments in a thread has one, and the last counts."""

    kind = "finding"

    outcome: NoteOutcome
    finding: Finding
    # The finding was raised, reopened or closed at this head.
    commit: str
    # Replies up to this comment id have been dealt with.
    answers: int = 0
    by: str = ""
    reason: str = ""
    # This is true if the finding was reopened and `reason` also answers a reply.
    answered: bool = False
    # This is true for a dismissal that the poster made with `reviewbot dismiss`.
    local: bool = False
    # A fix or a rebuttal rests on this code.
    file: str = ""
    quote: str = ""
    # The finding's words were taken from a marker that was not believed, and no review has replaced them.
    unverified: bool = False
    # A note in the summary can replace the notes of the thread `thread`, up to the comment id `until`.
    thread: int = 0
    until: int = 0

    @property
    def open(self) -> bool:
        return self.outcome in ("raised", "answered", "reopened")

    @property
    def is_waived_in_person(self) -> bool:
        """Whether a person dismissed or deferred the finding with a command on the pull request."""
        return self.outcome in ("dismissed", "deferred") and bool(self.by) and not self.local

    @property
    def answer(self) -> str:
        return self.reason if self.answered or self.outcome == "answered" else ""

    @property
    def known(self) -> Finding:
        """The finding as a review should know it: dismissed, if it was waived or rebutted."""
        if self.open or self.outcome == "fixed" or (self.unverified and not self.is_waived_in_person):
            return self.finding
        return self.finding.model_copy(update={"dismissal": self.dismissal})

    @property
    def dismissal(self) -> Dismissal:
        """The waiver or rebuttal as a report shows it."""
        who = f" by {self.by}" if self.by else ""
        return Dismissal(reason=": ".join(filter(None, [f"{self.outcome.capitalize()}{who}", self.reason])))


class Coverage(Model):
    """The latest change that a complete model review has read."""

    base: str
    head: str
    # These are digests of the settings that decide what blocks, and of the engines that the user chose.
    standard: str
    engines: str
    # Each entry is a digest of a file's name and both its versions.
    files: list[str]


class LastRound(Model):
    """The round before the summary's own. It is kept so that a rerun reports the same progress."""

    head: str
    # The fingerprints of the findings that it left unresolved.
    unresolved: list[str] = Field(default_factory=list)
    # Those of them that did not block, and have been fixed since.
    fixed: list[Finding] = Field(default_factory=list)


class Page(Marker):
    """Holds findings that have no thread. Further pages hold what does not fit in the summary."""

    kind = "page"

    notes: list[Note] = Field(default_factory=list)
    lesser: list[Finding] = Field(default_factory=list)


class SummaryState(Page):
    """The marker of the summary comment: the first page, and the state of the whole pull request."""

    kind = "summary"

    # The serial rises with every edit, so that a copy of an earlier summary cannot pass for the latest.
    serial: int = 0
    head: str = ""
    # This was the id of the conversation's latest comment when `head` was first reported.
    since: int = 0
    # Every open finding was last checked for a fix at this head.
    checked: str = ""
    coverage: Coverage | None = None
    last_round: LastRound | None = None
    # With these, another machine need not ask for the overview or check the requirements again.
    overview: WrittenOverview | None = None
    requirements: RequirementCheck | None = None
    # Both fields hold fingerprints. The user removed the `dropped` findings from a preview, at that severity.
    blocking: list[str] = Field(default_factory=list)
    dropped: dict[str, Severity] = Field(default_factory=dict)


class PostMarker(Marker):
    """The marker of a review or an issue, which keeps it from being posted twice."""

    kind = "stamp"

    key: str
    # A review that blocks gives the serial of its summary, which makes earlier summaries out of date.
    serial: int = 0


class ResponseMarker(Marker):
    """The marker of the reply to a command, which keeps the command from being answered twice."""

    kind = "response"

    # The id of the comment that is answered, whether that is in a review thread, and who wrote it.
    to: int
    in_thread: bool = False
    by: str = ""
    # The question and its answer, if the reply is one, and whether a model was asked for it.
    exchange: Exchange | None = None
    paid: bool = False
    # Whether the reply says that the person has used up their questions.
    over_limit: bool = False

    @property
    def key(self) -> tuple[int, bool]:
        return self.to, self.in_thread


def marked(text: str, marker: Marker) -> str:
    return f"{text.strip()}\n\n{line(marker)}"


def line(marker: Marker) -> str:
    data = zlib.compress(marker.model_dump_json(exclude_defaults=True).encode(), 9)
    return f"<!-- reviewbot:v{VERSION}:{marker.kind} {base64.b64encode(data).decode()} -->"


def if_small(value: M | None) -> M | None:
    """Returns a value that only saves calls, unless it would take the room of what a marker must hold."""
    is_small = value and len(zlib.compress(value.model_dump_json().encode())) <= _MAX_OPTIONAL_BYTES
    return value if is_small else None


def with_signature(body: str, signature: str) -> str:
    text, _, marker = body.rpartition("\n")
    return f"{text}\n<!-- reviewbot:signed {signature} -->\n{marker}"


def split_signatures(body: str) -> tuple[str, list[str]]:
    """Returns the body without its signatures, and the signatures."""
    return _SIGNATURE.sub("", body), _SIGNATURE.findall(body)


def is_marked(body: str) -> bool:
    return bool(_last(body))


def latest(body: str) -> str:
    """Returns the last marker line, wherever it is: people add text below it in a description."""
    return next((text for text in map(str.strip, reversed(body.split("\n"))) if _MARKER.fullmatch(text)), "")


def without(body: str) -> str:
    return _MARKER.sub("", _SIGNATURE.sub("", body)).strip()


def read(body: str, model: type[K]) -> K | None:
    """Reads a trusted author's marker. A missing or damaged one gives None, and a newer one an error."""
    if (match := _last(body)) and int(match[1]) > VERSION:
        raise ReviewbotError("this pull request was reviewed by a newer reviewbot", hint="upgrade reviewbot")
    return read_untrusted(body, model)


def read_untrusted(body: str, model: type[K]) -> K | None:
    """Reads a marker that anyone may have written, and never raises an error."""
    match = _last(body)
    if not match or (int(match[1]), match[2]) != (VERSION, model.kind):
        return None
    try:
        return model.model_validate_json(
            zlib.decompressobj().decompress(base64.b64decode(match[3]), _MAX_DECOMPRESSED_BYTES)
        )
    except (ValueError, zlib.error):
        return None


def compact(finding: Finding, mask: Callable[[str, str], str]) -> Finding:
    """Keeps just enough of a finding to recognise, judge and explain it on another machine."""
    values = finding.model_dump(include=_EXACT_FIELDS)
    values |= {
        key: mask(text, "")[:limit] for key, limit in _PROSE_LIMITS.items() if (text := getattr(finding, key))
    }
    quote = excerpt(mask(finding.quote or "", finding.file))
    places = [compact(place, mask).as_place() for place in finding.each_place()[1 : 1 + _MAX_PLACES]]
    return Finding(
        **{"problem": "", **values}, quote=quote or None, folded=finding.folded, other_places=places
    )


def excerpt(code: str) -> str:
    """Shortens code, at the end of a line if possible, so that it can still be found in its file."""
    return code if len(code) <= _MAX_QUOTE else code[:_MAX_QUOTE].rpartition("\n")[0] or code[:_MAX_QUOTE]


def _last(body: str) -> re.Match[str] | None:
    return _MARKER.fullmatch(body.rstrip().rpartition("\n")[2])
