"""Chooses what a branch is compared with, so that only its own work is reviewed."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from reviewbot.core.errors import ReviewbotError
from reviewbot.git import ancestry, commits, trust
from reviewbot.git.landed import last_landed
from reviewbot.git.nearest import nearest
from reviewbot.git.repo import GitError, Repo

# git renames and deletes this key with its branch.
_LEARNED = "branch.{}.reviewbot-base"
# gh, VS Code's pull request extension and Git Town write the other keys.
_RECORDED = (
    _LEARNED,
    "branch.{}.gh-merge-base",
    "branch.{}.github-pr-base-branch",
    "git-town-branch.{}.parent",
)
_DEFAULT = "it is the default branch"
_GUESSED = "it is the nearest branch that this one grew from"


@dataclass(frozen=True)
class Base:
    """The branch that a change will be merged into, and the commits where the change starts."""

    ref: str
    # The newest commits that the change took over from its base and from the default branch.
    shared: list[str]
    # A later commit, up to which the base has received the change by a squash or a rebase.
    landed: str | None
    # A sentence that names the branch and says why it was chosen.
    reason: str
    # The reason and other remarks, unless the choice is the one that every user expects.
    notes: tuple[str, ...]

    @property
    def forks(self) -> list[str]:
        """The newest ancestors of the change that are not part of it."""
        return [self.landed] if self.landed else self.shared


def choose(
    repo: Repo,
    head: str,
    branch: str | None,
    *,
    given: str | None = None,
    for_push: bool = False,
    has_edits: Callable[[], bool] = lambda: False,
) -> Base | None:
    """The base of a branch, or None if no branch can be it. `given` is the result of `of_flag`.

    For a push, no remote is asked, and a local branch is passed over because its commits are pushed too.
    """
    default = None if given else ancestry.default_branch(repo, head, offline=for_push)
    ref, why, notes = given, "--base names it", []
    for name, why in () if given else _stated(repo, branch, default):
        found = ancestry.target_branch(repo, name, head)
        if found is None:
            notes.append(f"The base should be {name}, because {why}, but this clone has no such branch.")
        elif not for_push or found.startswith("refs/remotes/"):
            ref = found
            break
    is_stated = ref is not None
    if not (ref := ref or (default and _upstream_of(repo, default, branch))):
        return None
    tip = ancestry.resolve(repo, ref)
    forks = [ancestry.merge_base(repo, tip, head, f"{ancestry.short_name(ref)} and {branch or 'HEAD'}")]
    if is_stated and default and default != ref:
        # The branch may have been rebased onto the default branch, or have merged it, ahead of its base.
        forks = ancestry.independent(repo, [*forks, *(repo.ask("merge-base", default, head) or "").split()])
    elif not is_stated:
        why = _DEFAULT
        is_default = branch and ref == default and ref.endswith(f"/{branch}")
        if not is_default and (parent := nearest(repo, head, branch, tip, has_edits, remote_only=for_push)):
            ref, why = parent.ref, _GUESSED
            tip, forks = ancestry.resolve(repo, ref), ancestry.independent(repo, [*forks, *parent.forks])
    name = ancestry.short_name(ref)
    reason = f"The base is {name}, because {why}."
    if why != _DEFAULT:
        notes.append(f"{reason} `reviewbot diff --base` names another." if why == _GUESSED else reason)
    # A guessed branch may hold the change's own commits, which must not count as merged.
    may_have_landed = why == _DEFAULT or [repo.ask("merge-base", tip, head)] == forks
    if landed := last_landed(repo, forks[0], head, tip) if may_have_landed else None:
        notes.append(f"The commits up to {landed[:12]} were left out, because {name} has their changes.")
    return Base(ref, forks, landed, reason, tuple(notes))


def of_flag(repo: Repo, name: str) -> str:
    """What `--base` stands for. Of a branch's local and remote versions, the more current one counts."""
    head = repo.head or repo.empty_tree
    remote = ancestry.target_branch(repo, name, head) if repo.head else None
    if remote is None:
        ancestry.resolve(repo, name)
    local = f"refs/heads/{name}"
    if remote and name != repo.branch and repo.commit(local):
        return ancestry.most_current(repo, [remote, local], head)
    if (remote or name) in (f"refs/heads/{repo.branch}", "HEAD"):
        raise ReviewbotError(
            f"--base {name} is the branch under review", hint="name the branch that it will be merged into"
        )
    return remote or name


def remember(repo: Repo, branch: str, base: str | None) -> None:
    """Records the base of a branch's open pull request for later reviews. None forgets it."""
    key = _LEARNED.format(branch)
    if repo.ask("config", key) != base:
        with suppress(GitError):  # Another git may be writing its configuration.
            repo.run("config", *(("--replace-all", "--", key, base) if base else ("--unset-all", key)))


def start_of(repo: Repo, forks: list[str]) -> str:
    """The one commit to compare with."""
    try:
        return commits.combined(repo, forks)
    except GitError:  # git before 2.38 cannot combine them. With only one, more is reviewed.
        return forks[-1]


def _stated(repo: Repo, branch: str | None, default: str | None) -> Iterator[tuple[str, str]]:
    """The branches that something names as the base, each with the reason, in order of precedence."""
    if name := trust.base_setting(repo, default):
        yield name, "the `base` setting names it"
    if not branch:
        return
    entries = repo.ask("config", "-z", "--get-regexp", r"^(git-town-)?branch\..*(base|branch|parent)$") or ""
    values = {key: value for key, _, value in (entry.partition("\n") for entry in entries.split("\0"))}
    for form in _RECORDED:
        key = form.format(branch)
        # VS Code writes OWNER#REPOSITORY#BRANCH.
        name = values.get(key, "").split("#", 2 if "github-pr" in form else 0)[-1]
        if name and name != branch:
            yield name, "the pull request goes there" if form == _LEARNED else f"git's {key} names it"


def _upstream_of(repo: Repo, default: str, branch: str | None) -> str:
    """The default branch, or upstream's if the fork's is only the remote copy of the branch under review."""
    upstream = f"refs/remotes/upstream/{branch}"
    return upstream if default == f"refs/remotes/origin/{branch}" and repo.commit(upstream) else default
