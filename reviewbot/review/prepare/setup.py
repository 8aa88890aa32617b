"""Everything that a review works out before its first model call. `--dry-run` stops here."""

import functools
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from reviewbot.analysis import context, focus
from reviewbot.analysis.conventions.document import Convention, of_library
from reviewbot.config.load import Config
from reviewbot.config.trusted import BACKLOG
from reviewbot.core.change import SourceFile
from reviewbot.core.model import digest
from reviewbot.core.report import Focus
from reviewbot.core.rounds import EarlierRounds
from reviewbot.core.text import show_path
from reviewbot.git.snapshot import snapshot
from reviewbot.review.locate.anchor import Locator
from reviewbot.review.locate.file_lines import FileLines
from reviewbot.review.prepare.changed_files import ChangedFiles, FileTexts, read_change
from reviewbot.review.prepare.commit_messages import commit_messages
from reviewbot.review.prepare.guidelines import Guidelines
from reviewbot.review.prepare.history import Histories
from reviewbot.review.prepare.memo import Memo
from reviewbot.review.prepare.new_code import NewCode
from reviewbot.review.prepare.plan import ReviewPlan, check_bulk, make_plan
from reviewbot.review.prepare.prompts import Prompts
from reviewbot.review.prepare.reviewed_code import ReviewedCode, renames_since
from reviewbot.review.prepare.shards import parts_of
from reviewbot.review.prepare.static_review import StaticReview
from reviewbot.review.request import ReviewRequest
from reviewbot.runner.pool import EnginePool
from reviewbot.storage.cache import Cache
from reviewbot.workspace.workspace import Workspace

_UNCHECKED = "The requirements were not checked, because no model took part."


@dataclass(frozen=True)
class Setup:
    """A change that has been read, masked and planned."""

    workspace: Workspace
    request: ReviewRequest
    changed: ChangedFiles
    deep_focus: list[Focus]
    plan: ReviewPlan
    prompts: Prompts
    locator: Locator
    file_lines: FileLines
    cache: Cache
    static_review: StaticReview
    histories: Histories
    # The conventions that cover a changed file.
    conventions: list[Convention]
    new_code: NewCode
    # Gives the messages of the commits to some paths, after a commit that was reviewed. Lenses share them.
    commit_messages: Callable[[tuple[str, ...], str | None], str]
    # The head of the branch's last round of review.
    previous_head: str | None
    notes: list[str]
    # The masked copy of the code in which agents run. It is None if no model takes part.
    workdir: Path | None

    def change_digest(self) -> str:
        """A digest of every edit that could fix a finding, including lock files but not the backlog."""
        unshown = [
            (file.path, file.new_blob)
            for file in self.workspace.files
            if file.path not in self.locator.changed and not file.path.startswith(f"{BACKLOG}/")
        ]
        return digest(self.plan.part_keys, unshown)


@contextmanager
def set_up(
    workspace: Workspace,
    pool: EnginePool,
    request: ReviewRequest,
    earlier: EarlierRounds,
    *,
    dry: bool = False,
) -> Iterator[Setup]:
    """Reads and plans a change, and refuses it above `max_calls`. A `dry` run makes no snapshot."""
    config, masker, head = workspace.config, workspace.masker, workspace.head
    cache = Cache(workspace.repo.state, read=request.use_cache)

    def check_size(texts: FileTexts) -> None:
        if pool.choices:
            check_bulk(texts, config.settings.max_calls, cache, request.covered)

    changed = read_change(workspace, check_size)
    needs_snapshot = pool.choices and changed.texts and not dry
    with ExitStack() as stack:
        # The snapshot comes first, as it teaches the masker the tree's secrets and keys rest on masked text.
        workdir = stack.enter_context(snapshot(head.tree, masker)) if needs_snapshot else None
        locator = Locator(changed.masked(masker), head, head.tree.entries)
        locator.renames |= renames_since(workspace, earlier)
        reviewed = ReviewedCode(workspace, request, locator, earlier.reviewed)
        files = list(locator.changed.values())
        memo = Memo(workspace, files, read=request.use_cache)
        unshown = changed.skipped.keys() | changed.unreadable.keys()
        static_review = stack.enter_context(closing(StaticReview(workspace, files, unshown, memo)))
        histories, related = Histories(workspace), memo.entry(dict[str, context.FileContext])
        if workdir:
            static_review.start_early()
        if workdir and related.earlier is None:  # Otherwise this is a rerun, which seldom asks a reviewer.
            histories.start_early(changed.texts)
        triggers = _triggers(files, config, memo) if files else []
        guidelines = Guidelines(workspace.trusted.base, masker)
        contexts = {} if pool.rules_only else related.get(lambda: context.gather(files, head))
        learned = of_library(config.library, masker.mask)
        conventions = [one for one in learned.conventions if any(one.covers(file.path) for file in files)]
        parts = [] if pool.rules_only else parts_of(files, contexts, config.library, guidelines, conventions)
        paths = [file.path for file in workspace.files]
        prompts = Prompts(config, paths, masker.mask(request.intent), masker.mask(request.focus))
        plan = make_plan(parts, triggers, pool, prompts, cache, request, reviewed.fixed_files)
        notes = [*workspace.target.notes, *request.notes, *workspace.settings_notes(), *pool.unmet_wishes()]
        notes += _absence_note(head.tree.absent) if workdir else []
        notes += [_UNCHECKED] if request.requirements.strip() and not pool.choices else []
        yield Setup(
            workspace=workspace,
            request=request,
            changed=changed,
            deep_focus=[trigger.focus for trigger in triggers],
            plan=plan,
            prompts=prompts,
            locator=locator,
            file_lines=FileLines(head.tree, locator.changed, changed.renumbered),
            cache=cache,
            static_review=static_review,
            histories=histories,
            new_code=NewCode(workspace, locator, reviewed),
            commit_messages=functools.cache(functools.partial(commit_messages, workspace)),
            previous_head=earlier.head,
            conventions=conventions if pool.choices else [],
            notes=notes + guidelines.notes + learned.problems,
            workdir=workdir,
        )


def _triggers(files: list[SourceFile], config: Config, memo: Memo) -> list[focus.Trigger]:
    settings = config.settings.deep_focus
    entry = memo.entry(list[focus.Trigger], config.library.project, settings.model_dump(mode="json"))
    return entry.get(lambda: focus.detect(files, config.library, settings))


def _absence_note(absent: frozenset[str]) -> list[str]:
    if not absent:
        return []
    others = f" and {len(absent) - 1:,} more" if len(absent) > 1 else ""
    return [f"Reviewers could not read files that are not in this clone: {show_path(min(absent))}{others}."]
