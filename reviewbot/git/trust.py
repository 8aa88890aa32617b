"""Decides which commit's settings, rules, guidelines and dismissals apply to a change."""

from reviewbot.git import ancestry, commits
from reviewbot.git.repo import Repo, input_lines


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
    tip = _named_target_tip(repo, named, head, branch) if named else None
    tip = tip or _default_tip(repo, head, offline) or _common_ancestor(repo, head, branch)
    if tip is None:
        return repo.empty_tree
    # If the target branch already holds the change, its state from before the change is trusted.
    return before if before and commits.contains(repo, tip, head) else tip


def differs_from_default(repo: Repo, commit: str, head: str) -> bool:
    """Whether a commit has other settings or rules for reviewbot than the default branch."""
    default = _default_tip(repo, head, offline=True)
    paths = (".harness/code-review.json", ".harness/rules", ".harness/templates")
    return default is not None and bool(repo.ask("diff-tree", "-r", default, commit, "--", *paths))


def _named_target_tip(repo: Repo, name: str, head: str, branch: str | None) -> str | None:
    """The tip of the branch that the user named. None if that is no branch, or is the change's own."""
    # An upstream such as `@{u}` may be the branch's own copy under another name.
    target = None if "@{" in name else ancestry.branch_named(repo, name)
    if target is None:
        return None
    own, remotes = _own_branch(repo, head, branch), repo.text("remote").split()
    # When HEAD is detached, every branch that points at it counts as the change's own.
    refs = [f"refs/heads/{own}"] if own else ["--points-at", head, "refs/heads"]
    own_names = repo.text("for-each-ref", "--format=%(refname:short) %(upstream:short)", *refs).split()
    default = ancestry.short_name(ancestry.default_branch(repo, head, offline=True) or "")
    local_name = _without_remote(target, remotes)
    if local_name == own or (target != default and {target, local_name} & {*own_names}):
        return None
    return repo.commit(name)


def _default_tip(repo: Repo, head: str, offline: bool) -> str | None:
    ref = ancestry.default_branch(repo, head, offline=offline)
    return repo.commit(ref) if ref else None


def _common_ancestor(repo: Repo, head: str, branch: str | None) -> str | None:
    """The newest commit that `head` shares with all other branches, one of which must be its target."""
    own, remotes = _own_branch(repo, head, branch), repo.text("remote").split()
    tips = repo.refs("refs/heads", "refs/remotes")
    others = {tip for ref, tip in tips.items() if _without_remote(ancestry.short_name(ref), remotes) != own}
    if others:
        return repo.ask("merge-base", "--octopus", head, *others)
    # A repository's only branch is trusted, except in a clone, whose remote may have other branches.
    return None if remotes else head


def _own_branch(repo: Repo, head: str, branch: str | None) -> str | None:
    """The name of the branch that the change is on, without a remote's prefix."""
    if branch is None and repo.head and commits.contains(repo, repo.head, head):
        branch = repo.branch
    return branch and _without_remote(branch, repo.text("remote").split())


def _without_remote(branch: str, remotes: list[str]) -> str:
    prefixes = (f"{remote}/" for remote in remotes)
    return branch.removeprefix(next(filter(branch.startswith, prefixes), ""))


def is_committed_elsewhere(repo: Repo, path: str, content: bytes, trusted: str) -> bool:
    """Whether a commit that is not trusted gave the file this content, as after a squash merge or a reset."""
    blob = repo.text("hash-object", "--stdin", f"--path={path}", stdin=content)
    if not repo.ask("cat-file", "-t", blob):
        return False
    # The stash is not searched, because it holds the user's own edits.
    tips = ("--branches", "--remotes", "HEAD", "ORIG_HEAD", "FETCH_HEAD", "MERGE_HEAD", "CHERRY_PICK_HEAD")
    excluded = [] if trusted == repo.empty_tree else [f"^{trusted}"]
    touching = repo.text("rev-list", "--ignore-missing", "--full-history", *tips, *excluded, "--", path)
    versions = input_lines(f"{commit}:{path}" for commit in touching.split())
    return blob in repo.text("cat-file", "--batch-check=%(objectname)", stdin=versions).split()
