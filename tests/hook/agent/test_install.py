"""What installing an agent's hook does to the user's files."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbot.core.agent_clis import AGENT_CLIS
from reviewbot.hook.agent.settings_file import SettingsFile
from reviewbot.storage.json_text import plain
from tests.support.engine import BROKEN_CART

THEIRS = {"hooks": [{"type": "command", "command": "say done // twice"}]}


def files(project):
    """Everything in the checkout and in the CLIs' folders, and git's list of excluded files."""
    paths = [*project.root.rglob("*"), *project.home.glob(".c[lo]*/*"), *project.home.glob(".gemini/*")]
    paths = [path for path in paths if ".git" not in path.parts or path.name == "exclude"]
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mode) for path in paths}


def run_hook(project, path, event, cwd=None):
    command = json.loads(plain(path.read_text()))["hooks"][event][-1]["hooks"][0]["command"]
    call = json.dumps({"session_id": "s", "hook_event_name": event})
    return project.call("sh", "-c", command, stdin=call, cwd=cwd)


def test_all_three_hooks_leave_no_trace_in_git_and_go_without_one(clone):
    clone.write({".gemini/settings.json": '// Mine.\r\n{\r\n\t"ui": {"theme": "é"} /* dark */\r\n}'})
    (clone.root / ".gemini/settings.json").chmod(0o600)
    before, status = files(clone), clone.git("status", "--porcelain", "-uall")
    for name in AGENT_CLIS:
        result = clone.run("hook", "install", "--agent", name)
        assert "reviewed with: scripted" in result.out and not result.err
    installed = files(clone)
    clone.run("hook", "install", "--agent", "codex", "--engine", "rules")
    assert files(clone) == installed and clone.git("status", "--porcelain", "-uall") == status
    agents = clone.run("hook", "status", "--format", "json").json["agents"]
    assert [(each["engines"], each["problems"]) for each in agents] == [([], []), (["rules"], []), ([], [])]
    gemini = json.loads(plain((clone.root / ".gemini/settings.json").read_text()))
    assert gemini["hooks"]["AfterAgent"][0]["hooks"][0]["timeout"] == 960_000
    assert clone.run("hook", "uninstall", "--agent", "claude").out == "Uninstalled.\n"
    assert (clone.root / ".codex").exists() and not (clone.root / ".claude").exists()
    clone.run("hook", "uninstall")
    assert files(clone) == before


def test_a_tracked_file_is_left_alone_and_the_users_own_serves_only_this_clone(clone):
    clone.commit({".codex/hooks.json": {"hooks": {"Stop": [THEIRS]}}})
    before, own = files(clone), clone.home / ".codex/hooks.json"
    assert "is tracked" in clone.run("hook", "install", "--agent", "codex").out
    assert clone.git("status", "--porcelain") == ""
    clone.git("clone", "-q", ".", "../other")
    (clone.folder / "other/cart.py").write_text(BROKEN_CART)
    elsewhere = run_hook(clone, own, "Stop", clone.folder / "other")
    assert (elsewhere.code, elsewhere.out) == (0, "")
    clone.git("worktree", "add", "-q", "../linked")
    (clone.folder / "linked/cart.py").write_text(BROKEN_CART)
    assert run_hook(clone, own, "Stop", clone.folder / "linked").json["decision"] == "block"
    clone.run("hook", "uninstall")
    assert files(clone) == before


def test_what_the_user_added_meanwhile_stays(clone):
    clone.run("hook", "install", "--agent", "claude")
    path = clone.root / ".claude/settings.local.json"
    values = json.loads(path.read_text()) | {"model": "opus"}
    values["hooks"]["Stop"][0]["hooks"] += THEIRS["hooks"]
    path.write_text(json.dumps(values, sort_keys=True))
    clone.run("hook", "uninstall")
    assert json.loads(path.read_text()) == {"hooks": {"Stop": [THEIRS]}, "model": "opus"}


@pytest.mark.parametrize(
    ("content", "code", "cause"),
    [
        ('{"hooks": {},}', 2, "not valid JSON"),
        ('{"hooks": {"Stop": {}}}', 2, "must hold a list"),
        ("{}".encode("utf-16"), 2, "not in UTF-8"),
        ("\ufeff{}", 0, "byte order mark"),
        ("{} // Later.", 0, "has comments"),
    ],
)
def test_a_file_that_the_cli_cannot_read_is_named_and_kept(clone, content, code, cause):
    clone.write({".codex/hooks.json": content})
    before = files(clone)
    result = clone.run("hook", "install", "--agent", "codex")
    assert result.code == code and cause in result.err
    clone.run("hook", "uninstall")
    assert files(clone) == before


_WORDS = st.text('a"\\/*{],é', max_size=4)
_VALUES = st.recursive(
    st.none() | st.integers() | _WORDS,
    lambda inner: st.lists(inner) | st.dictionaries(_WORDS, inner),
    max_leaves=5,
)
_EVENTS = st.dictionaries(st.sampled_from(["Start", "Stop", "Other"]), st.lists(st.just(THEIRS), max_size=2))


@given(
    st.none() | st.fixed_dictionaries({}, optional={"a": _VALUES, "hooks": _EVENTS, "z": _VALUES}),
    st.sampled_from([None, 0, 4, "\t"]),
    st.sampled_from(["\n", "\r\n", ' // "hooks": {,\n', "/* ] */\n"]),
    st.sampled_from(["", "\ufeff", "// Mine.\n"]),
)
def test_removing_undoes_adding_to_the_byte(tmp_path_factory, values, indent, line_end, start):
    path = tmp_path_factory.getbasetemp() / "settings.json"
    text = "" if values is None else json.dumps(values, indent=indent, ensure_ascii=False) + "\n"
    path.write_bytes(original := (start + text.replace("\n", line_end)).encode())
    ours = {event: {"command": "OURS"} for event in ("Start", "Stop")}
    made = (settings := SettingsFile(path)).missing(ours)
    settings.add(ours)
    settings.save()
    hooks = (values or {}).get("hooks", {})
    added = {event: [*hooks.get(event, []), {"hooks": [hook]}] for event, hook in ours.items()}
    assert json.loads(plain(path.read_text())) == (values or {}) | {"hooks": hooks | added}
    (settings := SettingsFile(path)).remove("OURS", made)
    settings.save()
    assert path.read_bytes() == original
