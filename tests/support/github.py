"""A strict, stateful GitHub on loopback, backed by a real bare repository.

    with GitHub(project) as github:
        pull = github.open_pull(author="author")    # pushes main and the checked-out branch
        project.run("pr", "1", "--post")            # as the account `reviewer`

On leaving, it fails the test if a request was unknown, malformed, or broke GitHub's published schemas.
"""

import itertools
import re
from dataclasses import dataclass

from tests.support import github_graphql, github_routes, github_schemas  # noqa: F401 - they register routes
from tests.support.github_server import Fault, Refusal, Server

# GitHub shows no patch for a larger file.
MAX_PATCH = 20_000


@dataclass
class Account:
    login: str
    role: str = "write"
    read_only: bool = False
    # Whether the account can resolve threads. Apps need `contents: write` for that.
    resolves: bool = True

    @property
    def can_push(self):
        return self.role in ("write", "maintain", "admin")


class GitHub:
    full_name = "acme/shop"

    def __init__(self, project):
        self.project = project
        self.bare = project.folder / "github/acme/shop.git"
        self.accounts, self.pulls, self.statuses = {}, {}, {}
        self.issues, self.calls, self.faults, self.problems = [], [], [], []
        # The first comments of resolved threads, by id.
        self.resolved = set()
        self.page_size, self.latency, self.protected = 100, 0, False
        # Comment ids have outgrown 32 bits.
        self.next_id = itertools.count(3_000_000_000).__next__
        self.next_number = itertools.count(1).__next__
        self._counted = 0
        self._server = Server(self)
        self.url = self._server.url
        project.git("init", "-q", "--bare", "--template=", "--initial-branch=main", self.bare)
        project.git("remote", "add", "origin", f"https://github.com/{self.full_name}.git")
        rewrite = f'[url "{project.folder}/github/"]\n\tinsteadOf = https://github.com/\n'
        (project.home / ".gitconfig").write_text(rewrite)
        project.env["GITHUB_API_URL"] = self.url
        self.account("author")
        self.log_in("reviewer")

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()
        for call in self.calls if github_schemas.installed() else ():
            self.problems += (
                [f"{call}: {problem}" for problem in github_schemas.violations(call)] if call.route else []
            )
        assert not self.problems, self.problems

    def account(self, login, **traits):
        """Adds an account, and returns its token."""
        token = f"t0ken{len(self.accounts)}Zq8Xv3Lm7Rb2Kd9Wn4Hs6Yc"
        self.accounts[token] = Account(login, **traits)
        return token

    def log_in(self, login, **traits):
        self.project.env["GH_TOKEN"] = self.account(login, **traits)

    def git(self, *args):
        return self.project.git(*args, cwd=self.bare)

    def open_pull(self, *, author="author", title="Speed up the cart", body="", fork=False):
        branch = self.project.git("branch", "--show-current")
        pull = Pull(self, branch, author, title, body, fork)
        self.project.git("push", "-q", "origin", "main")
        pull.push()
        return pull

    def pull(self, number):
        if number not in self.pulls:
            raise Refusal(404, "Not Found")
        return self.pulls[number]

    def add_issue(self, title, body, by="author"):
        number = self.next_number()
        url = f"https://github.com/{self.full_name}/issues/{number}"
        issue = self.item(by, body, number=number, title=title, state="open", html_url=url)
        self.issues.append(issue)
        return issue

    def item(self, login, body, **more):
        return {"id": self.next_id(), "user": {"login": login}, "body": body, **more}

    def fail(self, pattern, status, message="Server Error", *errors, headers=None, **options):
        """Makes requests fail if "METHOD /path" contains `pattern`. See `Fault` for the options."""
        self.faults.append(Fault(pattern, Refusal(status, message, *errors, headers=headers), **options))

    def before(self, pattern, action):
        self.faults.append(Fault(pattern, then=action))

    def writes(self):
        """Returns the write requests since the last call of this method, except commit statuses."""
        new, self._counted = self.calls[self._counted :], len(self.calls)
        return [str(call) for call in new if call.writes and "/statuses/" not in call.path]


class Pull:
    def __init__(self, github, branch, author, title, body, fork=False, base="main"):
        self.github, self.number = github, github.next_number()
        self.branch, self.base, self.author, self.title, self.body = branch, base, author, title, body
        self.fork, self.state, self.merged_at = fork, "open", None
        self.reviews, self.inline, self.comments = [], [], []
        self.url = f"https://github.com/{github.full_name}/pull/{self.number}"
        self.ref = f"refs/pull/{self.number}/head"
        github.pulls[self.number] = self

    def push(self, files=None):
        """Commits these files, and force-pushes. A fork's commits exist only under the pull request's ref."""
        project = self.github.project
        if files:
            project.commit(files)
        branch = [] if self.fork else [f"+HEAD:refs/heads/{self.branch}"]
        project.git("push", "-q", "origin", f"+HEAD:{self.ref}", *branch)
        return self.head

    @property
    def head(self):
        """The pull request's head follows its branch, whoever pushed to the branch."""
        ref, branch = self.github.bare / self.ref, self.github.bare / "refs/heads" / self.branch
        if not self.fork and branch.exists() and self.state == "open":
            ref.parent.mkdir(parents=True, exist_ok=True)
            if not ref.exists() or ref.read_text() != branch.read_text():
                self.github.git("update-ref", self.ref, branch.read_text().strip())
        return ref.read_text().strip()

    def json(self):
        name = self.github.full_name
        repo = {"full_name": name, "clone_url": f"{self.github.url}/{name}.git"}
        owner = self.author if self.fork else name.partition("/")[0]
        base = (self.github.bare / "refs/heads" / self.base).read_text().strip()
        return {
            "id": 9000 + self.number,
            "number": self.number,
            "state": self.state,
            "merged_at": self.merged_at,
            "title": self.title,
            "body": self.body or None,
            "user": {"login": self.author},
            "html_url": self.url,
            "comments": len(self.comments),
            "review_comments": len(self.inline),
            # A fork that has since been deleted.
            "head": {
                "ref": self.branch,
                "sha": self.head,
                "label": f"{owner}:{self.branch}",
                "repo": None if self.fork else repo,
            },
            "base": {"ref": self.base, "sha": base, "repo": repo},
        }

    def files(self, commit=None):
        diff = ("diff", "-M", f"{self.base}...{commit or self.head}")
        names = self.github.git(*diff, "--name-only", "-z").split("\0")[:-1]
        text = self.github.project.call("git", *diff, cwd=self.github.bare).out
        patches = (section.partition("\n@@")[2] for section in re.split(r"(?m)^diff --git ", text)[1:])
        return [
            {"filename": name, **({"patch": f"@@{patch[:-1]}"} if 0 < len(patch) <= MAX_PATCH else {})}
            for name, patch in zip(names, patches, strict=True)
        ]

    def add_review(self, by, state, body="", comments=(), commit=None):
        review = self.github.item(by, body, state=state, commit_id=commit or self.head)
        self.reviews.append(review)
        self.inline += [self.github.item(by, **comment) for comment in comments]
        return review

    def reply(self, thread, body, by="author"):
        self.inline.append(
            reply := self.github.item(by, body, in_reply_to_id=thread["id"], path=thread["path"])
        )
        return reply

    def comment(self, body, by="author"):
        comment = self.github.item(by, body)
        comment["html_url"] = f"{self.url}#issuecomment-{comment['id']}"
        self.comments.append(comment)
        return comment

    @property
    def threads(self):
        """The first comment of each review thread."""
        return [comment for comment in self.inline if "in_reply_to_id" not in comment]

    def thread(self, words):
        [thread] = [thread for thread in self.threads if words in thread["body"]]
        return thread

    def replies(self, thread):
        return [comment["body"] for comment in self.inline if comment.get("in_reply_to_id") == thread["id"]]

    def is_resolved(self, thread):
        return thread["id"] in self.github.resolved

    @property
    def summary(self):
        [summary] = [
            comment["body"] for comment in self.comments if comment["body"].startswith("## reviewbot")
        ]
        return summary

    @property
    def events(self):
        return [review["state"] for review in self.reviews]

    @property
    def statuses(self):
        """The commit statuses of the pull request's head, oldest first."""
        return [
            status["state"]
            for status in self.github.statuses.get(self.head, [])
            if status["context"] == "reviewbot"
        ]

    @property
    def status(self):
        return self.statuses[-1] if self.statuses else None
