"""No failure of an engine may end in a pass."""

import json
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tests.support.engine import Engine, finding, until
from tests.support.model_server import Config, ModelServer
from tests.support.project import REVIEWBOT

CLEAN = '{"findings": []}'


def through(server):
    return {"OPENAI_BASE_URL": f"{server.url}/v1", "OPENAI_API_KEY": "dummy", "REVIEWBOT_ENGINE": "openai:m"}


def test_prose_fails_the_task_after_one_retry_that_names_the_problem(cart, engine):
    engine.says(replies={"direct": ["I could not read the diff, but it is probably fine."]})
    result = cart.review()
    assert (result.code, result.json["verdict"], engine.roles) == (
        3,
        "incomplete",
        ["direct", "direct", "indirect"],
    )
    assert "could not be used: the reply holds no JSON object" in engine.prompt("direct")
    assert [(file["reviewed"], file["reason"]) for file in result.json["files"]] == [
        (False, "not reviewed by direct")
    ]


@pytest.mark.parametrize("reply", ["", "{}", '{"findings": [{"title": "cut sh'])
def test_a_200_with_nothing_usable_is_retried_once(cart, reply):
    with ModelServer(Config(reply=reply)) as server:
        assert cart.review(env=through(server)).code == 3
    assert len(server.requests) == 4


def test_a_retry_can_succeed_and_a_fenced_reply_is_read(cart, engine):
    engine.says(
        replies={"direct": ["{", f"Here you are:\n```json\n{json.dumps({'findings': [finding()]})}\n```"]}
    )
    result = cart.review()
    assert (result.code, result.json["incomplete"]) == (1, [])


def test_when_one_reviewer_times_out_the_others_findings_stay(cart, engine):
    engine.finds(finding(), replies={"indirect": [{"sleep": 60}]})
    result = cart.review("--timeout", "3")
    assert (result.code, result.json["verdict"], len(result.json["findings"])) == (1, "blocked", 1)
    assert (
        "indirect failed" in result.json["incomplete"][0]
        and "no answer in 3 s" in result.json["incomplete"][0]
    )
    assert not any(psutil.pid_exists(call["pid"]) for call in engine.calls)


def test_a_failed_comparator_leaves_the_findings_and_the_review_incomplete(cart, engine):
    engine.finds(finding(severity="minor"), replies={"comparator": [{"json": {"verdicts": []}, "exit": 1}]})
    result = cart.review()
    assert (result.code, len(result.json["findings"])) == (3, 1)


@pytest.mark.parametrize("status", [429, 500])
def test_an_endpoint_that_always_fails_gets_few_calls(cart, status):
    with ModelServer(Config(status=status)) as server:
        result = cart.review(env=through(server))
    assert result.code == 3 and str(status) in result.json["incomplete"][0] and len(server.requests) <= 10


def test_an_endpoint_that_never_answers_is_left_at_the_deadline(cart):
    with ModelServer(Config(reply=CLEAN, delay=60)) as server:
        result = cart.review("--timeout", "1", env=through(server))
    assert (result.code, len(server.requests)) == (3, 2)


def test_a_passing_429_is_waited_out(cart):
    with ModelServer(
        Config(reply=CLEAN, script=[{"status": 429, "headers": {"Retry-After": "1"}}])
    ) as server:
        assert cart.review(env=through(server)).code == 0
    assert len(server.requests) == 3


def test_a_task_falls_back_to_the_next_chosen_engine_and_to_no_other(cart, engine):
    spare, unchosen = Engine(cart, "spare", choose=False), Engine(cart, "unchosen", choose=False)
    engine.says(replies={"*": [{"exit": 1}]})
    cart.write({".harness/code-review.json": {"roles": {"indirect": "unchosen"}}})
    result = cart.review("--engine", "scripted", "--engine", "spare")
    assert (result.code, spare.roles, unchosen.roles) == (0, ["direct", "indirect"], [])
    notes = " ".join(result.json["notes"])
    assert "direct fell back to spare" in notes and "roles.indirect asks for unchosen" in notes
    assert cart.review("--engine", "scripted", "--engine", "spare").json["review_stats"]["calls"] == 0


def test_a_spent_quota_names_its_reset_and_the_engine_is_skipped_until_then(cart, engine):
    resets = int(time.time()) + 3 * 86400
    events = [
        {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": resets}},
        {"type": "assistant", "message": {"content": []}, "error": "rate_limit"},
        {
            "type": "result",
            "subtype": "success",
            "is_error": True,
            "api_error_status": 429,
            "result": "You've hit your weekly limit",
        },
    ]
    log = cart.folder / "claude.log"
    claude = cart.bin / "claude"
    lines = "\n".join(map(json.dumps, events))
    logged_in = (
        """case "$*" in *auth\\ status*) echo '{"loggedIn": true, "authMethod": "claude.ai"}'; exit;; esac"""
    )
    claude.write_text(
        f"#!/bin/sh\n{logged_in}\ncat >/dev/null\necho call >>{log}\ncat <<'END'\n{lines}\nEND\nexit 1\n"
    )
    claude.chmod(0o755)
    day = time.strftime("%Y-%m-%d", time.gmtime(resets))
    alone = cart.review("--engine", "claude", env={"TZ": "UTC"})
    assert alone.code == 3 and day in alone.json["incomplete"][0]
    log.unlink()
    helped = cart.review("--engine", "claude", "--engine", "scripted", env={"TZ": "UTC"})
    assert helped.code == 0 and day in " ".join(helped.json["notes"]) and not log.exists()


def test_a_daily_budget_holds_across_runs_and_for_fallbacks(cart):
    broken, limited = (
        Engine(cart, "broken").says(replies={"*": [{"exit": 1}]}),
        Engine(cart, "limited", daily_calls=3),
    )
    both = ("--engine", broken.name, "--engine", limited.name, "--no-cache")
    assert cart.review(*both).code == 0
    result = cart.review(*both)
    assert (result.code, len(limited.calls)) == (3, 3) and "budget of 3 calls a day" in result.json[
        "incomplete"
    ][0]


def test_with_no_usable_model_the_rules_still_run_and_nothing_passes(cart):
    result = cart.review(env={"OPENAI_API_KEY": "never-picked"})
    assert result.code == 3 and "reviewbot doctor" in result.json["incomplete"][0]
    assert cart.review("--engine", "rules").code == 0
    cart.commit({"cart.py": "def total():\n    return undefined_name\n"})
    blocked = cart.review()
    assert blocked.code == 1 and blocked.json["incomplete"]


def test_reviewers_run_at_once_up_to_the_engines_limit(cart):
    def overlap(engine):
        engine.says(delay=0.5)
        assert cart.review("--engine", engine.name).code == 0
        trace = max(
            (cart.root / ".harness/reviews").glob("*/*-trace.jsonl"), key=lambda path: path.stat().st_mtime
        )
        events = [json.loads(line)["event"] for line in trace.read_text().splitlines()]
        return [event for event in events if event in ("agent_spawn", "agent_result")][1] == "agent_spawn"

    assert overlap(Engine(cart, "wide")) and not overlap(Engine(cart, "narrow", concurrency=1))


def test_an_agent_cannot_start_reviewbots_agents(cart, engine):
    result = cart.run("diff", env={"REVIEWBOT_ROLE": "direct"})
    assert (result.code, engine.calls) == (2, []) and "may not start others" in result.err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupt_or_a_kill_leaves_no_process_behind(cart, number):
    started = cart.folder / "pids"
    program = f"import os, subprocess; c = subprocess.Popen(['sleep', '90']); open({str(started)!r}, 'a').write(f'{{os.getpid()}} {{c.pid}} '); c.wait()"  # noqa: E501
    cart.configure(
        engine="slow", engines={"slow": {"type": "command", "command": [sys.executable, "-c", program]}}
    )
    with subprocess.Popen([REVIEWBOT, "diff"], cwd=cart.root, env=cart.env, stderr=subprocess.PIPE) as review:
        until(lambda: started.exists() and len(started.read_text().split()) == 4)
        agents = [psutil.Process(int(pid)) for pid in started.read_text().split()]
        review.send_signal(number)
        errors = review.communicate()[1]
    assert review.returncode == (-number if number == signal.SIGKILL else 130) and b"Traceback" not in errors
    until(
        lambda: not any(agent.is_running() and agent.status() != psutil.STATUS_ZOMBIE for agent in agents), 20
    )
