"""Follows some lines of a file through its later versions.

Lines are known by their text and not by their numbers, which mean nothing across branches that were merged.
"""

from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher, get_close_matches

# An edit this near to the lines counts as touching them, since a fix often adds a line beside the fault.
NEAR = 4
_MAX_ANCHORS = 12
_SHORTEST_ANCHOR = 6


class Trail:
    """Some lines, as their text was at any time. All lines that it is given are stripped of white space."""

    def __init__(self, lines: Sequence[str], span: range) -> None:
        self._anchors = _distinctive(lines, range(span.start - 1, span.stop - 1))

    def find(self, lines: Sequence[str]) -> list[int]:
        """The indexes at which the lines stand in this version."""
        return [n for n, line in enumerate(lines) if line in self._anchors]

    def follow(self, old: Sequence[str], new: Sequence[str]) -> list[int]:
        """If a commit edited the lines or their neighbours, takes on the new text and returns `find(old)`."""
        own, joined = self.find(old), "\n".join(new)
        if all("\n".join(old[max(n - NEAR, 0) : n + NEAR + 1]) in joined for n in own):
            return []
        if not set(new).issuperset(old[n] for n in own):
            for kind, start, stop, new_start, new_stop in SequenceMatcher(None, old, new).get_opcodes():
                for n in (n for n in own if kind == "replace" and start <= n < stop):
                    # A line's successor is the most similar of those that replaced it, if any is similar.
                    for line in get_close_matches(old[n], new[new_start:new_stop], n=1):
                        index = new.index(line, new_start)
                        self._anchors |= _distinctive(new, range(index, index + 1))
        return own


def _distinctive(lines: Sequence[str], indexes: range) -> set[str]:
    """The lines at these indexes that occur only once, or failing those the nearest ones that do."""
    copies = Counter(lines)
    for reach in range(NEAR + 1):
        near = lines[max(indexes.start - reach, 0) : indexes.stop + reach]
        if found := [line for line in near if copies[line] == 1 and len(line) >= _SHORTEST_ANCHOR]:
            return set(found[:_MAX_ANCHORS])
    return set(lines[indexes.start : indexes.stop][:1]) - {""}
