"""How alike two findings read."""

import math
import re
from functools import lru_cache

from reviewbot.core.findings import Claim

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\x00-\x7f]+")
_SUFFIX = re.compile(r"(?<=...)(ations?|ions?|ing|ed|es|ly|s|e)$")
_COMMON = frozenset(
    """a an and any are as at be because been but by can cause causes code could do does for from has
    have if in instead into is issue it its may might no not now of on only or should so than that the their
    then there this to use used uses using was when where which while will with without would""".split()  # noqa: SIM905
)


@lru_cache(maxsize=20_000)
def terms(text: str) -> frozenset[str]:
    found: set[str] = set()
    for word in map(str.lower, _WORD.findall(text)):
        if not word.isascii():
            # Korean and its neighbours attach endings to words, so compare pairs of letters.
            found.update(word[i : i + 2] for i in range(max(1, len(word) - 1)))
        elif word not in _COMMON:
            found.add(_SUFFIX.sub("", word))
    return frozenset(found)


def _cosine(left: str, right: str, given: frozenset[str]) -> float:
    a, b = terms(left) - given, terms(right) - given
    return len(a & b) / math.sqrt(len(a) * len(b)) if a and b else float(left == right != "")


def likeness(a: Claim, b: Claim) -> float:
    """From 0 to 1. A title names the defect, so it counts as much as all the rest."""
    # Any two findings in one function name it, which says nothing of the defect.
    given = terms(a.symbol or "") & terms(b.symbol or "")
    whole = _cosine(f"{a.title} {a.problem}", f"{b.title} {b.problem}", given)
    return (_cosine(a.title, b.title, given) + whole) / 2
