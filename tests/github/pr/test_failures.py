import pytest

from reviewbot.core.errors import ReviewbotError
from tests.github.shop import EMPTY, FIXED, GUARD, NEGATIVE, fixes

REVIEWS = "POST .*/reviews"


def test_a_502_after_the_review_was_stored_posts_it_once(github, pull, engine, review):
    engine.finds(EMPTY)
    github.fail(REVIEWS, 502, stored=True)
    github.fail("POST .*/issues/1/comments", 502, stored=True)
    assert review().error.status == 502 and pull.status == "failure"
    assert review().error is None and github.writes() == []
    assert (len(pull.reviews), len(pull.threads), len(pull.comments)) == (1, 1, 1)


def test_a_failed_post_is_kept_and_finished_without_models(project, github, pull, engine, review):
    engine.finds(EMPTY, NEGATIVE)
    github.fail(REVIEWS, 500)
    first = review()
    assert first.error and first.folder.file("review.md").exists() and pull.reviews == pull.comments == []
    assert (review().error, engine.calls, len(pull.threads)) == (None, [], 2)

    pull.push({"cart.py": FIXED.replace("    return price - price * percent // 100\n", "    return price\n")})
    engine.says(replies=fixes(first, average=GUARD, discounted=None))
    github.fail(f"POST .*/{pull.threads[1]['id']}/replies", 503)
    failed = project.run("pr", "1", "--post", "--approve", "--format", "json")
    assert (failed.code, failed.json["verdict"], pull.status) == (3, "incomplete", "error")
    assert "503" in failed.err and "The report is kept" in failed.err and "APPROVED" not in pull.events
    assert (review().verdict, engine.calls, len(pull.inline)) == ("pass", [], 4)
    assert all(map(pull.is_resolved, pull.threads))


@pytest.mark.parametrize("survives", [False, True])
def test_a_refused_anchor_moves_the_findings_to_the_summary(github, pull, engine, review, survives):
    engine.finds(EMPTY)
    github.fail(REVIEWS, 422, "Unprocessable Entity", "Line could not be resolved", stored=survives)
    result = review()
    assert (result.error, pull.events, pull.status) == (None, ["CHANGES_REQUESTED"], "failure")
    assert "Call average(" in pull.summary and len(review().threads) == 1 and len(pull.reviews) == 1


def test_a_pending_review_is_left_alone(pull, engine, review):
    pull.add_review("reviewer", "PENDING")
    engine.finds(EMPTY)
    assert "submit or discard" in review().error.hint and (pull.events, pull.status) == (
        ["PENDING"],
        "failure",
    )


def test_a_missing_or_expired_token_is_reported(project, pull):
    missing = project.run("pr", "1", env={"GH_TOKEN": ""})
    assert missing.code == 2 and "no GitHub token" in missing.err and "GH_TOKEN" in missing.err
    expired = project.run("pr", "1", env={"GH_TOKEN": "", "GITHUB_TOKEN": "stale-one"})
    assert expired.code == 2 and "token from GITHUB_TOKEN" in expired.err and "expired" in expired.err
    assert "stale-one" not in expired.err


def test_a_read_only_token_still_gets_annotations(project, github, pull, engine, review):
    github.log_in("github-actions[bot]", read_only=True)
    engine.finds(EMPTY)
    result = project.run("pr", "1", "--post", "--format", "github")
    assert result.code == 1 and "::error file=cart.py,line=6" in result.out
    assert "403" in result.err and "--no-post --format github" in result.err
    assert review(post=False).error is None


def test_a_contributor_without_push_access_comments_and_sets_no_status(github, pull, engine, review):
    github.log_in("author", role="read")
    engine.finds(EMPTY)
    result = review()
    assert (result.error, pull.events, pull.statuses) == (None, ["COMMENTED"], [])
    assert "needs write access" in result.warnings[0]
    pull.reply(pull.threads[0], "/reviewbot defer", by="reviewer")
    assert "no waiver by reviewer counts" in review().report.notes[0] and github.writes() == []


def test_a_closed_or_unknown_pull_request_gets_no_post(project, github, pull, engine, review):
    github.before("POST .*/statuses/", lambda: setattr(pull, "state", "closed"))
    assert "closed during the review" in str(review().error) and pull.comments == []
    with pytest.raises(ReviewbotError, match="pull request 1 is closed"):
        review()
    assert review(post=False).verdict == "pass"
    unknown = project.run("pr", "99")
    assert unknown.code == 2 and "pull request 99 was not found in acme/shop" in unknown.err


def test_a_refused_review_leaves_no_status_pending(pull, review):
    with pytest.raises(ReviewbotError, match="max_calls"):
        review(flags={"max_calls": 1})
    assert pull.statuses == ["pending", "error"]


def test_what_another_machine_posts_meanwhile_is_not_posted_again(github, pull, engine, review, elsewhere):
    engine.finds(EMPTY)
    review(at=elsewhere())
    posted = pull.reviews, pull.inline, pull.comments
    pull.reviews, pull.inline, pull.comments = [], [], []

    def arrive(*_):
        pull.reviews, pull.inline, pull.comments = posted
        return set()

    github.before("POST .*/statuses/", arrive)
    assert review().verdict == "blocked" and github.writes() == []
    pull.reviews, pull.inline, pull.comments = [], [], []
    assert "since the preview" in str(review(post=None, confirm=arrive).error) and github.writes() == []
    assert "could not be posted" not in str(github.statuses[pull.head])


def test_a_slow_run_does_not_overwrite_the_review_of_a_newer_head(
    project, github, pull, engine, review, elsewhere
):
    old, new = pull.head, pull.push({"cart.py": FIXED})
    review(at=elsewhere())
    posted, pull.comments = pull.comments, []
    project.git("push", "-q", "-f", "origin", f"{old}:refs/heads/feature")

    def overtake():
        github.git("update-ref", "refs/heads/feature", new)
        pull.comments = posted

    github.before("POST .*/statuses/", overtake)
    engine.finds(EMPTY)
    assert "another run has reviewed" in str(review().error) and github.writes() == []
    assert pull.status == "success"


def test_a_fix_that_was_claimed_on_an_invented_quote_is_asked_about_again(pull, engine, review):
    engine.finds(EMPTY)
    first = review()
    pull.push({"cart.py": FIXED})
    engine.says(replies=fixes(first, average="assert prices, 'never empty'"))
    assert review().verdict == "blocked"
    engine.says(replies=fixes(first, average=GUARD))
    assert (review().verdict, engine.roles) == ("pass", ["fix_check"])
