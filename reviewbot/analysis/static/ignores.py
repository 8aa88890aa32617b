"""`reviewbot: ignore[RULE] reason` comments."""

import re
from dataclasses import dataclass

from reviewbot.analysis.static.introduced import edit_at
from reviewbot.analysis.static.rule import RuleMatch
from reviewbot.core.change import SourceFile
from reviewbot.core.text import one_line, squeeze

_IGNORE = re.compile(r"reviewbot:\s*ignore\[([^\]]*)\](.*)", re.IGNORECASE)
_COMMENT_START = re.compile(r"#|//|/\*|<!--")
_COMMENT_LINE = re.compile(r"\s*(#|//|\{?/\*|\*|<!--)")
_COMMENT_END = re.compile(r"\*/|-->")


@dataclass(frozen=True)
class Ignore:
    """An ignore comment, and whether the change under review added it."""

    # The reason is empty when the comment gives none.
    reason: str
    added: bool


def ignore_for(match: RuleMatch, lines: list[str], file: SourceFile | None) -> Ignore | None:
    """The comment on a match's lines, or alone on the line above. `file` is None for an unchanged file."""
    names = {match.rule.id.lower(), (match.code or match.rule.id).lower()}
    found = []
    for number in range(max(1, match.lines.start - 1), min(match.lines.stop, len(lines) + 1)):
        line = lines[number - 1]
        comment = _IGNORE.search(line)
        if not comment or names.isdisjoint(name.strip().lower() for name in comment[1].split(",")):
            continue
        if _COMMENT_LINE.match(line) or (
            number in match.lines and _COMMENT_START.search(line, 0, comment.start())
        ):
            reason = one_line(_COMMENT_END.split(comment[2])[0].strip(" \t:-"), 300)
            added = file is not None and is_added(file, number, comment[0])
            found.append(Ignore(reason if any(map(str.isalnum, reason)) else "", added))
    return min(found, key=lambda ignore: (not ignore.reason, ignore.added), default=None)


def is_added(file: SourceFile, line: int, comment: str) -> bool:
    """Whether the change wrote this comment, and did not merely edit the code that carries it."""
    edit = edit_at(file, line)
    if edit is None:
        return False

    def count(lines: list[str], numbers: range) -> int:
        return sum(squeeze(lines[number - 1]).endswith(squeeze(comment)) for number in numbers)

    return count(file.new_lines, edit.new) > count(file.old_lines, edit.old)
