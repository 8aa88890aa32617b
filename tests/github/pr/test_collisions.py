"""Two machines can give one fingerprint to different defects on the same line."""

import pytest

from tests.github.shop import EMPTY

ROUNDING = EMPTY | {
    "title": "cents are lost to floating point",
    "category": "reliability",
    "problem": "True division turns exact money into binary fractions, so invoices drift.",
    "reproduction": "Compare with Decimal arithmetic over thousands of orders.",
    "verification": "Check that the type stays Decimal.",
}


@pytest.mark.parametrize("dismissed", [False, True])
def test_a_local_finding_and_a_threads_both_stay(project, pull, engine, elsewhere, dismissed):
    def findings(*flags, **options):
        return {
            finding["title"]: finding
            for finding in project.run("pr", "1", "--format", "json", *flags, **options).json["findings"]
        }

    engine.finds(ROUNDING)
    [local] = findings("--no-post").values()
    if dismissed:
        assert project.run("dismiss", local["id"], "--reason", "Prices are whole numbers").code == 0
    engine.finds(EMPTY)
    findings("--post", cwd=elsewhere())
    engine.finds(ROUNDING)
    both = findings("--no-post", "--no-cache")
    theirs, ours = both[EMPTY["title"]], both[ROUNDING["title"]]
    assert theirs["blocking"] and bool(ours["dismissal"]) == dismissed
    assert ours["id"] == local["id"] != theirs["id"] and ours["fingerprint"] != theirs["fingerprint"]


def test_other_words_that_the_comparator_matched_stay_with_their_thread(project, pull, engine):
    engine.finds(EMPTY)
    project.run("pr", "1", "--post")
    engine.finds(ROUNDING, rulings={ROUNDING["title"]: {"same_as": True}})
    for _ in range(2):
        assert len(project.run("pr", "1", "--post", "--no-cache", "--format", "json").json["findings"]) == 1
        engine.finds(ROUNDING)
    assert len(pull.threads) == 1
