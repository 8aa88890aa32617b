"""What a push sends that the remote does not have."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from reviewbot.core.errors import ReviewbotError
from reviewbot.git import history
from reviewbot.git.diff import files_by_commit
from reviewbot.git.repo import GitError, Repo
from reviewbot.git.target import Target
from reviewbot.git.worktree import write_objects_aside

_NOBODY = {f"GIT_{who}_{what}": "reviewbot" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}


@dataclass(frozen=True)
class Update:
    """One line of a pre-push hook's input."""

    local_ref: str
    local: str
    remote_ref: str
    remote: str


@dataclass(frozen=True)
class Push:
    # The branch or tag on the remote.
    name: str
    # The local branch, if one is being pushed.
    branch: str | None
    head: str
    commits: list[str]
    # The newest ancestors of `head` that the remote has. Several after a merge, none for a first push.
    known: list[str]
    # The tip of the default branch.
    default: str | None


def read_updates(text: str, environ: Mapping[str, str]) -> list[Update]:
    """From git's input or, under the pre-commit framework, which passes none on, from its variables."""
    if not text.strip() and (local_ref := environ.get("PRE_COMMIT_LOCAL_BRANCH")):
        remote_ref = environ.get("PRE_COMMIT_REMOTE_BRANCH", local_ref)
        return [Update(local_ref, environ.get("PRE_COMMIT_TO_REF", local_ref), remote_ref, "0")]
    lines = [line.rsplit(" ", 3) for line in text.split("\n") if line.strip()]
    if any(len(words) != 4 for words in lines):
        raise ReviewbotError(
            "this is not the input of a pre-push hook",
            hint="git runs this command; see `reviewbot hook install`",
        )
    return [Update(*words) for words in lines]


def outgoing(repo: Repo, remote: str, updates: Iterable[Update]) -> list[Push]:
    """One for each commit that is pushed with new history. Deletions and tags of known commits have none."""
    updates = sorted(updates, key=lambda update: not update.remote_ref.startswith("refs/heads/"))
    remotes = repo.text("remote").split()
    name = (
        remote
        if remote in remotes
        else next((it for it in remotes if repo.ask("remote", "get-url", it) == remote), None)
    )
    theirs = [update.remote for update in updates if update.remote.strip("0") and repo.commit(update.remote)]
    pushes: dict[str, Push] = {}
    for update in updates:
        head = repo.commit(update.local) if update.local.strip("0") else None
        if head is None or head in pushes:
            continue
        # Another remote's default branch is not the pusher's work either, as in a fork.
        ref = history.default_branch(repo, head, offline=True) if remotes else None
        default = ref if ref and ref.startswith("refs/remotes/") else None
        excluded = [*theirs, *([f"--remotes={name}"] if name else []), *([default] if default else [])]
        listing = repo.text("rev-list", "--boundary", head, "--not", *excluded, "--").split()
        if commits := [line for line in listing if not line.startswith("-")]:
            edge = [line[1:] for line in listing if line.startswith("-")]
            known = repo.text("merge-base", "--independent", *edge).split() if edge[1:] else edge
            local = history.branch_named(repo, update.local_ref)
            short = update.remote_ref.split("/", 2)[-1]
            pushes[head] = Push(short, local, head, commits, known, default and repo.commit(default))
    return list(pushes.values())


def target_of(repo: Repo, push: Push) -> Target:
    base, paths = push.known[0] if push.known else repo.empty_tree, tuple[str, ...]()
    if push.known[1:]:
        try:
            base = _merged(repo, push.known)
        except GitError:  # Before git 2.38. Leave out at least the files that only others changed.
            paths = tuple({file.path for _, file in files_by_commit(repo, push.commits)})
            base = base if paths else push.head
    trusted = push.default or (push.known[0] if push.known else repo.empty_tree)
    return Target(base, push.head, trusted, f"push to {push.name}", push.branch, paths)


def branch_target(repo: Repo, push: Push) -> Target | None:
    """The whole branch, as `reviewbot diff` and a pull request see it."""
    base = push.default and repo.ask("merge-base", push.default, push.head)
    return (
        Target(base, push.head, push.default, f"push to {push.name}", push.branch)
        if base and push.default
        else None
    )


def _merged(repo: Repo, commits: list[str]) -> str:
    """The remote's commits merged, so that only the pusher's work and conflict resolutions differ."""
    write_objects_aside(repo)
    result = commits[0]
    for other in commits[1:]:
        output = repo.run(
            "merge-tree", "--write-tree", "--allow-unrelated-histories", result, other, ok=(0, 1)
        )
        tree = output.partition(b"\n")[0].decode()
        result = repo.text(
            "commit-tree", "--no-gpg-sign", "-m", "base", "-p", result, "-p", other, tree, env=_NOBODY
        )
    return result
