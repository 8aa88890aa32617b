"""Reading plans, decompositions and rebuttals, and the flaws that code finds in them."""

import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.settings import Settings
from reviewbot.lead import roles
from reviewbot.lead.documents import pages, plans, rebuttals, split
from reviewbot.lead.documents.document import read_text
from reviewbot.lead.issue import fence
from reviewbot.lead.posts import Posts
from reviewbot.lead.replies import FenceReply, SplitReply
from reviewbot.masking.masker import Masker
from reviewbot.runner.pool import EnginePool
from reviewbot.storage.library import Library
from tests.support.github_lead import CLOSING
from tests.support.secrets import GITHUB

YAML = """\
requirement: 상품권
issues:
  - id: 1.1
    title: One
    depends_on: 1.10
  - id: 1.10
    title: Two
    dependsOn: [1.1, 7]
    scope: {must: x, must_not: null, order: 2}
  - id: 7
    title: Three
    depends_on:
  - id: "7"
    title: Four
    depends_on: 70
"""


def flaws(text, name="split.yaml"):
    return [(flaw.title, flaw.lines) for flaw in split.document(text, name, name).flaws]


def as_json(graph):
    issues = [{"id": name, "title": "T", "depends_on": needs} for name, needs in graph.items()]
    return json.dumps({"requirement": "R", "issues": issues}, indent="\t")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_split_reads_the_same_however_it_was_saved(tmp_path, encoding, end):
    (path := tmp_path / "split.yaml").write_bytes(YAML.replace("\n", end).encode(encoding))
    assert flaws(read_text(path)) == [
        ("Duplicate id: 2 issues have the id 7", "13"),
        ("Unknown dependency: 7 depends on 70", "10"),
        ("Dependency cycle: 1.1 -> 1.10 -> 1.1", "3"),
    ]


@pytest.mark.parametrize(
    ("name", "text", "place", "remedy"),
    [
        ("a.json", '{"requirement": "R",\n"issues": [,]}', "line 2, column 12", "trailing commas"),
        ("a.yaml", "requirement: R\nissues:\n  - id: [a\n", "line 3", "correct it there"),
        ("a.yaml", "- id: a\n", "top level", "`requirement` and `issues`"),
        ("a.yaml", "# Nothing.\n", "top level", "`requirement` and `issues`"),
        ("a.yaml", "requirement: R\nissues: []\n", "issues is empty", "each with `id`"),
        ("a.yaml", "requirement: R\nissues: [a]\n", "issues[0] must have keys", "each with `id`"),
        (
            "a.yml",
            "requirement: R\nissues:\n- id: a\n",
            "issues[0].title (id a, line 3) is missing",
            "`title`",
        ),
        (
            "a.yml",
            "requirement: R\nissues:\n- {id: a, title: T, deps: [b]}",
            "(id a, line 3)",
            "`depends_on`",
        ),
        ("a.yaml", "requirement: R\nIssues:\n- {id: a, title: T, needs: b}", "'needs'", "`depends_on`"),
        ("a.yaml", "requirement: R\nissues:\n- {id: a, title: T, must_not: b}", "line 3", "under `scope`"),
        (
            "a.yaml",
            "requirement: R\nissues:\n- {id: a, title: T, scope: {never: b}}",
            "'never'",
            "`must_not`",
        ),
        ("a.yaml", "requirement: R\nissues:\n- id: a\n  title: T\n  id: b\n  title: U", "line 3", "`-`"),
        ("a.json", '{"issues": [{"id": "a", "depends_on": "a", "depends_on": []}]}', "twice", "one of them"),
        ("a.yaml", "a: 1\n---\nb: 2\n", "several YAML documents", "remove"),
    ],
)
def test_a_malformed_split_gets_the_place_and_the_remedy(name, text, place, remedy):
    with pytest.raises(ReviewbotError) as raised:
        split.parse(text, name)
    assert place in str(raised.value) and name in str(raised.value) and remedy in raised.value.hint


def test_one_long_chain_does_not_recurse():
    chain = {number: [number + 1] for number in range(5_000)}
    assert flaws(as_json(chain | {5_000: None}), "a.json") == []
    [(title, _)] = flaws(as_json(chain | {5_000: 0}), "a.json")
    assert title.startswith("Dependency cycle") and len(title) < 200


@given(
    st.dictionaries(st.sampled_from("abcdef"), st.lists(st.sampled_from("abcdefg"), max_size=3), min_size=1)
)
def test_a_split_without_flaws_can_be_built_in_waves_and_no_other(graph):
    built = set()
    for _ in graph:
        built |= {name for name, needs in graph.items() if built.issuperset(needs)}
    text = as_json(graph)
    assert (flaws(text, "a.json") == []) == (built == graph.keys())
    assert [title for title, _ in flaws(text, "a")] == [
        title for title, _ in flaws(yaml.dump(json.loads(text), sort_keys=False))
    ]


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("Change `cart.py:42`.", "line-number"),
        ("See lines 10-20 of the cart.", "line-number"),
        ("cart.py의 42번째 줄을 고친다", "line-number"),
        ("- Then:\n\n  ```python\n  def f(x): pass\n  ```", "code-snippet"),
        ("Then:\n\n    total = sum(prices)\n", "code-snippet"),
        ("Add `def refund(order)`.", "function-signature"),
        ("Add `refund(order: Order, cents: int)`.", "function-signature"),
        ("Add refund(order) -> bool.", "function-signature"),
        ("Add `func (s *Shop) Refund(id int) error`.", "function-signature"),
        ("Add `public void refund(Order order)`.", "function-signature"),
        ("`average([])` fails, and the function total() does not. Refunds (note: rare) wait.", None),
        ("It listens on localhost:8080 and https://example.com:8443/a at 10:30, in a 40-line file.", None),
        ("The deadline 3 days on applies to order line 2, and to each file(s).", None),
        ("Use Node.js:22, docs.rs:443, ghcr.io/acme/shop.web:3 and the L1-L2 caches.", None),
        ("Product line 2 gets it. Read lines 100 at a time. 표는 1000행까지 읽는다.", None),
        ("캐시(예: Redis)를 쓴다. Use Redis(TTL: one hour), and connect(host:port).", None),
        ("Then:\n\n    run foo() first; then look at the total\n", None),
        ("```plaintext\na -> b\n```", None),
        ("Then:\n\n    refund(order)\n", "code-snippet"),
        ("cart.py 42행을 고친다", "line-number"),
        ("See src/cart.js:42.", "line-number"),
        ("Add refund(order, cents: list[int] = []).", "function-signature"),
        ("```mermaid\ngraph TD; a-->b\n```", None),
    ],
)
def test_a_plan_says_what_and_why(text, rule):
    assert [flaw.rule for flaw in plans.flaws(text)] == ([f"gate.{rule}"] if rule else [])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "Intro.\n\n## cr-1: Title\nFirst.\n\n**CR-002**\nSecond."),
        ("a.yaml", "CR-001: First.\n2: {concern: Second.}"),
        ("a.json", '{"rebuttals": [{"id": "CR-001", "text": "First."}, {"id": 2, "evidence": "Second."}]}'),
    ],
)
def test_rebuttals_are_read_in_any_form(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    answers = rebuttals.read(tmp_path / name)
    assert list(answers) == ["CR-001", "CR-002"]
    assert "First." in answers["CR-001"] and "Second." in answers["CR-002"]


def test_answers_with_one_id_are_joined_and_an_empty_one_is_none(tmp_path):
    (path := tmp_path / "a.yaml").write_text("1: First.\nCR-001: Second.\nCR-002:\n")
    assert rebuttals.read(path) == {"CR-001": "First.\nSecond.", "CR-002": ""}


def test_no_spelling_of_a_key_loses_a_dependency_or_a_fence():
    assert FenceReply.model_validate({"must": "x", "mustNot": "billing/"}).must_not == ["billing/"]
    with pytest.raises(ValueError, match="depends_on"):
        SplitReply.model_validate({"issues": [{"id": "b", "title": "B", "dependencies": ["a"]}]})
    with pytest.raises(ReviewbotError, match=r"issues\[0\].* has one key in two spellings"):
        split.parse("requirement: R\nissues: [{id: b, title: B, dependsOn: [a], depends_on: []}]", "a.yaml")


def test_an_engine_that_is_reserved_for_one_role_does_not_review_a_gate():
    pool = EnginePool(Settings(), {}, [("claude", None), ("openai", None)], _reserved={"openai"})
    assert roles.backends(pool, "plan_gate", author="claude")[0].engine.name == "claude"


def test_a_secret_is_masked_before_a_post_is_cut(scanner):
    assert GITHUB[4:16] not in Posts(Library(), Masker(scanner, {})).text("milestone", 20, requirement=GITHUB)


def test_a_fence_finds_its_paths_and_cannot_be_reopened():
    entries = ["./billing/", "!billing/rates.py", "Do not touch `tax` or db/schema.sql.", ".env (not ours)"]
    found = fence.patterns([*entries, "Anything outside cart.py"])
    assert {"billing/", "tax", "db/schema.sql", ".env"} <= set(found)
    assert {"!billing/rates.py", "cart.py"}.isdisjoint(found)
    assert "views.py" not in fence.patterns(["Do not touch schema.sql (generated); edit a.py or views.py."])


def test_what_is_posted_or_rendered_stays_text(scanner):
    hostile = "Fixes #7, `closes #8` @octocat <script>x</script> ![a](https://example.com/a.png)"
    posts = Posts(Library(), Masker(scanner, {}))
    body = posts.text("milestone", requirement=hostile)
    assert not CLOSING.search(body + posts.title(hostile))
    assert "`@octocat`" in body and "<script" not in body and "@octocat" not in posts.title(hostile)
    page = pages.as_html(f"# Plan\n\n{hostile} [b](javascript:x)", "<b>", Library())
    assert "<h1>Plan</h1>" in page
    assert not any(tag in page for tag in ("<script", "<img", "<b>", 'href="javascript'))
