import asyncio
import os
from dataclasses import replace

from reviewbot.core.findings import Finding
from reviewbot.council.debate import open_panel
from reviewbot.git.repo import Repo
from reviewbot.git.target import select
from reviewbot.review.judge.debate import debate, is_debatable
from reviewbot.review.prepare.setup import set_up
from reviewbot.review.request import ReviewRequest
from reviewbot.review.state.branch_state import BranchState
from reviewbot.runner.pool import engines
from reviewbot.runner.runner import open_run
from reviewbot.storage.run_folder import RunFolder
from reviewbot.workspace.project import Project
from tests.support.engine import BROKEN_CART, CART, Engine, finding
from tests.support.github import GitHub


def rejects(quote, **more):
    ruling = {"id": "DR-001", "verdict": "rejected", "reason": "It cannot be empty.", "quote": quote}
    return [{"json": {"verdicts": [ruling | more]}}]


REAL, INVENTED = rejects("return sum(prices)"), rejects("assert prices, 'never empty'")


def test_a_refuted_blocker_is_dropped_and_the_debate_is_cached(cart, engine):
    engine.finds(finding(), replies={"rebuttal": REAL, "chair": REAL})
    result = cart.review("--debate")
    assert (result.code, result.json["findings"]) == (0, [])
    assert result.json["dropped"][0]["reason"] == "refuted in debate: It cannot be empty."
    assert (engine.roles.count("rebuttal"), engine.roles.count("chair")) == (2, 1)
    engine.forget()
    assert (cart.review("--debate").code, cart.review().code, engine.calls) == (0, 1, [])


def test_a_refutation_needs_real_code_from_a_member_and_from_the_chair(cart, engine):
    for member, chair, asked in ((INVENTED, REAL, False), (REAL, INVENTED, True)):
        engine.finds(finding(), replies={"rebuttal": member, "chair": chair})
        result = cart.review("--debate", "--no-cache")
        assert (result.code, "chair" in engine.roles) == (1, asked)
        assert "stood in debate" in result.json["findings"][0]["judgement_reason"]


def test_a_failed_debate_on_a_pull_request_is_incomplete(cart, engine):
    engine.finds(finding(), replies={"rebuttal": [{"text": "", "exit": 1}]})
    with GitHub(cart) as github:
        github.open_pull()
        result = cart.run("pr", "1", "--no-post", "--debate", "--format", "json")
    assert result.code == 1 and "debate-" in result.json["incomplete"][0]
    assert "debate" not in result.json["findings"][0]["judgement_reason"]


def debated(project, scanner):
    """Runs only the debate, on one merged blocker. Returns the findings that stay, and the notes."""
    repo = Repo.discover(project.root)
    target = select(repo, [], None, project.root)
    workspace = Project.open(repo, os.environ, scanner=scanner).workspace(target)

    async def run():
        async with engines(workspace.config, os.environ) as pool:
            runner = open_run(RunFolder(project.folder), pool, workspace.masker)
            with set_up(workspace, pool, ReviewRequest(debate=open_panel), BranchState().rounds) as setup:
                blocker = setup.locator.anchor(
                    Finding(**finding(blocking=True, sources=["DR-001", "DR-002"]))
                )
                result = await debate([blocker], replace(setup, workdir=project.root), runner)
                return result.findings, result.notes

    return asyncio.run(run())


def test_a_refutation_is_remembered_for_as_long_as_the_code_that_it_quotes(here, engine, scanner):
    def rebase(margin, guard):
        here.git("checkout", "-q", "--orphan", f"at-{len(margin + guard)}")
        base = here.commit(
            {"cart.py": margin + CART, "form.py": f"def submit(rows):\n{guard}    need(rows)\n"}
        )
        here.git("branch", "-f", "main", base)
        here.commit({"cart.py": margin + BROKEN_CART})
        engine.forget()

    refutes = rejects("need(rows)", file="form.py")
    engine.says(replies={"rebuttal": refutes, "chair": refutes})
    rebase("\n" * 20, "")
    assert debated(here, scanner)[0] == []
    rebase("\n" * 30, "")
    assert (debated(here, scanner)[0], engine.calls) == ([], [])
    engine.says(replies={"rebuttal": INVENTED})
    rebase("\n" * 20, "    if STRICT:\n    ")
    assert len(debated(here, scanner)[0]) == 1


def test_a_finding_without_a_verdict_stays_and_any_of_its_ids_matches(here, scanner):
    mine = Engine(here, "mine", choose=False).says(replies={"rebuttal": [{"json": {"verdicts": []}}]})
    here.configure(council={"members": ["mine"]})
    [kept], notes = debated(here, scanner)
    assert not kept.judgement_reason and "no verdict" in notes[-1]
    mine.says(replies={"*": rejects("return sum(prices)", id="dr-002")})
    assert debated(here, scanner)[0] == []


def test_a_mistyped_member_does_not_cost_the_review(here, scanner):
    Engine(here, "mine", choose=False).says(replies={"*": REAL})
    here.configure(roles={"direct": "mine"}, council={"members": ["codx"]})
    kept, notes = debated(here, scanner)
    assert kept == [] and any("codx fell back" in note for note in notes)


def test_only_single_source_or_disputed_blockers_are_debated():
    def doubted(**changes):
        return is_debatable(Finding(**finding() | {"blocking": True, "agents": ["direct"]} | changes))

    both = ["direct", "indirect"]
    assert doubted() and doubted(agents=both, confidence="review")
    assert doubted(agents=both, judgement="uncertain")
    assert not (doubted(agents=both) or doubted(blocking=False) or doubted(rule="secret:github"))
