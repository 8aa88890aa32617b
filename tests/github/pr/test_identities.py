"""Clones that have seen different findings agree on which is which."""

from tests.github.shop import EMPTY

FLOAT = EMPTY | {"title": "Money becomes a float", "problem": "True division loses cents."}
REWORDED = EMPTY | {"title": "No items crashes the mean", "problem": "It throws."}


def named(result):
    return {found["title"]: (found["fingerprint"], found["id"]) for found in result.json["findings"]}


def second_clone(project, elsewhere):
    clone = elsewhere()
    project.git("fetch", "-q", project.root, "feature:feature", cwd=clone)
    project.git("checkout", "-q", "feature", cwd=clone)
    return clone


def test_two_defects_on_one_line_keep_their_own_identities(project, pull, engine, elsewhere):
    engine.finds(EMPTY, FLOAT)
    posted = named(project.run("pr", "1", "--post", "--format", "json"))
    clone = second_clone(project, elsewhere)
    for alone in (FLOAT, EMPTY):
        engine.finds(alone)
        seen = named(project.review("--no-cache", cwd=clone))
        assert seen[alone["title"]][0] == posted[alone["title"]][0]
    both = named(project.run("pr", "1", "--no-post", "--format", "json", cwd=clone))
    assert both == {
        FLOAT["title"]: (posted[FLOAT["title"]][0], "CR-001"),
        EMPTY["title"]: (posted[EMPTY["title"]][0], "CR-002"),
    }


def test_a_clones_own_wording_joins_the_thread_and_keeps_its_id(project, pull, engine, elsewhere):
    engine.finds(EMPTY)
    [(thread, _)] = named(project.run("pr", "1", "--post", "--format", "json")).values()
    clone = second_clone(project, elsewhere)
    engine.finds(REWORDED)
    assert project.review(cwd=clone).code == 1
    engine.finds(REWORDED, rulings={REWORDED["title"]: {"same_as": True}})
    for _ in range(2):
        result = project.run("pr", "1", "--no-post", "--no-cache", "--format", "json", cwd=clone)
        assert list(named(result).values()) == [(thread, "CR-001")]
    assert project.run("dismiss", "CR-001", "--reason", "Never empty", cwd=clone).code == 0
    assert project.run("pr", "1", "--no-post", cwd=clone).code == 0


def test_a_dismissal_of_one_defect_does_not_waive_the_other(project, pull, engine, elsewhere):
    engine.finds(EMPTY)
    project.run("pr", "1", "--post")
    clone = second_clone(project, elsewhere)
    engine.finds(FLOAT)
    project.review(cwd=clone)
    project.run("dismiss", "CR-001", "--reason", "Rounded later", cwd=clone)
    result = project.run("pr", "1", "--no-post", "--format", "json", cwd=clone)
    assert [found["title"] for found in result.json["findings"] if found["blocking"]] == [EMPTY["title"]]
