"""The runner masks and counts every call, whatever its caller does or forgets."""

import asyncio
import json
from dataclasses import replace

import pytest

from reviewbot.core.events import Events
from reviewbot.core.settings import Settings
from reviewbot.core.text import MASK
from reviewbot.engines.base import Conversation
from reviewbot.masking.masker import Masker
from reviewbot.runner.pool import EnginePool
from reviewbot.runner.replies import Prose
from reviewbot.runner.runner import Task, open_run
from reviewbot.storage.run_folder import RunFolder
from tests.support.model_server import Config, ModelServer
from tests.support.secrets import GITHUB, STRIPE

# A name in a Python file, but a password in text of unknown syntax.
CODE = "password = hunter2_Xk9q7Lm2\n"


@pytest.fixture
def server():
    with ModelServer(Config(reply="Done.")) as running:
        yield running


@pytest.fixture
def runner(server, scanner, tmp_path):
    environ = {"HOME": str(tmp_path), "PATH": "/nowhere", "OPENAI_BASE_URL": server.url}
    pool = EnginePool(Settings(max_calls=3), environ, [("openai", "model")])
    return open_run(RunFolder(tmp_path / "run"), pool, Masker(scanner, {}), Events())


def task_for(runner, prompt, **options):
    return Task(
        "task", "writer", prompt, Prose, runner.pool.backends("writer", "strong"), runner.logs, **options
    )


def run_all(*pairs):
    async def in_turn():
        try:
            return [await runner.run(task) for runner, task in pairs]
        finally:
            await pairs[0][0].pool.close()

    return asyncio.run(in_turn())


def sent_and_logged(server, runner):
    files = (path.read_text() for path in runner.logs.parent.rglob("*") if path.is_file())
    return "\n".join([*(json.dumps(request["body"]) for request in server.requests), *files])


def test_a_caller_who_masks_nothing_leaks_nothing(server, runner, tmp_path):
    (tmp_path / "conversation").mkdir()
    first = task_for(runner, f"Log in with {GITHUB}.", conversation=Conversation(tmp_path / "conversation"))
    run_all((runner, first), (runner, replace(first, follow_up=f"Now pay with {STRIPE}.")))
    assert f"Now pay with {MASK}" in json.dumps(server.requests[1]["body"])
    seen = sent_and_logged(server, runner)
    assert GITHUB not in seen and STRIPE not in seen


def test_a_secret_in_a_reply_reaches_neither_the_caller_nor_the_logs(server, runner):
    server.config.reply = f"I used {GITHUB}."
    [outcome] = run_all((runner, task_for(runner, "Log in.")))
    assert outcome.reply.text.startswith(f"I used {MASK}")
    assert GITHUB not in sent_and_logged(server, runner)


def test_premasked_code_is_sent_as_it_is(runner):
    assert runner.masker.mask(CODE, "a.py") == CODE
    run_all((runner, task_for(runner, CODE, premasked=True)))
    assert (runner.logs / "task.prompt.md").read_text() == CODE
    assert runner.masker.mask(CODE) != CODE


def test_a_secret_that_was_learnt_later_is_hidden_in_a_premasked_prompt(server, runner):
    task = task_for(runner, f"Log in with {GITHUB}.", premasked=True)
    runner.masker.find(f'token = "{GITHUB}"', "a.py")
    run_all((runner, task))
    assert GITHUB not in sent_and_logged(server, runner)


def test_derived_runners_mask_and_count_against_the_same_limit(server, runner):
    scoped, other = runner.scoped("fix"), runner.with_pool(runner.pool)
    task = task_for(runner, f"Log in with {GITHUB}.")
    outcomes = run_all(*((each, task) for each in (runner, scoped, other, scoped)))
    assert len(server.requests) == 3 and "max_calls" in outcomes[3].record.error
    assert [record.id for record in scoped.records] == ["fix-task"] * 2
    assert [record.id for record in runner.records] == ["task"] * 2
    assert GITHUB not in sent_and_logged(server, runner)
