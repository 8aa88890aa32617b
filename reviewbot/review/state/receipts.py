"""Remembers that a change passed, so that pushing it needs no second look at all."""

from reviewbot import __version__
from reviewbot.core.model import Model, digest
from reviewbot.review.request import ReviewRequest
from reviewbot.storage.cache import Cache
from reviewbot.workspace.workspace import Workspace


class Receipt(Model):
    passed: bool = False


def _key(workspace: Workspace, request: ReviewRequest) -> str:
    """Covers all that a verdict rests on, besides the models' answers."""
    target, config = workspace.target, workspace.config
    revisions = (target.base, target.head, workspace.trusted.base.revision)
    trees = workspace.repo.text("rev-parse", *(f"{it}^{{tree}}" for it in revisions))
    settings = config.settings.model_dump(mode="json", exclude={"timeout", "hook"})
    dismissed = sorted((it.fingerprint, it.severity) for it in request.known if it.dismissal)
    return digest(
        "receipt",
        __version__,
        trees,
        target.paths,
        settings,
        config.language,
        config.library.project,
        dismissed,
        bool(request.debate),
    )


def issue(workspace: Workspace, request: ReviewRequest, *, passed: bool) -> None:
    Cache(workspace.repo.state).put({_key(workspace, request): Receipt(passed=passed)})


def has_passed(workspace: Workspace, request: ReviewRequest) -> bool:
    return any(
        it.passed for it in Cache(workspace.repo.state).get([_key(workspace, request)], Receipt).values()
    )
