"""Checks a fix: its commit is reviewed, and the comparator rules on whether the finding is gone."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from reviewbot.core.findings import Finding
from reviewbot.git.objects import Tree
from reviewbot.git.target import Target
from reviewbot.review.public.prompts import brief
from reviewbot.review.public.run import review
from reviewbot.review.public.steps import recheck, record_fix
from reviewbot.review.request import ReviewRequest
from reviewbot.runner.runner import Runner
from reviewbot.workspace.workspace import MaskedTree, Workspace
from reviewbot.writing.writer import masked_copy


@dataclass
class Confirmation:
    """What speaks against a fix. If both lists are empty, the finding is gone and nothing new is broken."""

    objections: list[str] = field(default_factory=list)
    # The reasons why the fix could not be judged.
    gaps: list[str] = field(default_factory=list)


def between(workspace: Workspace, base: str, head: str) -> Workspace:
    """Opens another change in the same repository, under the same settings."""
    tree = MaskedTree(Tree(workspace.repo, workspace.blobs, head), workspace.masker)
    return replace(workspace, target=Target(base, head, workspace.target.trusted, head[:12]), head=tree)


async def confirm(
    change: Workspace,
    runner: Runner,
    name: str,
    finding: Finding,
    known: Sequence[Finding],
    *,
    use_cache: bool,
) -> Confirmation:
    """Judges the fix in `change`. The `known` findings predate the fix, and do not count against it."""
    request = ReviewRequest(known=[*known, finding], intent=f"Fixes {brief(finding)}", use_cache=use_cache)
    report, result = await asyncio.gather(
        review(change, runner.scoped(name), request), _recheck(change, runner, name, finding)
    )
    older = {key for earlier in known for key in earlier.fingerprints} - set(finding.fingerprints)
    result.objections += [
        f"a reviewer of the fix found {brief(new)}. {new.problem} {new.reproduction or ''}".strip()
        for new in report.findings
        if new.blocking and new.fingerprint not in older
    ]
    result.gaps += report.incomplete
    if not result.objections and not result.gaps:
        record_fix(change, request, report, finding)
    return result


async def _recheck(change: Workspace, runner: Runner, name: str, finding: Finding) -> Confirmation:
    """The finding counts as gone only if the comparator rejects it at each place, and quotes real code."""
    places, result = finding.each_place(), Confirmation()
    runners = [runner.scoped(f"{name}-recheck{n + 1 if n else ''}") for n in range(len(places))]
    async with masked_copy(change.repo, change.target.head, change.masker) as copy:
        checks = (
            recheck(change, own, place, copy.folder) for own, place in zip(runners, places, strict=True)
        )
        answers = await asyncio.gather(*checks)
    for own, judged in zip(runners, answers, strict=True):
        if judged is None:
            continue
        if failures := [record.error for record in own.records if record.error]:
            result.gaps += failures
            continue
        is_there = judged.judgement == "confirmed"
        verdict = "the finding is still there" if is_there else "nothing shows that it is gone"
        verdict += f" ({judged.place})" if finding.other_places else ""
        result.objections.append(": ".join(filter(None, [verdict, judged.judgement_reason])))
    return result
