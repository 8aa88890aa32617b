"""Everything that a review works out before its first model call. `--dry-run` stops here."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from reviewbot.analysis import focus
from reviewbot.core.change import SourceFile
from reviewbot.git.snapshot import snapshot
from reviewbot.review.locate.anchor import Locator
from reviewbot.review.locate.file_lines import FileLines
from reviewbot.review.prepare.changed_files import ChangedFiles, Texts, read
from reviewbot.review.prepare.guidelines import Guidelines
from reviewbot.review.prepare.plan import ReviewPlan, check_bulk, make_plan
from reviewbot.review.prepare.prompts import Prompts
from reviewbot.review.prepare.shards import parts_of
from reviewbot.review.request import Request
from reviewbot.runner.roster import Roster
from reviewbot.storage.cache import Cache
from reviewbot.workspace.workspace import Workspace


@dataclass(frozen=True)
class Setup:
    material: ChangedFiles
    files: list[SourceFile]
    triggers: list[focus.Trigger]
    plan: ReviewPlan
    prompts: Prompts
    locator: Locator
    cache: Cache
    notes: list[str]
    workdir: Path | None
    file_lines: FileLines


@contextmanager
def set_up(workspace: Workspace, roster: Roster, request: Request, *, dry: bool = False) -> Iterator[Setup]:
    """Refuses a review above `max_calls`. Lends a snapshot, unless it is `dry` or no agent would read it."""
    cache, limit = Cache(workspace.repo.state, read=request.use_cache), workspace.config.settings.max_calls

    def admit(texts: Texts) -> None:
        if roster.choices:
            check_bulk(texts, limit, cache, request.covered)

    material = read(workspace, admit)
    wanted = roster.choices and material.texts and not dry
    # The snapshot comes first: it teaches the masker the whole tree's secrets, and keys rest on masked text.
    with snapshot(workspace.head.tree, workspace.masker) if wanted else nullcontext() as workdir:
        setup = _planned(workspace, material, roster, request, cache, workdir)
        setup.plan.check_size(limit)
        yield setup


def _planned(
    workspace: Workspace,
    material: ChangedFiles,
    roster: Roster,
    request: Request,
    cache: Cache,
    workdir: Path | None,
) -> Setup:
    config, masker = workspace.config, workspace.masker
    by_path = material.masked(masker)
    files = list(by_path.values())
    triggers = focus.detect(files, config.library, config.settings.deep_focus) if files else []
    guidelines = Guidelines(workspace.trusted.base, masker)
    parts = [] if roster.rules_only else parts_of(files, workspace.head, config.library, guidelines)
    prompts = Prompts(config, [file.path for file in workspace.files], masker.mask(request.intent))
    plan = make_plan(parts, triggers, roster, prompts, cache, request)
    locator = Locator(by_path, workspace.head, workspace.head.tree.entries)
    notes = [*workspace.target.notes, *request.notes, *workspace.settings_notes(), *roster.unmet_wishes()]
    notes += guidelines.notes
    file_lines = FileLines(workspace.head.tree, material)
    return Setup(material, files, triggers, plan, prompts, locator, cache, notes, workdir, file_lines)


def locator_of(workspace: Workspace) -> Locator:
    """For agents that work on a change outside a review."""
    return Locator(read(workspace).masked(workspace.masker), workspace.head, workspace.head.tree.entries)
