"""Where reviews are kept: `.harness/reviews/<TS>-<slug>/`."""

import posixpath
import re
import shutil
from datetime import datetime, timedelta
from pathlib import Path

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.report import Report
from reviewbot.git import ancestry
from reviewbot.git.repo import Repo
from reviewbot.output import formats
from reviewbot.review.state import running, staleness
from reviewbot.review.state.branch_state import checked_out
from reviewbot.review.state.report_reader import load_report
from reviewbot.storage.files import inside, write_atomic
from reviewbot.storage.library import Library
from reviewbot.storage.run_folder import TIMESTAMP, RunFolder, slugify
from reviewbot.workspace.workspace import Workspace

REVIEWS = ".harness/reviews"
_JSON = "-review.json"
# Ages are capped at this many days, because folder names are compared as text with four-digit years.
_CENTURY = 36_500


class ReviewFolder(RunFolder):
    """The folder of one review. The names of its files start with its own."""

    @classmethod
    def under(cls, home: Path, slug: str) -> "ReviewFolder":
        folder = cls.create(inside(home, REVIEWS), slug)
        folder.hide_from_git()
        return folder

    @property
    def trace(self) -> Path:
        return self.file("trace.jsonl")

    def file(self, ending: str) -> Path:
        return self.path / f"{self.path.name}-{ending}"

    def save(self, report: Report, library: Library) -> None:
        write_atomic(self.file("review.json"), formats.render(report, "json", library))
        write_atomic(self.file("review.md"), formats.render(report, "markdown", library))


def slug(workspace: Workspace) -> str:
    """Names a review after its title, its branch, its files' common folder or its commit's subject."""
    target, repo = workspace.target, workspace.repo
    branch = target.branch if target.branch not in ancestry.USUAL_DEFAULTS else None
    folders = [posixpath.dirname(file.path) for file in workspace.files]
    common = posixpath.commonpath(folders) if folders else None
    name = (
        target.title or branch or common or (repo.commit(target.head) and ancestry.subject(repo, target.head))
    )
    return slugify(workspace.masker.mask(name or ""), 40) or "review"


def open_saved(repo: Repo | None, name: str | None) -> tuple[Path, Report, str | None]:
    """Returns the path and the report of a saved review, and a warning if its verdict is out of date."""
    report = load_report(path := _find(repo, name))
    warning = staleness.warning(repo, report.metadata, named=name is not None) if repo else None
    return path, report, warning


def has_review(repo: Repo) -> bool:
    return _latest(repo) is not None


def _latest(repo: Repo) -> Path | None:
    latest = checked_out(repo).read().latest
    return Path(latest) if latest and Path(latest).is_file() else None


def _find(repo: Repo | None, name: str | None) -> Path:
    """Finds a review.json by its path or part of its folder's name. The default is this branch's latest."""
    if name is None:
        if repo and (latest := _latest(repo)):
            return latest
        if repo and running.heads(repo, repo.branch, repo.head):
            raise ReviewbotError(
                "this branch has no review yet, but one is running", hint="try again when it has finished"
            )
        raise ReviewbotError(
            "this branch has no review yet", hint=f"run `reviewbot diff`, or name a review in {REVIEWS}"
        )
    given = Path(name)
    if given.is_file():
        return given.with_suffix(".json") if given.name.endswith("-review.md") else given
    if given.is_dir() and (own := sorted(given.glob(f"*{_JSON}"))):
        return own[-1]
    saved = all_reviews(repo.root if repo else Path.cwd())
    containing = [path for path in saved if name in path.parent.name]
    if matches := [path for path in containing if path.parent.name == name] or containing:
        return matches[-1]
    raise ReviewbotError(
        f"there is no review named {name!r}", hint=f"give a folder in {REVIEWS}, or a review.json"
    )


def all_reviews(home: Path) -> list[Path]:
    """Lists the saved review.json files, oldest first."""
    return sorted(inside(home, REVIEWS).rglob(f"*{_JSON}"), key=lambda path: path.parent.name)


def delete_older(home: Path, days: int) -> int:
    """Deletes the reviews that are at least this old, and returns how many there were."""
    limit = f"{datetime.now() - timedelta(days=min(days, _CENTURY)):{TIMESTAMP}}"
    folders = (path for path in inside(home, REVIEWS).glob("*/") if re.match(r"\d{8}_\d{6}-", path.name))
    old = [path for path in folders if path.name[: len(limit)] <= limit and not path.is_symlink()]
    for path in old:
        shutil.rmtree(path)
    return len(old)
