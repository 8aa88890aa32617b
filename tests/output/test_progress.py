import io

import pytest
from rich.cells import cell_len
from rich.console import Console

from reviewbot.core.events import Events
from reviewbot.output.live import RunProgressView
from reviewbot.output.progress import progress
from reviewbot.output.run_progress import RunProgress
from tests.output.terminals import on_terminal, plain


def begin(events, count):
    events.emit("skill_start", scope="main..x", files=3)
    events.emit(
        "deep_focus_detected", category="security", reason="a guard", file="a/" * 20 + "url.py", line=7
    )
    for number in range(count):
        events.emit("agent_queued", task=f"direct-{number}", role="direct")


def spawn(events, number, engine="claude"):
    events.emit("agent_spawn", task=f"direct-{number}", role="direct", engine=engine, model="opus")


def fail(events, number, outcome):
    events.emit("agent_result", task=f"direct-{number}", engine="claude", outcome=outcome, error="why\x1b[2J")


def finish(events, number, outcome="ok"):
    events.emit("agent_done", task=f"direct-{number}", role="direct", outcome=outcome, seconds=65)


def eventful(events, count=5):
    """The last four tasks are retried, fall back, fail and succeed."""
    begin(events, count)
    for number in range(count // 2, count) if count > 5 else range(1, count):
        spawn(events, number)
    fail(events, count - 4, "invalid")
    spawn(events, count - 4)
    fail(events, count - 3, "quota")
    spawn(events, count - 3, "codex")
    fail(events, count - 2, "timeout")
    finish(events, count - 2, "timeout")
    finish(events, count - 1)
    events.emit("agent_activity", task=f"direct-{count - 4}", text="Reading [b]a.py")


def raise_findings(events, count):
    findings = [
        {"severity": "major" if n else "nit", "place": "lib/" * 20 + f"a.py:{n}", "title": f"Bug {n}\x1b[2J"}
        for n in range(count)
    ]
    events.emit("findings_raised", task="direct-4", findings=findings)


def frame(count, width, height, raised=0):
    run_progress = RunProgress()
    eventful(events := Events(run_progress.update), count)
    raise_findings(events, raised)
    raise_findings(events, raised)
    console = Console(file=io.StringIO(), width=width, height=height, color_system=None)
    console.print(RunProgressView(run_progress), soft_wrap=True)
    return console.file.getvalue().splitlines()


def test_a_log_gets_a_line_for_what_matters(capsys):
    events = Events()
    with progress(events):
        eventful(events)
        raise_findings(events, 2)
    finish(events, 0)
    captured = capsys.readouterr()
    assert captured.out == ""
    assert captured.err.splitlines() == [
        "Reviewing main..x (3 files)",
        f"Deep focus on security: a guard ({'a/' * 20}url.py:7)",
        r"direct-1: retrying on claude:opus (invalid: why\x1b[2J)",
        r"direct-2: falling back from claude to codex:opus (quota: why\x1b[2J)",
        r"direct-3: failed [1/5]: timeout: why\x1b[2J",
        "direct-4: done in 1m 05s on claude:opus [2/5]",
    ]


def test_an_engine_that_was_passed_over_is_a_fallback(capsys):
    events = Events()
    with progress(events):
        events.emit("spawn_unavailable", task="direct-0", role="direct", engine="codex", error="quota spent")
        spawn(events, 0)
    assert "falling back from codex to claude:opus (unavailable: quota spent)" in capsys.readouterr().err


def test_a_large_run_logs_a_few_lines(capsys):
    events = Events()
    with progress(events):
        begin(events, 80)
        for number in range(80):
            spawn(events, number)
            finish(events, number)
    lines = capsys.readouterr().err.splitlines()
    assert len(lines) < 16 and lines[-1].endswith("[80/80]")


def test_each_task_has_a_row():
    title, focus, *rows = (" ".join(line.split()) for line in frame(5, 120, 24))
    assert "2/5" in title and focus.endswith("url.py:7 a guard")
    assert rows[0] == "· direct-0 queued"
    assert "claude:opus" in rows[1] and rows[1].endswith("retry 1 Reading [b]a.py")
    assert "codex:opus" in rows[2] and "fallback from claude" in rows[2]
    assert rows[3:] == [r"✗ direct-3 claude:opus 1:05 timeout: why\x1b[2J", "✓ direct-4 claude:opus 1:05"]


def test_raised_findings_are_shown_once_as_provisional_with_the_worst_first():
    *_, heading, worst, least = frame(5, 80, 24, raised=2)
    assert heading == "Provisional  2, not checked or weighed yet"
    assert worst.startswith(r"  major    Bug 1\x1b[2J") and worst.endswith("lib/a.py:1") and "nit" in least
    crowded = "\n".join(frame(80, 80, 24, raised=30))
    assert "8 of 30" in crowded and "✗ direct-78" in crowded


def test_a_failure_is_called_one_only_once(capsys):
    with progress(events := Events()):
        fail(events, 0, "failed")
        finish(events, 0, "failed")
    assert capsys.readouterr().err == "direct-0: failed [1/1]: why\\x1b[2J\n"


def test_eighty_tasks_in_forty_columns_show_trouble_and_count_the_rest():
    text = "\n".join(frame(80, 40, 24))
    for expected in ("url.py:7", "✗ direct-78", "retry 1", "fallback from claude", "40 queued"):
        assert expected in text


@pytest.mark.parametrize("width", [8, 20, 40, 80, 200])
@pytest.mark.parametrize(("count", "height"), [(5, 3), (5, 10), (80, 24), (80, 200)])
def test_the_view_always_fits(count, width, height):
    lines = frame(count, width, height, raised=30)
    assert 0 < len(lines) < height and max(map(cell_len, lines)) <= width


def test_a_terminal_is_restored_after_an_interrupt():
    code = """
from reviewbot.core.events import Events
from reviewbot.output.progress import progress
from tests.output.test_progress import eventful
events = Events()
try:
    with progress(events):
        eventful(events)
        raise KeyboardInterrupt
except KeyboardInterrupt:
    print("after")
"""
    drawn, _, ending = plain(on_terminal(code)).rpartition("\x1b[?25h")
    assert "✓ direct-4" in drawn
    assert ending.count("\x1b[2K") == 7 and ending.endswith("after\n")
    assert "\x1b" not in on_terminal(code, TERM="dumb")


@pytest.mark.parametrize("live", [False, True])
def test_a_review_that_waits_says_why(capsys, monkeypatch, live):
    monkeypatch.setattr("reviewbot.output.progress.can_redraw", lambda: live)
    with progress(events := Events()):
        events.emit("waiting", text="Waiting for that review.")
    assert capsys.readouterr().err == "Waiting for that review.\n"
