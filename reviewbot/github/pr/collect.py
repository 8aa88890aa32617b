"""Gathers all that the review of a pull request needs, with GitHub's answers and git's fetch overlapping."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from reviewbot.backlog import dismissals
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Finding
from reviewbot.core.text import MAX_STATEMENT
from reviewbot.git.repo import Repo
from reviewbot.github.api import pulls
from reviewbot.github.api.client import start
from reviewbot.github.api.pulls import Pull, PullApi, PullDiscussion
from reviewbot.github.markers import SummaryState
from reviewbot.github.pr import intent, timeline
from reviewbot.github.pr.cases import BlockerCase
from reviewbot.github.pr.checkout import check_out
from reviewbot.github.pr.collisions import FingerprintCollisions
from reviewbot.github.pr.coverage import PullCoverage
from reviewbot.github.pr.timeline import PullHistory
from reviewbot.github.pr.waivers import Waivers
from reviewbot.github.signatures import Trust
from reviewbot.masking.scanner import Scanner
from reviewbot.review.request import Debate, ReviewRequest
from reviewbot.storage.cache import Cache
from reviewbot.workspace.project import Project
from reviewbot.workspace.workspace import Workspace


@dataclass(frozen=True)
class PullOptions:
    """The flags of `reviewbot pr`."""

    # With None, the user's own pull request is posted to at once, and any other after they confirm.
    post: bool | None = None
    approve: bool = False
    use_cache: bool = True
    # Whether the pull request's own settings apply. Such a review is never posted.
    trust_settings: bool = False
    # Settings that were given as flags, such as {"strict": True}.
    flags: dict[str, Any] = field(default_factory=dict)
    debate: Debate | None = None
    # Whether the folded findings are posted too, and not only counted.
    all_findings: bool = False
    intent: str = ""
    focus: str = ""


@dataclass
class Collected:
    """A pull request that is ready for review: its code, its history and who may waive its findings."""

    api: PullApi
    options: PullOptions
    pull: Pull
    trust: Trust
    workspace: Workspace
    history: PullHistory
    waivers: Waivers
    coverage: PullCoverage
    request: ReviewRequest
    # These are the user's own dismissals, if the user may waive findings, and the team's dismissals.
    own: list[Finding]
    others: list[Finding]

    @property
    def viewer(self) -> str:
        return self.trust.viewer

    @property
    def collisions(self) -> FingerprintCollisions:
        return FingerprintCollisions(self.history.cases, Cache(self.workspace.repo.state))

    @property
    def is_own(self) -> bool:
        return pulls.same_account(self.pull.user.login, self.viewer)

    @property
    def is_gate(self) -> bool:
        """Whether this account is the configured `gate_identity`. Without that setting, any account is."""
        gate = self.workspace.config.settings.pr.gate_identity
        return not gate or pulls.same_account(self.viewer, gate) or pulls.same_account(gate, self.viewer)

    @property
    def home(self) -> Path | None:
        """The folder for the report if there is no clone to hold it, and otherwise None."""
        repo = self.workspace.repo
        return Path.cwd() if repo.root == repo.git_dir else None

    def may_spend(self, login: str) -> bool:
        """Whether this account's comments may cost model calls. Whoever runs reviewbot pays, and so may."""
        is_viewer = pulls.same_account(login, self.viewer) and not pulls.is_app(login)
        return is_viewer or pulls.same_account(login, self.pull.user.login) or self.waivers.writes(login)

    def read_again(self, discussion: PullDiscussion) -> None:
        """Reads the history again. A blocker stays open even if its comment was deleted during the review."""
        before = self.history
        self.history = timeline.read(discussion, self.trust)
        self.waivers.confirm(self.history, self.workspace.masker.mask)
        if not self.history.state.head:
            self.history.state.lesser = before.state.lesser
        # A case without its thread is answered in the conversation, where old commands must not count again.
        latest = max((comment.id for comment in before.conversation), default=0)
        for name, case in before.cases.items():
            if case.note.open:
                note = case.note.model_copy(update={"answers": latest}) if case.thread else case.note
                now = self.history.cases.get(name)
                if not now or (case.believed and not now.believed):
                    self.history.cases[name] = BlockerCase(note, believed=case.believed)


def collect(
    api: PullApi, clone: Repo | None, environ: Mapping[str, str], scanner: Scanner, options: PullOptions
) -> Collected:
    client = api.client
    viewer_query = start(pulls.viewer, client)
    pull = api.pull()
    if pull.closed and options.post is not False:
        raise ReviewbotError(
            f"pull request {pull.number} is {pull.closed}", hint="--no-post reviews it on this machine only"
        )
    discussion_query, issues_query = start(api.discussion), start(intent.linked_issues, client, pull)
    activity = pull.activity
    pull, source, target = check_out(api, pull, clone)
    if pull.activity != activity:
        discussion_query = start(api.discussion)
    project = Project.open(source.repo, environ, options.flags, scanner=scanner, token=client.login.token)
    workspace, masker = project.workspace(target, trust_settings=options.trust_settings), project.masker
    config = workspace.config
    settings = config.settings.pr
    language = settings.language or intent.language(pull) or config.settings.language or "en"
    workspace.config = replace(config, language=language.replace("_", "-").partition("-")[0])

    viewer, waivers = viewer_query.result(), Waivers(client, settings.waivers)
    trust = replace(Trust.of(client, viewer, environ, settings.gate_identity), number=pull.number)
    past = timeline.read(discussion_query.result(), trust)
    waivers.confirm(past, masker.mask)
    coverage = PullCoverage(workspace, source, past.state.coverage if past.intact else None)

    all_own, team, notes = dismissals.known(workspace)
    paths = {path for file in workspace.files for path in (file.old_path, file.path)}
    paths |= {case.note.finding.file for case in past.cases.values()}
    own = [finding for finding in all_own if finding.file in paths]
    if own and not waivers.may(viewer):
        own = []
        notes.append(f"Your own dismissals were not applied: {viewer} may not waive findings here.")
    team += [note.known for note in past.published if waivers.may(note.by)]
    collisions = FingerprintCollisions(past.cases, Cache(workspace.repo.state))
    own, team = list(map(collisions.apart, own)), list(map(collisions.apart, team))
    issues, state = issues_query.result(), past.state if past.intact else SummaryState()
    statement = intent.requirements(options.intent, pull, issues, masker.mask)
    if len(statement) > MAX_STATEMENT:
        notes.append(
            f"Requirements were taken only from the first {MAX_STATEMENT:,} characters of the intent."
        )
    request = ReviewRequest(
        use_cache=options.use_cache,
        intent=intent.stated(options.intent, pull, issues, masker.mask),
        requirements=statement,
        earlier_check=state.requirements,
        focus=options.focus,
        overviews=[state.overview] if state.overview and options.use_cache else [],
        known=[*past.known, *own, *team],
        covered=coverage.covered_paths if options.use_cache and not options.focus else (),
        reviewed=coverage.reviewed_edits(),
        blocked=[name for case in past.cases.values() for name in case.note.finding.fingerprints],
        unresolved=[one for one in state.lesser if one.tier == "notable"],
        # A blocker whose thread was deleted must be able to return, whatever this clone has passed.
        afresh=bool(past.state.head) and not past.intact,
        deferred=dismissals.deferred(workspace),
        notes=notes,
        debate=options.debate,
    )
    others = [finding for finding in team if finding.dismissal]
    return Collected(api, options, pull, trust, workspace, past, waivers, coverage, request, own, others)
