"""Decides whether a JSON answer, from a model or another tool, may be taken as all that it found.

Unknown keys are usually harmless, so they are allowed. They are not where they say that the work failed, or
hold results that would go unread. An answer without results lets a change pass, so nothing else in such
an answer may suggest that there are results.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

# The keys under which reviewers and judges list their results.
RESULT_KEYS = ("findings", "verdicts")

# These match a key or a status as `_words` spells it.
_FAILURE = re.compile(
    r"\b(errors?|errored|err|exception|traceback|refus\w+|declined|fail(ed|ures?)?|fatal|crash(ed)?"
    r"|truncat\w+|cut off|incomplete|unfinished|partial(ly)?|abort(ed)?|cancell?ed|interrupted|timed out"
    r"|exceeded|rate limited|overloaded|unreviewed|unread|not (reviewed|read|analy[sz]ed|completed?|run))\b"
)
_FAILED_STATUS = re.compile(
    r"\b(timeout|length|max tokens|content filter|skipped|pending|running|progress)\b"
)
_GOOD_STATUS = re.compile(
    r"\b(ok(ay)?|success\w*|succeeded|completed?|done|finished|pass(ed)?|clean|clear|approved?|accept(ed)?"
    r"|lgtm|ready|ship|good|fine|safe|correct|reviewed|none|stop|end turn|comment(ed)?|0|200"
    r"|no (\w+ )?(issues?|findings?|problems?|bugs?|defects?|errors?))\b"
)
_NEGATION = re.compile(r"\bnot\b")
_STATUS_KEY = re.compile(r"(.+ )?(status( code)?|state|outcome|(finish|stop|done) reason|(exit|return) code)")
_VERDICT_KEY = re.compile(r"(.+ )?(verdict|decision|result)")
_SUCCESS_KEY = re.compile(r"(.+ )?(ok|success(ful)?|succeeded|completed?|finished|done|reviewed)")
_RESULTS_KEY = re.compile(
    r"(?!(no|max|fixed|resolved|dismissed|suppressed|ignored) )"
    r"(.+ )?(findings?|verdicts|rulings|issues?|problems?|bugs?|defects?|violations|vulnerabilities|blockers"
    r"|diagnostics)( found| list| count)?"
)
# Keys that describe the reviewed code or the tool's set-up, though they hold a word for failure.
_DESCRIPTIVE_KEY = re.compile(r"^no |\b(handling|paths?|modes?|cases?|on|checked|considered)\b")
_NOTHING = re.compile(
    r"(?i)\W*(|none|null|nil|false|no|n/?a|not applicable|ok|0|(no|none) (\w+ ){0,2}\w+)\W*"
)

# Sentences in which the writer says that it did not do the work. "I could not find a bug" is not one.
_GAVE_UP = re.compile(
    r"""(?imx) (^[^\w\n]*|([.!:]|sorry,)[ ]+|\b(I|we)('m|'re|[ ]am|[ ]are|[ ]was|[ ]were)?[ ])
    ( (can(no|')t|could[ ]?n[o']t|unable[ ]to|(not|wasn't|weren't)[ ]able[ ]to|failed[ ]to|won't|will[ ]not
        |did[ ]?n[o']t|refuse[ ]to|decline[ ]to) [ ] (\w+ly[ ])?
      ( (complete|finish|help|assist|comply|do[ ]th(at|is)) \b
      | (review|read|access|open|see|analy[sz]e|process) # Its object tells "the diff" from "the test suite".
        ( [ ]*([.,;:]|$) | [ ] (it|this|that|anything|because|due
            | (\w+[ ]){0,2}?(diff|changes?|code|patch|prompt|repo\w*))\b
        | [ ] (the|any|all|these)([ ]changed|[ ]source)?[ ]files? \b ) )
    | no[ ](diff|code|changes?|files?|input)[ ](was|were)[ ](provided|given|supplied|attached)
    | (internal[ ]server[ ]error|service[ ]unavailable|(bad[ ])?gateway([ ]time-?out)?|too[ ]many[ ]requests)
      \W*$
    | (the[ ])?(review|analysis|scan|request)[ ](was[ ]|is[ ]|has[ ])?
      (failed|aborted|incomplete|skipped|refused|timed[ ]out|(could[ ])?not[ ](be[ ])?(complete|perform|run))
    | (the[ ])?(diff|input|prompt|output|response|change)[ ](was[ ]|is[ ])?
      (truncated|cut[ ]off|too[ ](large|long|big))
    | (maximum[ ])?(context[ _](length|window)|rate[ _]limit|token[ _]limit|quota)
      [ _](was[ ])?(exceeded|reached)
    | ran[ ]out[ ]of[ ](context|tokens|time) )
    | ^[^\w\n]*(api[ ])?error:"""
)
_OPENS_WITH_PLACE = re.compile(r"\W*[\w/.-]+\.\w+:\d+\W+\w")
_TEXT_KEYS = {"title", "problem", "message", "description", "body", "comment", "issue", "text", "summary"}
_PLACE_KEYS = {"line", "lines", "start line", "location", "quote"}
_RULING_KEYS = {"verdict", "fixed", "accepted", "exposed"}
_MAX_DEPTH = 8


def why_incomplete(answer: Mapping[str, Any], known: Collection[str], *, empty: bool) -> str | None:
    """Why the answer cannot be taken as complete, or None. The caller handles the keys in `known`."""
    rest = {key: value for key, value in answer.items() if key not in known}
    lists_results = any(key in known for key in RESULT_KEYS)
    if key := next(_failures(rest, empty), None):
        return f"its {key[:60]!r} says that the work failed, or was not finished or not clean"
    if lists_results and (key := next((key for key in rest if _holds_results(key, rest[key], empty)), None)):
        return f"it has results under {key[:60]!r}, where they are not read"
    said = [*rest.values(), answer.get("positive_notes"), _about_the_writer(answer.get("overview"))]
    if empty and gives_up(said):
        return "it says that the work was not done"
    return None


def _about_the_writer(overview: object) -> list[str]:
    """Leaves out an overview's later sentences, as "The request is refused" describes the reviewed code."""
    first, *later = re.split(r"(?<=[.!:])\s+", overview) if isinstance(overview, str) else [""]
    return [first, *(sentence for sentence in later if re.search(r"\b(I|[Ww]e)\b", sentence))]


def gives_up(value: object, depth: int = _MAX_DEPTH) -> bool:
    """Whether any text in the value says, in English, that the work was not done."""
    if isinstance(value, str):
        return bool(_GAVE_UP.search(value.replace("\u2019", "'")))
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return bool(depth) and any(gives_up(item, depth - 1) for item in items)


def is_result(value: Mapping[str, Any]) -> bool:
    """Whether an object has the shape of a finding, or of a ruling on one."""
    keys = set(map(_words, value))
    is_rated = "severity" in keys and _has_content(value.get("severity", True))
    placed = keys & _PLACE_KEYS or is_rated or ("file" in keys and keys & {"title", "problem"})
    return bool(keys & _TEXT_KEYS and placed) or bool("id" in keys and keys & _RULING_KEYS)


class RepeatedKeys:
    """An `object_pairs_hook` that notes the keys whose earlier, different value JSON would drop."""

    def __init__(self) -> None:
        self.keys: list[str] = []

    def __call__(self, given: Iterable[tuple[str, Any]]) -> dict[str, Any]:
        pairs = list(given)
        values = dict(pairs)
        if len(values) < len(pairs):
            self.keys += [key for key, value in pairs if value is not values[key] and value != values[key]]
        return values

    @property
    def problem(self) -> str | None:
        return f"it has the key {self.keys[0][:60]!r} twice, with different values" if self.keys else None


def _failures(values: Mapping[str, Any], empty: bool, depth: int = _MAX_DEPTH) -> Iterator[str]:
    for key, value in values.items():
        if _is_failure(_words(key), value, empty, outermost=depth == _MAX_DEPTH):
            yield key
        elif depth and isinstance(value, dict):
            yield from _failures(value, empty, depth - 1)
        elif depth and empty and isinstance(value, list):
            for item in (item for item in value if isinstance(item, dict)):
                yield from _failures(item, empty, depth - 1)


def _is_failure(name: str, value: object, empty: bool, *, outermost: bool) -> bool:
    if _FAILURE.search(name) and not _DESCRIPTIVE_KEY.search(name):
        # In an answer that has findings, `"errors": 2` is a count of those findings, not a failure.
        return _has_content(value) and (empty or not (type(value) is int and name.endswith("s")))
    if name in ("timeout", "skipped", "has more"):
        return value is True
    if _SUCCESS_KEY.fullmatch(name):
        return str(value).lower() in ("false", "no", "0")
    if not isinstance(value, str | int) or value == "":
        return False
    said = _words(str(value))
    failed = bool(_FAILURE.search(said) or _FAILED_STATUS.search(said))
    if name in ("type", "subtype", "object"):
        return failed
    is_status = _STATUS_KEY.fullmatch(name)
    # A nested status may describe anything, such as a file that was `modified`.
    if empty and outermost and (is_status or _VERDICT_KEY.fullmatch(name)):
        rest = _GOOD_STATUS.sub("", said)
        return value is not True and bool(rest == said or _FAILURE.search(rest) or _NEGATION.search(rest))
    return bool(is_status) and failed and not said.startswith("no ")


def _holds_results(key: str, value: object, empty: bool, depth: int = _MAX_DEPTH) -> bool:
    # In an answer that has findings, a number or sentence under a key for results only describes them.
    is_list = isinstance(value, list) and not _words(key).startswith(("top ", "main ", "key "))
    if _RESULTS_KEY.fullmatch(_words(key)) and (empty or is_list) and _has_content(value):
        return True
    if empty and isinstance(value, str):
        return not key and bool(_OPENS_WITH_PLACE.match(value))
    if not depth:
        return False
    if isinstance(value, list):
        return any(_holds_results("", item, empty, depth - 1) for item in value)
    return isinstance(value, dict) and (
        is_result(value) or any(_holds_results(name, item, empty, depth - 1) for name, item in value.items())
    )


def _has_content(value: object, depth: int = _MAX_DEPTH) -> bool:
    if isinstance(value, dict | list) and depth:
        items = value.values() if isinstance(value, dict) else value
        return any(_has_content(item, depth - 1) for item in items)
    if isinstance(value, str):
        text = value.strip()[:200]
        # "No issues" counts as an empty value, but "No such file" is an error.
        denies = not text.lower().startswith("no ") or _GOOD_STATUS.match(_words(text))
        return not (_NOTHING.fullmatch(text) and denies)
    return bool(value)


def _words(text: str) -> str:
    """`finishReason` and `finish_reason` both become `finish reason`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text[:200])
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))
