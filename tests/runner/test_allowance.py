from reviewbot.runner import allowance


def test_a_spent_quota_that_cannot_be_noted_is_no_error(tmp_path, monkeypatch):
    (tmp_path / "state").write_text("")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    allowance.rest("claude", None)
    assert allowance.spent("claude", None) is None
