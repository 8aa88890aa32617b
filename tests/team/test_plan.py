import runpy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbot.core.errors import ReviewbotError
from reviewbot.team.plan import parse_agents, parse_stages, validated
from tests.support.project import ROOT


def plan(needs, talks=None, **keys):
    """In `needs`, each letter is a role, and "c<ab" means that c depends on a and b."""
    agents = [
        {
            "role": word[0],
            "task": "Work",
            "depends_on": list(word[2:]),
            "talks_to": list((talks or {}).get(word, "")),
        }
        for word in needs.split()
    ]
    return validated({"agents": agents, **keys}, "the plan")


@pytest.mark.parametrize(
    ("needs", "talks", "shape"),
    [
        ("a b c", None, "fanout"),
        ("c<b a b<a", None, "pipeline"),
        ("a<b b<a", None, "feedback"),
        ("a b c", {"a": "b"}, "p2p"),
        ("a b c<ab", None, "hybrid"),
        ("a<b b<a c<a", None, "hybrid"),
    ],
)
def test_auto_is_chosen_from_the_dependencies(needs, talks, shape):
    assert plan(needs, talks).shape == shape


def test_a_step_needs_only_what_it_depends_on_and_a_maker_is_done_when_its_critic_is():
    steps = {step.id: step.needs for step in plan("a<b b<ad c<a d e").steps()}
    assert (steps["a"], steps["c"], steps["e"]) == (("d",), ("a", "b", "a.2", "b.2"), ())
    staged = plan("a b c", pattern="hybrid", stages=parse_stages("p2p:a+b, fanout:c"))
    assert [step.needs for step in staged.steps()] == [(), (), ("a", "b")]


@pytest.mark.parametrize(
    ("needs", "keys", "problem"),
    [
        ("a<c b<a c<b", {}, "cycle"),
        ("a<a", {}, "cycle"),
        ("a<b b<a", {"pattern": "pipeline"}, "cycle"),
        ("a<bc b<a c<a", {}, "one critic"),
        ("a<z", {}, "no agent has the role 'z'"),
        ("a A", {}, "two agents"),
        ("/", {}, "agents.0.role"),
        (" ".join("abcdefghijklmnopq"), {}, "at most 16"),
        ("", {}, "at least 1"),
        ("a b<a", {"pattern": "fanout"}, "all start at once"),
        ("a b c", {"pattern": "feedback"}, "two agents"),
        ("a b", {"stages": parse_stages("fanout:a")}, "exactly one stage"),
        ("a<b b", {"stages": parse_stages("fanout:a,fanout:b")}, "cycle"),
        ("a", {"patern": "p2p"}, "did you mean 'pattern'"),
    ],
)
def test_a_plan_that_cannot_run_is_refused_with_the_reason(needs, keys, problem):
    with pytest.raises(ReviewbotError, match=problem):
        plan(needs, **keys)


@given(
    st.lists(st.text("abcde", max_size=2), min_size=5, max_size=5),
    st.sampled_from(["auto", "pipeline", "hybrid"]),
)
def test_any_accepted_plan_runs_every_agent_after_what_it_needs(needs, pattern):
    try:
        steps = plan(" ".join(map("<".join, zip("abcde", needs, strict=True))), pattern=pattern).steps()
    except ReviewbotError as error:
        assert "cycle" in str(error)
        return
    order = [step.id for step in steps]
    assert {step.role for step in steps} == set("abcde")
    assert all(order.index(need) < order.index(step.id) for step in steps for need in step.needs)


def test_tasks_keep_their_commas_and_addresses():
    assert parse_agents("Dev:read a, b,https://x.test/y, dev: more") == [
        {"role": "dev", "task": "read a, b,https://x.test/y"},
        {"role": "dev-2", "task": " more"},
    ]
    assert [agent["role"] for agent in parse_agents("ui:a button,api:/orders.csv")] == ["ui", "api"]


def test_the_published_schemas_are_current():
    for name, text in runpy.run_path(ROOT / "schemas/generate.py")["schemas"]().items():
        assert (ROOT / "schemas" / name).read_text() == text, "run `python schemas/generate.py`"
