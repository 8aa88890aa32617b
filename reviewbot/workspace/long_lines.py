"""Which stretches of a very long changed line reviewers are shown."""

from collections.abc import Iterator
from itertools import takewhile
from operator import eq

from reviewbot.core.filetypes import is_data
from reviewbot.core.text import MAX_LINE

# A line of code above this length is sent whole only if it is new. Otherwise its edited stretches are sent.
_MAX_CODE_LINE = 32_000
_DATA_BUDGET = 16_000
_MARGIN = 300
_PROBE = 64


def whole_up_to(path: str) -> int:
    """Returns the length up to which a changed line is sent whole. JSON may be settings, so it is code."""
    return MAX_LINE if is_data(path) and not path.lower().endswith(".json") else _MAX_CODE_LINE


def stretches(path: str, line: str, counterpart: str | None) -> list[range]:
    """Chooses what to show of a long line. `counterpart` is the same line on the other side of the edit."""
    if counterpart is None:
        return [range(MAX_LINE if is_data(path) else len(line))]
    shown: list[range] = []
    for edited in _differences(line, counterpart, 0):
        start, stop = max(0, edited.start - _MARGIN), min(len(line), edited.stop + _MARGIN)
        if shown and start <= shown[-1].stop:
            start = shown.pop().start
        shown.append(range(start, stop))
    shown = shown or [range(MAX_LINE)]
    if not is_data(path) or sum(map(len, shown)) <= _DATA_BUDGET:
        return shown
    share = max(_DATA_BUDGET // len(shown), 3 * _MARGIN)
    return [stretch[:share] for stretch in shown[: _DATA_BUDGET // share]]


def _shared_start(line: str, other: str) -> int:
    return sum(takewhile(bool, map(eq, line, other)))


def _differences(line: str, other: str, offset: int) -> Iterator[range]:
    """Yields the edited stretches in order. The rest of `line` stands in `other` too, in the same order.

    difflib takes minutes on lines of this length.
    """
    if line == other:
        return
    start = _shared_start(line, other)
    line, other, offset = line[start:], other[start:], offset + start
    end = _shared_start(line[::-1], other[::-1])
    line, other = line[: len(line) - end], other[: len(other) - end]
    for split in (len(line) // 2, len(line) // 3) if len(line) > 2 * _MARGIN else ():
        probe = line[split : split + _PROBE]
        places = [at for at in (other.find(probe, split), other.rfind(probe, 0, split + _PROBE)) if at >= 0]
        if places:
            nearest = min((abs(at - split), at) for at in places)[1]
            yield from _differences(line[:split], other[:nearest], offset)
            yield from _differences(line[split:], other[nearest:], offset + split)
            return
    yield range(offset, offset + len(line))
