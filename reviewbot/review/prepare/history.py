"""What the repository's past says about a change: the fixes that it touches, and the files that it omits."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import groupby
from time import gmtime, strftime

from reviewbot.core.change import FileChange
from reviewbot.core.filetypes import is_asset, is_data, is_illustration
from reviewbot.core.text import decode, one_line, quoted, show_path, split_lines
from reviewbot.git.history import PastCommit, commits_touching, differing, last_writers
from reviewbot.git.repo import GitError
from reviewbot.review.prepare.prompts import abridged
from reviewbot.review.prepare.skips import is_lock_file
from reviewbot.workspace.workspace import Workspace

MAX_CHARACTERS = 4_000
# The work is limited by counts and not by a clock, so that one change always gets the same text.
_SEARCHED_COMMITS = 3_000
_COMMITS_A_FILE = 40
_MAX_FILES = 20
# A change of more lines than this is seldom a single shard.
_ONE_SHARD_LINES = 1_500
# Blaming a file costs one unit for each commit that it goes back, and `_BLAME_START` units to start.
_BLAME_BUDGET = 8_000
_BLAME_START = 500
_MAX_SPANS = 200
_MAX_FIXES = 6
_MAX_COMPANIONS = 5
# A commit of more files than this is bulk work: it ties no files together, and its subject explains no line.
_BULK = 20
# A companion changed in at least 4 of a file's last 12 commits, and in at least 60% of them.
_RECENT, _LEAST_TOGETHER, _LEAST_SHARE = 12, 4, 0.6

_RELEASE = re.compile(r"(?i)(chore\S*: )?((prepare (for )?)?release|bump|version bump|v?\d+\.\d+)\b")
_URGENT = re.compile(r"(?i)\b(revert\w*|regression|security|vulnerab\w+|xss|csrf|ssrf|cve|hotfix)\b")
_FIX = re.compile(
    r"(?i)\b((bug)?fix(e[sd]|ing)?|bug|crash\w*|leak\w*|race|deadlock|workaround|prevent\w*|avoid\w*)\b"
)
_NO_DEFECT = re.compile(
    r"""(?ix) ^\W*(feat(ure)?|chore|style|docs?|tests?|build|ci|refactor|ux)\b
    | \b( typos? | spelling | grammar | wording | \w*lint\w* | rubocop | mypy | formatting | indentation
    | whitespace | (the[ ])?build | type[ -]?(errors?|checks?) | deprecat\w+ )\b
    | \bfix\w*:?[ ](\w+[ ])?(tests?|specs?|types?|docs?|comments?|warnings?)\b | ^\W*(\w+[ ])?fix\w*\W*$"""
)
# Trailers, headings, links and a squashed branch's list of commits say nothing about the defect.
_NO_EXPLANATION = re.compile(
    r"(?i)^\s*([\w-]+-(by|id):|[*#<(]|-{3}|- \[|https?:|(fix|close|resolve|ref)\w*:? \S+$|\W*$)"
)
_NO_LOGIC = re.compile(r"^\W*(end)?\W*$|^\s*(#\s|//|/\*|\*\s|(import|using|use)\s|from\s\S+\simport\s)")
_ROUTINE = re.compile(
    r"""(?ix) (^|/)( change(s|log)[^/]* | (history|news|releases?|authors|version)(\.\w+)? )$
    | (^|/)( \.changeset | changelog\.d | release[-_]?notes | locales? | i18n | l10n | translations? | lang )/
    | (^|/)( dist | vendor | node_modules | __snapshots__ )/ | \.min\.\w+$
    | \.(pot?|xlf|xliff|arb|resx|strings|map)$"""
)


class Histories:
    """Gives `history_of` for each shard. That of a whole change can be read ahead, as git does the work."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._early: dict[frozenset[str], Future[list[str]]] = {}

    def start_early(self, files: Collection[FileChange]) -> None:
        if sum(len(file.added) + len(file.removed) for file in files) <= _ONE_SHARD_LINES:
            paths = frozenset(file.path for file in files)
            self._early[paths] = ThreadPoolExecutor(1).submit(history_of, self._workspace, paths)

    def of(self, paths: Collection[str]) -> list[str]:
        early = self._early.get(frozenset(paths))
        return early.result() if early else history_of(self._workspace, paths)


def history_of(workspace: Workspace, paths: Collection[str]) -> list[str]:
    """Masked blocks of text about these changed files, from the commits up to the change's base."""
    files = [
        file
        for file in workspace.files
        if file.path in paths and file.old_blob and file.edits and _matters(workspace, file.path)
    ]
    # Programs come before tests and documents, and larger edits before smaller ones.
    files.sort(key=lambda file: (is_illustration(file.path), -len(file.removed), file.path))
    del files[_MAX_FILES:]
    blocks: list[str] = []
    # The history is an aid, so a clone that cannot give it still gets its review.
    with suppress(GitError):
        if files and (base := workspace.repo.commit(workspace.target.base)):
            names = [file.old_path for file in files]
            past = commits_touching(workspace.repo, base, names, _SEARCHED_COMMITS, _COMMITS_A_FILE)
            past = [
                commit for commit in past if len(commit.paths) <= _BULK and not _RELEASE.match(commit.message)
            ]
            blocks += _companions(workspace, files, past)
            blocks[:0] = _fixes(workspace, base, files, past)
    while sum(map(len, blocks)) > MAX_CHARACTERS:
        blocks.remove(max(blocks, key=len))
    return blocks


def _matters(workspace: Workspace, path: str) -> bool:
    return not (
        _ROUTINE.search(path) or is_lock_file(path) or is_asset(path) or workspace.masker.withholds(path)
    )


def _fixes(
    workspace: Workspace, base: str, files: Sequence[FileChange], past: Sequence[PastCommit]
) -> Iterator[str]:
    """A block for each fix that wrote lines which the change removes or edits."""
    fixes = {commit.commit: commit for commit in past if _is_fix(_subject(commit))}
    places: dict[str, list[str]] = {}
    budget = _BLAME_BUDGET
    for file in files:
        own = [fix for fix in fixes.values() if file.old_path in fix.paths]
        own = [fix for fix in own if fix.depth + _BLAME_START <= budget]
        if not own or is_illustration(file.path) or is_data(file.path):
            continue
        if not (spans := _spans(_lost_lines(workspace, file))[:_MAX_SPANS]):
            continue
        budget -= own[-1].depth + _BLAME_START
        writers = last_writers(workspace.repo, base, file.old_path, spans, min(fix.timestamp for fix in own))
        for fix in own:
            if lines := sorted(line for line, commit in writers.items() if commit == fix.commit):
                numbers = [f"{span[0]}-{span[-1]}" if span[1:] else str(span[0]) for span in _spans(lines)]
                place = f"{show_path(file.old_path)} (old lines {abridged(numbers)})"
                places.setdefault(fix.commit, []).append(place)
    touched = [fixes[commit] for commit in places]
    touched.sort(key=lambda fix: (not _URGENT.search(_subject(fix)), fix.depth))
    for fix in touched[:_MAX_FIXES]:
        date = strftime("%Y-%m-%d", gmtime(min(fix.timestamp, 2**33)))
        yield (
            f"The change removes or edits lines that commit {fix.commit[:10]} of {date} wrote: "
            f"{workspace.masker.mask(abridged(places[fix.commit], 3))}\n"
            + quoted(_summary(workspace.masker.mask(fix.message)))
        )


def _subject(commit: PastCommit) -> str:
    return commit.message.partition("\n")[0][:300]


def _is_fix(subject: str) -> bool:
    return bool(_URGENT.search(subject) or (_FIX.search(subject) and not _NO_DEFECT.search(subject)))


def _lost_lines(workspace: Workspace, file: FileChange) -> list[int]:
    """The removed lines that hold logic, except those that were only moved or indented."""
    old, new = (split_lines(decode(side)) for side in workspace.blobs.sides(file))
    kept = {new[line - 1].strip() for line in file.added if line <= len(new)}
    return [
        line
        for line in sorted(file.removed)
        if line <= len(old) and old[line - 1].strip() not in kept and not _NO_LOGIC.match(old[line - 1][:200])
    ]


def _spans(lines: Sequence[int]) -> list[range]:
    """Sorted line numbers as runs of consecutive ones."""
    runs = (list(run) for _, run in groupby(enumerate(lines), key=lambda pair: pair[1] - pair[0]))
    return [range(run[0][1], run[-1][1] + 1) for run in runs]


def _summary(message: str) -> str:
    """A commit's subject, and the start of its explanation if it has one."""
    subject, _, body = message.partition("\n")
    # After a squashed branch's first bullet, all text belongs to single commits of that branch.
    lines = re.split(r"(?m)^\* ", body)[0].split("\n")
    explanation = " ".join(line for line in lines if not _NO_EXPLANATION.match(line))
    return f"{one_line(subject, 160)}\n{one_line(explanation, 220)}"


def _companions(workspace: Workspace, files: Sequence[FileChange], past: Sequence[PastCommit]) -> list[str]:
    """One block on the files that usually change with these and did not, or none."""
    strongest: dict[str, tuple[float, int, int, str]] = {}
    for file in files:
        if is_illustration(file.path):
            continue
        own = [commit for commit in past if file.old_path in commit.paths][:_RECENT]
        for other, count in Counter(path for commit in own for path in commit.paths).items():
            if count >= _LEAST_TOGETHER and count >= _LEAST_SHARE * len(own) and _matters(workspace, other):
                tie = (count / (len(own) + 1), count, len(own), file.path)
                strongest[other] = max(tie, strongest.get(other, tie))
    # The whole trees are compared, since the review may be limited to some paths.
    changed = differing(workspace.repo, workspace.target.base, workspace.target.head, strongest)
    left = [path for path in strongest if path not in changed and path in workspace.head.tree.entries]
    lines = []
    for other in sorted(left, key=lambda path: (-strongest[path][0], path))[:_MAX_COMPANIONS]:
        _, count, total, path = strongest[other]
        lines.append(
            f"- {show_path(other)} changed with {show_path(path)} in {count} of its last {total} commits"
        )
    heading = "These files usually change together with the changed ones, and did not change now:"
    return [workspace.masker.mask("\n".join([heading, *lines]))] if lines else []
