"""What a council is asked, and all that its agents are shown: masked, and within limits."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from reviewbot.config.load import Config
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.filetypes import is_binary, is_secret_file
from reviewbot.core.reading import reading_of
from reviewbot.core.stand_ins import tool_behind
from reviewbot.core.text import MASK, decode, plural, quoted, show_path, split_lines
from reviewbot.council import domains
from reviewbot.council.jobs import CouncilRequest
from reviewbot.council.members import for_council
from reviewbot.council.replies import Cited
from reviewbot.git.repo import Repo
from reviewbot.git.snapshot import snapshot
from reviewbot.git.target import Target, at_commit, select
from reviewbot.masking.masker import Masker
from reviewbot.masking.scanner import Scanner
from reviewbot.review.public.change import read_change
from reviewbot.review.public.findings import Locator
from reviewbot.workspace import listing
from reviewbot.workspace.project import Project
from reviewbot.workspace.workspace import Workspace

MAX_QUESTION = 20_000
# Each agent reads all the material, so it must fit in one model's context along with the debate.
MAX_BYTES = 400_000


@dataclass
class CouncilSetup:
    """A request, checked and opened: its settings, its domain and the code that it is about."""

    request: CouncilRequest
    config: Config
    masker: Masker
    domain: domains.Domain
    # The workspace is None outside a repository.
    workspace: Workspace | None
    intent: str

    @classmethod
    def open(
        cls, request: CouncilRequest, scanner: Scanner, environ: Mapping[str, str], *, fetch: bool = True
    ) -> "CouncilSetup":
        """Checks the request and opens its code. Without `fetch`, a pull request is left out."""
        repo = _repository(request.cwd)
        _check(request, repo)
        flags, intent = {"engine": list(request.engines)} if request.engines else {}, ""
        project, workspace, pulled = Project.open(repo, environ, flags, scanner=scanner), None, None
        if request.pr and fetch:
            found, intent = _pull_request(request.pr, repo, scanner, environ, flags)
            project = replace(project, clone=found.repo, masker=found.masker)
            pulled = replace(found.target, title=None)
        if project.clone:
            workspace = project.workspace(_target(request, project.repo, pulled))
            if pulled or not request.pr:
                request = request.model_copy(update={"target": request.target or workspace.target})
        config = for_council((workspace or project).config, request.timeout)
        domain = domains.choose(request.question, request.domain, config.library)
        return cls(request, config, project.masker, domain, workspace, intent)

    @cached_property
    def tree(self) -> str | None:
        """The id of the tree that agents can read. Unlike a commit's id, it survives a reworded commit."""
        workspace = self.workspace
        return workspace.repo.text("rev-parse", f"{workspace.target.head}^{{tree}}") if workspace else None

    @contextmanager
    def workdir(self) -> Iterator[Path]:
        if self.workspace:
            with snapshot(self.workspace.head.tree, self.masker) as folder:
                yield folder
        else:
            with tempfile.TemporaryDirectory(prefix="reviewbot-empty-") as empty:
                yield Path(empty).resolve()


def _repository(cwd: Path) -> Repo | None:
    try:
        return Repo.discover(cwd)
    except ReviewbotError:
        # A checkout that git refuses, such as another user's, must not be treated as a plain folder.
        if any(
            (folder / ".git").is_file() or (folder / ".git/HEAD").is_file() for folder in (cwd, *cwd.parents)
        ):
            raise
        return None


def _target(request: CouncilRequest, repo: Repo, pulled: Target | None) -> Target:
    """The change that the council was first shown if git still has it, and otherwise the present one."""
    first, head = request.target, repo.head or repo.empty_tree
    needed = (first.base, first.head, first.trusted) if first else ()
    kept = first if all(repo.ask("cat-file", "-t", revision) for revision in needed) else None
    try:
        now = pulled or (
            select(repo, [request.diff], None, request.cwd) if request.diff else at_commit(repo, head, "")
        )
    except ReviewbotError:
        if kept:
            return kept  # The branch that was first asked about may be gone.
        raise
    if not first or (first.base, first.head) == (now.base, now.head):
        return now
    read = f"as it was then, at {kept.head[:12]}" if kept else "as it is now, because git had no copy"
    note, target = f"The code has changed since the question was put. It was read {read}.", kept or now
    return replace(target, notes=(*target.notes, note))


def _check(request: CouncilRequest, repo: Repo | None) -> None:
    if not request.question.strip():
        raise ReviewbotError("the question is empty", hint='ask one: reviewbot council "Should we ...?"')
    if len(request.question) > MAX_QUESTION:
        raise ReviewbotError(
            f"the question has {len(request.question):,} characters, and the limit is {MAX_QUESTION:,}",
            hint="put the background in a file, and attach it with --file",
        )
    for flag, value in (("--diff", request.diff), ("--pr", request.pr)):
        if value is not None and not value.strip():
            raise ReviewbotError(f"{flag} is empty", hint=f"name the change, or leave out {flag}")
    if request.diff and request.pr:
        raise ReviewbotError("--diff cannot be combined with --pr", hint="use one or the other")
    if request.diff and not repo:
        raise ReviewbotError("--diff needs a git repository", hint="run it in one, or attach a --file")


def _pull_request(
    word: str, clone: Repo | None, scanner: Scanner, environ: Mapping[str, str], flags: dict[str, list[str]]
) -> tuple[Workspace, str]:
    from reviewbot.github.api.connect import connect, of_branch
    from reviewbot.github.api.pulls import PullApi
    from reviewbot.github.pr.collect import PullOptions, collect

    client, number = connect(clone, environ, word)
    api = PullApi(client, number or of_branch(client, clone))
    found = collect(api, clone, environ, scanner, PullOptions(post=False, flags=flags))
    return found.workspace, found.request.intent


class Briefing:
    """The masked material for the prompts. Create it after the snapshot, which finds secrets to mask."""

    def __init__(self, setup: CouncilSetup) -> None:
        self.setup, masker = setup, setup.masker
        self.scope: str | None = None
        self.notes: list[str] = []
        # What should have been shown and could not be.
        self.gaps: list[str] = []
        self._attached: dict[str, list[str]] = {}
        self._listings: list[str] = []
        self._locator: Locator | None = None
        if setup.workspace:
            self._read_change(setup.workspace)
        for name in setup.request.files:
            path, text = self._read_file(name)
            self._attached[path] = split_lines(masker.mask(text, path))
        self._files = [
            self._render(show_path(path), listing.whole_rows(lines)) for path, lines in self._attached.items()
        ]
        self.question = masker.mask(setup.request.question.strip())
        _refuse_above(sum(len(text.encode()) for text in (*self._files, *self._listings)), "the material")

    def _render(self, heading: str, rows: list[listing.ListingRow]) -> str:
        if cut := len(listing.cut_lines(rows)):
            self.notes.append(f"{heading}: {plural(cut, 'long line')} cut.")
        return listing.render(heading, rows)

    def _read_change(self, workspace: Workspace) -> None:
        changed, request = {}, self.setup.request
        self.notes += workspace.target.notes
        self.notes += workspace.settings_notes()
        if request.diff or workspace.target.pr:
            read, self.scope = read_change(workspace), workspace.target.scope
            changed = read.masked(workspace.masker)
            if not changed:
                raise ReviewbotError(
                    f"{self.scope} has no change that can be shown",
                    hint="`reviewbot diff --dry-run` lists a range's files, and why any is skipped",
                )
            self._listings = [
                self._render(listing.heading(file), listing.rows(file)) for file in changed.values()
            ]
            self.gaps += [f"{path} was not shown: {why}" for path, why in read.unreadable.items()]
            self.notes += [f"{path} was not shown: {why}." for path, why in read.skipped.items()]
            self.notes += [f"{path}: {remark}." for path, remark in read.remarks.items()]
            if read.leaks:
                self.notes.append(
                    "The change seems to add a secret. It was masked; `reviewbot diff` shows where."
                )
        self._locator = Locator(changed, workspace.head, workspace.head.tree.entries)

    def _read_file(self, name: str) -> tuple[str, str]:
        """An attached file's path as the agents know it, and its text."""
        typed, workspace = self.setup.request.cwd / name, self.setup.workspace
        path, root = typed.resolve(), workspace.repo.root.resolve() if workspace else None
        above = (parent.resolve() for parent in Path(os.path.normpath(typed)).parents)
        if root and not path.is_relative_to(root) and any(parent.is_relative_to(root) for parent in above):
            raise ReviewbotError(
                f"{name} leads out of the repository through a symlink",
                hint=f"if you mean to attach {show_path(str(path))}, name that",
            )
        known = (path.relative_to(root) if root and path.is_relative_to(root) else Path(name)).as_posix()
        if self.setup.masker.withholds(known) or is_secret_file(name) or is_secret_file(path.name):
            raise ReviewbotError(
                f"{name} is a secret file, and no model sees those", hint="attach a copy without the values"
            )
        if not path.is_file():
            raise ReviewbotError(f"{name} is not a file", hint="give --file the path of a text file")
        _refuse_above(path.stat().st_size, name)
        if is_binary(name, data := path.read_bytes()):
            raise ReviewbotError(f"{name} is a binary file", hint="attach it as text")
        if tool := tool_behind(data):
            raise ReviewbotError(
                f"{name} holds only what {tool} wrote in place of its content",
                hint="attach the content itself",
            )
        return known, reading_of(name, decode(data)).text

    def exists(self, cited: Cited) -> bool:
        if not cited.file or not cited.line:
            return False
        path = Path(cited.file).as_posix()
        if path not in self._attached and self._locator and (found := self._locator.resolve(cited.file)):
            return cited.line <= len(self._attached.get(found) or self._locator.finder(found).lines)
        return cited.line <= len(self._attached.get(path, ()))

    def prompt(self, role: str, **values: object) -> str:
        setup = self.setup
        return setup.config.library.render(
            f"prompts/council-{role}.md.j2",
            mask=MASK,
            language=setup.config.language,
            domain=setup.domain.model_dump(),
            has_repository=bool(setup.workspace),
            question=quoted(self.question, 2 * MAX_QUESTION),
            intent=quoted(setup.masker.mask(setup.intent)),
            files=self._files,
            listings=self._listings,
            **values,
        )


def _refuse_above(size: int, what: str) -> None:
    if size > MAX_BYTES:
        raise ReviewbotError(
            f"{what} has {size:,} bytes, and a council takes at most {MAX_BYTES:,}",
            hint="attach less, or name a smaller range; `reviewbot diff` reviews a large change in parts",
        )
