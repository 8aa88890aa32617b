import json

from tests.evaluation.test_eval import cases
from tests.support.engine import BROKEN_CART, CART, finding
from tests.support.secrets import KEY_LINES, PRIVATE_KEY

FILLER = "".join(f"size_{n} = {n}\n" for n in range(20))
GUARD = "    if not prices:\n        return None\n"


def commit_on(project, date, files, message):
    project.env["GIT_COMMITTER_DATE"] = f"{date}T12:00:00Z"
    return project.commit(files, message)


def test_findings_are_traced_blind_through_renames_and_a_fix_must_be_a_later_commit(project, engine):
    before = commit_on(project, "2020-01-01", {"cart.py": "# A cart.\n"}, "Start")
    commit_on(project, "2020-01-02", {"cart.py": CART}, "Fix the cart EARLIER")
    drawn = commit_on(project, "2020-01-03", {"cart.py": BROKEN_CART + FILLER}, "Add sizes")
    commit_on(project, "2020-01-04", {"notes.md": FILLER}, "Write HINDSIGHT down")
    code = BROKEN_CART + FILLER
    commit_on(project, "2021-01-01", {"cart.py": None, "shop/cärt.py": code}, "Move it")
    code = code.replace("/ len(prices)", "/ len(prices) * 1.0")
    commit_on(project, "2021-01-02", {"shop/cärt.py": code}, "Return floats")
    code = code.replace("    print(prices)\n", f'    key = """{PRIVATE_KEY}"""\n{GUARD}')
    fix = commit_on(project, "2021-01-03", {"shop/cärt.py": code}, "Guard it")
    commit_on(project, "2021-01-04", {"page.py": "skip = True\n"}, "Skip the average of an empty cart")
    command = ("eval", "--later-fixes", "5", "--no-baseline")
    assert "(comparator), (tracer)" in project.run(*command, "--dry-run").out

    def tracer(commit):
        return {"tracer": [{"json": {"fates": [{"finding": "F1", "fate": "fixed", "commit": commit}]}}]}

    engine.finds(finding(), replies=tracer(before))
    refused = project.run(*command)

    assert refused.code == 3 and "is no later commit's id" in refused.out
    past = engine.prompt("direct") + engine.prompt("indirect") + engine.prompt("comparator")
    assert "HINDSIGHT" not in past and "return None" not in past
    asked = next(call["prompt"] for call in engine.calls if call["role"] == "tracer")
    [shown] = json.loads(asked.split("```json")[1].partition("```")[0])
    assert [edit.split("\n")[0][24:] for edit in shown["edits_of_these_lines"]] == [
        "Return floats",
        "Guard it",
    ]
    assert "+        return None" in shown["edits_of_these_lines"][1] and "* 1.0" in shown["code"][0]["now"]
    assert "+skip = True" in shown["commits_with_similar_messages"][0]
    assert KEY_LINES[1] not in asked and "major" not in asked and "blocking" not in asked

    engine.says(replies=tracer(fix[:12])).forget()
    result = project.run(*command, "--format", "json").json

    assert engine.prompt("tracer") == asked
    [case] = result["cases"]
    [marked] = case["contestants"]["reviewbot"]["findings"]
    assert (case["id"], marked["fate"], marked["fixed_in"]) == (drawn[:12], "fixed", fix)
    figures = {key: figure["value"] for key, figure in result["scores"]["reviewbot"]["figures"].items()}
    assert figures["blocking_fixed_share"] == figures["shown_share_of_fixed"] == figures["blocked_share"] == 1
    assert figures["false_block_rate"] is figures["precision"] is None
    text = project.run(*command).out
    assert "1 of 1 finding fixed later, blocked" in text and "Recall" not in text


def test_without_a_later_history_nothing_is_paid_for(project, engine):
    project.commit({"cart.py": CART})
    project.commit({"cart.py": BROKEN_CART + FILLER})

    drawn = project.run("eval", "--later-fixes", "1")
    named = project.run("eval", cases(project, {"id": "last", "defects": None}))

    assert drawn.code == 2 and "180 days of later history" in drawn.err
    assert named.code == 3 and "has no history after it" in named.out and not engine.calls
