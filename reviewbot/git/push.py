"""What a push sends that the remote does not have."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from reviewbot.core.errors import ReviewbotError
from reviewbot.git import ancestry, commits, tags
from reviewbot.git.base import Base, choose, start_of
from reviewbot.git.diff import files_by_commit
from reviewbot.git.repo import GitError, Repo, input_lines
from reviewbot.git.target import Target
from reviewbot.git.trust import trusted_commit


@dataclass(frozen=True)
class Update:
    """One line of a pre-push hook's input."""

    local_ref: str
    local: str
    remote_ref: str
    remote: str

    @property
    def name(self) -> str:
        return self.remote_ref.split("/", 2)[-1]

    @property
    def is_notes(self) -> bool:
        return self.remote_ref.startswith("refs/notes/") and not self.local_ref.startswith("refs/heads/")


@dataclass(frozen=True)
class Push:
    """What one pushed ref adds to the remote."""

    # The branch or tag on the remote.
    name: str
    # The local branch, if one is being pushed.
    branch: str | None
    head: str
    commits: list[str]
    # The newest ancestors of `head` whose work a remote has. Several after a merge, none for a first push.
    known: list[str]
    # The tip of the default branch.
    default: str | None
    # Whether models review it. Otherwise it is only scanned for secrets.
    gated: bool
    # Whether the commits hold git notes, and not code.
    notes: bool = False
    # What is pushed besides commits: annotated tags, nested ones too, and a blob that a tag names.
    objects: list[str] = field(default_factory=list)
    # False for notes and for other tools' data, such as git-bug's issues.
    is_code: bool = True
    # Where `reviewbot diff` starts on this branch, if such a review covers all that is pushed.
    forks: list[str] = field(default_factory=list)
    # Which branch is the base and why, and what the report should say about that.
    base_reason: str | None = None
    remarks: list[str] = field(default_factory=list)


def read_updates(text: str, environ: Mapping[str, str]) -> list[Update]:
    """Parses a pre-push hook's input, or the variables that the pre-commit framework sets instead."""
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


def outgoing(
    repo: Repo, remote: str, updates: Iterable[Update], branches: Sequence[str] | None = None
) -> list[Push]:
    """One `Push` for each pushed commit with new history, and one for all other annotated tags.

    `branches` are patterns for the branches that models review. Commits on others count as unreviewed.
    """

    def is_gated(ref: str) -> bool:
        return branches is None or any(fnmatchcase(ref, pattern) for pattern in branches)

    def gated_branches_first(update: Update) -> tuple[bool, bool]:
        return not is_gated(update.name), not update.remote_ref.startswith("refs/heads/")

    updates = sorted(updates, key=gated_branches_first)
    held = _held_by(repo, remote)
    for update in updates:
        if update.remote.strip("0") and repo.commit(update.remote):
            held.append((update.name, update.remote))
    pushes: dict[str, Push] = {}
    only_tags: list[Push] = []
    for update in (update for update in updates if update.local.strip("0")):
        objects, head = tags.unwrap(repo, update.local), repo.commit(update.local)
        if head in pushes:
            pushes[head] = replace(pushes[head], objects=[*pushes[head].objects, *objects])
            continue
        # Commits on any remote's default branch, such as a fork's upstream, are not the pusher's work.
        ref = (tip := head or repo.head) and ancestry.default_branch(repo, tip, offline=True)
        default = repo.commit(ref) if ref and ref.startswith("refs/remotes/") else None
        is_code = not (update.is_notes or _is_data(repo, update, head, default))
        gated = is_gated(update.name) and is_code
        excluded = [commit for name, commit in held if is_gated(name) or not gated]
        excluded += [default] if default else []
        new, known = _commits_beyond(repo, head, excluded) if head else ([], [])
        local = ancestry.branch_named(repo, update.local_ref) if new else None
        base = _base_of(repo, head, local) if head and new and is_code else None
        if head and base and (published := _published(repo, base, is_gated if gated else None)):
            new, known = _commits_beyond(repo, head, [*excluded, *published])
        if head and new:
            push = Push(
                update.name, local, head, new, known, default, gated, update.is_notes, objects, is_code
            )
            pushes[head] = _with_base(repo, push, base) if base else push
        elif objects:
            tip = tip or repo.empty_tree
            only_tags.append(Push(update.name, None, tip, [], [tip], default, False, objects=objects))
    if only_tags[1:]:  # `git push --tags` can send hundreds, and the settings need to be read only once.
        objects = [name for push in only_tags for name in push.objects]
        only_tags = [replace(only_tags[0], name=f"{len(only_tags)} tags", objects=objects)]
    return [*pushes.values(), *only_tags]


def _is_data(repo: Repo, update: Update, head: str | None, default: str | None) -> bool:
    """Whether a ref is no branch or tag and has a history of its own. Gerrit's `refs/for/` has not."""
    if any(ref.startswith(("refs/heads/", "refs/tags/")) for ref in (update.local_ref, update.remote_ref)):
        return False
    code = [commit for commit in (default, repo.head) if commit]
    return bool(head and code and not repo.ask("merge-base", head, *code))


def _base_of(repo: Repo, head: str, branch: str | None) -> Base | None:
    with suppress(ReviewbotError):  # A branch that shares no history with its base is pushed like any other.
        return choose(repo, head, branch, for_push=True)
    return None


def _published(repo: Repo, base: Base, is_gated: Callable[[str], bool] | None) -> list[str]:
    """Where the branch starts on its base, if a remote such as a fork's upstream has these very commits."""
    if not base.ref.startswith("refs/remotes/"):
        return []
    if is_gated and not is_gated(ancestry.plain_name(base.ref, repo.text("remote").split())):
        return []
    return [fork for fork in base.shared if commits.contains(repo, base.ref, fork)]


def _with_base(repo: Repo, push: Push, base: Base) -> Push:
    """The push without what a remote's base has received by a squash, and with the start of its branch."""
    known, remarks = push.known, list(base.notes)
    if base.landed and base.ref.startswith("refs/remotes/"):
        known = ancestry.independent(repo, [*known, base.landed])
    # A base that is only in this clone leaves out commits that the push must have reviewed.
    if set(ancestry.independent(repo, [*known, *base.forks])) != set(known):
        return push
    return replace(push, known=known, forks=base.forks, base_reason=base.reason, remarks=remarks)


def _commits_beyond(repo: Repo, head: str, excluded: Iterable[str]) -> tuple[list[str], list[str]]:
    """The commits that only `head` has, and its newest ancestors that the excluded commits have too."""
    wanted = input_lines([head, *(f"^{commit}" for commit in excluded)])
    listing = repo.text("rev-list", "--boundary", "--stdin", stdin=wanted).split()
    edge = [line[1:] for line in listing if line.startswith("-")]
    return [line for line in listing if not line.startswith("-")], ancestry.independent(repo, edge)


def _held_by(repo: Repo, remote: str) -> list[tuple[str, str]]:
    """The branches of a remote, given by name or address, with their commits as they were last seen."""
    names = repo.text("remote").split()
    if remote not in names:
        remote = next((name for name in names if repo.ask("remote", "get-url", name) == remote), "")
    prefix = f"refs/remotes/{remote}/"
    return [(ref.removeprefix(prefix), commit) for ref, commit in repo.refs(prefix).items()] if remote else []


def target_of(repo: Repo, push: Push) -> Target:
    """The change that the push adds to what the remote has."""
    base, paths = push.known[0] if push.known else repo.empty_tree, tuple[str, ...]()
    if push.known[1:]:
        try:
            base = commits.combined(repo, push.known)
        except GitError:  # git before 2.38 cannot do this merge. Skip the files that only others changed.
            files = (file for _, (file, *_) in files_by_commit(repo, push.commits))
            paths = tuple({path for file in files for path in (file.old_path, file.path)})
            base = base if paths else push.head
    trusted = trusted_commit(
        repo,
        push.head,
        before=base if push.commits or not push.default else None,
        branch=push.branch or push.name,
        offline=bool(push.default),
    )
    target = Target(base, push.head, trusted, f"push to {push.name}", push.branch, paths)
    return replace(target, notes=tuple(push.remarks), base_reason=push.base_reason)


def branch_target(repo: Repo, push: Push, pushed: Target) -> Target | None:
    """The whole branch, as `reviewbot diff` and a pull request see it. None if that is what is pushed."""
    if not push.forks or set(push.forks) == set(push.known):
        return None
    return replace(pushed, base=start_of(repo, push.forks), paths=())
