"""Merges a team's branches into one, writes the report, and cleans up without losing work."""

from concurrent.futures import ThreadPoolExecutor

from reviewbot.core.text import show_path
from reviewbot.git import branches, commits
from reviewbot.git.branches import Worktree
from reviewbot.git.repo import path_name
from reviewbot.output import escape
from reviewbot.storage.files import locked, write_atomic
from reviewbot.storage.library import Library
from reviewbot.team.plan import RESULT
from reviewbot.team.result import Artifact, Conflict, TeamResult, team_result
from reviewbot.team.state import Team


def collect(team: Team, library: Library, *, tidy: bool = False) -> TeamResult:
    """Merges the finished work. This can be repeated. With `tidy`, a finished team is also cleaned up."""
    with locked(team.folder / "collect.lock"):
        conflicts = _merge(team)
    result = team_result(team)
    if tidy and not conflicts and result.status in ("complete", "not_approved"):
        kept = clean_up(team)
        result = team_result(team)
        result.kept = kept
    if conflicts and result.status == "complete":
        result.status = "incomplete"
    result.conflicts, result.artifacts = conflicts, _artifacts(team, result)
    result.report = str(report := team.folder / "report.md")
    marks = {name: getattr(escape, name) for name in ("inline", "paragraphs", "code", "cell")}
    write_atomic(report, library.render("reports/team.md.j2", **result.model_dump(mode="json"), **marks))
    return result


def _merge(team: Team) -> list[Conflict]:
    """Merges each agent's work whole or not at all, so that both sides of a conflict stay intact."""
    repo, state, clashes = team.repo, team.read(), []
    # The saved result commit may be gone: git prunes it once its branch is deleted and its work rebased.
    earlier = state.result and repo.commit(state.result)
    tip = branches.tip(repo, team.branch(RESULT))
    head = before = tip or earlier or state.base
    for role in dict.fromkeys(step.role for step in state.plan.steps()):
        work = team.work_of(state, role) or head
        try:
            head = commits.merge(repo, head, work, f"Merge the work of {role}")
        except commits.ConflictError as error:
            clashes.append((work, Conflict(role=role, branch=team.branch(role), files=error.paths)))
    # A later agent's branch may hold the user's resolution.
    conflicts = [conflict for work, conflict in clashes if not commits.contains(repo, head, work)]
    lost = earlier and not tip and not commits.contains(repo, repo.commit("HEAD") or state.base, head)
    if head != before or lost or (conflicts and not Worktree(repo, team.branch(RESULT)).exists):
        Worktree.open(repo, team.branch(RESULT), head).move(head)
    return conflicts


def _artifacts(team: Team, result: TeamResult) -> list[Artifact]:
    found = []
    for agent in result.agents:
        changes = commits.changes(team.repo, result.base, agent.commit) if agent.commit else {}
        added = {path_name(path) for path, (old, _) in changes.items() if old is None}
        found += [Artifact(role=agent.role, kind="file", path=path) for path in agent.files if path in added]
        if agent.summary:
            write_atomic(path := team.folder / "summaries" / f"{agent.role}.md", f"{agent.summary}\n")
            found.append(Artifact(role=agent.role, kind="summary", path=str(path)))
    return found


def clean_up(team: Team) -> list[str]:
    """Removes the worktrees and branches whose work is safe elsewhere. Returns what stays, and why."""
    repo, kept, removable, unmerged = team.repo, [], {}, False
    with team.editing() as state:
        state.open, state.result = False, branches.tip(repo, team.branch(RESULT)) or state.result
    with locked(team.folder / "collect.lock"):
        tips = branches.named(repo, team.branch(""))
        head = repo.commit("HEAD") or state.base
        merged_into = [tips.get(team.branch(RESULT), state.base), head]
        for role in [*state.plan.roles, RESULT]:
            worktree = Worktree(repo, branch := team.branch(role))
            tip = tips.get(branch)
            if team.is_alive(role):
                kept.append(f"{branch}: its agent is running")
            elif edits := worktree.edits():
                kept.append(f"{worktree.path}: it has uncommitted edits, such as {show_path(edits[0])}")
            elif tip and not any(commits.contains(repo, target, tip) for target in merged_into):
                kept.append(f"{branch}: its work is not merged")
                unmerged = True
            elif tip and not (role == RESULT and unmerged):  # Conflicts need the result's worktree.
                removable[worktree] = role != RESULT or commits.contains(repo, head, tip)
        with ThreadPoolExecutor() as pool:
            list(pool.map(Worktree.remove, removable))
        for worktree in (worktree for worktree, with_branch in removable.items() if with_branch):
            branches.delete(repo, worktree.branch)
    return kept
