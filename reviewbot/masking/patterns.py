"""Builds the regular expressions and word lists of this package."""

import re

# No value is read further than this, which keeps the cost linear.
LONGEST = 4_000


def any_of(*alternatives: str, flags: int = 0) -> re.Pattern[str]:
    return re.compile(f"(?:{'|'.join(alternatives)})", flags)


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def one_word_of(text: str) -> str:
    return f"(?:{'|'.join(text.split())})"
