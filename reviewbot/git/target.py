"""Turns what the user typed into the two trees to compare."""

import os
import re
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.text import plural
from reviewbot.git import ancestry, uncommitted
from reviewbot.git.base import choose, of_flag, start_of
from reviewbot.git.repo import Repo
from reviewbot.git.trust import differs_from_default, trusted_commit

Mode = Literal["staged", "uncommitted", "all"]


@dataclass(frozen=True)
class Target:
    """What to review. `base` and `head` are commits, or trees where there is no commit to name."""

    base: str
    head: str
    # The commit whose settings, rules, guidelines and dismissals apply.
    trusted: str
    # What is reviewed, in the user's terms.
    scope: str
    branch: str | None = None
    paths: tuple[str, ...] = ()
    title: str | None = None
    pr: int | None = None
    notes: tuple[str, ...] = ()
    # Whether `head` was made from the index or the working tree.
    uncommitted: bool = False
    # Which branch `base` is from and why, where the user named no commits.
    base_reason: str | None = None


def at_commit(repo: Repo, commit: str, scope: str, fetched: str | None = None) -> Target:
    """A target without a change, for work on a commit of the checked-out branch."""
    head = None if commit == repo.empty_tree else commit
    return Target(commit, commit, trusted_commit(repo, head, fetched=fetched), scope)


def count_edits(repo: Repo) -> Future[int]:
    """Starts counting the files with uncommitted edits, which takes git a while in a large checkout."""
    return ThreadPoolExecutor(1).submit(
        lambda: sum(not path.startswith(".harness/") for path in uncommitted.edited_paths(repo))
    )


def select(
    repo: Repo,
    words: Sequence[str],
    mode: Mode | None,
    cwd: Path,
    base: str | None = None,
    edits: Future[int] | None = None,
) -> Target:
    """The target for the arguments of `reviewbot diff`: a range or commit, paths, or both."""
    edits = edits or count_edits(repo)
    revision = words[0] if words and _is_revision(repo, words[0], cwd) else None
    typed = words[1:] if revision else words
    paths = tuple(repo.relative(path, cwd) for path in typed or (["."] if mode == "all" else []))
    if revision and mode in ("staged", "uncommitted"):
        raise ReviewbotError(f"--{mode} cannot be combined with {revision}", hint="use one or the other")
    if revision and base is not None:
        raise ReviewbotError(f"--base cannot be combined with {revision}", hint="use one or the other")
    given = None if base is None else of_flag(repo, base)
    if revision:
        target = _range(repo, revision, edits) if ".." in revision else _commit(repo, revision)
    elif mode or repo.head is None:
        target = _uncommitted(repo, mode or "uncommitted", given)
    else:
        target = _branch(repo, repo.head, given, edits)
        if paths:
            scope = f"{target.scope} and uncommitted changes"
            target = replace(target, head=uncommitted.working_tree(repo), scope=scope, uncommitted=True)
        elif target.base == target.head:
            target = _without_commits(repo, target, edits)
    if target.head == repo.head and not revision:
        target = replace(target, notes=(*target.notes, *_left_out(edits)))
    for word, path in zip(typed, paths, strict=False):
        listings = (repo.run("ls-tree", tree, "--", path) for tree in (target.head, target.base))
        if path != "." and not any(listings):
            raise _unknown(word, could_be_revision=not revision and word == words[0], cwd=cwd)
    if mode == "all":
        target = replace(target, base=repo.empty_tree, scope="whole files")
    if paths:
        target = replace(target, paths=paths, scope=f"{target.scope} in {', '.join(paths)}")
    return target


def _is_revision(repo: Repo, word: str, cwd: Path) -> bool:
    exists = os.path.lexists(cwd / word)
    if ".." in word:
        return not exists and ".." not in word.split("/")
    if not repo.commit(word):
        return False
    if exists:
        raise ReviewbotError(
            f"{word} names both a commit and a path",
            hint=f"write ./{word} for the path or {word}~0 for the commit",
        )
    return True


def _unknown(word: str, *, could_be_revision: bool, cwd: Path) -> ReviewbotError:
    if os.path.lexists(cwd / word):
        return ReviewbotError(
            f"{word} is not in the reviewed commits, or git ignores it",
            hint="name it without a range to review it as it is now, or add it with `git add -f`",
        )
    kind = "commit, branch or path" if could_be_revision else "path"
    return ReviewbotError(
        f"unknown {kind} {word!r}", hint="check the spelling; a branch may need `git fetch`"
    )


def _range(repo: Repo, text: str, edits: Future[int]) -> Target:
    left, right = (name or "HEAD" for name in re.split(r"\.\.\.?", text, maxsplit=1))
    tip, head = ancestry.resolve(repo, left), ancestry.resolve(repo, right)
    base = ancestry.merge_base(repo, tip, head, f"{left} and {right}")
    notes = []
    if base == head != tip:
        notes.append(f"{right} has no commits beyond {left}. Did you mean {right}..{left}?")
    notes += _left_out(edits) if head == repo.head else []
    trusted = trusted_commit(repo, head, before=base, named=left, branch=_starting_branch(repo, right))
    if trusted == tip and differs_from_default(repo, trusted, head):
        notes.append(f"The settings and rules of {left} were used, which differ from the default branch's.")
    return Target(base, head, trusted, text, ancestry.branch_named(repo, right), notes=tuple(notes))


def _starting_branch(repo: Repo, name: str) -> str | None:
    """The branch that a name such as `feature~2` starts from."""
    return ancestry.branch_named(repo, re.split(r"[~^]", name)[0])


def _commit(repo: Repo, name: str) -> Target:
    head = ancestry.resolve(repo, name)
    base = ancestry.first_parent(repo, head) or repo.empty_tree
    branch = ancestry.branch_named(repo, name)
    notes = []
    if branch == name:
        notes = [f"Only the last commit of {name} was reviewed. For the whole branch, write BASE..{name}."]
    trusted = trusted_commit(repo, head, before=base, branch=_starting_branch(repo, name))
    return Target(base, head, trusted, f"commit {head[:12]}", branch, notes=tuple(notes))


def _uncommitted(repo: Repo, mode: Mode, given: str | None) -> Target:
    head = uncommitted.staged_tree(repo) if mode == "staged" else uncommitted.working_tree(repo)
    trusted = trusted_commit(repo, repo.head, given=given, branch=repo.branch)
    base = repo.head or repo.empty_tree
    return Target(base, head, trusted, f"{mode} changes", repo.branch, uncommitted=True)


def _branch(repo: Repo, head: str, given: str | None, edits: Future[int]) -> Target:
    base = choose(repo, head, repo.branch, given=given, has_edits=lambda: bool(edits.result()))
    if base is None:
        raise ReviewbotError(
            "cannot tell which branch is the default",
            hint="name the target with --base, or run `git remote set-head origin --auto`",
        )
    trusted = trusted_commit(repo, head, given=given, branch=repo.branch)
    scope = f"{ancestry.short_name(base.ref)}..{repo.branch or 'HEAD'}"
    start = start_of(repo, base.forks)
    return Target(start, head, trusted, scope, repo.branch, notes=base.notes, base_reason=base.reason)


def _without_commits(repo: Repo, target: Target, edits: Future[int]) -> Target:
    """What to review of a branch that has no commits of its own."""
    if not edits.result():
        note = f"Nothing was reviewed: {target.scope} has no commits, and there are no uncommitted edits."
        return replace(target, notes=(*target.notes, note))
    notes = (*target.notes, f"{target.scope} has no commits, so the uncommitted edits were reviewed.")
    head = uncommitted.working_tree(repo)
    return replace(target, head=head, scope="uncommitted changes", notes=notes, uncommitted=True)


def _left_out(edits: Future[int]) -> list[str]:
    if not (count := edits.result()):
        return []
    return [f"Uncommitted work in {plural(count, 'file')} was left out; --uncommitted reviews it."]
