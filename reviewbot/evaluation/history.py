"""Cases from a repository's own past: the commits that wrote the lines which later fixes changed."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from reviewbot.analysis.languages import language_of
from reviewbot.core.change import FileChange, SourceFile
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.filetypes import is_illustration
from reviewbot.core.text import plural
from reviewbot.evaluation.cases import Commits, EvalCase, Label, Suite, numbered
from reviewbot.git import ancestry
from reviewbot.git.blame import LoggedCommit, Origin, ordinary_commits, origins
from reviewbot.git.diff import changed_files
from reviewbot.git.objects import Blobs
from reviewbot.git.repo import Repo
from reviewbot.masking.masker import Masker
from reviewbot.workspace.content import both_sides
from reviewbot.workspace.project import Project

SEARCHED_COMMITS = 10_000
# Limits in files and lines. A larger fix does more than mend one defect, and a larger commit is bulk work.
LARGEST_FIX = (3, 40)
LARGEST_CASE = (20, 800)
# Blamed lines that are at most this far apart belong to one label.
_ONE_PLACE = 10

_FIX = re.compile(r"(?i)\b((bug|hot)?fix(e[sd])?|bug|regression)\b")
# A commit whose message matches this pattern fixes no defect, and seldom introduces one.
_HOUSEKEEPING = re.compile(
    r"""(?ix) ^(chore|style|docs?|tests?|build|ci|deps|revert)\b
    | \b( typos? | spelling | grammar | wording | docs?
    | docstrings? | documentation | comments? | changelog | lint\w* | mypy | clippy | flake8 | eslint
    | formatting | reformat\w* | style | warnings? | tests? | flaky | ci | deprecat\w+ | typing
    | type[ ](hints?|annotations?) | bump | upgrade | renam\w+ )\b"""
)
_NO_LOGIC = re.compile(r"^\W*$|^\s*(#\s|//|/\*|\*\s|(import|using|use)\s|from\s\S+\simport\s)")
_CAUTION = (
    "The labels are only the defects that a later commit fixed, so precision against them is a lower bound.",
    "They come from commit messages and blame, and some are wrong: read them in --format json.",
)


def from_history(project: Project, count: int) -> Suite:
    """Up to `count` cases, from the newest fixes first."""
    repo = project.repo
    commits = ordinary_commits(repo, SEARCHED_COMMITS) if repo.head else []
    log = {commit.commit: commit for commit in commits if not _HOUSEKEEPING.search(commit.subject)}
    blobs = Blobs(repo)
    labels: dict[LoggedCommit, list[Label]] = {}
    for fix in log.values():
        if len(labels) < count and _FIX.search(fix.subject):
            # A commit that is too large to diff, or whose files this clone lacks, makes no case.
            with suppress(ReviewbotError):
                if traced := _trace(repo, blobs, fix, log, project.masker):
                    labels.setdefault(traced[0], []).append(traced[1])
    if not labels:
        raise ReviewbotError(
            f"no fix in {plural(len(commits), 'commit')} leads back to a commit that can be replayed",
            hint="this clone is shallow: run `git fetch --unshallow`"
            if ancestry.is_shallow(repo)
            else 'it takes small commits with "fix" or "bug" in the subject; or try the built-in suite',
        )
    cases = [
        EvalCase(commit.commit[:12], Commits(repo.root.name, commit.parent, commit.commit), numbered(found))
        for commit, found in labels.items()
    ]
    short = [f"The history gave only {plural(len(cases), 'case')}."] if len(cases) < count else []
    return Suite("History", cases, [*_CAUTION, *short], from_own_past=True)


def _trace(
    repo: Repo, blobs: Blobs, fix: LoggedCommit, log: dict[str, LoggedCommit], masker: Masker
) -> tuple[LoggedCommit, Label] | None:
    """The commit that wrote most of the lines which a fix changed, and the defect as it stood there."""
    fixed_files = [file for file in changed_files(repo, blobs, fix.parent, fix.commit) if is_code(file)]
    if not within(fixed_files, LARGEST_FIX):
        return None
    files = [SourceFile(file, *both_sides(blobs, file)) for file in fixed_files]
    blamed: list[Origin] = []
    for file in files:
        if lines := [n for n in sorted(file.change.removed) if not _NO_LOGIC.match(file.old_lines[n - 1])]:
            blamed += origins(repo, fix.parent, file.change.old_path, lines)
    for commit, share in Counter(origin.commit for origin in blamed).most_common(1):
        if share * 2 <= len(blamed) or not (introducing := log.get(commit)):
            continue
        change = changed_files(repo, blobs, introducing.parent, commit)
        added = {file.path: file.added for file in change if is_code(file)}
        own = [
            origin
            for origin in blamed
            if origin.commit == commit and origin.line in added.get(origin.path, ())
        ]
        if own and within(change, LARGEST_CASE):
            return introducing, _label(fix, files, own, masker)
    return None


def _label(fix: LoggedCommit, files: Sequence[SourceFile], own: Sequence[Origin], masker: Masker) -> Label:
    places = [
        [origin for origin in own if origin.path == at.path and 0 <= origin.line - at.line <= _ONE_PLACE]
        for at in own
    ]
    densest: list[Origin] = max(places, key=len)
    # The files are masked before lines are cut, because a piece of a secret is not recognised.
    files = [
        SourceFile(file.change, masker.mask(file.old, file.path), masker.mask(file.new, file.path))
        for file in files
    ]
    message = masker.mask(fix.message)[:1500]
    parts = [f"Commit {fix.commit[:12]} later fixed a defect here. Its message:", message]
    for file in files:
        for edit in file.change.edits:
            old = "\n".join(file.old_lines[n - 1][:300] for n in edit.old)
            new = "\n".join(file.new_lines[n - 1][:300] for n in edit.new)
            parts.append(f"In {file.path} it replaced:\n{old or '(nothing)'}\nwith:\n{new or '(nothing)'}")
    first, last = min(densest), max(densest)
    return Label(path=first.path, start_line=first.line, end_line=last.line, text="\n\n".join(parts))


def is_code(file: FileChange) -> bool:
    return bool(language_of(file.path)) and not is_illustration(file.path)


def within(files: Sequence[FileChange], limit: tuple[int, int]) -> bool:
    return len(files) <= limit[0] and sum(len(file.added) + len(file.removed) for file in files) <= limit[1]
