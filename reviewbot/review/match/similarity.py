"""How alike two findings read."""

import math
import re
from functools import lru_cache

from reviewbot.core.findings import Claim, Finding

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\x00-\x7f]+")
_SUFFIX = re.compile(r"(?<=...)(ations?|ions?|ing|ed|es|ly|s|e)$")
_COMMON = frozenset(
    """a an and any are as at be because been but by can cause causes code could do does for from has
    have if in instead into is issue it its may might no not now of on only or should so than that the their
    then there this to use used uses using was when where which while will with without would""".split()  # noqa: SIM905
)
# A finding's text with fewer terms than this is so short that one chance word makes it read like another.
_TERSE_BELOW = 16
# Two reports of one defect are nearly always this similar, and reports of nearby defects seldom are.
_ONE_DEFECT, _ONE_DEFECT_IF_TERSE = 0.27, 0.5
# The two `problem` texts must be this similar too, because one title can head two different problems.
_ONE_PROBLEM, _ONE_PROBLEM_IF_TERSE = 0.2, 0.35
# Problems that read this alike, in at least this many terms, are one whatever their titles are.
_RESTATED, _RESTATED_TERMS = 0.8, 4
# A pull request's marker keeps only the start of a long title and problem.
_KEPT_TITLE, _KEPT_PROBLEM = 200, 800


@lru_cache(maxsize=20_000)
def terms(text: str) -> frozenset[str]:
    """Returns the stems of a text's words, without the most common words."""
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


def text_likeness(left: str, right: str) -> float:
    """Rates from 0 to 1 how alike two texts read."""
    return _cosine(left, right, frozenset())


def likeness(a: Claim, b: Claim) -> float:
    """Rates from 0 to 1 how alike two findings read. The title counts as much as the whole text."""
    # Any two findings in one function may name that function, which says nothing about the defect.
    given = terms(a.symbol or "") & terms(b.symbol or "")
    whole = _cosine(f"{a.title} {a.problem}", f"{b.title} {b.problem}", given)
    return (_cosine(a.title, b.title, given) + whole) / 2


def same_words(finding: Finding, known: Finding) -> bool:
    """Whether one of the finding's reviewers wrote exactly what the known finding says."""
    accounts = [(finding.title, finding.problem), *((m.title, m.problem) for m in finding.members)]
    wanted = known.title[:_KEPT_TITLE], known.problem[:_KEPT_PROBLEM]
    return any((title[:_KEPT_TITLE], problem[:_KEPT_PROBLEM]) == wanted for title, problem in accounts)


def reads_as_one_defect(a: Claim, b: Claim) -> bool:
    """Whether two findings on the same code describe one defect. Words from that code do not count."""
    code = _code_terms(a, b)
    if not problems_agree(a, b):
        return False
    restated = len((terms(a.problem) & terms(b.problem)) - code) >= _RESTATED_TERMS
    if restated and _cosine(a.problem, b.problem, code) >= _RESTATED:
        return True
    whole = _cosine(f"{a.title} {a.problem}", f"{b.title} {b.problem}", code)
    needed = _ONE_DEFECT_IF_TERSE if _is_terse(a) or _is_terse(b) else _ONE_DEFECT
    return (_cosine(a.title, b.title, code) + whole) / 2 >= needed


def problems_agree(a: Claim, b: Claim) -> bool:
    """Returns False if both state a problem, and these read unalike or blame different names in the code."""
    if not a.problem or not b.problem or a.problem == b.problem:
        return True
    quoted = terms(a.quote or "") & terms(b.quote or "")
    left, right = (terms(f"{claim.title} {claim.problem}") & quoted for claim in (a, b))
    if left - right and right - left:
        return False
    needed = _ONE_PROBLEM_IF_TERSE if _is_terse(a) or _is_terse(b) else _ONE_PROBLEM
    return _cosine(a.problem, b.problem, _code_terms(a, b)) >= needed


def _code_terms(a: Claim, b: Claim) -> frozenset[str]:
    return terms(f"{a.symbol or ''} {a.quote or ''}") & terms(f"{b.symbol or ''} {b.quote or ''}")


def _is_terse(claim: Claim) -> bool:
    return len(terms(f"{claim.title} {claim.problem}")) < _TERSE_BELOW
