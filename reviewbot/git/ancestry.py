"""Branches, merge bases and parents."""

from collections.abc import Sequence

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.text import decode
from reviewbot.git.repo import GitError, Repo, path_list

USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
_RECENT = 20
_DEEPEN = "this clone is shallow: run `git fetch --unshallow`"


def short_name(ref: str) -> str:
    return ref.removeprefix("refs/heads/").removeprefix("refs/remotes/")


def plain_name(ref: str, remotes: Sequence[str]) -> str:
    """A branch's name without its remote's."""
    name = short_name(ref)
    prefixes = (f"{remote}/" for remote in remotes if not ref.startswith("refs/heads/"))
    return name.removeprefix(next(filter(name.startswith, prefixes), ""))


def branch_tips(repo: Repo) -> dict[str, str]:
    """The commit of each local and remote branch, by the ref's full name."""
    tips = repo.refs("refs/heads", "refs/remotes")
    return {ref: tip for ref, tip in tips.items() if not ref.endswith("/HEAD")}


def resolve(repo: Repo, name: str) -> str:
    if commit := repo.commit(name):
        return commit
    remote = f"origin/{name}"
    hint = f"did you mean {remote}?" if repo.commit(remote) else "check the spelling, or run `git fetch`"
    raise ReviewbotError(f"unknown commit or branch {name!r}", hint=hint)


def independent(repo: Repo, commits: list[str]) -> list[str]:
    """The commits that are no ancestor of another one among them."""
    return repo.text("merge-base", "--independent", *commits).split() if commits[1:] else commits


def branch_named(repo: Repo, name: str) -> str | None:
    """The branch that user input such as `HEAD` or `feature` stands for, if it is one."""
    ref = repo.ask("rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", name) or ""
    return short_name(ref) if ref.startswith(("refs/heads/", "refs/remotes/")) else None


def is_shallow(repo: Repo) -> bool:
    return repo.ask("rev-parse", "--is-shallow-repository") == "true"


def merge_base(repo: Repo, base: str, head: str, names: str) -> str:
    if found := repo.ask("merge-base", base, head):
        return found
    hint = _DEEPEN if is_shallow(repo) else "name two commits of one history, or use --all for whole files"
    raise ReviewbotError(f"{names} have no commit in common", hint=hint)


def first_parent(repo: Repo, commit: str) -> str | None:
    """A commit's first parent, or None for a root. Raises where a shallow clone lacks the parent."""
    header = repo.text("cat-file", "commit", commit).partition("\n\n")[0].split("\n")
    parent = next((line.split()[1] for line in header if line.startswith("parent ")), None)
    if parent and not repo.commit(parent):
        raise ReviewbotError(f"the parent of {commit[:12]} is not here", hint=_DEEPEN)
    return parent


def subject(repo: Repo, commit: str) -> str:
    return repo.text("cat-file", "commit", commit).partition("\n\n")[2].partition("\n")[0]


def deleted(repo: Repo, base: str, head: str) -> list[str]:
    """The deleted paths, including the old paths of renames."""
    return path_list(repo.run("diff-tree", "-r", "-z", "--name-only", "--diff-filter=D", base, head, "--"))


def renames(repo: Repo, base: str, head: str) -> dict[str, str]:
    """Maps the old path of each renamed file to its new path."""
    flags = ("-r", "-z", "-M", "-l1000", "--name-status", "--diff-filter=R")
    fields = path_list(repo.run("diff-tree", *flags, base, head, "--"))
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def renamed_to(repo: Repo, path: str, tip: str = "HEAD") -> str | None:
    """The file's new path, if the last commit that touched `path` renamed it."""
    commit = repo.ask("rev-list", "-1", "--full-history", "--no-merges", tip, "--", path)
    parent = commit and repo.commit(f"{commit}^")
    if not commit or not parent or path not in deleted(repo, parent, commit):
        return None
    return renames(repo, parent, commit).get(path)


def commits_of(repo: Repo, path: str, *revisions: str) -> list[str]:
    """The latest commits that touched a path, newest first. `revisions` are as for `git rev-list`."""
    flags = (f"--max-count={_RECENT}", "--full-history", "--no-merges")
    return (repo.ask("rev-list", *flags, *revisions, "--", path) or "").split()


def former_tips(repo: Repo, branch: str) -> list[str]:
    """The commits that a local branch was at lately, with those that an amend or a rebase replaced."""
    flags = (f"--max-count={_RECENT}", "--walk-reflogs")
    return (repo.ask("rev-list", *flags, f"refs/heads/{branch}", "--") or "").split()


def text_at(repo: Repo, revision: str, path: str) -> str:
    """A file as a commit has it. Empty if the commit lacks it, or git cannot read it."""
    return decode(repo.run("cat-file", "blob", f"{revision}:{path}", ok=(0, 128)))


def default_branch(repo: Repo, head: str, *, offline: bool = False) -> str | None:
    """The ref that `head` will be merged into. A local branch counts only without a remote one."""
    found = [ref for name in _main_remotes(repo) if (ref := _default_of(repo, name, offline))]
    if found:
        return most_current(repo, found, head)
    local = [f"refs/heads/{name}" for name in (*USUAL_DEFAULTS, repo.ask("config", "init.defaultBranch"))]
    return next(iter(_existing(repo, local)), None)


def target_branch(repo: Repo, name: str, head: str) -> str | None:
    """The ref for a target such as `develop` or `origin/develop`. A remote's wins over a local one."""
    remote = [f"refs/remotes/{remote}/{name}" for remote in _main_remotes(repo)]
    found = list(_existing(repo, [*remote, f"refs/remotes/{name}", f"refs/heads/{name}"]))
    return most_current(repo, [ref for ref in found if ref in remote] or found[:1], head) if found else None


def most_current(repo: Repo, refs: Sequence[str], head: str) -> str:
    """Of a branch's copies, any of which can lag, the first that leaves the fewest commits to review."""
    if not refs[1:]:
        return refs[0]
    return min(refs, key=lambda ref: int(repo.text("rev-list", "--count", head, f"^{ref}", "--")))


def _main_remotes(repo: Repo) -> list[str]:
    remotes = repo.text("remote").split()
    return [name for name in ("upstream", "origin") if name in remotes] or remotes


def _existing(repo: Repo, refs: Sequence[str]) -> dict[str, str]:
    """Those of the refs that exist, in their order. A symbolic ref maps to its target."""
    listing = repo.text("for-each-ref", "--format=%(refname) %(symref)", *refs)
    found = {name: target for name, _, target in (line.partition(" ") for line in listing.split("\n"))}
    return {ref: found[ref] for ref in refs if ref in found}


def _default_of(repo: Repo, remote: str, offline: bool) -> str | None:
    prefix = f"refs/remotes/{remote}/"
    refs = _existing(repo, [prefix + name for name in ("HEAD", *USUAL_DEFAULTS)])
    if refs.get(f"{prefix}HEAD"):
        return refs[f"{prefix}HEAD"]
    usual = [prefix + name for name in USUAL_DEFAULTS if prefix + name in refs]
    if len(usual) != 1 and not offline and repo.text("for-each-ref", "--count=1", prefix):
        try:
            answer = repo.run("ls-remote", "--symref", "--", remote, "HEAD", timeout=5)
        except GitError:
            answer = b""  # The remote cannot be reached, so the usual names decide.
        branch = answer.decode(errors="replace").partition("\t")[0].removeprefix("ref: refs/heads/")
        if branch and _existing(repo, [prefix + branch]):
            return prefix + branch
    return usual[0] if usual else None
