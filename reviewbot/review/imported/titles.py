"""Makes a finding's title and problem out of a tool's message."""

import html
import re

from reviewbot.core.text import one_line

_LONGEST_TITLE = 200
_FIELD = re.compile(r"[ \t*-]*([A-Za-z][\w ]{0,24}?)\**:\**(?:[ \t]+(.*))?")
_SUMMARY_LABELS = ("title", "summary", "message", "description")
# A label or a value with more words than this is taken for a statement, unless a list of values follows.
_MOST_HEADER_WORDS = 2


def title_and_problem(message: str, rule: str, description: str) -> tuple[str, str]:
    """The title is the first line, unless that is a header such as `Artifact: main.tf`.

    Then it is the rule's `description`, or else what the message gives as its summary.
    """
    first, _, rest = message.partition("\n")
    lines = [line.strip() for line in message.split("\n") if line.strip()]
    fields = [found for line in lines if (found := _FIELD.fullmatch(line))]
    if lines[1:] and _is_header(lines[0], len(fields)):
        summaries = (found[2] for found in fields if found[1].lower() in _SUMMARY_LABELS and found[2])
        # Some tools escape the description for HTML, and some only repeat the rule's name in it.
        described = html.unescape(description).strip() if description != rule else ""
        named = f"{rule} ({lines[0]})" if rule else first
        first, rest = described or next(summaries, named if _FIELD.fullmatch(lines[1]) else lines[1]), message
    title = one_line(re.sub(r"^#+ +(?=\S)", "", first), _LONGEST_TITLE)
    if len(one_line(first)) <= _LONGEST_TITLE:
        return title, rest.strip()
    # The cut word may prove to be a secret later.
    return (title.rpartition(" ")[0] or one_line(rule, _LONGEST_TITLE)) + "…", message


def _is_header(line: str, fields: int) -> bool:
    """Whether the line is a bare label, or the first of several labelled values."""
    if not (found := _FIELD.fullmatch(line)):
        return False
    if not found[2]:
        return len(found[1].split()) <= _MOST_HEADER_WORDS
    return fields > 2 or (fields > 1 and len(found[2].split()) <= _MOST_HEADER_WORDS)
