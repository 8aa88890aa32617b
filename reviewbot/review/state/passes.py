"""Records that a change passed, so that the hook need not review it again."""

from reviewbot import __version__
from reviewbot.core.model import Model, digest
from reviewbot.review.request import ReviewRequest
from reviewbot.storage.cache import Cache
from reviewbot.workspace.workspace import Workspace


class PassRecord(Model):
    passed: bool = False


def _key(workspace: Workspace, request: ReviewRequest) -> str:
    """Returns a digest of everything that a verdict rests on, except the models' answers."""
    target, config = workspace.target, workspace.config
    revisions = (target.base, target.head, workspace.trusted.base.revision)
    trees = workspace.repo.text("rev-parse", *(f"{revision}^{{tree}}" for revision in revisions))
    settings = config.settings.model_dump(mode="json", exclude={"timeout", "hook"})
    dismissed = sorted(
        (finding.fingerprint, finding.severity) for finding in request.known if finding.dismissal
    )
    return digest(
        "pass",
        __version__,
        trees,
        target.paths,
        settings,
        config.language,
        config.library.project,
        dismissed,
        bool(request.debate),
    )


def record(workspace: Workspace, request: ReviewRequest, *, passed: bool) -> None:
    Cache(workspace.repo.state).put({_key(workspace, request): PassRecord(passed=passed)})


def has_passed(workspace: Workspace, request: ReviewRequest) -> bool:
    passes = Cache(workspace.repo.state).get([_key(workspace, request)], PassRecord)
    return any(stored.passed for stored in passes.values())
