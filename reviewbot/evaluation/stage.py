"""Sets up an evaluation case in a repository that holds its change and earlier history, but nothing later."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from reviewbot.core.errors import IncompleteError
from reviewbot.core.text import one_line, plural
from reviewbot.evaluation.cases import Commits, EvalCase, Files
from reviewbot.git import replay
from reviewbot.git.repo import GitError, Repo
from reviewbot.git.target import Target
from reviewbot.storage.places import cache_folder


def home() -> Path:
    return cache_folder() / "eval"


@dataclass(frozen=True)
class Sources:
    """Where a case's commits are looked for."""

    folder: Path | None
    current: Repo | None
    say: Callable[[str], None]

    def repo_with(self, commits: Commits) -> Repo:
        joined, wanted = commits.repo.replace("/", "+"), (commits.base, commits.head)
        names = (commits.repo, joined, commits.repo.rpartition("/")[2])
        places = [self.folder / f"{name}{end}" for name in names for end in ("", ".git") if self.folder]
        fetched = home() / "repos" / joined
        for repo in (*map(replay.open_at, places), self.current, replay.open_at(fetched)):
            if repo and all(map(repo.commit, wanted)):
                return repo
        self.say(f"Fetching {commits.repo}.")
        try:
            return replay.fetch(fetched, commits.remote, wanted)
        except GitError as error:
            raise IncompleteError(
                f"no copy of {commits.repo} here has both commits, and {error}",
                hint="clone it, fetch both commits, and name the folder that holds the clone with --repos",
            ) from None


@contextmanager
def staged(case: EvalCase, source_repo: Repo | None) -> Iterator[tuple[Repo, Target]]:
    source = case.source
    with replay.throwaway(home() / "work", source_repo) as repo:
        notes = []
        if isinstance(source, Files):
            base, head = (replay.commit_files(repo, files) for files in (source.base, source.head))
        else:
            lost = _lost(repo, source)
            base, head = source.base, replay.commit_tree(repo, source.head, source.base)
            if lost:
                names = one_line(", ".join(lost), 200)
                notes.append(
                    f"Left out {plural(len(lost), 'file')} that the repository's copy lacks: {names}"
                )
        yield repo, Target(base, head, base, case.id, notes=tuple(notes))


def _lost(repo: Repo, commits: Commits) -> list[str]:
    """The files whose content a partial clone lacks. Raises if the change touches one of them."""
    before, after = (replay.lost_files(repo, commit) for commit in (commits.base, commits.head))
    if changed := sorted(path for path, _ in before.items() ^ after.items()):
        raise IncompleteError(
            f"the copy of {commits.repo} lacks the content of {changed[0]}, which this case changes",
            hint="use a clone that was made without --filter",
        )
    return sorted(after)
