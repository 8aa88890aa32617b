"""`reviewbot team`, from the command line."""

import json
import os
import signal
import subprocess
from pathlib import Path

import jsonschema
import psutil
import pytest

from tests.support.engine import until
from tests.support.project import REVIEWBOT, ROOT
from tests.support.secrets import GITHUB, untagged
from tests.support.terminal import terminal

LINES = "".join(f"line {number}\n" for number in range(12))
RESULT_SCHEMA = json.loads((ROOT / "schemas/team-result.schema.json").read_text())


@pytest.fixture(autouse=True)
def started(project):
    project.commit({"notes.txt": LINES})


def team(project, *words, **options):
    result = project.run("team", *words, "--format", "json", **options)
    jsonschema.validate(result.json, RESULT_SCHEMA)
    return result


def states(result):
    return {agent["role"]: agent["state"] for agent in result.json["agents"]}


def files(project, result):
    return project.git("ls-tree", "-r", "--name-only", result.json["branch"]).split()


def writes(name, **more):
    return [{"write": {name: f"{name}\n"}, "say": f"I wrote {name}.", **more}]


def seen_by(agents, role):
    return [call for call in agents.calls if call["role"] == role][-1]["files"]


def test_a_planners_pipeline_is_saved_confirmed_run_and_cleaned_up(project, agents):
    plan = [{"role": "b", "task": "Use it", "depends_on": ["a"]}, {"role": "a", "task": "Make it"}]
    cyclic = [plan[0], {"role": "a", "task": "Make it", "depends_on": ["a"]}]
    planner = [{"say": {"agents": cyclic}}, {"say": {"agents": plan}}]
    agents.says(agents={"planner": planner, "a": writes("a.py"), "b": writes("b.py")})
    project.write({"notes.txt": "mine\n", "untracked.txt": "mine\n"})
    status = project.git("status", "--short")

    shown = project.run("team", "auto", f"Build it with {GITHUB}")
    assert shown.code == 2 and "Plan: pipeline" in shown.err and "team resume" in shown.err
    assert agents.roles == ["planner", "planner"] and "cycle" in agents.calls[1]["prompt"]
    [saved] = project.root.glob(".git/reviewbot/teams/*/plan.json")
    saved.write_text(saved.read_text().replace("Use it", "Use it twice"))
    result = team(project, "resume", "--yes")
    assert "Use it twice" in agents.prompt("b")
    assert (result.code, result.json["status"], files(project, result)) == (
        0,
        "complete",
        ["a.py", "b.py", "notes.txt"],
    )
    assert "I wrote a.py." in agents.prompt("b") and seen_by(agents, "b")["a.py"] == "a.py\n"
    assert seen_by(agents, "a")["notes.txt"] == LINES and GITHUB not in json.dumps(agents.calls)
    assert project.git("branch", "--list", "reviewbot/*") == result.json["branch"]
    assert "\n" not in project.git("worktree", "list") and project.git("status", "--short") == status
    assert "`b.py`: added by b" in Path(result.json["report"]).read_text()
    project.git("branch", "-D", result.json["branch"])
    assert files(project, team(project, "collect")) == ["a.py", "b.py", "notes.txt"]


def test_fanout_names_overlaps_and_leaves_a_conflict_with_both_sides(project, agents):
    def edit(old, new):
        return [{"replace": [["notes.txt", old, new]]}]

    agents.says(
        agents={"a": edit("line 1", "by a"), "b": edit("line 9", "by b"), "c": edit("line 1", "by c")}
    )
    result = team(project, "fanout", "--agents", "a:one, two,b:three,c:four", "--yes")
    [conflict] = result.json["conflicts"]
    assert (result.code, conflict["role"], conflict["files"]) == (3, "c", ["notes.txt"])
    assert result.json["overlaps"] == {"notes.txt": ["a", "b", "c"]}
    merged = project.git("show", f"{result.json['branch']}:notes.txt")
    assert "by a" in merged and "by b" in merged and "<<<" not in merged

    unsaved = Path(result.json["agents"][0]["worktree"], "unsaved.txt")
    unsaved.write_text("mine")
    kept = project.run("team", "cleanup").out
    assert "c: its work is not merged" in kept and "unsaved.txt" in kept and unsaved.exists()
    assert "by c" in project.git("show", f"{conflict['branch']}:notes.txt")
    project.git("merge", "-X", "theirs", conflict["branch"], cwd=result.json["worktree"])
    assert team(project, "collect").code == 0
    project.git("merge", result.json["branch"])
    project.run("team", "cleanup")
    assert team(project, "collect").code == 0


def test_an_agent_that_needs_both_sides_of_a_conflict_goes_on_once_it_is_resolved(project, agents):
    masked = [{"write": {"c": "REDACTED_SECRET"}}]
    agents.says(agents={role: [{"write": {"same": role}}] for role in "ab"} | {"c": masked + writes("c")})
    result = team(project, "hybrid", "--agents", "a:x,b:y,c:z", "--stages", "fanout:a+b,fanout:c", "--yes")
    _, b, c = result.json["agents"]
    assert result.code == 3 and "conflict in same" in c["error"]
    project.git("merge", "-X", "ours", b["branch"], cwd=c["worktree"])
    assert team(project, "resume").code == 0 and "the edit was refused" in agents.prompt("c")


def test_hybrid_runs_stages_from_a_plan_on_standard_input(project, agents):
    verdicts = [{"say": {"approved": False, "feedback": "Handle zero."}}, {"say": {"approved": True}}]
    script = {"a": writes("a"), "b": writes("b"), "maker": writes("m1") + writes("m2"), "critic": verdicts}
    agents.says(agents=script | {"docs": writes("docs")})
    stages = [("fanout", ["a", "b"]), ("feedback", ["maker", "critic"]), ("pipeline", ["docs"])]
    plan = {
        "agents": [{"role": role, "task": "Work"} for _, roles in stages for role in roles],
        "stages": [{"pattern": pattern, "agents": roles} for pattern, roles in stages],
    }
    jsonschema.validate(plan, json.loads((ROOT / "schemas/team-plan.schema.json").read_text()))
    result = team(project, "hybrid", "--plan", "-", "--yes", "--no-cleanup", stdin=json.dumps(plan))
    assert result.code == 0 and [call["role"] for call in agents.calls][2:] == ["maker", "critic"] * 2 + [
        "docs"
    ]
    assert "Handle zero." in agents.prompt("maker") and "=== m1" in agents.prompt("critic")
    assert {"a", "b", "m1", "m2"} <= set(seen_by(agents, "docs"))
    assert Path(result.json["agents"][0]["worktree"], "a").exists()


@pytest.mark.parametrize(("approved", "code", "calls"), [(True, 0, 2), (False, 1, 4)])
def test_feedback_stops_at_approval_or_after_two_iterations(project, agents, approved, code, calls):
    agents.says(
        agents={"maker": writes("m"), "critic": [{"say": {"approved": approved}, "write": {"x": ""}}]}
    )
    result = team(project, "feedback", "--agents", "maker:Make,critic:Judge", "--yes")
    assert (result.code, len(agents.calls), files(project, result)) == (code, calls, ["m", "notes.txt"])


def test_peers_talk_while_they_run_and_those_that_wait_on_each_other_end(project, agents):
    agents.says(
        agents={
            "a": writes("a", send=[{"to": "b", "text": f"ping {GITHUB}"}], **{"await": "pong"}),
            "b": [
                {
                    "await": "ping",
                    "shell": """echo '{"to":"a","text":"pong"}' >.harness/exchange/outbox/1.json""",
                }
            ],
            "c": [{"send": [{"wait": "a"}, {"to": "nobody", "text": "Hello"}]}, *writes("c")],
            "x": [*writes("x", send=[{"wait": "y-ready"}]), {"send": [{"signal": "x-ready"}]}],
            "y": [{"send": [{"wait": "x-ready"}]}, *writes("y")],
        }
    )
    result = team(project, "p2p", "--agents", ",".join(f"{role}:Work" for role in "abcxy"), "--yes")
    assert result.code == 3 and states(result) == dict.fromkeys("abc", "done") | dict.fromkeys("xy", "stuck")
    assert "waits for 'y-ready'" in result.json["agents"][3]["error"] and "a" in seen_by(agents, "c")
    assert "nobody is called" in result.json["agents"][2]["left_out"][0]
    [ping] = project.run("team", "read", "b", "--format", "json").json
    assert (ping["sender"], untagged(ping["text"])) == ("a", "ping REDACTED_SECRET")
    project.run("team", "signal", "y-ready")
    resumed = team(project, "resume")
    assert (resumed.code, files(project, resumed)) == (0, ["a", "c", "notes.txt", "x", "y"])


def test_a_crash_or_a_hang_stops_only_what_depends_on_it(project, agents):
    script = {
        "crash": writes("junk", exit=1) + writes("crash"),
        "hang": writes("junk", sleep=60) + writes("hang"),
        "fine": writes("fine"),
        "after": writes("after"),
    }
    agents.says(agents=script)
    plan = [{"role": role, "task": "Work", "depends_on": ["crash"] * (role == "after")} for role in script]
    result = team(
        project, "auto", "--plan", "-", "--yes", "--timeout", "3", stdin=json.dumps({"agents": plan})
    )
    assert states(result) == {"crash": "failed", "hang": "failed", "fine": "done", "after": "blocked"}
    assert (result.code, files(project, result)) == (3, ["fine", "notes.txt"])
    resumed = team(project, "resume", "--timeout", "60")
    assert (resumed.code, files(project, resumed)) == (0, ["after", "crash", "fine", "hang", "notes.txt"])
    assert agents.roles.count("fine") == 1


def test_a_failed_attempts_wait_is_forgotten_and_doing_nothing_is_a_failure(project, agents):
    agents.says(agents={"a": [{"send": [{"wait": "never"}], "exit": 1}], "idle": [{"say": ""}]})
    project.configure(engines={"spare": {"type": "command", "command": ["touch", "a"]}})
    plan = f"a:{'x' * 48} {GITHUB},idle:Work"
    result = team(project, "fanout", "--agents", plan, "--yes", "--engine", "scripted", "--engine", "spare")
    assert states(result) == {"a": "done", "idle": "failed"}
    assert GITHUB[4:16] not in project.git("log", "--format=%s", result.json["branch"])
    assert "idle did not finish" in project.run("team", "wait", "idle", "ready", "--timeout", "0").err


def test_resume_after_kill_repeats_no_finished_work(project, agents):
    agents.says(agents={"a": writes("a"), "b": writes("junk", sleep=60) + writes("b")})
    argv = [REVIEWBOT, "team", "pipeline", "--agents", "a:One,b:Two", "--yes"]
    with subprocess.Popen(argv, cwd=project.root, env=project.env, stderr=subprocess.DEVNULL) as process:
        until(lambda: "b" in agents.roles)
        assert "is running" in project.run("team", "resume").err
        os.kill(process.pid, signal.SIGKILL)
    pid = agents.calls[-1]["pid"]
    until(lambda: not psutil.pid_exists(pid) or psutil.Process(pid).status() == "zombie")
    assert [agent["health"] for agent in team(project, "monitor").json["agents"]] == [None, "dead"]
    result = team(project, "resume")
    assert (result.code, files(project, result), agents.roles) == (
        0,
        ["a", "b", "notes.txt"],
        ["a", "b", "b"],
    )


def test_spawned_agents_form_a_team_that_can_be_awaited_and_collected(project, agents):
    hello = [{"to": "user", "text": "Which name?", "signal": "asked"}]
    late = """echo '{"to":"b","text":"It is called a"}' >.harness/exchange/outbox/late.json"""
    agents.says(agents={"a": writes("a", send=hello, shell=late, **{"await": "Call it a"}), "b": writes("b")})
    assert project.run("team", "spawn", "--role", "a", "--task", "One").code == 0
    assert project.run("team", "wait", "asked").code == 0
    project.commit({"notes.txt": "newer\n"})
    assert project.run("team", "spawn", "--role", "b", "--task", "Two", "--after", "a").code == 0
    assert "a -> user  [asked] Which name?" in project.run("team", "read").out
    assert "a      running  alive" in project.run("team", "monitor").out
    assert project.run("team", "wait", "--timeout", "0").code == 3
    project.run("team", "send", "a", "Call it a")
    assert project.run("team", "wait").code == 0 and "a" in seen_by(agents, "b")
    assert "It is called a" in agents.prompt("b")
    assert seen_by(agents, "b")["notes.txt"] == "newer\n"
    result = team(project, "collect")
    assert files(project, result) == ["a", "b", "notes.txt"] and "a (done)" in project.run("team", "list").out


def test_a_team_asks_for_confirmation_in_a_terminal_and_shows_panes(project, agents):
    agents.says(agents={"a": writes("a", **{"await": "go"})})
    with terminal(project, REVIEWBOT, "team", "fanout", "--agents", "a:One", "--panes") as screen:
        screen.wait_for("Start?")
        screen.press("y", "Enter")
        until(lambda: "a on scripted" in screen.tmux("list-panes", "-F", "#{pane_title}"))
        project.run("team", "send", "all", "go")
        screen.wait_for("exit=0")
        assert screen.tmux("list-panes").count("\n") == 1


def test_skills_are_installed_and_edited_ones_are_kept(project):
    project.write({".claude/skills/reviewbot-fix/SKILL.md": "Mine.\n"})
    assert project.run("init", "--skills").out.count("SKILL.md") == 8
    assert (project.root / ".claude/skills/reviewbot-fix/SKILL.md").read_text() == "Mine.\n"
    for name in ("review", "fix", "council", "team"):
        text = (project.root / f".agents/skills/reviewbot-{name}/SKILL.md").read_text()
        assert text.startswith(f"---\nname: reviewbot-{name}\ndescription: ")
