import itertools
import random

from reviewbot.core.findings import Finding
from reviewbot.review.match.matching import Matcher
from reviewbot.review.match.shortlist import KnownInFile

QUOTES = [
    None,
    None,
    " ",
    "a = load(rows)",
    "a = load(\nrows)",
    "a = load(rows)\nsave(a)",
    "save(a)\rquit()",
    "quit()",
    "key = 'abc'",
    "key = 'REDACTED_SECRET_0123abcd'",
]
TITLES = ["Rows are loaded twice", "The rows are loaded twice here", "A key is committed", "It is"]


def test_the_shortlist_omits_no_match():
    choose = random.Random(0).choice
    findings = [
        Finding(
            file="a.py",
            severity="minor",
            title=(title := choose(TITLES)),
            problem=title,
            quote=choose(QUOTES),
            symbol=choose([None, None, "Cart.total", "total(rows)", "save", "(anonymous)"]),
            lines=choose([None, "9", "19", "20", "31", "90"]),
        )
        for _ in range(200)
    ]
    matcher, known = (
        Matcher(lambda path: "a = load(rows)\nsave(a)\nquit()\nkey = 'abc'\n", {}, None),
        KnownInFile(),
    )
    for finding in findings:
        known.add(finding)
    omitted = []
    for finding in findings:
        listed = set(map(id, known.shortlist(finding)))
        omitted += itertools.product([finding], (other for other in findings if id(other) not in listed))
    assert len(omitted) > 1_000 and not any(matcher.match(*pair) for pair in omitted)
