"""Everything that a review works out before its first model call. `--dry-run` stops here."""

from dataclasses import dataclass

from reviewbot.analysis import focus
from reviewbot.core.change import SourceFile
from reviewbot.review.anchor import Locator
from reviewbot.review.cache import Cache
from reviewbot.review.guidelines import Guidelines
from reviewbot.review.material import Material, read
from reviewbot.review.plan import Plan, make_plan
from reviewbot.review.prompts import Prompts
from reviewbot.review.request import Request
from reviewbot.review.shards import parts_of
from reviewbot.review.workspace import Workspace
from reviewbot.runner.roster import Roster


@dataclass(frozen=True)
class Setup:
    files: list[SourceFile]
    triggers: list[focus.Trigger]
    plan: Plan
    prompts: Prompts
    locator: Locator
    cache: Cache
    notes: list[str]


def set_up(workspace: Workspace, material: Material, roster: Roster, request: Request) -> Setup:
    config, masker = workspace.config, workspace.masker
    by_path = material.masked(masker)
    files = list(by_path.values())
    triggers = focus.detect(files, config.library, config.settings.deep_focus) if files else []
    guidelines = Guidelines(workspace.trusted.base, masker)
    parts = [] if roster.rules_only else parts_of(files, workspace.head, config.library, guidelines)
    prompts = Prompts(config, [file.path for file in workspace.files], masker.mask(request.intent))
    cache = Cache(workspace.repo.state, read=request.use_cache)
    plan = make_plan(parts, triggers, roster, prompts, cache, request.covered)
    locator = Locator(by_path, workspace.head, workspace.head.tree.entries)
    notes = [*workspace.target.notes, *request.notes, *workspace.settings_notes(), *roster.unmet_wishes()]
    return Setup(files, triggers, plan, prompts, locator, cache, notes + guidelines.notes)


def locator_of(workspace: Workspace) -> Locator:
    """For agents that work on a change outside a review."""
    return Locator(read(workspace).masked(workspace.masker), workspace.head, workspace.head.tree.entries)
