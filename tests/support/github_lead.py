"""The GitHub stand-in with what the lead needs: milestones, dependencies, checks, and real merges."""

import re

from tests.support import github_routes
from tests.support.github import GitHub, Pull
from tests.support.github_routes import find, text
from tests.support.github_server import Refusal, route, unprocessable

CLOSING = re.compile(r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+#(\d+)")


class LeadGitHub(GitHub):
    def __init__(self, project):
        super().__init__(project)
        self.milestones = []
        # The numbers of the issues that block each issue. None imitates a server without dependencies.
        self.blockers = {}
        # Every commit has these check runs.
        self.check_runs = []
        # If true, a required approval is missing. An administrator's merge still goes through.
        self.needs_approval = False
        # If true, a branch must contain its base's last commit to be merged.
        self.needs_base = False
        self.git("config", "receive.denyNonFastForwards", "true")
        project.configure(lead={"checks_quiet": 0})

    def issue(self, number):
        return find(self.issues, number=number)

    def merged_tree(self, pull):
        """The tree that merging the pull request would give, or None if there is a conflict."""
        done = self.project.call("git", "merge-tree", "--write-tree", pull.base, pull.head, cwd=self.bare)
        return None if done.code else done.out.strip()

    def someone_commits(self, branch, files):
        clone = self.project.folder / f"someone-{self.next_id()}"
        self.project.git("clone", "-q", "--template=", "--branch", branch, self.bare, clone)
        for name, content in files.items():
            (clone / name).write_text(content)
        for command in (("add", "."), ("commit", "-qm", "Someone else's work"), ("push", "-q")):
            self.project.git(*command, cwd=clone)
        return self.project.git("rev-parse", "HEAD", cwd=clone)


@route("GET", "")
def get_repository(github, call):
    return {"full_name": github.full_name, "default_branch": "main"}


@route("GET", "milestones")
def list_milestones(github, call):
    return [
        milestone
        for milestone in github.milestones
        if call.query.get("state", "open") in ("all", milestone["state"])
    ]


@route("POST", "milestones", 201)
def create_milestone(github, call):
    if not call.account.can_push:
        raise Refusal(404, "Not Found")
    if any(milestone["title"] == call.body["title"] for milestone in github.milestones):
        raise unprocessable({"resource": "Milestone", "code": "already_exists", "field": "title"})
    number = len(github.milestones) + 1
    url = f"https://github.com/{github.full_name}/milestone/{number}"
    own = {"id": github.next_id(), "number": number, "state": "open", "html_url": url}
    github.milestones.append(call.body | own | {"creator": {"login": call.account.login}})
    return github.milestones[-1]


@route("GET", "issues")
def list_issues(github, call):
    if wanted := call.query.get("milestone"):
        find(github.milestones, number=int(wanted))
    listed = github_routes.list_issues(github, call)
    return [issue for issue in listed if wanted in (None, str(issue.get("milestone", {}).get("number")))]


@route("GET", "issues/{issue_number}")
def get_issue(github, call, issue_number):
    if issue_number in github.pulls:
        return github.pull(issue_number).json() | {"pull_request": {}}
    return github_routes.get_issue(github, call, issue_number)


@route("POST", "issues", 201)
def create_issue(github, call):
    issue = github_routes.create_issue(github, call)
    if "milestone" in call.body and call.account.can_push:
        issue["milestone"] = find(github.milestones, number=call.body["milestone"])
    return issue


@route("PATCH", "issues/{issue_number}")
def edit_issue(github, call, issue_number):
    github.issue(issue_number).update(call.body)
    return github.issue(issue_number)


def blockers(github, number):
    if github.blockers is None:
        raise Refusal(404, "Not Found")
    return github.blockers.setdefault(github.issue(number)["number"], [])


@route("GET", "issues/{issue_number}/dependencies/blocked_by")
def list_blockers(github, call, issue_number):
    return list(map(github.issue, blockers(github, issue_number)))


@route("POST", "issues/{issue_number}/dependencies/blocked_by", 201)
def add_blocker(github, call, issue_number):
    blocker = find(github.issues, id=call.body["issue_id"])
    if blocker["number"] in (issue_number, *blockers(github, issue_number)):
        raise unprocessable("Target issue has already been taken")
    blockers(github, issue_number).append(blocker["number"])
    return blocker


@route("POST", "pulls", 201)
def create_pull(github, call):
    head, base = call.body["head"], call.body["base"]
    if not all(github.git("for-each-ref", f"refs/heads/{name}") for name in (head, base)):
        raise unprocessable({"resource": "PullRequest", "field": "head", "code": "invalid"})
    if any((pull.branch, pull.state) == (head, "open") for pull in github.pulls.values()):
        raise unprocessable({"code": "custom", "message": f"A pull request already exists for acme:{head}."})
    if not github.git("rev-list", f"{base}..{head}"):
        raise unprocessable({"code": "custom", "message": f"No commits between {base} and {head}"})
    return Pull(
        github, head, call.account.login, text(call.body["title"]), text(call.body["body"]), base=base
    ).json()


@route("GET", "pulls/{pull_number}")
def get_pull(github, call, pull_number):
    described = github_routes.get_pull(github, call, pull_number)
    if not isinstance(github, LeadGitHub) or described["state"] != "open":
        return described
    clean = bool(github.merged_tree(github.pull(pull_number)))
    state = "dirty" if not clean else "blocked" if github.needs_approval else "clean"
    pull = github.pull(pull_number)
    if state == "clean" and github.needs_base and github.git("rev-list", f"{pull.head}..{pull.base}"):
        state = "behind"
    return described | {"mergeable": clean, "mergeable_state": state, "draft": False}


@route("PUT", "pulls/{pull_number}/merge")
def merge_pull(github, call, pull_number):
    pull = github.pull(pull_number)
    if call.body["sha"] != pull.head:
        raise Refusal(409, "Head branch was modified. Review and try the merge again.")
    if pull.state != "open" or not (tree := github.merged_tree(pull)):
        raise Refusal(405, "Pull Request is not mergeable")
    if github.needs_approval and call.account.role != "admin":
        raise Refusal(405, "At least 1 approving review is required by reviewers with write access.")
    message = f"{call.body['commit_title']}\n\n{call.body['commit_message']}"
    parents = ["-p", pull.base, *(["-p", pull.head] if call.body["merge_method"] == "merge" else [])]
    commit = github.git("commit-tree", tree, *parents, "-m", message)
    github.git("update-ref", f"refs/heads/{pull.base}", commit)
    pull.state, pull.merged_at = "closed", "2026-01-01T00:00:00Z"
    for issue in github.issues:
        if str(issue["number"]) in CLOSING.findall(f"{pull.body}\n{message}"):
            issue["state"] = "closed"
    return {"sha": commit, "merged": True, "message": "Pull Request successfully merged"}


@route("GET", "commits/{ref}/check-runs")
def list_check_runs(github, call, ref):
    return {"total_count": len(github.check_runs), "check_runs": github.check_runs}


@route("GET", "actions/runs")
def list_workflow_runs(github, call):
    runs = [run | {"workflow_id": number} for number, run in enumerate(github.check_runs)]
    return {"total_count": len(runs), "workflow_runs": runs}
