"""Values that are known as secrets, and the search for them in text that does not mark them."""

import re
import string
from collections.abc import Iterable, Iterator

from reviewbot.masking.patterns import any_of
from reviewbot.masking.shapes import Shape, reads_as_words, shape_of

SHORTEST = 8
# Up to this many values, looking for each in turn is quicker than reading the text word by word.
_FEW = 300
# Without these bytes a text is about a tenth as long, and a value's remainder still stands in it.
_COMMON = (string.ascii_lowercase + string.whitespace + string.punctuation).encode()
_WORD_WITH_DIGIT = re.compile(rf"(?<!\S)(?=\S{{{SHORTEST}}})[^\s\d]*+\d\S*+")
_CODE_OR_PATH = any_of(
    r"\w\([^()]*+\)|\$\{[A-Za-z]{3}",  # run(x2), or rm${IFS}x2
    r"^[/~.](?![A-Za-z0-9+/]{31,}+=*$)",  # /run/key2, unless it is base64
)
_LOWER_CASE_NAME = re.compile(r"[a-z][a-z\d_.-]*")


def is_distinct(value: str) -> bool:
    """Whether the value is unusual enough to mask everywhere. Masking a plain word would hide real code."""
    if not _WORD_WITH_DIGIT.fullmatch(value) or _CODE_OR_PATH.search(value):
        return False
    shape = shape_of(value)
    return shape is Shape.RANDOM or (shape is Shape.MIXED and not _LOWER_CASE_NAME.fullmatch(value))


class KnownValues:
    """A set of distinct values. The time to search a text does not grow with their number."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        # Each value maps to its `_remainder`.
        self._values: dict[str, bytes] = {}
        # Tokens share their prefixes, so their ends tell them apart.
        self._lengths_by_end: dict[str, tuple[int, ...]] = {}
        self.update(values)

    def __iter__(self) -> Iterator[str]:
        return iter(tuple(self._values))  # Another thread may add one meanwhile.

    def __len__(self) -> int:
        return len(self._values)

    def __contains__(self, value: str) -> bool:
        return value in self._values

    def update(self, values: Iterable[str]) -> None:
        for value in values:
            if len(value) not in (lengths := self._lengths_by_end.get(value[-SHORTEST:], ())):
                self._lengths_by_end[value[-SHORTEST:]] = (*lengths, len(value))
            self._values[value] = _remainder(value)

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        """The start and end of each occurrence, except as the name of a function that is called."""
        for start, end in self._each_in_turn(text) if len(self._values) <= _FEW else self._by_words(text):
            if not (text.startswith("(", end) and reads_as_words(text[start:end])):
                yield start, end

    def _each_in_turn(self, text: str) -> Iterator[tuple[int, int]]:
        short = _remainder(text) if self._values else b""
        for value in [value for value, rest in self._values.copy().items() if rest in short]:
            start = -1
            while (start := text.find(value, start + 1)) >= 0:
                yield start, start + len(value)

    def _by_words(self, text: str) -> Iterator[tuple[int, int]]:
        lengths_by_end = self._lengths_by_end
        for word in _WORD_WITH_DIGIT.finditer(text):
            for end in range(word.start() + SHORTEST, word.end() + 1):
                for length in lengths_by_end.get(text[end - SHORTEST : end], ()):
                    if length <= end and text[end - length : end] in self._values:
                        yield end - length, end


def _remainder(text: str) -> bytes:
    return text.encode(errors="replace").translate(None, _COMMON)
