"""Decides which commit's settings, rules, guidelines and dismissals apply to a change."""

from contextlib import suppress

from reviewbot.core.errors import ReviewbotError
from reviewbot.git import ancestry, commits
from reviewbot.git.own_work import OwnWork, is_long_lived
from reviewbot.git.repo import Repo, input_lines
from reviewbot.storage.files import parse_json
from reviewbot.storage.places import user_settings

_SETTINGS = ".harness/code-review.json"


def trusted_commit(
    repo: Repo,
    head: str | None,
    *,
    before: str | None = None,
    fetched: str | None = None,
    given: str | None = None,
    named: str | None = None,
    branch: str | None = None,
    offline: bool = False,
) -> str:
    """The tip of the branch that `head` will be merged into, or the empty tree if nothing can be trusted.

    That branch is never guessed. It is the first of these that exists:
    1. `fetched`, the tip of the branch that GitHub names as the target.
    2. `given` by `--base`, or `named` on the left of a range, if that is another branch than the change's.
    3. The branch that the `base` setting names.
    4. The default branch.

    `before` is the base of a change that consists of commits. `branch` is the change's own branch, if known.
    """

    def without_the_change(tip: str) -> str:
        """If the target branch already holds the change, its state from before the change is trusted."""
        return before if before and head and commits.contains(repo, tip, head) else tip

    if fetched or head is None:
        return without_the_change(fetched) if fetched else repo.empty_tree
    if (name := given or named) and (tip := _named_target_tip(repo, name, head, branch, bool(given))):
        return without_the_change(tip)
    tip = _default_tip(repo, head, offline)
    default = tip and without_the_change(tip)
    if (name := base_setting(repo, default)) and (ref := ancestry.target_branch(repo, name, head)):
        return without_the_change(ancestry.resolve(repo, ref))
    if default:
        return default
    tip = _common_ancestor(repo, head, branch)
    return without_the_change(tip) if tip else repo.empty_tree


def base_setting(repo: Repo, default: str | None) -> str | None:
    """The `base` setting as the default branch has it, or else the user's. No change has a say in it."""
    name = default and base_in(repo.run("cat-file", "blob", f"{default}:{_SETTINGS}", ok=(0, 128)))
    return name or (base_in(user_settings().read_bytes()) if user_settings().is_file() else None)


def base_in(settings: bytes | None) -> str | None:
    """The `base` in a settings file. Mistakes in the file are reported when all of it is loaded."""
    with suppress(ReviewbotError):
        values = parse_json(settings or b"{}", _SETTINGS)
        if isinstance(values, dict) and isinstance(name := values.get("base"), str) and name.isprintable():
            return name
    return None


def differs_from_default(repo: Repo, commit: str, head: str) -> bool:
    """Whether a commit has other settings or rules for reviewbot than the default branch."""
    default = _default_tip(repo, head, offline=True)
    paths = (_SETTINGS, ".harness/rules", ".harness/templates")
    return default is not None and bool(repo.ask("diff-tree", "-r", default, commit, "--", *paths))


def _named_target_tip(repo: Repo, name: str, head: str, branch: str | None, is_given: bool) -> str | None:
    """The tip of the branch that the user named. None if that is no branch, or is the change's own."""
    # An upstream such as `@{u}` may be the branch's own copy under another name.
    target = None if "@{" in name else ancestry.branch_named(repo, name)
    if target is None:
        return None
    own, remotes = _own_branch(repo, head, branch), repo.text("remote").split()
    # When HEAD is detached, every branch that points at it counts as the change's own.
    refs = [f"refs/heads/{own}"] if own else ["--points-at", head, "refs/heads"]
    own_names = repo.text("for-each-ref", "--format=%(refname:short) %(upstream:short)", *refs).split()
    default = ancestry.default_branch(repo, head, offline=True)
    local_name, tip = ancestry.plain_name(target, remotes), ancestry.resolve(repo, name)
    # `--base origin/develop` on a branch that tracks it names the target, and not the branch's own copy.
    is_target = target == ancestry.short_name(default or "") or is_long_lived(local_name)
    if local_name == own or (
        not is_target and not (is_given and own) and {target, local_name} & {*own_names}
    ):
        return None
    if is_target or not default:
        return tip
    # A backup or a child of the branch holds the branch's own commits, and with them its settings.
    work = OwnWork(repo, head, own, default)
    shared = work.reach.get(repo.ask("merge-base", tip, head) or "", 0)
    return None if shared & (work.made_here if is_given else work.own) else tip


def _default_tip(repo: Repo, head: str, offline: bool) -> str | None:
    ref = ancestry.default_branch(repo, head, offline=offline)
    return repo.commit(ref) if ref else None


def _common_ancestor(repo: Repo, head: str, branch: str | None) -> str | None:
    """The newest commit that `head` shares with all other branches, one of which must be its target."""
    own, remotes = _own_branch(repo, head, branch), repo.text("remote").split()
    others = {
        tip for ref, tip in ancestry.branch_tips(repo).items() if ancestry.plain_name(ref, remotes) != own
    }
    if others:
        return repo.ask("merge-base", "--octopus", head, *others)
    # A repository's only branch is trusted, except in a clone, whose remote may have other branches.
    return None if remotes else head


def _own_branch(repo: Repo, head: str, branch: str | None) -> str | None:
    """The name of the branch that the change is on, without a remote's prefix."""
    if branch is None and repo.head and commits.contains(repo, repo.head, head):
        branch = repo.branch
    return branch and ancestry.plain_name(branch, repo.text("remote").split())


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


def trusted_by_review(repo: Repo, recorded: str | None, head: str | None, branch: str | None) -> str:
    """The commit whose settings a saved review used. A review from another clone may name a missing one."""
    if not (recorded and repo.ask("cat-file", "-t", "--end-of-options", recorded)):
        recorded = trusted_commit(repo, head, branch=branch)
    return repo.commit(recorded) or repo.empty_tree
