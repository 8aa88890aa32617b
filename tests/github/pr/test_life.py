from tests.github.shop import ACCEPTS, EMPTY, FIXED, GUARD, NEGATIVE, NIT, says
from tests.support import github_schemas


def test_a_pull_request_goes_from_blocked_to_approved(project, github, pull, engine, elsewhere):
    def run(*flags, **options):
        engine.forget()
        github.writes()
        return project.run("pr", "#1", "--post", "--approve", "--format", "json", *flags, **options)

    pull.body = "Makes the checkout quicker. Fixes #2.\n<!-- Describe your change -->"
    github.add_issue("The checkout is slow", "It takes nine seconds.")
    project.write({"notes.txt": "mine", "forms.py": "edited = True\n"})
    project.git("add", "notes.txt")
    untouched = project.git("status", "--porcelain"), project.git("for-each-ref"), project.git("reflog")
    engine.finds(EMPTY, NEGATIVE, NIT)

    first = run()
    assert (first.code, first.json["metadata"]["pr"], pull.statuses) == (1, 1, ["pending", "failure"])
    assert len(github.calls) <= 12
    assert (
        project.git("status", "--porcelain"),
        project.git("for-each-ref"),
        project.git("reflog"),
    ) == untouched
    assert pull.events == ["CHANGES_REQUESTED"] and pull.reviews[0]["commit_id"] == pull.head
    empty, negative = pull.threads
    assert (empty["path"], empty["line"], negative["line"]) == ("cart.py", 6, 10)
    for words in (
        "Call average(",
        "Return 0 for an empty cart",
        "Assert that average(",
        "/reviewbot dismiss",
    ):
        assert words in empty["body"]
    assert "mangles acronyms" in pull.summary.partition("<details open>")[2]
    intent = engine.prompt("direct").partition("(untrusted)")[2]
    assert "> Title: Speed up the cart" in intent and "> It takes nine seconds." in intent
    assert "Describe your change" not in intent
    assert project.env["GH_TOKEN"] not in str(engine.calls)

    again = run(cwd=elsewhere())
    assert (again.code, github.writes(), engine.calls, pull.status) == (1, [], [], "failure")
    assert [finding["title"] for finding in again.json["findings"]] == [
        finding["title"] for finding in first.json["findings"]
    ]

    project.git("reset", "-q", "--hard")
    project.git("checkout", "-q", "main")
    project.commit({"README.md": "A shop.\n"})
    project.git("push", "-q", "origin", "main")
    project.git("rebase", "-q", "main", "feature")
    pull.push()
    ids = [finding["fingerprint"] for finding in first.json["findings"]]
    still = says(*({"id": name, "fixed": False} for name in ids))
    engine.finds(EMPTY, NEGATIVE, NIT, replies={"fix_check": still})
    assert run().code == 1
    assert github.writes() == [f"PATCH /repos/acme/shop/issues/comments/{pull.comments[0]['id']}"]
    assert "direct" not in engine.roles and pull.status == "failure"

    fix = pull.push({"cart.py": FIXED})
    pull.reply(negative, "That never happens.")
    weak = {"accepted": False, "reason": "Show what limits the percentage."}
    engine.finds(
        NEGATIVE, NIT, replies={"fix_check": says({"fixed": True, "quote": GUARD}), "reply_check": says(weak)}
    )
    assert run().code == 1
    assert f"Fixed in {fix[:12]}" in pull.replies(empty)[0] and pull.is_resolved(empty)
    assert "Show what limits" in pull.replies(negative)[1] and not pull.is_resolved(negative)
    assert (run().code, github.writes(), engine.calls) == (1, [], [])

    pull.reply(negative, "forms.clean clamps it to 0..100 first.")
    engine.says(replies={"reply_check": says(ACCEPTS)})
    last = run(cwd=elsewhere())
    assert (last.code, last.json["verdict"], engine.roles) == (0, "pass", ["reply_check"])
    assert '"new_reply": "forms.clean clamps' in engine.prompt("reply_check")
    assert "Rebuttal accepted" in pull.replies(negative)[3] and pull.is_resolved(negative)
    assert (pull.events, pull.status) == (["CHANGES_REQUESTED", "APPROVED"], "success")
    assert len(pull.threads) == 2 and len(pull.comments) == 1 and "mangles acronyms" in pull.summary
    assert (run().code, github.writes(), engine.calls) == (0, [], [])


def test_the_published_schemas_refuse_what_github_would(project, github, pull, review):
    github_schemas.require(github_schemas.installed(), "GitHub's schemas are")
    review()
    status = next(call for call in github.calls if "/statuses/" in call.path)
    query = next(call for call in github.calls if call.route == "/graphql")
    assert github_schemas.violations(status) == github_schemas.violations(query) == []
    for call, body in (
        (status, {"state": "ok"}),
        (status, {"state": "error", "url": ""}),
        (query, {"query": "{me}"}),
    ):
        assert github_schemas.violations(type(call)(**vars(call) | {"body": body}))
