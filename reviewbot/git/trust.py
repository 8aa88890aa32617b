"""Decides which commit's settings, rules, guidelines and dismissals apply to a change."""

from reviewbot.git import ancestry
from reviewbot.git.repo import Repo


def trusted_commit(
    repo: Repo,
    head: str | None,
    *,
    before: str | None = None,
    named: str | None = None,
    branch: str | None = None,
    offline: bool = False,
) -> str:
    """The tip of the branch that `head` will be merged into, or the empty tree if nothing can be trusted.

    `before` is the base of a change that consists of commits. `named` is what the user gave as the target,
    and counts only if it is another branch. `branch` is the change's own branch, if that is known.
    """
    if head is None:
        return repo.empty_tree
    tip = _named_branch(repo, named, head, branch) if named else None
    tip = tip or _default_tip(repo, head, offline) or _shared_commit(repo, head, branch)
    if tip is None:
        return repo.empty_tree
    # The target branch has the change already, so it is taken as it was before.
    return before if before and _contains(repo, tip, head) else tip


def differs_from_default(repo: Repo, commit: str, head: str) -> bool:
    """Whether a commit has other settings or rules for reviewbot than the default branch."""
    default = _default_tip(repo, head, offline=True)
    paths = (".harness/code-review.json", ".harness/rules", ".harness/templates")
    return default not in (None, commit) and bool(
        repo.ask("diff-tree", "-r", str(default), commit, "--", *paths)
    )


def _named_branch(repo: Repo, name: str, head: str, branch: str | None) -> str | None:
    """`HEAD~1`, a tag and a hash name no branch. Nor is a branch's own remote copy its target."""
    # An upstream such as `@{u}` may be the branch's own copy under another name.
    target = None if "@{" in name else ancestry.branch_named(repo, name)
    if target is None:
        return None
    # On a detached head, the branches that point at it are its own.
    own = _own_name(repo, head, branch)
    refs = [f"refs/heads/{own}"] if own else ["--points-at", head, "refs/heads"]
    names = repo.text("for-each-ref", "--format=%(refname:short) %(upstream:short)", *refs).split()
    default = ancestry.short_name(ancestry.default_branch(repo, head, offline=True) or "")
    if _without_remote(repo, target) == own or (
        target != default and {target, _without_remote(repo, target)} & {*names}
    ):
        return None
    return repo.commit(name)


def _default_tip(repo: Repo, head: str, offline: bool) -> str | None:
    ref = ancestry.default_branch(repo, head, offline=offline)
    return repo.commit(ref) if ref else None


def _shared_commit(repo: Repo, head: str, branch: str | None) -> str | None:
    """With no default branch, the newest commit that all other branches have. The target is one of them."""
    own = _own_name(repo, head, branch)
    listing = repo.text("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes")
    words, remotes = listing.split(), repo.text("remote").split()
    others = {
        commit
        for ref, commit in zip(words[::2], words[1::2], strict=True)
        if _strip_remote(ancestry.short_name(ref), remotes) != own
    }
    if others:
        return repo.ask("merge-base", "--octopus", head, *others)
    # The only branch of a repository is its own target, but a clone may have fetched just this one.
    return None if remotes else head


def _own_name(repo: Repo, head: str, branch: str | None) -> str | None:
    if branch is None and repo.head and _contains(repo, repo.head, head):
        branch = repo.branch
    return branch and _without_remote(repo, branch)


def _without_remote(repo: Repo, branch: str) -> str:
    return _strip_remote(branch, repo.text("remote").split()) if "/" in branch else branch


def _strip_remote(branch: str, remotes: list[str]) -> str:
    return next(
        (branch.removeprefix(f"{name}/") for name in remotes if branch.startswith(f"{name}/")), branch
    )


def _contains(repo: Repo, tip: str, commit: str) -> bool:
    return tip == commit or repo.ask("merge-base", tip, commit) == commit


def is_committed_elsewhere(repo: Repo, path: str, content: bytes, trusted: str) -> bool:
    """Whether a commit that is not trusted gave the file this content, as after a squash merge or a reset."""
    blob = repo.run("hash-object", "--stdin", f"--path={path}", stdin=content).decode().strip()
    if not repo.ask("cat-file", "-t", blob):
        return False
    # Not the stash, which holds the user's own edits.
    tips = ("--branches", "--remotes", "HEAD", "ORIG_HEAD", "FETCH_HEAD", "MERGE_HEAD", "CHERRY_PICK_HEAD")
    excluded = [] if trusted == repo.empty_tree else [f"^{trusted}"]
    commits = repo.run("rev-list", "--ignore-missing", "--full-history", *tips, *excluded, "--", path).split()
    asked = b"".join(b"%s:%s\n" % (commit, path.encode()) for commit in commits)
    return blob.encode() in repo.run("cat-file", "--batch-check=%(objectname)", stdin=asked).split()
