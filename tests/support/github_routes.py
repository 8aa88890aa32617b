"""What the GitHub stand-in serves and refuses. Add a route with `@route`, here or in another module."""

import re

from tests.support.github_server import Refusal, route, unprocessable

MAX_BODY = 65_536
STATES = {"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED"}


def text(body):
    if len(body) > MAX_BODY:
        raise unprocessable("Body is too long (maximum is 65536 characters)")
    if not body.strip():
        raise unprocessable("Body cannot be blank")
    return body


def find(items, **wanted):
    for item in items:
        if wanted.items() <= item.items():
            return item
    raise Refusal(404, "Not Found")


@route("GET", "pulls")
def list_pulls(github, call):
    pulls = [pull.json() for pull in reversed(github.pulls.values())]
    return [
        {key: value for key, value in pull.items() if key not in ("comments", "review_comments")}
        for pull in pulls
        if call.query.get("state", "open") in ("all", pull["state"])
        if call.query.get("head") in (None, pull["head"]["label"])
    ]


@route("GET", "pulls/{pull_number}")
def get_pull(github, call, pull_number):
    return github.pull(pull_number).json()


@route("GET", "pulls/{pull_number}/files")
def list_files(github, call, pull_number):
    return github.pull(pull_number).files()[:3000]


@route("GET", "pulls/{pull_number}/reviews")
def list_reviews(github, call, pull_number):
    reviews = github.pull(pull_number).reviews
    return [
        review
        for review in reviews
        if review["state"] != "PENDING" or review["user"]["login"] == call.account.login
    ]


@route("POST", "pulls/{pull_number}/reviews")
def create_review(github, call, pull_number):
    pull, login, event = github.pull(pull_number), call.account.login, call.body.get("event")
    commit, comments = call.body.get("commit_id", pull.head), call.body.get("comments", [])
    if any(review["state"] == "PENDING" and review["user"]["login"] == login for review in pull.reviews):
        raise unprocessable("User can only have one pending review per pull request")
    if login == pull.author and event in ("APPROVE", "REQUEST_CHANGES"):
        verb = "approve" if event == "APPROVE" else "request changes on"
        raise unprocessable(f"Can not {verb} your own pull request")
    if event == "APPROVE" and login == "github-actions[bot]":
        raise unprocessable("GitHub Actions is not permitted to approve pull requests.")
    if commit not in github.git("rev-list", f"{pull.base}..{pull.head}").split():
        raise unprocessable("The commitOID is not part of the pull request")
    if len(comments) >= 30:
        raise unprocessable("was submitted too quickly")
    patches = {file["filename"]: file.get("patch", "") for file in pull.files(commit)} if comments else {}
    for comment in comments:
        text(comment["body"])
        check_anchor(comment, patches.get(comment["path"], ""))
    body = call.body.get("body", "") if event in (None, "APPROVE") else text(call.body.get("body", ""))
    return pull.add_review(login, STATES.get(event, "PENDING"), body, comments, commit)


def check_anchor(comment, patch):
    hunks, hunk, old, new = {}, 0, 0, 0
    for line in patch.split("\n"):
        if start := re.match(r"@@ -(\d+)\S* \+(\d+)", line):
            hunk, old, new = hunk + 1, int(start[1]), int(start[2])
        elif line.startswith("-"):
            hunks["LEFT", old], old = hunk, old + 1
        elif line.startswith(("+", " ")):
            hunks["RIGHT", new], new, old = hunk, new + 1, old + line.startswith(" ")
    last = (comment.get("side", "RIGHT"), comment["line"])
    if last not in hunks:
        raise unprocessable("Line could not be resolved")
    if "start_line" in comment:
        first = (comment["start_side"], comment["start_line"])
        if hunks.get(first) != hunks[last] or first[1] >= last[1]:
            raise unprocessable(
                "Pull request review thread start line must be part of the same hunk as the line"
            )


@route("PUT", "pulls/{pull_number}/reviews/{review_id}/dismissals")
def dismiss_review(github, call, pull_number, review_id):
    review = find(github.pull(pull_number).reviews, id=review_id)
    if not call.account.can_push or (github.protected and call.account.role != "admin"):
        raise Refusal(403, "You are not allowed to dismiss reviews on this branch")
    if review["state"] not in ("APPROVED", "CHANGES_REQUESTED"):
        raise unprocessable(f"Can not dismiss a {review['state'].lower()} pull request review")
    text(call.body["message"])
    review["state"] = "DISMISSED"
    return review


@route("GET", "pulls/{pull_number}/comments")
def list_inline(github, call, pull_number):
    return github.pull(pull_number).inline


@route("POST", "pulls/{pull_number}/comments/{comment_id}/replies", 201)
def create_reply(github, call, pull_number, comment_id):
    pull = github.pull(pull_number)
    return pull.reply(find(pull.threads, id=comment_id), text(call.body["body"]), by=call.account.login)


@route("GET", "issues/{issue_number}/comments")
def list_comments(github, call, issue_number):
    return github.pull(issue_number).comments


@route("POST", "issues/{issue_number}/comments", 201)
def create_comment(github, call, issue_number):
    return github.pull(issue_number).comment(text(call.body["body"]), by=call.account.login)


@route("PATCH", "issues/comments/{comment_id}")
def edit_comment(github, call, comment_id):
    comment = find([comment for pull in github.pulls.values() for comment in pull.comments], id=comment_id)
    assert comment["user"]["login"] == call.account.login, "it edits someone else's comment"
    comment["body"] = text(call.body["body"])
    return comment


@route("GET", "issues")
def list_issues(github, call):
    pulls = [pull.json() | {"pull_request": {}} for pull in github.pulls.values()]
    return [
        item
        for item in sorted([*github.issues, *pulls], key=lambda issue: -issue["number"])
        if call.query.get("state", "open") in ("all", item["state"])
        if call.query.get("creator") in (None, item["user"]["login"])
    ]


@route("GET", "issues/{issue_number}")
def get_issue(github, call, issue_number):
    return find(github.issues, number=issue_number)


@route("POST", "issues", 201)
def create_issue(github, call):
    if len(call.body["title"]) > 256:
        raise unprocessable("title is too long (maximum is 256 characters)")
    return github.add_issue(text(call.body["title"]), text(call.body["body"]), by=call.account.login)


@route("GET", "collaborators/{username}/permission")
def get_permission(github, call, username):
    if not call.account.can_push:
        raise Refusal(403, "Must have push access to view collaborator permission.")
    role = next((account.role for account in github.accounts.values() if account.login == username), "read")
    return {"permission": {"maintain": "write", "triage": "read"}.get(role, role), "role_name": role}


@route("POST", "statuses/{sha}", 201)
def create_status(github, call, sha):
    description = call.body.get("description", "")
    if not call.account.can_push:
        raise Refusal(404, "Not Found")
    if call.body["state"] not in ("error", "failure", "pending", "success"):
        raise unprocessable(
            {"field": "state", "code": "custom", "message": "state is not included in the list"}
        )
    if len(description) > 140 or max(description, default="") > "\uffff":
        raise unprocessable({"field": "description", "code": "custom", "message": "description is invalid"})
    if github.project.call("git", "cat-file", "-e", f"{sha}^{{commit}}", cwd=github.bare).code:
        raise Refusal(422, f"No commit found for SHA: {sha}")
    status = call.body | {"id": github.next_id(), "creator": {"login": call.account.login}}
    github.statuses.setdefault(sha, []).append(status)
    return status


@route("GET", "commits/{ref}/statuses")
def list_statuses(github, call, ref):
    return github.statuses.get(ref, [])[::-1]
