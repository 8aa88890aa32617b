import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbot.core.findings import Finding
from reviewbot.review.match.grouping import group, merge
from reviewbot.review.match.text_groups import EVIDENT
from reviewbot.review.match.text_terms import count_terms
from reviewbot.review.state.open_blockers import OpenBlockers

_numbers = itertools.count(1)

NULL = [
    "parse_invoice dereferences customer.address, which is None for guest checkouts, and crashes",
    "Guest checkouts have no address, so parse_invoice raises AttributeError on a null customer address",
    "Null pointer in parse_invoice when the customer address is missing (guest checkout)",
]
RACE = [
    "parse_invoice increments the invoice counter without a lock, so concurrent calls share a number",
    "Race condition on the invoice counter in parse_invoice: two threads can take the same number",
    "The counter update in parse_invoice is not atomic, which gives duplicate invoice numbers",
]


def said(reviewer, title, **more):
    source = f"{reviewer}:{next(_numbers)}"
    values = {"severity": "minor", "file": "", "problem": "", "agents": [reviewer], "sources": [source]}
    return Finding(title=title, **values | more)


def at(reviewer, title, lines, **more):
    return said(reviewer, title, **{"file": "a.py", "lines": lines, "anchored": True} | more)


def titles(findings):
    return sorted(sorted(member.title for member in found.members) or [found.title] for found in findings)


def test_one_defect_in_other_words_joins_and_another_in_the_same_function_does_not():
    findings = [said(name, text) for texts in (NULL, RACE) for name, text in zip("abc", texts, strict=True)]
    assert titles(group(findings)) == sorted([sorted(NULL), sorted(RACE)])


@pytest.mark.parametrize(
    ("first", "second", "count"),
    [
        ("SQL injection in login", "Login query is open to SQL injection", 1),
        ("Typo", "typo", 1),
        ("빈 장바구니에서 0으로 나눕니다", "장바구니가 비면 0으로 나눕니다", 1),
        ("SQL injection in search", "Missing timeout in search", 2),
        ("Null dereference in parse_config", "Race condition in parse_config", 2),
        ("Cache never expires", "Cache key ignores the user", 2),
        ("???", "it is", 2),
    ],
)
def test_short_titles_must_agree_closely(first, second, count):
    assert len(group([said("a", first), said("b", second)])) == count


def test_groups_by_the_same_reviewers_stay_apart_however_alike_they_read():
    texts = [f"The {page} page passes the raw query string to the database driver" for page in ("x1", "y2")]
    findings = [said(name, text) for text in texts for name in "abcd"]
    assert titles(group(findings)) == [[text] * 4 for text in texts]
    assert len(group([said("a", texts[0]), said("a", texts[0])])) == 2


def test_a_defect_that_all_report_stays_whole():
    assert len(group([said(f"tool{n}", NULL[n % 3]) for n in range(15)])) == 1


def test_code_joins_less_when_a_model_will_join_the_rest():
    pair = [said("a", "User may be None in greet"), said("b", "Null pointer when user is missing")]
    assert (len(group(pair)), len(group(pair, EVIDENT))) == (1, 2)


def test_names_and_kinds_of_failure_are_terms():
    assert count_terms("userId")["@userid"] == count_terms("USER_ID")["@userid"] == 1
    assert count_terms("It is not thread-safe")["#race"] == count_terms("Races abound")["#race"] == 1


def test_places_decide_where_findings_have_them():
    assert len(group([at("a", NULL[0], "7"), at("b", NULL[2], "6-8")])) == 1
    assert len(group([at("a", NULL[0], "7"), at("b", "The total is rounded twice", "7")])) == 2
    assert len(group([at("a", NULL[0], "7"), at("b", NULL[0], "70")])) == 2
    assert len(group([at("a", NULL[0], "7"), at("b", NULL[0], "7", file="b.py")])) == 2
    assert len(group([said("a", NULL[0], file="a.py"), said("b", NULL[0], file="b.py")])) == 2
    lost = said("b", NULL[2], file="a.py", quote="not in the file")
    assert len(group([at("a", NULL[0], "7"), lost])) == 2


def test_rules_join_only_across_tools():
    assert len(group([at("rules", NULL[0], "7", rule=name) for name in "xy"])) == 2
    assert len(group([at(name, NULL[0], "7", rule=name) for name in "xy"])) == 1


def test_a_finding_without_a_place_joins_one_that_has_it_and_bridges_no_two():
    findings = [at("a", NULL[0], "7"), at("b", NULL[0], "70"), said("c", NULL[0])]
    assert sorted((found.lines, len(found.sources)) for found in group(findings)) in (
        [("7", 1), ("70", 2)],
        [("7", 2), ("70", 1)],
    )


@pytest.mark.parametrize("placed", [False, True])
def test_duplicates_are_found_among_thousands(placed):
    findings = [
        said(
            name,
            f"Missing timeout in fetch_{n}",
            **({"lines": str(9 * n), "anchored": True} if placed else {}),
        )
        for n in range(700)
        for name in "abc"
    ]
    merged = titles(group(findings))
    assert len(merged) == 700 and all(len(set(own)) == 1 for own in merged)


_WORDS = st.lists(st.sampled_from(" ".join(NULL + RACE).split()[::3]), min_size=1, max_size=14).map(" ".join)
_FINDINGS = st.builds(
    said,
    st.sampled_from("abcd"),
    st.sampled_from(NULL + RACE) | _WORDS,
    file=st.sampled_from(["", "", "a.py", "b.py"]),
    lines=st.sampled_from([None, None, "7", "6-8", "70"]),
    anchored=st.booleans(),
)


@given(st.lists(_FINDINGS, max_size=14), st.randoms(use_true_random=False))
def test_order_does_not_matter_and_nothing_is_lost(findings, chance):
    merged = group(findings)
    assert merged == group(chance.sample(findings, len(findings)))
    assert sorted(s for joined in merged for s in joined.sources) == sorted(
        found.sources[0] for found in findings
    )
    assert sorted(title for own in titles(merged) for title in own) == sorted(
        found.title for found in findings
    )


def test_a_waiting_blocker_is_restored_when_its_namesake_is_joined_under_another_title():
    blocker, history = at("a", NULL[0], "3"), OpenBlockers(None, None, "")
    history._waiting.append(blocker)
    namesake = said("a", NULL[0], anchored=False)
    assert history._restore([merge([namesake, at("b", NULL[1], "3")])]) == []
    joined = merge([namesake, said("b", NULL[1], problem="At greater length.", anchored=False)])
    assert joined.title != blocker.title
    assert history._restore([joined]) == [blocker]
