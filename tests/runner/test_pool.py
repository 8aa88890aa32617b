"""Who takes a task, what its answers are remembered under, and what one failure does to other backends."""

import asyncio
from types import SimpleNamespace
from unittest import mock

import pytest

from reviewbot.core.settings import Settings
from reviewbot.runner import quota
from reviewbot.runner.logs import LONGEST_KEY, task_log
from reviewbot.runner.pool import EnginePool
from reviewbot.runner.replies import Prose
from reviewbot.runner.runner import Task, open_run
from reviewbot.storage.run_folder import RunFolder
from tests.support.model_server import Config, ModelServer, prompt_text

NO_MASK = SimpleNamespace(mask=lambda text, path=None: text)


@pytest.fixture
def pool(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))

    def make(*names, **environ):
        choices = [(name, model or None) for name, _, model in (given.partition(":") for given in names)]
        settings = Settings(engines={"local": {"type": "openai"}})
        return EnginePool(settings, {"HOME": str(tmp_path), "PATH": "/nowhere"} | environ, choices)

    return make


def run(pool, folder, times=1):
    async def tasks():
        runner = open_run(RunFolder(folder), pool, NO_MASK)
        task = Task("t", "writer", "Say hello.", Prose, pool.backends("writer", "strong"), folder)
        try:
            return [(await runner.run(task)).record for _ in range(times)]
        finally:
            await pool.close()

    return asyncio.run(tasks())


def test_an_unknown_model_is_asked_once_and_leaves_the_engines_other_models_alone(pool, tmp_path):
    with ModelServer(Config(reply="Hello.")) as server:
        server.config.script = [{"status": 404, "body": {"error": {"message": "model not found"}}}]
        records = run(pool("openai:missing", "openai:good", OPENAI_BASE_URL=server.url), tmp_path, 2)
    assert [(record.outcome, record.model) for record in records] == [("ok", "good")] * 2
    assert [request["body"]["model"] for request in server.requests] == ["missing", "good", "good"]


def test_the_second_try_at_prose_asks_for_no_json(pool, tmp_path):
    with ModelServer(Config(reply="")) as server:
        run(pool("openai", OPENAI_BASE_URL=server.url), tmp_path)
    prompt = prompt_text(server.requests[1]["body"])
    assert "could not be used" in prompt and "JSON" not in prompt


def test_a_spent_quota_holds_for_its_own_server_only(pool, tmp_path):
    with ModelServer(Config(reply="Hello.")) as server:
        server.config.script = [{"status": 402}]
        urls = [f"{server.url}/v1", f"{server.url}/v1", f"{server.url}/other/v1"]
        outcomes = [run(pool("openai", OPENAI_BASE_URL=url), tmp_path)[0].outcome for url in urls]
    assert outcomes == ["quota", "skipped", "ok"]
    assert quota.why_spent("openai", None, pool(OPENAI_BASE_URL=urls[0]).account("openai"))


@pytest.mark.parametrize(
    ("engine", "source", "text", "matters"),
    [
        ("codex", ".codex/config.toml", 'model = "VALUE"', True),
        ("codex:named", ".codex/config.toml", 'model = "VALUE"', False),
        ("codex:named", ".codex/config.toml", 'model_provider = "VALUE"', True),
        ("codex", ".codex/config.toml", "VALUE is not TOML", False),
        ("claude", ".claude/settings.json", '{"env": {"ANTHROPIC_DEFAULT_OPUS_MODEL": "VALUE"}}', True),
        ("claude", ".claude/settings.json", '{"theme": "VALUE"}', False),
        ("gemini", ".gemini/.env", "GOOGLE_GEMINI_BASE_URL=VALUE", True),
        ("claude", "ANTHROPIC_BASE_URL", None, True),
        ("claude", "ANTHROPIC_API_KEY", None, False),
        ("codex", "OPENAI_BASE_URL", None, True),
        ("local", "OPENAI_BASE_URL", None, True),
    ],
)
def test_the_identity_follows_the_model_and_address_in_effect(pool, tmp_path, engine, source, text, matters):
    def identity(value):
        if text:
            (tmp_path / source).parent.mkdir(exist_ok=True)
            (tmp_path / source).write_text(text.replace("VALUE", value))
        return pool(engine, **({} if text else {source: value})).backends("direct", "strong")[0].identity

    assert (identity("one") != identity("two")) == matters


@pytest.mark.parametrize("logged_in", [["claude"], []])
def test_an_engine_that_one_role_chose_takes_no_turns_and_stands_in_with_that_model(logged_in):
    config = SimpleNamespace(
        settings=Settings(roles={"comparator": "openai:big"}), own_role_engines=("openai",)
    )
    with mock.patch.object(EnginePool, "_logged_in", return_value=logged_in):
        pool = asyncio.run(EnginePool.choose(config, {"HOME": "/nowhere"}))
    models = [backend.model for backend in pool.backends("indirect", "strong", turn=1)]
    assert models == ["opus"] * len(logged_in) + ["big"]
    assert pool.backends("comparator", "strong")[0].model == "big"


def test_the_log_holds_back_a_possible_key_but_not_for_ever(tmp_path):
    with task_log(tmp_path / "log", "direct", NO_MASK) as write:
        write("-----BEGIN CERTIFICATE-----\n")
        assert "BEGIN" not in (tmp_path / "log").read_text()
        write("line\n" * LONGEST_KEY)
        assert "BEGIN" in (tmp_path / "log").read_text()
