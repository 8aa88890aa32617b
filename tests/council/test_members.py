import json

import pytest

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.settings import ProjectSettings, Settings
from reviewbot.council import yaml_import
from reviewbot.council.members import choose_council
from reviewbot.runner.pool import EnginePool
from tests.council.scripts import script
from tests.support.engine import Engine

ALL = ["claude", "codex", "gemini"]
LEGACY = """\ufeff
council:
  chairman: {role: auto}
  members:
    - {name: claude, command: "claude -p --model sonnet --verbose", emoji: "🧠", color: CYAN}
    - {name: Deep Codex, command: "/opt/bin/codex exec -c model_reasoning_effort='xhigh'", color: PUCE}
    - {name: gemini, command: "KEY=sesame ./run-me.sh --key sesame"}
  settings: {timeout: 120, exclude_chairman_from_members: false}
""".replace("\n", "\r\n")


def council_of(usable, environ=None, **settings):
    choices = [(name, model or None) for name, _, model in (name.partition(":") for name in usable)]
    return choose_council(EnginePool(Settings(**settings), {"PATH": "/nowhere"} | (environ or {}), choices))


def names(council):
    return [
        speaker.backends[0].engine.name + (f"<{speaker.fallback_from}" if speaker.fallback_from else "")
        for speaker in council.everyone
    ]


@pytest.mark.parametrize(
    ("usable", "settings", "expected"),
    [
        (ALL, {}, ["gemini", "codex", "claude"]),
        (["claude", "codex"], {}, ["claude<gemini", "codex", "claude"]),
        (["claude"], {}, ["claude<gemini", "claude<codex", "claude"]),
        (["codex", "gemini"], {}, ["gemini", "codex", "codex"]),
        (["claude"], {"engine": "claude"}, ["claude"] * 3),
        (["claude", "codex"], {"engine": ALL[:2]}, ["codex", "claude", "claude"]),
        (ALL, {"council": {"chair": "codex"}}, ["gemini", "claude", "codex"]),
        (ALL, {"roles": {"chair": "gemini"}}, ["codex", "claude", "gemini"]),
        (ALL, {"roles": {"opinion": "codex"}}, ["codex", "codex", "claude"]),
        (ALL, {"council": {"members": ALL}}, ["codex", "gemini", "claude"]),
        (ALL, {"council": {"members": ALL, "exclude_chair": False}}, [*ALL, "claude"]),
        (ALL, {"council": {"members": ["codex"]}}, ["codex", "gemini", "claude"]),
        (
            ALL,
            {"council": {"members": ["openai", "codex"], "chair": "openai"}},
            ["gemini<openai", "codex", "claude<openai"],
        ),
    ],
)
def test_members_and_chair_follow_the_usable_engines_and_the_settings(usable, settings, expected):
    council = council_of(usable, **settings)
    assert names(council) == expected
    assert len({speaker.name for speaker in council.everyone}) == len(expected)
    assert len(council.notes) == sum("<" in name for name in expected)


def test_a_resumed_council_keeps_each_model_in_its_seat_and_names_a_newcomer():
    settings = Settings(council={"members": ["codex:m1", "codex:m2", "codex:m3"]})
    pool = EnginePool(settings, {"PATH": "/nowhere"}, [(name, None) for name in ALL])
    resumed = choose_council(pool, earlier=dict.fromkeys(["A", "A2", "B"], "codex"))
    assert [member.backends[0].model for member in resumed.members] == [
        "m1",
        "m2",
        "m3",
    ] and not resumed.notes
    assert (
        "took over the seat of gemini" in choose_council(pool, earlier={"A": "codex", "B": "gemini"}).notes[0]
    )


def test_auto_is_the_cli_that_called():
    assert names(council_of(ALL, {"GEMINI_CLI": "1"}, council={"chair": "auto"}))[-1] == "gemini"
    assert names(council_of(ALL, council={"chair": "auto"}))[-1] == "claude"


def test_a_member_has_its_model_and_effort_but_no_command():
    members = [{"engine": "codex", "model": "small", "effort": "LOW"}, {"engine": "gemini", "model": "large"}]
    one, two = (
        speaker.backends[0]
        for speaker in council_of(["codex", "gemini:mine"], council={"members": members}).members
    )
    assert (one.model, one.effort, two.model) == ("small", "low", "mine")
    for member in ({"command": ["sh"]}, {"name": "../x"}):
        with pytest.raises(ValueError, match="members"):
            ProjectSettings(council={"members": [member]})


def test_an_engine_that_only_members_name_chairs_with_their_model():
    settings = Settings(council={"members": ["openai:m1", "openai:m2"]})
    council = choose_council(EnginePool(settings, {}, [("openai", None)], _reserved={"openai"}))
    assert [speaker.backends[0].model for speaker in council.everyone] == ["m1", "m2", "m1"]


def test_only_the_users_own_members_choose_an_engine(project):
    mine, theirs = (script(Engine(project, name, choose=False)) for name in ("mine", "theirs"))
    project.configure(council={"members": ["mine"]})
    project.commit({".harness/code-review.json": {"council": {"members": ["theirs", "mine"]}}})
    result = project.run("council", "Tabs or spaces?")
    assert (result.code, theirs.calls, len(mine.calls)) == (0, [], 5)
    assert "theirs: it is not among your engines" in result.out


def test_init_imports_the_old_settings_once_and_no_command(project):
    project.write({yaml_import.NAME: LEGACY})
    result, path = project.run("init"), project.root / ".harness/code-review.json"
    assert json.loads(path.read_text())["council"] == {
        "members": [
            {"engine": "claude", "name": "claude", "model": "sonnet", "emoji": "🧠", "color": "cyan"},
            {"engine": "codex", "name": "Deep-Codex", "effort": "xhigh"},
        ],
        "chair": "auto",
        "exclude_chair": False,
        "timeout": 120,
    }
    assert "`./run-me.sh` is not a known CLI" in result.out and "PUCE" in result.out
    assert "sesame" not in result.out
    path.write_text('{"council": {"timeout": 5}}')
    assert "Imported" not in project.run("init").out and "members" not in path.read_text()


@pytest.mark.parametrize(
    "text", ["", "a: [", "council: {members: 3}", "council: {settings: {timeout: soon}}"]
)
def test_a_broken_old_file_is_named(tmp_path, text):
    (tmp_path / yaml_import.NAME).write_text(text)
    with pytest.raises(ReviewbotError, match=yaml_import.NAME):
        yaml_import.read(tmp_path)
