import json

import pytest

from reviewbot.runner import quota


def test_a_spent_quota_that_cannot_be_noted_is_no_error(tmp_path, monkeypatch):
    (tmp_path / "state").write_text("")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    quota.mark_spent("claude", None)
    assert quota.why_spent("claude", None) is None


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    (tmp_path / "reviewbot").mkdir()
    return tmp_path / "reviewbot/engines.json"


def test_forgetting_a_quota_keeps_the_days_calls(stored):
    assert quota.reserve_call("claude", 1) is None
    quota.mark_spent("claude", None)
    assert "quota is spent" in quota.why_spent("claude", None)
    quota.forget_quotas()
    assert quota.why_spent("claude", None) is None and "budget" in quota.reserve_call("claude", 1)
    assert json.loads(stored.read_text())["version"] == 1


@pytest.mark.parametrize("content", ["{", '{"engines": {"claude": null}}', '{"version": 2}'])
def test_a_file_that_cannot_be_read_is_kept_and_stops_only_engines_with_a_budget(stored, content):
    stored.write_text(content)
    quota.mark_spent("claude", None)
    assert quota.reserve_call("claude", None) is None
    assert str(stored) in quota.reserve_call("claude", 5) and str(stored) in quota.why_spent("claude", 5)
    assert stored.read_text() == content


def test_a_call_that_cannot_be_counted_is_not_made(stored):
    stored.with_suffix(".lock").mkdir()
    assert "cannot be counted" in quota.reserve_call("claude", 5)
