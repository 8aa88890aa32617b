"""Councils that sit more than once, and what they are shown. All in this process."""

import os
import shutil

import pytest

from reviewbot.core.errors import IncompleteError, ReviewbotError
from reviewbot.council import jobs, session
from reviewbot.council.jobs import CouncilRequest
from reviewbot.council.question import Briefing, CouncilSetup
from reviewbot.council.replies import Cited
from reviewbot.council.rounds import Discussion
from reviewbot.council.run import read_result
from reviewbot.runner.sync import with_engines
from tests.council.scripts import opinion, script
from tests.support.engine import CART, Engine

FAILS = {"text": "", "exit": 1}


@pytest.fixture
def opened(here, scanner):
    def open_matter(question="Why?", cwd=here.root, **order):
        return CouncilSetup.open(CouncilRequest(question=question, cwd=cwd, **order), scanner, os.environ)

    return open_matter


@pytest.fixture
def sit(here, opened, scanner):
    """Holds a new council, or one more round of `sit.job`."""

    def hold(again=False, focus=None, **order):
        setup = CouncilSetup.open(hold.job.record.order, scanner, os.environ) if again else opened(**order)

        async def work(pool):
            if not again:
                hold.job = await session.new_job(here.root, setup, pool)
            return await session.run_council(hold.job, setup, pool, focus=focus)

        return with_engines(setup.config, work)

    return hold


def test_an_earlier_result_is_kept_and_never_stands_for_a_later_run(here, council, sit, monkeypatch):
    async def interrupted(*_):
        raise InterruptedError

    sit(engines=["head"])
    job = sit.job
    job.save(job.record.model_copy(update={"error": "GitHub was down"}))
    with monkeypatch.context() as patch, pytest.raises(InterruptedError):
        patch.setattr(Discussion, "_conclude", interrupted)
        sit(again=True)
    assert (job.state, job.status()["error"], jobs.clear_orphans(here.root, 0)) == ("stopped", None, 0)
    with pytest.raises(IncompleteError, match="it was stopped") as refusal:
        read_result(job)
    assert "scorecard-1.md" in refusal.value.hint

    script(council.head, rebuttal=FAILS, chair=FAILS)
    assert "The earlier result is in scorecard-1.md." in sit(again=True).notes
    assert "Grade B" in (job.folder / "scorecard-1.md").read_text()

    shutil.rmtree(here.root / ".harness")
    assert sit(again=True).incomplete and not here.git("status", "--porcelain")
    job.folder.with_name(".gitignore").write_text("")
    assert job.id not in here.git("status", "--porcelain", "--untracked-files=all")


def test_a_member_that_left_the_settings_keeps_its_seat_and_its_points(here, council, sit):
    leak = {"title": "It leaks", "severity": "critical"}
    script(council.one, rebuttal={"summary": "True.", "responses": [{"id": "B-1", "stance": "agree"}]})
    script(council.two, opinion=opinion(points=[leak]))
    script(Engine(here, "three", choose=False))
    here.configure(engine=["head", "one", "two", "three"])
    sit()
    here.configure(engine=["head", "one", "three"])
    card = sit(again=True)
    assert [(member.label, member.name) for member in card.members] == [
        ("A", "one"),
        ("B", "two"),
        ("A2", "three"),
    ]
    assert card.members[1].fallback_from == "two" and "two fell back" in card.notes[0]
    assert [issue.title for issue in card.critical_issues] == ["It leaks"]


def test_the_focus_is_put_even_to_one_member_and_the_chair_hears_it(here, sit):
    alone = script(Engine(here, "head", concurrency=1), opinion=[opinion(), FAILS])
    sit(engines=["head"])
    assert len(sit(again=True, focus="And Makefiles?").focused_questions) == 1
    assert "And Makefiles?" in alone.prompt("chair")


def test_a_later_round_reads_the_code_of_the_first(here, council, sit):
    sit(diff="main..feature")
    here.commit({"cart.py": CART + "LATER = 1\n"})
    card = sit(again=True)
    assert "LATER" not in council.sent and "as it was then" in card.notes[0]


def test_uncommitted_work_is_read_anew_and_a_deleted_branch_is_not_missed(here, opened):
    here.write({"cart.py": CART + "FIRST = 1\n"})
    working, branch = (opened(diff=text).request.model_dump() for text in ("cart.py", "main..feature"))
    assert not Briefing(opened(**working)).notes
    here.write({"cart.py": CART + "LATER = 1\n"})
    assert "as it is now" in Briefing(opened(**working)).notes[0]
    here.git("branch", "-m", "renamed")
    assert Briefing(opened(**branch)).scope == "main..feature"


def test_a_secret_that_only_the_tree_reveals_is_not_stored_and_an_amend_is_free(here, council, sit):
    value = "q8Zt" + "3LmW9xKd2Rv7Bn4c"
    here.commit({".env": f"SESAME={value}\n"})
    sit(question=f"Is {value} safe?")
    here.git("commit", "-q", "--amend", "-m", "Other words")
    assert {task.outcome for task in sit(question=f"Is {value} safe?").tasks} == {"cached"}
    assert value.lower() not in str(sit.job.status()).lower()


def test_an_attachment_is_cited_however_it_was_named(here, opened):
    (here.home / "design.md").write_text("One line.\n")
    brief = Briefing(opened(cwd=here.home, files=["./design.md"]))
    assert all(brief.exists(Cited(file=name, line=1)) for name in ("design.md", "./design.md"))


def test_a_link_that_leaves_the_checkout_is_refused(here, opened):
    (here.home / "diary.md").write_text("Private.\n")
    (here.root / "design.md").symlink_to(here.home / "diary.md")
    (here.home / "alias").symlink_to(here.root)
    for name in ("design.md", str(here.home / "alias/design.md")):
        with pytest.raises(ReviewbotError, match="symlink"):
            Briefing(opened(files=[name]))


def test_a_checkout_that_git_refuses_is_no_empty_folder(here, opened):
    (here.root / ".git/config").write_text("[broken")
    with pytest.raises(ReviewbotError, match="config"):
        opened()
